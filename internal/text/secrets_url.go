package text

import "strings"

// urlRules find secrets in URLs and DSNs, and in the errors of their parsers.
var urlRules = []rule{
	{
		name:    "password in a URL",
		cues:    []string{"://", `:\/\/`},
		where:   beforeAtSign,
		pattern: `:(?:\\?/){2}(?:[^\s:/?#"\[][^\s:/?#"]*)?:(.)`,
		length:  passwordLength,
		accept:  func(m match) bool { return !isPort(m) },
		matches: []string{
			"bad value mongodb+srv://app:«FAKEPASS»@db.example.com:27017 for connection.uri",
			"redis://:«FAKE»@cache failed for me@example.com",
			`Get "https://u:«p@ss/w0rd»@host.example/a@b": EOF`,
			"postgres://u:«a»@h1,postgres://v:«b»@h2",
			"dial postgres://me@example.com:«a #b?»@db:5432/shop failed",
			"dial postgres://app:«12/34»@db/shop failed",
			"clone https://x-access-token:«abc»@git.example.com/o/r",
			`{"url":"https:\/\/u:«abc»@h\/","by":"a@example.com"}`,
		},
		ignores: []string{
			`Get "https://192.0.2.1:443/api?timeout=32s&user=a@b.c": EOF`,
			"https://quay.example:5000/app@sha256:abcd and docker://nginx:1.25@sha256:abcd",
			"git@example.com:org/repo.git, https://[::1]:6443/healthz, ssh://git@example.com:22/r for a@b.c",
			"https://example.com: no account for me@example.com",
			"dial postgres://db:5432 failed for me@example.com",
			"postgres://db:5432/shop?user=me@example.com",
		},
	},
	{
		name:    "token as the user of a URL",
		cues:    []string{"://"},
		where:   beforeAtSign,
		pattern: `://([\w.~%-]{16,})(?::|:x-oauth-basic)?@`,
		accept:  isGenerated,
		matches: []string{"clone https://«0123456789abcdef0123»@git.example.com/o/r.git"},
		ignores: []string{"ssh://deployment-robot-account@example.com/r"},
	},
	{
		name:    "password in a MySQL DSN",
		cues:    []string{":"},
		where:   func(before, rest string) bool { return !isQuote(last(before)) && dsnPasswordLength(rest[1:]) > 0 },
		pattern: `:(.)`,
		length:  func(m match) int { return dsnPasswordLength(m.value + head(m.after, maxWord)) },
		matches: []string{
			"open app:«FAKE(PA:SS»@tcp(db:3306)/x",
			"cannot connect to mysql: root:«example-pass$5»@(db:4000)/mysql?charset=utf8, err: no such host",
			`dsn="app:«abc»@/shop"`,
			"open app:«two words»@unix(/run/db.sock)/x",
		},
		ignores: []string{"open app@tcp(db:3306)/x: refused", "dial db:3306 as app@tcp(db:3306)/x"},
	},
	{
		name:    "password before a host, without a scheme",
		cues:    []string{"@"},
		back:    isVisible,
		where:   func(_, rest string) bool { return mayHoldLogin(rest) },
		pattern: `(?:\S*thin:\w+/|[^\s:/]*\w[:/])(\S+)@(?://)?[\w.-]+`,
		accept:  isLogin,
		matches: []string{
			"dial tcp: address app:«letmein»@db:5432: too many colons in address",
			"lookup app:«Zq8vLm2xT»@db: no such host",
			"jdbc:oracle:thin:scott/«tiger»@//db:1521/shop",
			"sqlplus scott/«Zq8vLm2xT»@orcl",
		},
		ignores: []string{
			"serviceAccount:ci-7f3a9c01d2@shop.iam.gserviceaccount.com and user:me@example.com",
			"pull nginx:1.25@sha256:abcd at refs/heads/main@sha1:abcd, example.com/x/mod@v1.2.3",
			"principal HTTP/web1.example.com@EXAMPLE.COM",
		},
	},
	{
		name:    "start of a password, in a URL that the parser cut at #",
		cues:    []string{`parse "`, `parse \"`},
		pattern: `parse \\?"[\w+.:-]+://[^\s:/?#"\[]*:((?:[^"\\]|\\.)*?)\\?": (?:invalid|net/url)`,
		accept: func(m match) bool {
			_, rest, _ := strings.Cut(m.lead, "://")
			return !hasHostAfterAt(m.value) && !mistypedPort(m.lead, rest[:len(rest)-1], m.value)
		},
		matches: []string{`parse "postgres://app:«Zq8v/Lm2xT»": invalid port ":«Zq8v»" after host`},
		ignores: []string{`parse "http://db:8080/%zz": invalid URL escape "%zz"`, `parse "postgres://db:${PORT}/shop": invalid port ":${PORT}" after host`},
	},
	{
		name:    "part of a password, quoted by the URL parser",
		cues:    []string{`invalid port "`, `invalid port \"`, `invalid URL escape "`, `invalid URL escape \"`},
		pattern: `invalid port \\?":(.*?)\\?" after host|invalid URL escape \\?"(%.{0,4}?)\\?"`,
		accept:  quotesPassword,
		matches: []string{
			`parse "postgres://app:«abc/def»@db/shop": invalid port ":«abc»" after host`,
			`parse "postgres://app:«ab%zzc»@db/shop": invalid URL escape "«%zz»"`,
			`bad address: invalid port ":«Zq8vLm2xT»" after host`,
		},
		ignores: []string{`parse "http://example.com:http/x": invalid port ":http" after host`, `parse "redis://me@db:63x9": invalid port ":63x9" after host`},
	},
	{
		name:    "part of a password, quoted by a DSN parser",
		cues:    []string{`missing "=" after`, "default addr for network"},
		pattern: `missing "=" after "(.*?)" in connection info|default addr for network '[^:']*:(.*?)' unknown`,
		accept:  isGenerated,
		matches: []string{`missing "=" after "«Lm2xT!»" in connection info string`, "default addr for network 'app:«Zq8vLm»' unknown"},
		ignores: []string{`missing "=" after "sslmode" in connection info string`},
	},
	{
		name:    "query parameter",
		labels:  []string{"key", "sig", "code", "auth", "authorization", "pass", "jwt", "sas", "secret", "signature", "credential", "credentials", "assertion", "keyid"},
		cues:    []string{"="},
		where:   func(before, _ string) bool { return isSecretParameter(before) },
		pattern: `=([^\s&"'\\]+)`,
		length:  wordLength,
		matches: []string{
			"https://h/p?X-Amz-Credential=«x%2Fy»&X-Amz-Signature=«abc»&X-Amz-Expires=60",
			"https://a.blob.example/c?sv=2020&sig=«a%2Bb» failed",
			`https://h/?a=1\u0026sig=«abc»`,
			"https://h/?api_key=«abc»&key=«def»&client_secret=«ghi»",
		},
		ignores: []string{"taint key=value, code=403", "https://h/?sortkey=name&zipcode=1"},
	},
	{
		name: "path of a webhook",
		cues: []string{"hooks.slack.com/", "discord.com/api/", "discordapp.com/api/", "office.com/webhook", "hooks.zapier.com/", "tines.com/webhook/", "hc-ping.com/"},
		pattern: `(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+|office\.com/webhook(?:b2)?` +
			`|hooks\.zapier\.com/hooks/catch|tines\.com/webhook|hc-ping\.com)/([\w@/+=~-]+)`,
		matches: []string{
			"post https://hooks.slack.com/services/«T0/B0/x» failed",
			`Post "https://discord.com/api/webhooks/1234/«FAKE-fake»": EOF`,
			"https://shop.webhook.office.com/webhookb2/«1a@2b/IncomingWebhook/3c/4d»",
		},
		ignores: []string{"lookup hooks.slack.com: no such host", "https://discord.com/api/v10/channels/1"},
	},
	{
		name:    "Telegram bot token",
		cues:    []string{"/bot0", "0:AA"},
		back:    isDigit,
		pattern: `(?:/bot\d{5,}|\d{8,10}):([\w-]{16,})`,
		matches: []string{`Post "https://api.telegram.org/bot123456789:«FAKEfakeFAKEfake0»/sendMessage": EOF`, "bot 123456789:«AAFAKEfakeFAKEfake»"},
		ignores: []string{"pull example.com/bot2:latest"},
	},
	{
		name: "token after a telling segment of a path",
		cues: []string{"hook/", "hooks/", "/token/", "/tokens/", "/with/key/", "/apikey/", "/integration/", "/api/push/", "/v3/import/",
			"/token/lookup/", "infura.io/v3/", "alchemy.com/v2/"},
		where: func(before, _ string) bool {
			return strings.Contains(before[skipBack(before, len(before), isVisible):], "://")
		},
		pattern: `(?:/?[a-z.0-9]{2,11}/){1,2}([\w~=-]{10,})`,
		accept:  func(m match) bool { return random(m.value) || isUUID(m.value) },
		matches: []string{
			`Post "https://chat.example.com/hooks/«xk29flq7zr4tb8wnxk29flq7zr»": EOF`,
			"https://events.example.com/integration/«0123456789abcdef0123456789abcdef»/enqueue",
		},
		ignores: []string{"https://example.com/webhook/validate-apps-v1-deployment", "/var/run/tokens/0123456789abcdef0123456789abcdef"},
	},
}

