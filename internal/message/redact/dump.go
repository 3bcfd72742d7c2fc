package redact

import (
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

// goMapType is how %#v starts a map.
const goMapType = `map\[string\](?:interface ?\{\}|[\w\[\].]+)`

// laterKey is a key of a JSON object, with the punctuation before it.
const laterKey = `[{}\]]*[{,]\s*\\*"[\w.-]+\\*":`

// fieldValue is a value of any type but null.
// A list or an object takes all that follows with it, since a pattern cannot find its end.
var fieldValue = `(?:\[\](?:byte|uint8)(?:\{([^}]*)|\(nil\))|` + quotedValue +
	`|(\[redacted\]|-?\d(?:\.?[\w+-])*|(?i:true|false)|%!\w\([^)]*\)|(?:map)?[\[{](?s:.*)))`

// dumpRules find secrets in an object that an error prints whole.
var dumpRules = []scan.Rule{
	quotedData("data of a Secret, with quoted keys", quote+`:\s*`+fieldValue,
		func(m scan.Match) bool { return inSecret(m) && !inAnswer(m) }),
	// An API's answer may hold the secret, but its numbers, lists and messages are the cause.
	quotedData("strings in an answer about a Secret",
		`"(?:message|reason|detail|error)\\*": ?\\*"[A-Za-z_]+[ :.,"\\]|`+quote+`:\s*(?:`+quotedValue+`)`, inSecret),
	{
		Name:   "data of a Secret, as a Go map or a flow mapping",
		Labels: []string{"data"},
		Cues:   []string{":map[", ": {"},
		Pattern: `:` + goMapType + `\{([\w.-]+: (?s:.)*?)(?:,\}|$)|: \{([\w.-]+: [^}]*)` +
			`|:map\[([\w.-]+:(?:\[redacted\]|(?:map)?\[[\w :.-]*\]|[^\]]|\]+[^\s\]}:,"])*)`,
		Accept: inSecret,
		Each:   `(?s)[\w.-]+: ?(.+?)(?:$|(?:, |[ ,])[\w.-]+:)`,
	},
	{
		Name:    "data of a Secret, as YAML",
		Labels:  []string{"data"},
		Cues:    []string{":\n"},
		Pattern: `:((?:\n[ \t]+.*)+)`,
		Length:  blockLength,
		Accept:  inSecret,
		Each:    `\n[ \t]+(?:[\w.-]+:(?: +|(?m:$)))?(.*)`,
	},
	{
		Name: "one value of a Secret, in a JSON patch or refused by server-side apply",
		Cues: []string{`"/data/`, `"/stringData/`, ".data.", ".stringData."},
		Pattern: `"/\w+/[\w.~-]+\\*", ?\\*"value\\*": ?` + fieldValue +
			`|\.\w+\.\S+: expected \w+, got &[\w.]*\{(?:Value:)?(.*?)\}(?:$|[\s,;:\]"])`,
		Length: mapLength,
		Accept: func(m scan.Match) bool { return strings.Contains(m.Lead, "stringData") || nearSecret(m) },
	},
	{
		Name:    "excerpt of a Secret, in a decoder's error",
		Cues:    []string{"...|"},
		Pattern: `(?s)\.{3}\|(.*?)(?:\|\.{3}|$)`,
		Accept:  isSecretExcerpt,
		// An excerpt can start inside a key or a value, so all but the whole keys go.
		Each: `(?s)^\\*"[\w.-]+\\*":|` + laterKey + `|(.+?)(?:` + laterKey + `|$)`,
	},
	{
		Name:    "bytes in a map without its field's name",
		Cues:    []string{":[00 ", ":[000 "},
		Where:   func(before, _ string) bool { return strings.Contains(scan.Tail(before, scan.Reach), "map[") },
		Pattern: `:\[(\d{2,3}(?: \d{2,3}){7,})\]`,
	},
	{
		Name:    "environment variable, name first",
		Cues:    variableCues,
		Where:   afterSecretVariable,
		Pattern: variableValue,
		Length:  valueLength,
		Accept:  func(m scan.Match) bool { return filled(m) && !scan.StartsWith(m.Value, "ValueFrom:") },
	},
	{
		Name: "environment variable, value first",
		Cues: variableCues,
		Where: func(_, rest string) bool {
			return scan.ContainsOneOf(scan.Head(rest, scan.Reach), "name", "Name", "key", "Key")
		},
		Pattern: variableValue,
		Length:  valueLength,
		Accept: func(m scan.Match) bool {
			name := nameField().FindStringSubmatch(scan.Head(m.After, scan.MaxWord))
			return name != nil && isSecretVariable(name[1]) && filled(m)
		},
	},
	{
		Name:   "environment variable, without field names",
		Labels: secretLabels,
		Cues:   []string{" "},
		Where: func(before, _ string) bool {
			opening, name := scan.CutName(before)
			return scan.Last(opening) == '{' && isSecretVariable(name)
		},
		Pattern: ` (\S.*?) <?nil>?\}`,
	},
}

// quotedData is the rule for the values that each finds in a map named "data", whose keys are in quotes.
func quotedData(name, each string, accept func(scan.Match) bool) scan.Rule {
	return scan.Rule{
		Name:    name,
		Labels:  []string{"data"},
		Cues:    []string{`":`, `\":`, `\\\":`, `':`, ":map[string]", ": Invalid value: ", `",`, `\",`},
		Pattern: `(?:\\*", ?\\*"value)?[\\"']*: ?(?:Invalid value: )?(?:map\[|(?:` + goMapType + `)?\{)(\s*` + quote + `(?s:.*))`,
		Length:  mapLength,
		Accept:  accept,
		Each:    each,
	}
}

var (
	variableCues  = []string{"value:", `value":`, `value\`, "value':", "value="}
	variableValue = `(?i:value)(?:[\\"']+: ?|: (?:\b|\B)|[:=])` + anyValue
	nameField     = scan.Lazy(`(?i)^[\\"',\s]+(?:name|key)[\\"']*[:=] ?[\\"']*([\w.-]+)`)
)

// inSecret reports whether a field named "data" or "stringData" belongs to a Secret.
func inSecret(m scan.Match) bool {
	field := scan.LastWord(m.Before)
	if scan.OneOf(field, "stringData") {
		return true
	}
	// A cut may have left any end of the longer name.
	return scan.OneOf(field, scan.Tail("stringData", len(field))) && nearSecret(m)
}

// answerField is a key that an API's answer has beside "data", and a Secret has not.
const answerField = `\\*"(?:code|message|errors?|status|success)\\*":`

// answer matches the text around the content of "data", after words that announce an answer or beside such a key.
var answer = scan.Lazy(`(?:(?:(?i:respon|answer|repl[yi]|returned)\w*|(?:^| )[45]\d\d)(?: [A-Z]\w+| body| with)*[ :="]*\{` +
	`|` + answerField + `[^{}]*,)\s*\\*"data(?:\}|$)|"data\},\s*` + answerField)

// inAnswer reports whether a field named "data" is the envelope of an API's answer.
func inAnswer(m scan.Match) bool {
	return answer().MatchString(scan.Tail(m.Before, scan.MaxWord) + scan.Head(m.After, scan.MaxWord))
}

// isSecretExcerpt reports whether a decoder was reading a Secret, or a wider excerpt of the same
// place has shown a secret.
func isSecretExcerpt(m scan.Match) bool {
	after := scan.Head(m.After, scan.MaxWord)
	inWider := strings.HasPrefix(after, "|..., ") && strings.Contains(after, Mask)
	around := scan.Tail(m.Before, scan.Reach) + m.Value + after
	return inWider || scan.ContainsOneOf(around, ".Secret.", ".Secret:", "a Secret", `"Secret`, "StringData")
}

// nearSecret reports whether the text around a value speaks of a Secret, and the text right beside it of no ConfigMap.
func nearSecret(m scan.Match) bool {
	const near, far = 48, 2048
	beside := scan.Tail(m.Before, near) + scan.Head(m.After, near)
	if strings.Contains(beside, "ConfigMap") && !strings.Contains(beside, "Secret") {
		return false
	}
	return scan.ContainsOneOf(scan.Tail(m.Before, far)+scan.Head(m.After, far), "Secret", "secret", "Opaque", "StringData")
}

// mapToken is a string, a bracket, or the colon before the cause that follows a dump that was cut off.
var mapToken = scan.Lazy(quotedValue + `|[{}\[\]]|[^\s"'\\]: `)

// mapLength ends a value at the bracket that closes the map around it.
func mapLength(m scan.Match) int {
	if m.Quoted() {
		return len(m.Value)
	}
	value, _, _ := strings.Cut(m.Value, "|...") // the end of an excerpt
	for at, depth := 0, 0; ; {
		token := mapToken().FindStringIndex(value[at:])
		if token == nil {
			return len(value)
		}
		start := at + token[0]
		switch c := value[start]; {
		case scan.Among(c, "{["):
			depth++
		case scan.Among(c, "}]") && depth > 0:
			depth--
		case scan.Among(c, "}]"):
			return start
		case !scan.IsQuote(c) && depth == 0:
			return start + 1
		}
		at += token[1]
	}
}

// blockLength ends a YAML block at the first line that is indented less than its first.
func blockLength(m scan.Match) int {
	indent := m.Value[:scan.Skip(m.Value, 1, func(c byte) bool { return scan.Among(c, " \t") })]
	for i := range len(m.Value) {
		if m.Value[i] == '\n' && !strings.HasPrefix(m.Value[i:], indent) {
			return i
		}
	}
	return len(m.Value)
}

// afterSecretVariable reports whether before ends in `name: NAME`, for a variable that holds a secret.
func afterSecretVariable(before, _ string) bool {
	const between = "\\\"', \n"
	rest, name := scan.CutName(scan.TrimEnd(strings.ReplaceAll(scan.Tail(before, scan.MaxWord), `\n`, "\n"), between))
	label := scan.TrimEnd(rest, between+":=")
	return strings.ContainsAny(rest[len(label):], ":=") && scan.EndsInKey(label, "name", "key") && isSecretVariable(name)
}

func isSecretVariable(name string) bool {
	if certainty(name) > unlikely {
		return true
	}
	describes := scan.OneOf(scan.LastWord(name), "file", "path", "dir", "name", "namespace", "ref", "url", "uri",
		"endpoint", "id", "type", "ttl", "length", "policy", "enabled", "timeout", "expiry")
	return !describes && scan.ContainsOneOf(name, "PASSWORD", "PASSWD", "SECRET", "TOKEN", "API_KEY")
}
