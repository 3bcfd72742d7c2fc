package text

import "strings"

const (
	uuid = `[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`
	ulid = `01[0-9A-HJKMNP-TV-Z]{24}`
	// opaqueID is an id that needs no label to be told from a word. A commit and a digest are longer.
	opaqueID = `(` + uuid + `|` + ulid + `|[0-9a-fA-F]{32}|[0-9a-fA-F]{16})`
	// afterLabel is what stands between a label and its id, and the id.
	afterLabel = `(?: is)?[ :=\[(>"'\\]+([\w.+/=~:|-]*[\w+/=-])`

	// suffixAlphabet is what the API server draws from for generateName.
	suffixAlphabet = "bcdfghjklmnpqrstvwxz2456789"
)

var labelEnds = []string{":", "=", " ", `"`, "'", ">", `\`}

// identifierRules find identifiers that differ on every try.
var identifierRules = []rule{
	{
		name: "labelled request id", kind: RequestID,
		labels:  []string{"id", "id-2", "uuid", "cf-ray", "traceparent", "failure message", "help token", "nonce"},
		cues:    labelEnds,
		where:   func(before, _ string) bool { return isRequestLabel(before) },
		pattern: afterLabel,
		accept: func(m match) bool {
			return has(m.value, isDigit) || strings.ContainsAny(m.lead, `"'=>`) || generated(m.value)
		},
		matches: []string{
			"status code: 400, request id: «11111111-1111-4111-8111-111111111111»",
			`{"requestId":"«abc»","code":"X"}`, "<RequestId>«1a»</RequestId>", "x-ms-correlation-request-id=«1a»", "(Request ID: «1a»; Proxy: null)",
			"The tracking id is '«1a»'.", "Opc request id: «1a/2B/3C». Retry", "Encoded authorization failure message: «-a1B_c-»", "cf-ray: «8a1b2c-AMS»",
		},
		ignores: []string{"request id is missing", "no request id: connection refused", "pull request id 1234", "volume id: 1a", "spot instance request id sir-1a"},
	},
	{
		name: "S3's second request id", kind: RequestID,
		labels:  []string{"hostid", "host id"},
		cues:    labelEnds,
		pattern: afterLabel,
		accept:  isS3HostID,
		matches: []string{"RequestID: «AAAA1111», HostID: «aa/11=», api error BucketNotEmpty"},
		ignores: []string{"invalid host id node-1", "host id: 17 is down", "hostID=11111111-1111-4111-8111-111111111111", "host id: 0123456789abcdef0123456789abcdef"},
	},
	{
		name: "request id after a word", kind: RequestID,
		labels:  []string{"request", "req", "trace", "correlation", "incident", "reference", "ref", "operation", "transaction", "error id", "errorid", "error_id"},
		cues:    []string{":", "=", " ", `":`, `\":`, "/", "s/"},
		where:   func(_, rest string) bool { return has(head(rest, 24), isDigit) },
		pattern: `s?[ :=#/\["'\\]+` + opaqueID + `\b`,
		matches: []string{`(request "«11111111-1111-4111-8111-111111111111»")`, `{"trace":"«0123456789abcdef»"}`, "error id: «01HV3K5X8ZQ9R2T4W6Y7B1C3D5»", "GET /operations/«11111111-1111-4111-8111-111111111111»: 500"},
		ignores: []string{"request 3 failed", "ref 0123456789abcdef0123456789abcdef01234567 not found"},
	},
	{
		name: "request id in brackets", kind: RequestID,
		cues:    []string{")", "]"},
		back:    isWord,
		where:   func(before, rest string) bool { return skip(head(rest, 16), 0, isWord) == 16 && followsFailure(before) },
		pattern: opaqueID + `[)\]]`,
		matches: []string{
			"zone is not supported (unsupported_error, «0123456789abcdef»)",
			"internal server error («11111111-1111-4111-8111-111111111111»)",
			"create: [«0123456789abcdef0123456789abcdef»] quota exceeded",
		},
		ignores: []string{
			"waiting for instance (11111111-1111-4111-8111-111111111111)",
			"Service shop/web (uid 11111111-1111-4111-8111-111111111111)",
			"pod web_shop(11111111-1111-4111-8111-111111111111)",
			"missing volumes: [0123456789abcdef, 1123456789abcdef]",
			"missing volumes: [0123456789abcdef]",
		},
	},
	{
		name: "request id of OpenStack, Google Cloud, AWS X-Ray or Akamai", kind: RequestID,
		cues:    []string{"req-", "operation-0", "Root=1-", "Reference #"},
		where:   wordStart,
		pattern: `(req-` + uuid + `|operation-\d{10,}[\w-]*)|Root=(1-[0-9a-f-]{33})|Reference #(\d+(?:\.[0-9a-f]+){3})`,
		matches: []string{"(HTTP 409) («req-11111111-1111-4111-8111-111111111111»)", "«operation-1700000000000-5f» failed", "Reference #«18.1a2b.1700000000.3c»"},
		ignores: []string{"req-1 and operation-2"},
	},
	{
		name: "request id of GitHub", kind: RequestID,
		cues: []string{":"},
		back: isAlnum,
		where: func(before, rest string) bool {
			return at(rest, 4) == ':' && last(before) != ':' && !has(head(rest, 24), isLower)
		},
		pattern: `([0-9A-F]{4}:[0-9A-F]{4,6}:[0-9A-F]{5,8}:[0-9A-F]{5,8}:[0-9A-F]{8})\b`,
		matches: []string{"rate limit exceeded («C0DE:1A2B3C:4D5E6F:7A8B9C:65F1A2B3»)"},
		ignores: []string{"2001:0DB8:0000:0000:0000:0000:0000:0001"},
	},
	{
		name: "Google's support code", kind: RequestID,
		cues:    []string{"(Code: '"},
		pattern: `\(Code: '(-?\d{10,}|[0-9A-F.]{16,})'`,
		matches: []string{"Internal error. Please try again. (Code: '«-1234567890123456789»')"},
		ignores: []string{"(Code: '403')"},
	},
	{
		name: "AWS session, named after the clock", kind: RequestID,
		cues:    []string{"assumed-role/"},
		pattern: `assumed-role/[^/\s]+/(?:[A-Za-z_-]+-)?(\d{10,})\b`,
		matches: []string{"User: arn:aws:sts::000000000000:assumed-role/demo/«1700000000000000000» is not authorized"},
		ignores: []string{"assumed-role/demo/i-0123456789abcdef0"},
	},
	{
		name: "HTTP/2 stream", kind: RequestID,
		cues:    []string{"stream ID 0", "LastStreamID=0"},
		pattern: `(?:stream ID |LastStreamID=)(\d+)[;,]`,
		matches: []string{"stream error: stream ID «123»; INTERNAL_ERROR", "server sent GOAWAY and closed the connection; LastStreamID=«1999», ErrCode=NO_ERROR"},
		ignores: []string{"stream ID 7 is not configured"},
	},
	{
		name: "sandbox or process that a container runtime makes for each try", kind: RequestID,
		cues:    []string{"for sandbox ", "sandbox container ", "start exec ", "create exec "},
		pattern: `\w+ \w+ \\*"([0-9a-f]{64})\b`,
		matches: []string{`failed to setup network for sandbox "«` + strings.Repeat("0123456789abcdef", 4) + `»": no IP addresses available`},
		ignores: []string{`no quota for sandbox "web"`},
	},
	{
		name: "upload to a registry", kind: RequestID,
		cues:    []string{"/blobs/uploads/"},
		pattern: `/blobs/uploads/([\w=-]{16,}(?:\?_state=[\w%=-]+)?)`,
		matches: []string{`Put "https://registry.example/v2/web/blobs/uploads/«11111111-1111-4111-8111-111111111111?_state=a1B%3D»&digest=x": EOF`},
		ignores: []string{"POST /v2/web/blobs/uploads/: denied"},
	},
	{
		name: "source port", kind: SourcePort,
		cues:    []string{"0->", `0-\u003e`, `0-\\u003e`, "0-&gt;"},
		back:    isDigit,
		where:   func(before, _ string) bool { return last(before) == ':' },
		pattern: `(\d+)-`,
		matches: []string{"read tcp 192.0.2.5:«51234»->192.0.2.9:443: reset", "read udp [2001:db8::5]:«9999»->[2001:db8::9]:53"},
		ignores: []string{"dial tcp 192.0.2.9:443: refused", "scaling 3->4"},
	},
	{
		name: "generated name", kind: generatedName,
		cues:    []string{"-"},
		where:   isGeneratedSuffix,
		pattern: `-(\w{5})`,
		matches: []string{`pods "web-head-«x7k2p»" is forbidden`, "pod web-7d9f8b6c5d-«bcdfg»_shop", "job migrate-«x7k2p»-«b9d4f»."},
		ignores: []string{"pod web-0, port web-https, db-pgsql, node-24567, disk-256gb", "version 1.2.3-b7c2d, image shop/web:main-b7c2d, version main-b7c2d", "image web:main-b7c2d on node worker-x7k2p"},
	},
	{
		name: "temporary directory", kind: TempPath,
		cues:    []string{"/tmp/", "/temp/", "/.tmp/", "/var/folders/", `\temp\`, "/dev/shm/"},
		pattern: `(?i:/\.?te?mp/|/var/folders/\w+/\w+/T/|\\temp\\+|/dev/shm/)([\w.-]+(?:/[\w.-]*\d{8}\b)?)`,
		accept:  func(m match) bool { return !datedName().MatchString(m.value) },
		each:    `(` + uuid + `)|tmp[._]?(\w{6,10})\b|\b([0-9a-f]{8,32})\b|(\d{5,})|[-.]([A-Za-z0-9]*[a-z0-9][A-Z][A-Za-z0-9]*)$`,
		matches: []string{
			"lstat /tmp/kustomization-«1234567890»/apps/web.yaml: no such file", `error when creating "/tmp/apply«123456789».yaml"`,
			"/tmp/tmp.«Ab3dEf9hIj»/a and /tmp/helm/chart-«123456789»/values.yaml",
		},
		ignores: []string{"/tmp/web.yaml, /tmp/chart-1.2.3.tgz, /tmp/backup-20250301.sql, /data/backup-1234567890"},
	},
	{
		name: "temporary file", kind: TempPath,
		cues:    []string{".tmp0", ".tmp-0", ".tmp.0", "/tmp0", "/tmp-0", "-tmp-0", "/..0000_"},
		pattern: `.tmp[-.]?(\d{5,})|/\.\.(\d{4}_[\d_]+\.\d+)`,
		matches: []string{"rename /data/index.tmp«123456789»: no space", "/etc/tls/..«2025_03_01_10_00_00.123456789»/tls.crt"},
		ignores: []string{"/data/index.tmp1"},
	},
	{
		name: "pointer", kind: Pointer,
		cues:    []string{"0x"},
		where:   wordStart,
		pattern: `(0x[0-9a-f]{6,12})\b`,
		accept: func(m match) bool {
			const longestCode = len("0x80070005")
			return len(m.value) > longestCode || strings.HasSuffix(m.before, ")(")
		},
		matches: []string{"EmptyDir:(*core.EmptyDirVolumeSource)(«0xc000a1b2c3»)", "&{«0x14000a1b2c3» 3}"},
		ignores: []string{"error 0x80070005, flags 0x1f, disk 0x5000c500a1b2c3d4"},
	},
	{
		name: "goroutine", kind: Pointer,
		cues:    []string{"goroutine 0"},
		pattern: `goroutine (\d+)`,
		matches: []string{"goroutine «412» [running]:"},
		ignores: []string{"412 goroutines"},
	},
}

var datedName = lazy(`^\D*20\d\d[01]\d[0-3]\d(?:\D|$)`)

func isUUID(s string) bool {
	return len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-'
}

func isRequestLabel(before string) bool {
	before = strings.TrimSuffix(before, "-2")
	if endsInKey(before, "pullrequestid", "mergerequestid", "instancerequestid") {
		return false
	}
	return endsInKey(before, "requestid", "reqid", "requestuuid", "amzid", "amzcfid", "correlationid", "rayid", "traceid", "spanid", "activityid", "trackingid",
		"operationid", "auditid", "reconcileid", "transactionid", "incidentid", "referenceid", "supportid", "invocationid", "queryid",
		"cfray", "traceparent", "authorizationfailuremessage", "helptoken", "nonce")
}

// isS3HostID tells the id that S3 gives each response from the id of a host.
func isS3HostID(m match) bool {
	const shortest = 40
	longAndMixed := len(m.value) >= shortest && has(m.value, isUpper) && has(m.value, isLower)
	if longAndMixed || strings.ContainsAny(m.value, "+=") {
		return true
	}
	afterRequestID := containsOneOf(tail(m.before, 100), "RequestID", "RequestId", "request id")
	return afterRequestID && !isUUID(m.value) && generated(m.value)
}

var codeInBrackets = lazy(`[(\[](?:[A-Za-z]+_[A-Za-z_]+|[A-Z][a-z]+[A-Z][A-Za-z]+|[45]\d\d|conflict|forbidden|locked|unauthorized|unavailable|timeout|protected|maintenance|error)[,;] $`)

// followsFailure reports whether an id in brackets comes after the words of a
// failure, and so belongs to the request. After a noun it names that thing.
func followsFailure(before string) bool {
	if codeInBrackets().MatchString(tail(before, 64)) {
		return true
	}
	if !among(last(before), "([") {
		return false
	}
	sentence := before[:len(before)-1]
	word := lastWord(sentence)
	switch {
	case sentence == "", strings.HasSuffix(sentence, ". "):
		return true
	case strings.HasSuffix(sentence, ": "):
		return !strings.HasSuffix(word, "s") && !oneOf(word, "id", "found", "missing", "uid", "uuid", "volume", "instance", "node", "host")
	}
	isStatus := len(word) == 3 && among(word[0], "45") && all(word, isDigit)
	isFailure := isStatus || oneOf(word, "error", "failed", "failure", "denied", "exceeded", "unavailable", "forbidden", "unauthorized",
		"timeout", "later", "again", "request", "requests", "occurred", "supported", "reached", "gateway")
	return isFailure && last(sentence) == ' '
}

// isGeneratedSuffix reports whether rest starts with a dash and the five characters that generateName adds to a name.
func isGeneratedSuffix(before, rest string) bool {
	const length = 5
	suffix := head(rest[1:], length)
	if len(suffix) < length || isAlnum(at(rest, 1+length)) || strings.Trim(suffix, suffixAlphabet) != "" {
		return false
	}
	isQuantity := all(suffix[:3], isDigit) && oneOf(suffix[3:], "gb", "mb", "tb", "kb", "ms")
	if isQuantity || all(suffix, isDigit) ||
		oneOf(suffix, "https", "httpd", "pgsql", "mssql", "smtps", "nfsv4", "tmpfs", "btrfs", "sshfs", "pkcs7", "pkcs8", "html5", "mqtts", "grpcs") {
		return false
	}
	context, name := cutName(before)
	isHost := oneOf(lastWord(context), "node", "nodes", "host")
	return isAlnum(last(name)) && !isHost && !isVersion(context, name)
}

var versionShape = lazy(`(?:^|-)v?\d+\.\d+`)

// isVersion reports whether a name is a version or an image's tag, in which a suffix is a commit.
func isVersion(context, name string) bool {
	image := skipBack(context, len(context), isVisible)
	isTag := last(context) == ':' && (strings.Contains(context[image:], "/") || oneOf(lastWord(context[:image]), "image"))
	return isTag || oneOf(lastWord(context), "version", "revision", "tag", "commit", "release", "build", "image") ||
		strings.Contains(name, ".") && versionShape().MatchString(name)
}