func beforeAtSign(_, rest string) bool { return strings.Contains(head(rest, reach), "@") }

// How much the text after an "@" looks like the host of a URL.
const (
	digest = iota // as in "image@sha256:…"
	noHost
	bareHost
	likelyHost // with a dot or a path
	hostWithDotAndPath
	hostWithPort
)

func rateHost(s string) int {
	if startsWith(s, "sha256:", "sha512:", "sha1:") {
		return digest
	}
	end := skip(s, 0, isName)
	if strings.HasPrefix(s, "[") {
		end = skip(s, 1, func(c byte) bool { return isAlnum(c) || c == ':' }) + 1
	}
	dotted, port := strings.Contains(strings.Trim(head(s, end), "."), "."), false
	if digits := skip(s, end+1, isDigit); at(s, end) == ':' && digits > end+2 {
		end, port = digits, true
	}
	next := at(s, end)
	switch {
	case end == 0, isVisible(next) && !among(next, "/?#\"'`,;:)]}>\\"):
		return noHost
	case port:
		return hostWithPort
	case dotted && next == '/':
		return hostWithDotAndPath
	case dotted, next == '/':
		return likelyHost
	}
	return bareHost
}

func hasHostAfterAt(s string) bool {
	i := strings.LastIndexByte(s, '@')
	return i >= 0 && rateHost(s[i+1:]) >= likelyHost
}

