package text

import "strings"

// goMapType is how %#v starts a map.
const goMapType = `map\[string\](?:interface ?\{\}|[\w\[\].]+)`

// dumpRules find secrets in an object that an error prints whole.
var dumpRules = []rule{
	{
		name:    "data of a Secret, with quoted keys",
		labels:  []string{"data"},
		cues:    []string{`":`, `\":`, `\\\":`, `':`, ":map[string]", ": Invalid value: "},
		pattern: `[\\"']*: ?(?:Invalid value: )?(?:map\[|(?:` + goMapType + `)?\{)(\s*` + quote + `(?:[^{}\]:]|:\s*(?:\[\](?:byte|uint8)(?:\{[^}]*\}?|\(nil\))|` + quotedValue + `)?)*)`,
		length:  quotedMapLength,
		accept:  inSecret,
		each:    quote + `:\s*(?:\[\](?:byte|uint8)\{([^}]*)|` + quotedValue + `)`,
		matches: []string{
			`{"apiVersion":"v1","data":{"a":"«YQ==»","b":"«Yg==»"},"kind":"Secret"}`,
			`cannot patch "db" with kind Secret: Invalid value: "{\"data\":{\"y_key\":\"«YQ==»\"},\"type\":\"Opaque\"}": illegal base64 data`,
			`{"stringData":{"config":"«{\"a\":\"}\"}»"},"metadata":{"name":"db"}}`,
			`Object: &{map["data":map["a":"«YQ==»" "b":"«Yg==»"] "kind":"Secret"]}`,
			`Secret "db" is invalid: data: Invalid value: {"a":"«YQ==»"}: field is immutable`,
			`v1.Secret{Data:map[string][]uint8{"a":[]uint8{«0x61, 0x62»}}, Type:"Opaque"}`,
		},
		ignores: []string{`{"data":{"mode":"fast"},"kind":"ConfigMap","metadata":{"name":"secret-settings"}}`, `{"data":{"id":"1"}}`, `Secret {"metadata":{"name":"db"}}`},
	},
	{
		name:    "data of a Secret, as a Go map",
		labels:  []string{"data"},
		cues:    []string{":map["},
		pattern: `:` + goMapType + `\{([\w.-]+: (?s:.)*?)(?:,\}|$)|:map\[([\w.-]+:(?:\[redacted\]|\[[\d ]*\]|[^\]]|\]+[^\s\]}:,"])*)`,
		accept:  inSecret,
		each:    `(?s)[\w.-]+: ?(.+?)(?:$|[ ,][\w.-]+:)`,
		matches: []string{
			"map[apiVersion:v1 data:map[a:«YQ==» b:«Yg==»] kind:Secret metadata:map[name:db]]",
			"map[stringData:map[a:«two words»]]: refused",
			"&Secret{Data:map[string][]byte{a: «[97 98]»,b: «[99]»,},Type:Opaque,}",
		},
		ignores: []string{"map[data:map[mode:fast] kind:ConfigMap]"},
	},
	{
		name:    "data of a Secret, as YAML",
		labels:  []string{"data"},
		cues:    []string{":\n"},
		pattern: `:((?:\n[ \t]+.*)+)`,
		length:  blockLength,
		accept:  inSecret,
		each:    `\n[ \t]+(?:[\w.-]+:(?: +|(?m:$)))?(.*)`,
		matches: []string{"- data:\n    a: «YQ==»\n    b: «Yg==»\n  kind: Secret"},
		ignores: []string{"data:\n  mode: fast\nkind: ConfigMap"},
	},
	{
		name:    "data of a Secret, in a JSON patch",
		cues:    []string{`"/data/`, `"/stringData/`},
		pattern: `"/\w+/[\w.~-]+\\*", ?\\*"value\\*": ?(?:` + quotedValue + `)`,
		accept:  func(m match) bool { return strings.HasPrefix(m.lead, `"/string`) || nearSecret(m) },
		matches: []string{`patch Secret db: [{"op":"add","path":"/data/dsn","value":"«YQ==»"}]`},
		ignores: []string{`patch ConfigMap db: [{"op":"add","path":"/data/mode","value":"fast"}]`},
	},
	{
		name:    "bytes in a map without its field's name",
		cues:    []string{":[00 ", ":[000 "},
		where:   func(before, _ string) bool { return strings.Contains(tail(before, reach), "map[") },
		pattern: `:\[(\d{2,3}(?: \d{2,3}){7,})\]`,
		matches: []string{"{{db shop} <nil> map[a:[«90 113 56 118 76 109 50 120»]] map[] Opaque}"},
		ignores: []string{"map[ports:[80 443]]"},
	},
	{
		name:    "environment variable, name first",
		cues:    []string{"value:", `value":`, `value\`, "value':", `value="`},
		where:   func(before, _ string) bool { return afterSecretVariable(before) },
		pattern: `(?i:value)(?:[\\"']+: ?|: (?:\b|\B)|[:=])` + anyValue,
		length:  valueLength,
		accept:  func(m match) bool { return filled(m) && !startsWith(m.value, "ValueFrom:") },
		matches: []string{
			`{"env":[{"name":"DB_PASSWORD","value":"«abc»"},{"name":"MODE","value":"fast"}]}: field is immutable`,
			`"[{\"name\":\"API_KEY\",\"value\":\"«abc»\"}]"`,
			"[map[name:JWT_SECRET value:«abc»] map[name:MODE value:fast]]",
			`core.EnvVar{Name:"PASSWORD_ADMIN", Value:"«abc»", ValueFrom:(*core.EnvVarSource)(nil)}`,
			"EnvVar{Name:TOKEN,Value:«abc»,ValueFrom:nil,}",
			"- name: DB_PASS\n  value: «abc»",
			`<add key="Password" value="«abc»" />`,
		},
		ignores: []string{`{"name":"PASSWORD_FILE","value":"db"}`, `{"name":"TOKEN_TTL","value":"60"}`, "{Name:TOKEN Value: ValueFrom:nil}", "bad token value: too short"},
	},
	{
		name:    "environment variable, value first",
		cues:    []string{`{"value":`, `{\"value\":`},
		pattern: `\{\\?"value\\?": ?(?:` + quotedValue + `)`,
		accept: func(m match) bool {
			name := nameField().FindStringSubmatch(head(m.after, maxWord))
			return name != nil && isSecretVariable(name[1]) && filled(m)
		},
		matches: []string{`{"value":"«abc»","name":"DB_PASSWORD"}`},
		ignores: []string{`{"value":"fast","name":"MODE"}`},
	},
	{
		name:   "environment variable, without field names",
		labels: secretLabels,
		cues:   []string{" "},
		where: func(before, rest string) bool {
			opening, name := cutName(before)
			return last(opening) == '{' && isSecretVariable(name) && containsOneOf(head(rest, reach), " nil}", " <nil>}")
		},
		pattern: ` (\S.*?) <?nil>?\}`,
		matches: []string{"[{MODE fast nil} {DB_PASSWORD «abc» nil}]"},
		ignores: []string{"[{MODE fast nil}]"},
	},
}

var nameField = lazy(`^\\?", ?\\?"name\\?": ?\\?"([\w.-]+)`)

// inSecret reports whether a field named "data" or "stringData" belongs to a Secret.
func inSecret(m match) bool {
	field := lastWord(m.before)
	if oneOf(field, "stringData") {
		return true
	}
	return oneOf(field, "data") && nearSecret(m)
}

// nearSecret reports whether the text around a value speaks of a Secret, and the text right beside it of no ConfigMap.
func nearSecret(m match) bool {
	const near, far = 48, 2048
	beside := tail(m.before, near) + head(m.after, near)
	if strings.Contains(beside, "ConfigMap") && !strings.Contains(beside, "Secret") {
		return false
	}
	return containsOneOf(tail(m.before, far)+head(m.after, far), "Secret", "secret", "Opaque", "StringData")
}

// quotedMapLength drops the brace that a last value in single quotes took along.
func quotedMapLength(m match) int {
	if i := strings.Index(m.value, "'}"); i >= 0 && strings.HasPrefix(m.value, "'") {
		return i + 1
	}
	return len(m.value)
}

// blockLength ends a YAML block at the first line that is indented less than its first.
func blockLength(m match) int {
	indent := m.value[:skip(m.value, 1, func(c byte) bool { return among(c, " \t") })]
	for i := range len(m.value) {
		if m.value[i] == '\n' && !strings.HasPrefix(m.value[i:], indent) {
			return i
		}
	}
	return len(m.value)
}

// afterSecretVariable reports whether before ends in `name: NAME`, for a variable that holds a secret.
func afterSecretVariable(before string) bool {
	const between = "\\\"', \n"
	rest, name := cutName(trimEnd(strings.ReplaceAll(tail(before, maxWord), `\n`, "\n"), between))
	label := trimEnd(rest, between+":=")
	return strings.ContainsAny(rest[len(label):], ":=") && endsInKey(label, "name", "key") && isSecretVariable(name)
}

func isSecretVariable(name string) bool {
	if certainty(name) > unlikely {
		return true
	}
	describes := oneOf(lastWord(name), "file", "path", "dir", "name", "namespace", "ref", "url", "uri", "endpoint", "id", "type", "ttl", "length", "policy", "enabled", "timeout", "expiry")
	return !describes && containsOneOf(name, "PASSWORD", "PASSWD", "SECRET", "TOKEN", "API_KEY")
}
