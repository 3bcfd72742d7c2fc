package text

import "strings"

// secretLabels are the ends of the names that certainty knows.
var secretLabels = []string{
	"password", "password0", "passwd", "passphrase", "pwd", "pass", "_pw", "bindpw", "rootpw", "token", "key", "keydata", "key-data", "key_base", "secret",
	"signature", "assertion", "auth", "credential", "credentials", "dockerconfigjson", "dockercfg",
}

// How sure a name makes it that its value is a secret.
const (
	unlikely = iota
	possible // in Kubernetes, a "secret" is mostly the name of an object
	certain
)

// certainty judges the name in which s ends.
func certainty(s string) int {
	s = trimEnd(s, "0123456789")
	if endsInKey(s, "password", "passwd", "passphrase", "token", "apikey", "accesskey", "secretkey", "privatekey", "accountkey", "keydata",
		"clientsecret", "appsecret", "apisecret", "sharedaccesssignature", "secretkeybase", "dockerconfigjson", "dockercfg") {
		return certain
	}
	_, name := cutName(s)
	switch {
	case oneOf(name, "pwd", "--pass"), endsInKey(name, "storepass", "keypass", "requirepass", "masterauth", "rediscliauth", "bindpw", "rootpw"):
		return certain
	case !has(name, isLower) && oneOf(lastWord(name), "pwd", "pass", "pw"):
		return certain
	case endsInKey(s, "secret", "credential", "credentials", "signingkey", "encryptionkey", "licensekey", "masterkey", "sharedkey",
		"authkey", "appkey", "clientkey", "subscriptionkey", "sessionkey", "adminkey", "unsealkey", "certificatekey", "clientassertion"):
		return possible
	case oneOf(lastWord(name), "auth", "pass", "pwd", "pw"), strings.HasSuffix(name, "Pass"), strings.HasSuffix(name, "Pwd"), strings.HasSuffix(name, "_KEY"):
		return possible
	}
	return unlikely
}