// passwordLength finds the "@" that ends a URL's password. People leave any
// character unescaped, "@" and spaces too, so it is the one before the most convincing host.
func passwordLength(m match) int {
	rest, _, _ := strings.Cut(m.value+head(m.after, reach), "\n")
	length, best := 0, noHost
	for i := range len(rest) {
		if rest[i] != '@' {
			continue
		}
		between, rating := rest[length:i], rateHost(rest[i+1:])
		if best > noHost && strings.Contains(between, "://") {
			break
		}
		if continuesPassword(between, rest[i+1:], best, rating) {
			length, best = i, rating
		}
	}
	return length
}

// continuesPassword reports whether the text between the best host so far and the next one belongs to the password.
func continuesPassword(between, host string, best, rating int) bool {
	if rating == digest {
		return false
	}
	if !containsOneOf(between, " ", "\t", `","`, `\",\"`) {
		// What no URL holds cannot have been a path.
		return rating >= best || rating > noHost && strings.ContainsAny(between, "^<>|`")
	}
	// Past a space, an "@" may well belong to a mail address in the rest of the sentence.
	inURL := rating == hostWithPort || rating > noHost && at(host, skip(host, 0, isName)) == '/'
	if best > noHost {
		return inURL && rating >= best && strings.Count(between, " ") <= 2
	}
	return inURL && !strings.Contains(between, "://") || between[0] != ' ' && strings.Count(between, " ") <= 2 && !strings.Contains(between, ": ")
}

// isPort reports whether what looks like "user:password" is "host:port" with the text that follows it.
func isPort(m match) bool {
	digits := skip(m.value, 0, isDigit)
	dotted := strings.Contains(m.lead, ".") && !strings.Contains(m.lead, "@")
	if m.value[0] == ' ' {
		return dotted || strings.Count(m.value, " ") > 2
	}
	if digits < 2 || digits > 5 || !among(at(m.value, digits), "/?#, \"':;)]\\") {
		return false
	}
	_, scheme := cutName(m.before)
	return dotted || oneOf(scheme, "http", "https") || containsOneOf(m.value, " ", `","`) || endsInParameter().MatchString(m.value)
}

var (
	endsInParameter = lazy(`[?&][A-Za-z_]{3,}=[\w.+-]*$`)
	mistypedNumber  = lazy(`^(?:\d{2,5}[^/]?\d?|\d{1,5}:\d{1,5}|\$\{\w+\}|\$\([A-Z_]+\)|\$[A-Z_]*PORT|<[a-z ]+>|%!.\(.*|\{\{.*|tcp:)(?:[/?].*)?$`)
	mistypedName    = lazy(`^(?:[a-z]{1,9}|PORT|-?\d+[a-z]*)(?:[/?].*)?$`)
)

