package redact

import (
	"strings"

	"github.com/condkit/condkit/internal/scan"
)

// goMapType is how %#v starts a map.
const goMapType = `map\[string\](?:interface ?\{\}|[\w\[\].]+)`

// dumpRules find secrets in an object that an error prints whole.
var dumpRules = []scan.Rule{
	{
		Name:    "data of a Secret, with quoted keys",
		Labels:  []string{"data"},
		Cues:    []string{`":`, `\":`, `\\\":`, `':`, ":map[string]", ": Invalid value: "},
		Pattern: `[\\"']*: ?(?:Invalid value: )?(?:map\[|(?:` + goMapType + `)?\{)(\s*` + quote + `(?:[^{}\]:]|:\s*(?:\[\](?:byte|uint8)(?:\{[^}]*\}?|\(nil\))|` + quotedValue + `)?)*)`,
		Length:  quotedMapLength,
		Accept:  inSecret,
		Each:    quote + `:\s*(?:\[\](?:byte|uint8)\{([^}]*)|` + quotedValue + `)`,
		Matches: []string{
			`{"apiVersion":"v1","data":{"a":"«YQ==»","b":"«Yg==»"},"kind":"Secret"}`,
			`cannot patch "db" with kind Secret: Invalid value: "{\"data\":{\"y_key\":\"«YQ==»\"},\"type\":\"Opaque\"}": illegal base64 data`,
			`{"stringData":{"config":"«{\"a\":\"}\"}»"},"metadata":{"name":"db"}}`,
			`Object: &{map["data":map["a":"«YQ==»" "b":"«Yg==»"] "kind":"Secret"]}`,
			`Secret "db" is invalid: data: Invalid value: {"a":"«YQ==»"}: field is immutable`,
			`v1.Secret{Data:map[string][]uint8{"a":[]uint8{«0x61, 0x62»}}, Type:"Opaque"}`,
		},
		Ignores: []string{`{"data":{"mode":"fast"},"kind":"ConfigMap","metadata":{"name":"secret-settings"}}`, `{"data":{"id":"1"}}`, `Secret {"metadata":{"name":"db"}}`},
	},
	{
		Name:    "data of a Secret, as a Go map",
		Labels:  []string{"data"},
		Cues:    []string{":map["},
		Pattern: `:` + goMapType + `\{([\w.-]+: (?s:.)*?)(?:,\}|$)|:map\[([\w.-]+:(?:\[redacted\]|\[[\d ]*\]|[^\]]|\]+[^\s\]}:,"])*)`,
		Accept:  inSecret,
		Each:    `(?s)[\w.-]+: ?(.+?)(?:$|[ ,][\w.-]+:)`,
		Matches: []string{
			"map[apiVersion:v1 data:map[a:«YQ==» b:«Yg==»] kind:Secret metadata:map[name:db]]",
			"map[stringData:map[a:«two words»]]: refused",
			"&Secret{Data:map[string][]byte{a: «[97 98]»,b: «[99]»,},Type:Opaque,}",
		},
		Ignores: []string{"map[data:map[mode:fast] kind:ConfigMap]"},
	},
	{
		Name:    "data of a Secret, as YAML",
		Labels:  []string{"data"},
		Cues:    []string{":\n"},
		Pattern: `:((?:\n[ \t]+.*)+)`,
		Length:  blockLength,
		Accept:  inSecret,
		Each:    `\n[ \t]+(?:[\w.-]+:(?: +|(?m:$)))?(.*)`,
		Matches: []string{"- data:\n    a: «YQ==»\n    b: «Yg==»\n  kind: Secret"},
		Ignores: []string{"data:\n  mode: fast\nkind: ConfigMap"},
	},
	{
		Name:    "data of a Secret, in a JSON patch",
		Cues:    []string{`"/data/`, `"/stringData/`},
		Pattern: `"/\w+/[\w.~-]+\\*", ?\\*"value\\*": ?(?:` + quotedValue + `)`,
		Accept:  func(m scan.Match) bool { return strings.HasPrefix(m.Lead, `"/string`) || nearSecret(m) },
		Matches: []string{`patch Secret db: [{"op":"add","path":"/data/dsn","value":"«YQ==»"}]`},
		Ignores: []string{`patch ConfigMap db: [{"op":"add","path":"/data/mode","value":"fast"}]`},
	},
	{
		Name:    "bytes in a map without its field's name",
		Cues:    []string{":[00 ", ":[000 "},
		Where:   func(before, _ string) bool { return strings.Contains(scan.Tail(before, scan.Reach), "map[") },
		Pattern: `:\[(\d{2,3}(?: \d{2,3}){7,})\]`,
		Matches: []string{"{{db shop} <nil> map[a:[«90 113 56 118 76 109 50 120»]] map[] Opaque}"},
		Ignores: []string{"map[ports:[80 443]]"},
	},
	{
		Name:    "environment variable, name first",
		Cues:    variableCues,
		Where:   func(before, _ string) bool { return afterSecretVariable(before) },
		Pattern: variableValue,
		Length:  valueLength,
		Accept:  func(m scan.Match) bool { return filled(m) && !scan.StartsWith(m.Value, "ValueFrom:") },
		Matches: []string{
			`{"env":[{"name":"DB_PASSWORD","value":"«abc»"},{"name":"MODE","value":"fast"}]}: field is immutable`,
			`"[{\"name\":\"API_KEY\",\"value\":\"«abc»\"}]"`,
			"[map[name:JWT_SECRET value:«abc»] map[name:MODE value:fast]]",
			`core.EnvVar{Name:"PASSWORD_ADMIN", Value:"«abc»", ValueFrom:(*core.EnvVarSource)(nil)}`,
			"EnvVar{Name:TOKEN,Value:«abc»,ValueFrom:nil,}",
			"- name: DB_PASS\n  value: «abc»",
			`<add key="Password" value="«abc»" />`,
		},
		Ignores: []string{`{"name":"PASSWORD_FILE","value":"db"}`, `{"name":"TOKEN_TTL","value":"60"}`, "{Name:TOKEN Value: ValueFrom:nil}", "bad token value: too short"},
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
		Matches: []string{`{"value":"«abc»","name":"DB_PASSWORD"}`, `{Value:"«abc»", Key:"password"}`, "- value: «abc»\n  name: API_TOKEN", "value=«abc» name=DB_PASSWORD"},
		Ignores: []string{`{"value":"fast","name":"MODE"}`, "- name: MODE\n  value: fast\n- name: DB_PASSWORD", `[{"value":"fast"},{"name":"TOKEN"}]`},
	},
	{
		Name:   "environment variable, without field names",
		Labels: secretLabels,
		Cues:   []string{" "},
		Where: func(before, rest string) bool {
			opening, name := scan.CutName(before)
			return scan.Last(opening) == '{' && isSecretVariable(name) && scan.ContainsOneOf(scan.Head(rest, scan.Reach), " nil}", " <nil>}")
		},
		Pattern: ` (\S.*?) <?nil>?\}`,
		Matches: []string{"[{MODE fast nil} {DB_PASSWORD «abc» nil}]"},
		Ignores: []string{"[{MODE fast nil}]"},
	},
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
	return scan.OneOf(field, "data") && nearSecret(m)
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

// quotedMapLength drops the brace that a last value in single quotes took along.
func quotedMapLength(m scan.Match) int {
	if i := strings.Index(m.Value, "'}"); i >= 0 && strings.HasPrefix(m.Value, "'") {
		return i + 1
	}
	return len(m.Value)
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
func afterSecretVariable(before string) bool {
	const between = "\\\"', \n"
	rest, name := scan.CutName(scan.TrimEnd(strings.ReplaceAll(scan.Tail(before, scan.MaxWord), `\n`, "\n"), between))
	label := scan.TrimEnd(rest, between+":=")
	return strings.ContainsAny(rest[len(label):], ":=") && scan.EndsInKey(label, "name", "key") && isSecretVariable(name)
}

func isSecretVariable(name string) bool {
	if certainty(name) > unlikely {
		return true
	}
	describes := scan.OneOf(scan.LastWord(name), "file", "path", "dir", "name", "namespace", "ref", "url", "uri", "endpoint", "id", "type", "ttl", "length", "policy", "enabled", "timeout", "expiry")
	return !describes && scan.ContainsOneOf(name, "PASSWORD", "PASSWD", "SECRET", "TOKEN", "API_KEY")
}
