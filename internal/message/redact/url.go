package redact

import (
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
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
	},
	{
		Name:    "token as the user of a URL",
		Cues:    []string{"://"},
		Where:   beforeAtSign,
		Pattern: `://([\w.~%-]{16,})(?::|:x-oauth-basic|:\*\*\*|(?:\\+[nr])+)?@`,
		Accept:  isGenerated,
	},
	{
		Name: "password in a MySQL DSN",
		Cues: []string{":"},
		Where: func(before, rest string) bool {
			return !scan.IsQuote(scan.Last(before)) && dsnPasswordLength(rest[1:]) > 0
		},
		Pattern: `:(.)`,
		Length:  func(m scan.Match) int { return dsnPasswordLength(m.Value + scan.Head(m.After, scan.MaxWord)) },
	},
	{
		Name:    "password before a host, without a scheme",
		Cues:    []string{"@"},
		Back:    scan.IsVisible,
		Where:   mayHoldLogin,
		Pattern: `(?:\S*thin:\w+/|[^\s:/]*\w[:/])(\S+)@(?://)?[\w.-]+`,
		Accept:  isLogin,
	},
	{
		Name:    "start of a password, in a URL that the parser cut at #",
		Cues:    []string{`parse "`, `parse \"`},
		Pattern: `parse \\?"[\w+.:-]+://[^\s:/?#"\[]*:((?:[^"\\]|\\.)*?)\\?": (?:invalid|net/url)`,
		Accept: func(m scan.Match) bool {
			_, rest, _ := strings.Cut(m.Lead, "://")
			return !hasHostAfterAt(m.Value) && !mistypedPort(m.Lead, rest[:len(rest)-1], m.Value)
		},
	},
	{
		Name:    "part of a password, quoted by the URL parser",
		Cues:    []string{`invalid port "`, `invalid port \"`, `invalid URL escape "`, `invalid URL escape \"`},
		Pattern: `invalid port \\?":(.*?)\\?" after host|invalid URL escape \\?"(%.{0,4}?)\\?"`,
		Accept:  quotesPassword,
	},
	{
		Name:    "part of a password, quoted by a DSN parser",
		Cues:    []string{`missing "=" after`, "default addr for network"},
		Pattern: `missing "=" after "(.*?)" in connection info|default addr for network '[^:']*:(.*?)' unknown`,
		Accept:  isGenerated,
	},
	{
		Name: "query parameter",
		Labels: []string{
			"key", "sig", "code", "auth", "authorization", "pass", "jwt", "sas", "secret", "signature", "credential",
			"credentials", "assertion", "keyid",
		},
		Cues:    []string{"="},
		Where:   isSecretParameter,
		Pattern: `=([^\s&"'\\]+)`,
		Length:  wordLength,
	},
	{
		Name: "path of a webhook",
		Cues: []string{
			"hooks.slack.com/", "discord.com/api/", "discordapp.com/api/", "office.com/webhook", "hooks.zapier.com/",
			"tines.com/webhook/", "hc-ping.com/",
		},
		Pattern: `(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+|office\.com/webhook(?:b2)?` +
			`|hooks\.zapier\.com/hooks/catch|tines\.com/webhook|hc-ping\.com)/([\w@/+=~-]+)`,
	},
	{
		Name:    "Telegram bot token",
		Cues:    []string{"/bot0", "0:AA"},
		Back:    scan.IsDigit,
		Pattern: `(?:/bot\d{5,}|\d{8,10}):([\w-]{16,})`,
	},
	{
		Name: "token after a known segment of a path",
		Cues: []string{"hook/", "hooks/", "/token/", "/tokens/", "/with/key/", "/apikey/", "/integration/",
			"/api/push/", "/v3/import/",
			"/token/lookup/", "infura.io/v3/", "alchemy.com/v2/", "/v1/input/", "/20131114/alert/"},
		Where: func(before, _ string) bool {
			return strings.Contains(before[scan.SkipBack(before, len(before), scan.IsVisible):], "://")
		},
		Pattern: `(?:/?[a-z.0-9]{2,11}/){1,2}([\w~=-]{10,})`,
		Accept:  func(m scan.Match) bool { return scan.Random(m.Value) || scan.IsUUID(m.Value) },
	},
}