// fieldRules find a secret by the name before it.
var fieldRules = []rule{
	{
		name:    "name=value",
		labels:  secretLabels,
		cues:    []string{"=", " =", `"=`, `" =`, "' ="},
		where:   afterSecretName,
		pattern: `(?:["']? ?=> ?|["']? = ?|"?=)` + anyValue,
		length:  valueLength,
		accept:  isSecretValue,
		matches: []string{
			`Get "https://h/p?a=1&token=«abc»&b=2": timeout`,
			"host=db password=«hun'ter&2» sslmode=off",
			"host=db password='«a \\' b»' sslmode=off",
			"Server=db;Password=«a,b»;User=x",
			"AccountName=a;AccountKey=«YWJj+/==»;EndpointSuffix=core",
			"AWS_SECRET_ACCESS_KEY=«wJalr/K7MDENG» DB_PASS=«letmein» JWT_SECRET=«Zq8vLm2xT»",
			`["A=1","PGPASSWORD=«x»","B=2"]`,
			`{password => "«x»"}`,
			"bindPW=«letmein» client_assertion=«Zq8vLm2xT» --certificate-key=«Zq8vLm2xT»",
		},
		ignores: []string{
			"automountServiceAccountToken=false, secret=my-secret, bypass=1, PWD=/home/app, TLS_SECRET=web-tls",
			"--token=/var/run/secrets/token password=<nil> password=${DB_PASSWORD}",
			`Get "https://h/?token=": EOF`,
		},
	},
	{
		name:    "password with spaces or braces in a connection string",
		labels:  []string{";password", ";pwd", "; password", "; pwd"},
		cues:    []string{"="},
		pattern: `=(\{(?:[^}\n]|\}\})*\})|=([^;"'\s](?:[^;:\n]|:\S)*); ?[\w ]+=`,
		matches: []string{"Server=db;Password=«two words»;User Id=x", "Driver=x;PWD=«{a;b=c d}»"},
		ignores: []string{"Server=db;Password=;User Id=x"},
	},
	{
		name:    `"name": value`,
		labels:  secretLabels,
		cues:    []string{`":`, `" :`, `\":`, `\\\":`, `':`},
		where:   func(before, rest string) bool { return afterSecretName(before, rest) && !proseAfterColon(rest) },
		pattern: quote + ` ?: *` + anyValue,
		length:  valueLength,
		accept:  isQuotedField,
		matches: []string{
			`{"password":"«a \" b»","user":"x","auth":"«abc»"}`,
			`body: "{\"access_token\":\"«a\\\"b\\\\»\",\"x\":1}"`,
			`bad request {"password":["«abc»"]}`,
			`{'db.password': '«abc»'}`,
		},
		ignores: []string{
			`secrets "api-token": not found`,
			`Post "https://example.com/token": "invalid_grant"`,
			`{"password":{"secretKeyRef":{"key":"password"}},"token":null,"imagePullSecret":"registry"}`,
		},
	},
	{
		name:   "name: value",
		labels: secretLabels,
		cues:   []string{":"},
		where: func(before, rest string) bool {
			inSentence := proseAfterColon(rest) && !startsYAMLLine(before)
			return !inSentence && afterSecretName(before, rest)
		},
		pattern: `: *` + anyValue,
		length:  valueLength,
		accept:  isBareField,
		matches: []string{
			"password: «hunter2»",
			"login with password: «Zq8vLm2xT»: access denied",
			`{"error_description":"Token: '«FAKETOKEN123»' not found"}`,
			"{User:app Password:«letmein»} map[token:«abc»] map[password:[«88 107»]]",
			"db:\n  password: «letmein»\n  user: app",
			"X-Api-Key: «11111111-aaaa-4111-8111-11111111111b», token: «abcdef.0123456789abcdef», password: «Admin@123»",
		},
		ignores: []string{
			`get secret: "db-password" not found`,
			"failed to get token: oauth2: cannot fetch token: 401 Unauthorized",
			"failed to read password: permission denied",
			"failed to get token: PERMISSION_DENIED on project shop",
			"token: AADSTS7000215: Invalid client secret; token: InvalidClientTokenId; password: ORA-01017; token: EC2RoleRequestError; token: S3Error403",
			"cannot read token: /var/run/secrets/tokens/vault-token does not exist",
			`missing secret for token: shop/registry-v2, password: db-credentials-2, token: default-token-x7k2p, token: "api-login" not found`,
			"cannot pull with token: quay.example/shop/web:1a2b3c4d5e, pull quay.example/shop/token:v1.2.3",
			`cannot fetch token: {"error":"invalid_grant"}; token: status=401; token: 192.0.2.1:443 refused; unexpected token: '}'`,
			`token: /token1, token: 403Forbidden, password: "password" key missing, token: nginx:1.25.3, token: system:serviceaccount:shop:web-1`,
			"A: down\nHasToken: timeout",
		},
	},
	{
		name:    "line of YAML with spaces in its value",
		labels:  secretLabels,
		cues:    []string{": "},
		where:   func(before, _ string) bool { return startsYAMLLine(before) && certainty(before) == certain },
		pattern: `: +([^\s"'|>].*)`,
		accept: func(m match) bool {
			return !strings.Contains(m.value, ": ") && generated(m.value[:skip(m.value, 0, isVisible)])
		},
		matches: []string{"db:\n  password: «Zq8vLm 2xT»\n  user: app"},
		ignores: []string{"failed:\n  token: has expired"},
	},
	{
		name:    "value that validation refused",
		labels:  secretLabels,
		cues:    []string{": Invalid value", "]: Invalid value", ": Unsupported value"},
		where:   func(before, _ string) bool { return certainty(before) == certain },
		pattern: `\]?: \w+ value: (?:` + quotedValue + `)`,
		accept:  func(m match) bool { return filled(m) && !oneOf(m.value, "string", "object", "integer") },
		matches: []string{`spec.password: Invalid value: "«abc»": too short`},
		ignores: []string{`spec.passwordSecret: Invalid value: "A_b": not a name`},
	},
	{
		name:   "value after its name in a sentence",
		labels: []string{"password", "passphrase", "token", "api key", "apikey", "secret key", "access key", "client secret"},
		cues:   []string{" "},
		where: func(_, rest string) bool {
			return !startsWithProse(strings.TrimPrefix(strings.TrimPrefix(rest[1:], "is "), "provided: "))
		},
		pattern: ` (?:is |provided: )?` + anyValue,
		length:  valueLength,
		accept:  isRandom,
		matches: []string{`invalid token "«Zq8vLm2xT»"`, "the password is «Zq8vLm2xT».", "Incorrect API key provided: «Zq8vLm2xT»."},
		ignores: []string{`token "default-token-x7k2p" not found`, "token ServiceAccount/web, token 11111111-aaaa-4111-8111-11111111111b"},
	},
	{
		name:   "XML element",
		labels: secretLabels,
		cues:   []string{">"},
		where: func(before, _ string) bool {
			return certainty(before) == certain && strings.HasSuffix(trimName(before), "<")
		},
		pattern: `>(?:<!\[CDATA\[(.*?)\]\]>|([^<]+)(?:</|$))`,
		accept: func(m match) bool {
			isCutShort := len(m.value) > maxWord && !strings.Contains(m.value, " ")
			return m.after != "" || isCutShort
		},
		matches: []string{"<Password>«a b»</Password><User>x</User>"},
		ignores: []string{"pass <token> to the command"},
	},
	{
		name:    "Authorization header",
		labels:  []string{"authorization"},
		cues:    []string{":", "=", `":`, `\":`, `':`},
		pattern: `(?i)[\\"']*[:=] ?(?:\[\]string\{|\[)?[\\"']*(?:(?:bearer|basic|token|apikey|negotiate|ntlm|splunk|ssws|geniekey|sharedkey|bot|oauth) +)?([\w.+/=~:%-]+)`,
		length:  wordLength,
		accept: func(m match) bool {
			if scheme := lastWord(m.lead); oneOf(scheme, "bearer", "basic") {
				return !oneOf(m.value, "token", "auth", "authentication", "realm=")
			}
			return generated(m.value) && !strings.HasPrefix(m.value, "AWS4-")
		},
		matches: []string{"Authorization: token «0a1b2c3d»", "Authorization: Bearer «abc»", "map[Authorization:[Basic «dXNlcjpwYXNz»]]", `{"authorization":"«Zq8vLm2xT»"}`},
		ignores: []string{"failed authorization: token expired", "authorization: bearer token is missing", "authorization: RBAC_DENIED"},
	},
	{
		name: "bearer or basic credentials",
		cues: []string{"bearer ", "basic "},
		where: func(before, rest string) bool {
			return wordStart(before, rest) && !startsWithProse(rest[strings.IndexByte(rest, ' ')+1:])
		},
		pattern: `(?i)bearer ([\w.+/~-]+=*)|basic ([a-z0-9+/]{12,}=*)`,
		length:  wordLength,
		accept: func(m match) bool {
			return generated(m.value) && !oneOf(m.value, "realm=", "error=", "scope=", "service=", "resource=", "authorization_uri=")
		},
		matches: []string{"with bearer «sha256~AbC123xyz».", "sent Basic «dXNlcjpwYXNzd29yZA==»"},
		ignores: []string{"invalid bearer token", `Bearer realm="https://auth.example.com/token",service="registry"`, "basic authentication failed"},
	},
	{
		name:    "signature of a request",
		cues:    []string{", Signature=", ",Signature="},
		pattern: `, ?Signature=([0-9a-f]{32,})`,
		matches: []string{"SignedHeaders=host, Signature=«0123456789abcdef0123456789abcdef»"},
		ignores: []string{"Key=a, Signature=invalid"},
	},
	{
		name:    "cookie",
		labels:  []string{"cookie"},
		cues:    []string{":", `":`, `\":`},
		pattern: `[\\"]*: ?[\["\\]*((?:[\w.-]+=[^\s;"\\\]]*(?:; ?)?)+)`,
		each:    `=([^\s;]{8,})`,
		matches: []string{"Cookie: lang=en; session=«0a1b2c3d4e» was refused"},
		ignores: []string{"cannot read cookie: named cookie not present"},
	},
}

