package redact

import (
	"strings"

	"github.com/condkit/condkit/internal/scan"
)

// urlRules find secrets in URLs and DSNs, and in the errors of their parsers.
var urlRules = []scan.Rule{
	{
		Name:    "password in a URL",
		Cues:    []string{"://", `:\/\/`},
		Where:   beforeAtSign,
		Pattern: `:(?:\\?/){2}(?:[^\s:/?#"\[][^\s:/?#"]*)?:(.)`,
		Length:  passwordLength,
		Accept:  func(m scan.Match) bool { return !isPort(m) },
		Matches: []string{
			"bad value mongodb+srv://app:«FAKEPASS»@db.example.com:27017 for connection.uri",
			"redis://:«FAKE»@cache failed for me@example.com",
			`Get "https://u:«p@ss/w0rd»@host.example/a@b": EOF`,
			"postgres://u:«a»@h1,postgres://v:«b»@h2",
			"dial postgres://me@example.com:«a #b?»@db:5432/shop failed",
			"dial postgres://app:«12/34»@db/shop failed",
			"clone https://x-access-token:«abc»@git.example.com/o/r",
			`{"url":"https:\/\/u:«abc»@h\/","by":"a@example.com"}`,
		},
		Ignores: []string{
			`Get "https://192.0.2.1:443/api?timeout=32s&user=a@b.c": EOF`,
			"https://quay.example:5000/app@sha256:abcd and docker://nginx:1.25@sha256:abcd",
			"git@example.com:org/repo.git, https://[::1]:6443/healthz, ssh://git@example.com:22/r for a@b.c",
			"https://example.com: no account for me@example.com",
			"dial postgres://db:5432 failed for me@example.com",
			"postgres://db:5432/shop?user=me@example.com",
		},
	},
	{
		Name:    "token as the user of a URL",
		Cues:    []string{"://"},
		Where:   beforeAtSign,
		Pattern: `://([\w.~%-]{16,})(?::|:x-oauth-basic|:\*\*\*|(?:\\+[nr])+)?@`,
		Accept:  isGenerated,
		Matches: []string{"clone https://«0123456789abcdef0123»@git.example.com/o/r.git", `parse "https://«0123456789abcdef0123»\n@h": invalid control character`},
		Ignores: []string{"ssh://deployment-robot-account@example.com/r"},
	},
	{
		Name: "password in a MySQL DSN",
		Cues: []string{":"},
		Where: func(before, rest string) bool {
			return !scan.IsQuote(scan.Last(before)) && dsnPasswordLength(rest[1:]) > 0
		},
		Pattern: `:(.)`,
		Length:  func(m scan.Match) int { return dsnPasswordLength(m.Value + scan.Head(m.After, scan.MaxWord)) },
		Matches: []string{
			"open app:«FAKE(PA:SS»@tcp(db:3306)/x",
			"cannot connect to mysql: root:«example-pass$5»@(db:4000)/mysql?charset=utf8, err: no such host",
			`dsn="app:«abc»@/shop"`,
			"open app:«two words»@unix(/run/db.sock)/x",
		},
		Ignores: []string{"open app@tcp(db:3306)/x: refused", "dial db:3306 as app@tcp(db:3306)/x"},
	},
	{
		Name:    "password before a host, without a scheme",
		Cues:    []string{"@"},
		Back:    scan.IsVisible,
		Where:   func(_, rest string) bool { return mayHoldLogin(rest) },
		Pattern: `(?:\S*thin:\w+/|[^\s:/]*\w[:/])(\S+)@(?://)?[\w.-]+`,
		Accept:  isLogin,
		Matches: []string{
			"dial tcp: address app:«letmein»@db:5432: too many colons in address",
			"lookup app:«Zq8vLm2xT»@db: no such host",
			"jdbc:oracle:thin:scott/«tiger»@//db:1521/shop",
			"sqlplus scott/«Zq8vLm2xT»@orcl",
		},
		Ignores: []string{
			"serviceAccount:ci-7f3a9c01d2@shop.iam.gserviceaccount.com and user:me@example.com",
			"pull nginx:1.25@sha256:abcd at refs/heads/main@sha1:abcd, example.com/x/mod@v1.2.3",
			"principal HTTP/web1.example.com@EXAMPLE.COM",
		},
	},
	{
		Name:    "start of a password, in a URL that the parser cut at #",
		Cues:    []string{`parse "`, `parse \"`},
		Pattern: `parse \\?"[\w+.:-]+://[^\s:/?#"\[]*:((?:[^"\\]|\\.)*?)\\?": (?:invalid|net/url)`,
		Accept: func(m scan.Match) bool {
			_, rest, _ := strings.Cut(m.Lead, "://")
			return !hasHostAfterAt(m.Value) && !mistypedPort(m.Lead, rest[:len(rest)-1], m.Value)
		},
		Matches: []string{`parse "postgres://app:«Zq8v/Lm2xT»": invalid port ":«Zq8v»" after host`},
		Ignores: []string{`parse "http://db:8080/%zz": invalid URL escape "%zz"`, `parse "postgres://db:${PORT}/shop": invalid port ":${PORT}" after host`},
	},
	{
		Name:    "part of a password, quoted by the URL parser",
		Cues:    []string{`invalid port "`, `invalid port \"`, `invalid URL escape "`, `invalid URL escape \"`},
		Pattern: `invalid port \\?":(.*?)\\?" after host|invalid URL escape \\?"(%.{0,4}?)\\?"`,
		Accept:  quotesPassword,
		Matches: []string{
			`parse "postgres://app:«abc/def»@db/shop": invalid port ":«abc»" after host`,
			`parse "postgres://app:«ab%zzc»@db/shop": invalid URL escape "«%zz»"`,
			`bad address: invalid port ":«Zq8vLm2xT»" after host`,
		},
		Ignores: []string{`parse "http://example.com:http/x": invalid port ":http" after host`, `parse "redis://me@db:63x9": invalid port ":63x9" after host`},
	},
	{
		Name:    "part of a password, quoted by a DSN parser",
		Cues:    []string{`missing "=" after`, "default addr for network"},
		Pattern: `missing "=" after "(.*?)" in connection info|default addr for network '[^:']*:(.*?)' unknown`,
		Accept:  isGenerated,
		Matches: []string{`missing "=" after "«Lm2xT!»" in connection info string`, "default addr for network 'app:«Zq8vLm»' unknown"},
		Ignores: []string{`missing "=" after "sslmode" in connection info string`},
	},
	{
		Name:    "query parameter",
		Labels:  []string{"key", "sig", "code", "auth", "authorization", "pass", "jwt", "sas", "secret", "signature", "credential", "credentials", "assertion", "keyid"},
		Cues:    []string{"="},
		Where:   func(before, _ string) bool { return isSecretParameter(before) },
		Pattern: `=([^\s&"'\\]+)`,
		Length:  wordLength,
		Matches: []string{
			"https://h/p?X-Amz-Credential=«x%2Fy»&X-Amz-Signature=«abc»&X-Amz-Expires=60",
			"https://a.blob.example/c?sv=2020&sig=«a%2Bb» failed",
			`https://h/?a=1\u0026sig=«abc»`,
			"https://h/?api_key=«abc»&key=«def»&client_secret=«ghi»",
		},
		Ignores: []string{"taint key=value, code=403", "https://h/?sortkey=name&zipcode=1"},
	},
	{
		Name: "path of a webhook",
		Cues: []string{"hooks.slack.com/", "discord.com/api/", "discordapp.com/api/", "office.com/webhook", "hooks.zapier.com/", "tines.com/webhook/", "hc-ping.com/"},
		Pattern: `(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+|office\.com/webhook(?:b2)?` +
			`|hooks\.zapier\.com/hooks/catch|tines\.com/webhook|hc-ping\.com)/([\w@/+=~-]+)`,
		Matches: []string{
			"post https://hooks.slack.com/services/«T0/B0/x» failed",
			`Post "https://discord.com/api/webhooks/1234/«FAKE-fake»": EOF`,
			"https://shop.webhook.office.com/webhookb2/«1a@2b/IncomingWebhook/3c/4d»",
		},
		Ignores: []string{"lookup hooks.slack.com: no such host", "https://discord.com/api/v10/channels/1"},
	},
	{
		Name:    "Telegram bot token",
		Cues:    []string{"/bot0", "0:AA"},
		Back:    scan.IsDigit,
		Pattern: `(?:/bot\d{5,}|\d{8,10}):([\w-]{16,})`,
		Matches: []string{`Post "https://api.telegram.org/bot123456789:«FAKEfakeFAKEfake0»/sendMessage": EOF`, "bot 123456789:«AAFAKEfakeFAKEfake»"},
		Ignores: []string{"pull example.com/bot2:latest"},
	},
	{
		Name: "token after a telling segment of a path",
		Cues: []string{"hook/", "hooks/", "/token/", "/tokens/", "/with/key/", "/apikey/", "/integration/", "/api/push/", "/v3/import/",
			"/token/lookup/", "infura.io/v3/", "alchemy.com/v2/", "/v1/input/", "/20131114/alert/"},
		Where: func(before, _ string) bool {
			return strings.Contains(before[scan.SkipBack(before, len(before), scan.IsVisible):], "://")
		},
		Pattern: `(?:/?[a-z.0-9]{2,11}/){1,2}([\w~=-]{10,})`,
		Accept:  func(m scan.Match) bool { return scan.Random(m.Value) || scan.IsUUID(m.Value) },
		Matches: []string{
			`Post "https://chat.example.com/hooks/«xk29flq7zr4tb8wnxk29flq7zr»": EOF`,
			"https://events.example.com/integration/«0123456789abcdef0123456789abcdef»/enqueue",
			"https://logs.example.com/v1/input/«0123456789abcdef0123456789abcdef»",
		},
		Ignores: []string{"https://example.com/webhook/validate-apps-v1-deployment", "/var/run/tokens/0123456789abcdef0123456789abcdef"},
	},
}
