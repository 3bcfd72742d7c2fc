package volatile

import (
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

const (
	uuid = `[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`
	ulid = `01[0-9A-HJKMNP-TV-Z]{24}`
	// opaqueID is an id that needs no label to be distinguished from a word. A commit and a digest are longer.
	opaqueID = `(` + uuid + `|` + ulid + `|[0-9a-fA-F]{32}|[0-9a-fA-F]{16})`
	// afterLabel is what stands between a label and its id, and the id.
	afterLabel = `(?: is)?[ :=\[(>"'\\]+([\w.+/=~:|-]*[\w+/=-])`
)

var labelEnds = []string{":", "=", " ", `"`, "'", ">", `\`}

// identifierRules find identifiers that differ on every try.
var identifierRules = []scan.Rule{
	{
		Name: "labelled request id", Kind: RequestID,
		Labels:  []string{"id", "id-2", "uuid", "cf-ray", "traceparent", "failure message", "help token", "nonce"},
		Cues:    labelEnds,
		Where:   isRequestLabel,
		Pattern: afterLabel,
		Accept: func(m scan.Match) bool {
			return scan.Has(m.Value, scan.IsDigit) || strings.ContainsAny(m.Lead, `"'=>`) || scan.Generated(m.Value)
		},
	},
	{
		Name: "S3's second request id", Kind: RequestID,
		Labels:  []string{"hostid", "host id"},
		Cues:    labelEnds,
		Pattern: afterLabel,
		Accept:  isS3HostID,
	},
	{
		Name: "request id after a word", Kind: RequestID,
		Labels: []string{
			"request", "req", "trace", "correlation", "incident", "reference", "ref", "operation", "transaction",
			"error id", "errorid", "error_id",
		},
		Cues:    []string{":", "=", " ", `":`, `\":`, "/", "s/"},
		Where:   func(_, rest string) bool { return scan.Has(scan.Head(rest, 24), scan.IsDigit) },
		Pattern: `s?[ :=#/\["'\\]+` + opaqueID + `\b`,
	},
	{
		Name: "request id in brackets", Kind: RequestID,
		Cues: []string{")", "]"},
		Back: scan.IsWord,
		Where: func(before, rest string) bool {
			return scan.Skip(scan.Head(rest, 16), 0, scan.IsWord) == 16 && followsFailure(before)
		},
		Pattern: opaqueID + `[)\]]`,
	},
	{
		Name: "request id of OpenStack, Google Cloud, AWS X-Ray or Akamai", Kind: RequestID,
		Cues:    []string{"req-", "operation-0", "Root=1-", "Reference #"},
		Where:   scan.WordStart,
		Pattern: `(req-` + uuid + `|operation-\d{10,}[\w-]*)|Root=(1-[0-9a-f-]{33})|Reference #(\d+(?:\.[0-9a-f]+){3})`,
	},
	{
		Name: "request id of GitHub", Kind: RequestID,
		Cues: []string{":"},
		Back: scan.IsAlnum,
		Where: func(before, rest string) bool {
			return scan.At(rest, 4) == ':' && scan.Last(before) != ':'
		},
		Pattern: `([0-9A-F]{4}:[0-9A-F]{4,6}:[0-9A-F]{5,8}:[0-9A-F]{5,8}:[0-9A-F]{8})\b`,
	},
	{
		Name: "Google's support code", Kind: RequestID,
		Cues:    []string{"(Code: '"},
		Pattern: `\(Code: '(-?\d{10,}|[0-9A-F.]{16,})'`,
	},
	{
		Name: "AWS session, named after the clock", Kind: RequestID,
		Cues:    []string{"assumed-role/"},
		Pattern: `assumed-role/[^/\s]+/(?:[A-Za-z_-]+-)?(\d{10,})\b`,
	},
	{
		Name: "HTTP/2 stream", Kind: RequestID,
		Cues:    []string{"stream ID 0", "LastStreamID=0"},
		Pattern: `(?:stream ID |LastStreamID=)(\d+)[;,]`,
	},
	{
		Name: "sandbox or process that a container runtime makes for each try", Kind: RequestID,
		Cues:    []string{"for sandbox ", "sandbox container ", "start exec ", "create exec "},
		Pattern: `\w+ \w+ \\*"([0-9a-f]{64})\b`,
	},
	{
		Name: "upload to a registry", Kind: RequestID,
		Cues:    []string{"/blobs/uploads/"},
		Pattern: `/blobs/uploads/([\w=-]{16,}(?:\?_state=[\w%=-]+)?)`,
	},
	{
		Name: "occurrence in a problem document", Kind: RequestID, // RFC 9457
		Cues:    []string{`"instance":`, `"instance\":`},
		Pattern: `"instance\\*": ?\\*"([^"\\\s]+)`, // It is a URI, so white space ends it even if the document is cut off.
		Accept: func(m scan.Match) bool {
			around := scan.Tail(m.Before, scan.Reach) + scan.Head(m.After, scan.Reach)
			return scan.ContainsOneOf(around, `"title`, `"detail`) && scan.Has(m.Value, scan.IsDigit)
		},
	},
	{
		Name: "long run of digits or hex", Kind: longNumber,
		Cues:    []string{"0"},
		Back:    scan.IsAlnum,
		Where:   func(_, rest string) bool { return scan.Skip(scan.Head(rest, shortestRun), 0, isHex) == shortestRun },
		Pattern: `(\d{13,}|[0-9a-fA-F]{16,})(?:$|[^\w.@/-]|\.\W|\.$)`,
		Accept:  func(m scan.Match) bool { return !namesThing(m) },
	},
	{
		Name: "source port", Kind: SourcePort,
		Cues:    []string{"0->", `0-\u003e`, `0-\\u003e`, "0-&gt;"},
		Back:    scan.IsDigit,
		Where:   func(before, _ string) bool { return scan.Last(before) == ':' },
		Pattern: `(\d+)-`,
	},
	{
		Name: "generated name", Kind: generatedName,
		Cues:    []string{"-"},
		Where:   isGeneratedSuffix,
		Pattern: `-(\w{5})`,
	},
	{
		Name: "temporary directory", Kind: TempPath,
		Cues:    []string{"/tmp/", "/temp/", "/.tmp/", "/var/folders/", `\temp\`, "/dev/shm/"},
		Pattern: `(?i:/\.?te?mp/|/var/folders/\w+/\w+/T/|\\temp\\+|/dev/shm/)([\w.-]+(?:/[\w.-]*\d{8}\b)?)`,
		Accept:  func(m scan.Match) bool { return !datedName().MatchString(m.Value) },
		Each:    `(` + uuid + `)|tmp[._]?(\w{6,10})\b|\b([0-9a-f]{8,32})\b|(\d{5,})|[-.]([A-Za-z0-9]*[a-z0-9][A-Z][A-Za-z0-9]*)$`,
	},
	{
		Name: "temporary file", Kind: TempPath,
		Cues:    []string{".tmp0", ".tmp-0", ".tmp.0", "/tmp0", "/tmp-0", "-tmp-0", "/..0000_"},
		Pattern: `.tmp[-.]?(\d{5,})|/\.\.(\d{4}_[\d_]+\.\d+)`,
	},
	{
		Name: "pointer", Kind: Pointer,
		Cues:    []string{"0x"},
		Where:   scan.WordStart,
		Pattern: `(0x[0-9a-f]{6,12})\b`,
		Accept: func(m scan.Match) bool {
			const longestCode = len("0x80070005")
			return len(m.Value) > longestCode || strings.HasSuffix(m.Before, ")(")
		},
	},
	{
		Name: "goroutine", Kind: Pointer,
		Cues:    []string{"goroutine 0"},
		Pattern: `goroutine (\d+)`,
	},
}

var datedName = scan.Lazy(`^\D*20\d\d[01]\d[0-3]\d(?:\D|$)`)

func isRequestLabel(before, _ string) bool {
	before = strings.TrimSuffix(before, "-2")
	if scan.EndsInKey(before, "pullrequestid", "mergerequestid", "instancerequestid") {
		return false
	}
	return scan.EndsInKey(before, "requestid", "reqid", "requestuuid", "amzid", "amzcfid", "correlationid", "rayid",
		"traceid", "spanid", "activityid", "trackingid", "operationid", "auditid", "reconcileid", "transactionid",
		"incidentid", "referenceid", "supportid", "invocationid", "queryid", "cfray", "traceparent",
		"authorizationfailuremessage", "helptoken", "nonce")
}

// isS3HostID distinguishes the id that S3 gives each response from the id of a host.
func isS3HostID(m scan.Match) bool {
	const shortest = 40
	longAndMixed := len(m.Value) >= shortest && scan.Has(m.Value, scan.IsUpper) && scan.Has(m.Value, scan.IsLower)
	if longAndMixed || strings.ContainsAny(m.Value, "+=") {
		return true
	}
	afterRequestID := scan.ContainsOneOf(scan.Tail(m.Before, 100), "RequestID", "RequestId", "request id")
	return afterRequestID && !scan.IsUUID(m.Value) && scan.Generated(m.Value)
}

var codeInBrackets = scan.Lazy(`[(\[](?:[A-Za-z]+_[A-Za-z_]+|[A-Z][a-z]+[A-Z][A-Za-z]+|[45]\d\d` +
	`|conflict|forbidden|locked|unauthorized|unavailable|timeout|protected|maintenance|error)[,;] $`)

// followsFailure reports whether an id in brackets comes after the words of a
// failure, and so belongs to the request. After a noun it names that thing.
func followsFailure(before string) bool {
	if codeInBrackets().MatchString(scan.Tail(before, 64)) {
		return true
	}
	if !scan.Among(scan.Last(before), "([") {
		return false
	}
	sentence := before[:len(before)-1]
	word := scan.LastWord(sentence)
	switch {
	case sentence == "", strings.HasSuffix(sentence, ". "):
		return true
	case strings.HasSuffix(sentence, ": "):
		return !strings.HasSuffix(word, "s") &&
			!scan.OneOf(word, "id", "found", "missing", "uid", "uuid", "volume", "instance", "node", "host")
	}
	isStatus := len(word) == 3 && scan.Among(word[0], "45") && scan.All(word, scan.IsDigit)
	isFailure := isStatus || scan.OneOf(word, "error", "failed", "failure", "denied", "exceeded", "unavailable",
		"forbidden", "unauthorized", "timeout", "later", "again", "request", "requests", "occurred", "supported",
		"reached", "gateway")
	return isFailure && scan.Last(sentence) == ' '
}

// isGeneratedSuffix reports whether rest starts with a dash and the five characters that generateName adds to a name.
func isGeneratedSuffix(before, rest string) bool {
	const length = 5
	suffix := scan.Head(rest[1:], length)
	if len(suffix) < length || scan.IsAlnum(scan.At(rest, 1+length)) || strings.Trim(suffix, scan.SuffixAlphabet) != "" {
		return false
	}
	isQuantity := scan.All(suffix[:3], scan.IsDigit) && scan.OneOf(suffix[3:], "gb", "mb", "tb", "kb", "ms")
	if isQuantity || scan.All(suffix, scan.IsDigit) ||
		scan.OneOf(suffix, "https", "httpd", "pgsql", "mssql", "smtps", "nfsv4", "tmpfs", "btrfs", "sshfs", "pkcs7",
			"pkcs8", "html5", "mqtts", "grpcs") {
		return false
	}
	context, name := scan.CutName(before)
	isHost := scan.OneOf(scan.LastWord(context), "node", "nodes", "host")
	return scan.IsAlnum(scan.Last(name)) && !isHost && !isVersion(context, name)
}

var versionShape = scan.Lazy(`(?:^|-)v?\d+\.\d+`)

// isVersion reports whether a name is a version or an image's tag, in which a suffix is a commit.
func isVersion(context, name string) bool {
	image := scan.SkipBack(context, len(context), scan.IsVisible)
	isTag := scan.Last(context) == ':' &&
		(strings.Contains(context[image:], "/") || scan.OneOf(scan.LastWord(context[:image]), "image"))
	return isTag || scan.OneOf(scan.LastWord(context), "version", "revision", "tag", "commit", "release", "build", "image") ||
		versionShape().MatchString(name)
}