func afterSecretName(before, _ string) bool { return certainty(before) > unlikely }

func trimName(s string) string {
	before, _ := cutName(s)
	return before
}

func proseAfterColon(rest string) bool {
	rest = rest[strings.IndexByte(rest, ':')+1:]
	return at(rest, 0) == ' ' && startsWithProse(rest[1:])
}

// startsYAMLLine reports whether the name in which before ends is the first thing on an indented line.
func startsYAMLLine(before string) bool {
	name := skipBack(before, len(before), isName)
	indent := skipBack(before, name, func(c byte) bool { return c == ' ' })
	return indent < name && at(before, indent-1) == '\n'
}

// isSecretValue accepts any value of a name that is certain, and a generated one of a name that is not.
func isSecretValue(m match) bool {
	rest, _ := cutName(m.before)
	endsArgument := last(rest) == '"' && m.lead == `="` && among(m.value[0], " ,]")
	endsURL := m.quoted() && among(last(rest), "?&")
	if endsArgument || endsURL {
		return false // the quote closes the text around an empty value
	}
	if certainty(m.before) == certain {
		return filled(m)
	}
	return generated(m.value) && !isObjectName(m.value)
}

// isObjectName reports whether Kubernetes could have an object of this name, which is more than one generated word.
func isObjectName(value string) bool {
	const longestWord = 15
	legal := all(value, func(c byte) bool { return isLower(c) || isDigit(c) || among(c, "-.") })
	oneLongWord := len(value) > longestWord && !strings.Contains(value, "-")
	return legal && !isUUID(value) && !oneLongWord
}