// mistypedPort reports whether what a URL parser refused as a port was meant as one, and is no password.
func mistypedPort(scheme, host, port string) bool {
	sureOfHost := strings.Contains(host, ".") || host == "localhost" || strings.Contains(scheme, "http")
	return mistypedNumber().MatchString(port) || sureOfHost && mistypedName().MatchString(port)
}

// quotesPassword reports whether the part that a parser quotes comes from the password of the URL before it.
func quotesPassword(m match) bool {
	line := tail(m.before, reach)
	line = line[strings.LastIndexByte(line, '\n')+1:]
	isEscape := strings.Contains(m.lead, "escape")
	i := strings.LastIndex(line, "://")
	if i < 0 {
		return !isEscape && !mistypedPort("http", "", m.value)
	}
	address := line[i+len("://"):]
	host, port, _ := strings.Cut(address, ":")
	if sign := strings.LastIndexByte(address, '@'); sign >= 0 && rateHost(address[sign+1:]) > noHost {
		return !strings.Contains(address[sign:], m.value) || strings.Contains(address[:sign], m.value) || !hasHostAfterAt(address) && !isEscape && !mistypedPort("http", "", m.value)
	}
	port, _, _ = strings.Cut(port, `": `)
	return port != "" && !strings.ContainsAny(host, "/[") && !mistypedPort(tail(line[:i], len("https")), host, strings.TrimSuffix(port, `\`))
}

// mayHoldLogin reports whether a word that is no URL has a separator before its "@" and a host after it.
func mayHoldLogin(rest string) bool {
	word := rest[:skip(head(rest, reach), 0, isVisible)]
	sign := strings.LastIndexByte(word, '@')
	return sign > 0 && rateHost(word[sign+1:]) != digest && strings.ContainsAny(word[:sign], ":/") && !strings.Contains(word[:sign], "://")
}

// isLogin tells "user:password@host" from an account's or a module's name.
func isLogin(m match) bool {
	host := strings.TrimPrefix(m.after[1:], "//")
	if rateHost(host) < bareHost {
		return false
	}
	if last(m.lead) == '/' {
		return strings.Contains(m.lead, "thin:") || !strings.Contains(m.lead, ".") && has(m.value, isDigit) && random(m.value)
	}
	return rateHost(host) == hostWithPort || has(m.value, isUpper) && random(m.value)
}

// isSecretParameter reports whether before ends in the name of a query parameter that holds a credential.
func isSecretParameter(before string) bool {
	rest, name := cutName(before)
	name, escaped := strings.CutPrefix(name, "u0026")
	if !escaped && !among(last(rest), "?&") && !strings.HasSuffix(rest, "&amp;") {
		return false
	}
	return endsInKey(name, "secret", "signature", "credential", "credentials", "assertion", "accesskeyid") ||
		oneOf(name, "key", "sig", "code", "auth", "authorization", "pass", "jwt", "sas")
}

// dsnPasswordLength returns the length of the password that starts s in MySQL's "user:password@tcp(host)/", or 0.
func dsnPasswordLength(s string) (length int) {
	s = head(s, maxWord)
	if !isVisible(at(s, 0)) || strings.HasPrefix(s, "//") || !strings.Contains(s, "@") {
		return 0
	}
	spaces := 0
	for i := 0; i < len(s) && s[i] != '\n'; i++ {
		if s[i] == '@' && startsDSNAddress(s[i+1:]) {
			length = i
		}
		if s[i] != ' ' {
			continue
		}
		// A space is part of the password unless a port ends there, or the next word starts a DSN of its own.
		user := skip(s, i+1, func(c byte) bool { return isLetter(c) || among(c, `_-"'=`) })
		if spaces++; length > 0 || spaces > 2 || all(trimEnd(s[:i], ":,"), isDigit) || user > i+1 && at(s, user) == ':' {
			break
		}
	}
	return length
}

func startsDSNAddress(s string) bool {
	if strings.HasPrefix(s, "(") {
		return at(s, skip(s, 1, func(c byte) bool { return isName(c) || among(c, ":/[]") })) == ')'
	}
	return startsWith(s, "tcp(", "tcp4(", "tcp6(", "unix(", "cloudsql(") || at(s, 0) == '/' && isLetter(at(s, 1))
}