// isQuotedField judges the value of a name in quotes, as in JSON.
func isQuotedField(m match) bool {
	rest, name := cutName(m.before)
	switch {
	case !isQuote(last(rest)), !m.quoted() && !among(last(m.lead), "[{"):
		return certainty(m.before) == certain && generated(m.value)
	case name == "secret", name == "auth":
		return filled(m)
	}
	return isSecretValue(m)
}

// isBareField judges the value after "name:". Go's errors read "get token: cause", so the value must prove itself, unless it is part of a dump.
func isBareField(m match) bool {
	rest, _ := cutName(m.before)
	inDump := !strings.HasPrefix(m.lead, ": ") && among(last(rest), "{[ ,") && strings.ContainsAny(tail(rest, reach), "{[")
	inYAML := startsYAMLLine(m.before) && !among(m.value[0], "|>") && among(at(m.after, 0), "\n\x00")
	switch {
	case among(last(rest), "/:") && m.lead == ":", endsInKey(m.before, "unexpectedtoken"):
		return false // part of a URL, an image or an ARN, or a parser's complaint
	case m.quoted() && namesObject(m):
		return false
	case m.quoted(), inDump, inYAML:
		return isSecretValue(m)
	}
	return generated(m.value) && isSecretValue(m)
}

// namesObject reports whether a quoted value is the subject of a complaint, as in `token: "api-login" not found`.
func namesObject(m match) bool {
	after := strings.TrimLeft(head(m.after, 32), `\"'`)
	complaint := startsWith(after, " not found", " does not exist", " is forbidden", " already exists", " in namespace", " key ", " is missing", " is empty")
	isCode := strings.Contains(m.value, "_") && !has(m.value, isDigit)
	naming := complaint || isCode || strings.Contains(m.value, "/")
	return naming && written(m.value)
}
