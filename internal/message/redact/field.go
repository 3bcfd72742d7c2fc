package redact

import (
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

// secretLabels are the ends of the names that certainty knows.
var secretLabels = []string{
	"password", "password0", "passwd", "passphrase", "pwd", "pass", "_pw", "bindpw", "rootpw", "token", "key",
	"keydata", "key-data", "key_base", "secret", "signature", "assertion", "auth", "credential", "credentials",
	"dockerconfigjson", "dockercfg",
}

// How sure a name makes it that its value is a secret.
const (
	unlikely = iota
	possible // in Kubernetes, a "secret" is mostly the name of an object
	certain
)

// certainty judges the name in which s ends.
func certainty(s string) int {
	s = scan.TrimEnd(s, "0123456789")
	if scan.EndsInKey(s, "password", "passwd", "passphrase", "token", "apikey", "accesskey", "secretkey", "privatekey",
		"accountkey", "keydata", "clientsecret", "appsecret", "apisecret", "sharedaccesssignature", "secretkeybase",
		"dockerconfigjson", "dockercfg") {
		return certain
	}
	_, name := scan.CutName(s)
	switch {
	case scan.OneOf(name, "pwd", "--pass"),
		scan.EndsInKey(name, "storepass", "keypass", "requirepass", "masterauth", "rediscliauth", "bindpw", "rootpw"):
		return certain
	case !scan.Has(name, scan.IsLower) && scan.OneOf(scan.LastWord(name), "pwd", "pass", "pw"):
		return certain
	case scan.EndsInKey(s, "secret", "credential", "credentials", "signingkey", "encryptionkey", "licensekey",
		"masterkey", "sharedkey", "authkey", "appkey", "clientkey", "subscriptionkey", "sessionkey", "adminkey",
		"unsealkey", "certificatekey", "clientassertion"):
		return possible
	case scan.OneOf(scan.LastWord(name), "auth", "pass", "pwd", "pw"), strings.HasSuffix(name, "Pass"),
		strings.HasSuffix(name, "Pwd"), strings.HasSuffix(name, "_KEY"):
		return possible
	}
	return unlikely
}

// fieldRules find a secret by the name before it.
var fieldRules = []scan.Rule{
	{
		Name:    "name=value",
		Labels:  secretLabels,
		Cues:    []string{"=", " =", `"=`, `" =`, "' ="},
		Where:   afterSecretName,
		Pattern: `(?:["']? ?=> ?|["']? =[ \t]*|"?=\t*)` + anyValue,
		Length:  valueLength,
		Accept:  isSecretValue,
	},
	{
		Name:    "password with spaces or braces in a connection string",
		Labels:  []string{";password", ";pwd", "; password", "; pwd"},
		Cues:    []string{"="},
		Pattern: `=(\{(?:[^}\n]|\}\})*\})|=([^;"'\s](?:[^;:\n]|:\S)*); ?[\w ]+=`,
	},
	{
		Name:    `"name": value`,
		Labels:  secretLabels,
		Cues:    []string{`":`, `" :`, `\":`, `\\\":`, `':`},
		Where:   func(before, rest string) bool { return afterSecretName(before, rest) && !proseAfterColon(rest) },
		Pattern: quote + ` ?:[ \t]*` + anyValue,
		Length:  valueLength,
		Accept:  isQuotedField,
	},
	{
		Name:   "name: value",
		Labels: secretLabels,
		Cues:   []string{":"},
		Where: func(before, rest string) bool {
			inSentence := proseAfterColon(rest) && !startsYAMLLine(before)
			return !inSentence && afterSecretName(before, rest)
		},
		Pattern: `:[ \t]*` + anyValue,
		Length:  valueLength,
		Accept:  isBareField,
	},
	{
		Name:    "line of YAML with spaces in its value",
		Labels:  secretLabels,
		Cues:    []string{": "},
		Where:   func(before, _ string) bool { return startsYAMLLine(before) && certainty(before) == certain },
		Pattern: `: +([^\s"'|>].*)`,
		Accept: func(m scan.Match) bool {
			return !strings.Contains(m.Value, ": ") && scan.Generated(m.Value[:scan.Skip(m.Value, 0, scan.IsVisible)])
		},
	},
	{
		Name:    "value on the lines below its name",
		Labels:  secretLabels,
		Cues:    []string{":\n", "\":\n", ": |", ": >"},
		Where:   afterCertainName,
		Pattern: `"?:(?: [|>][+-]?)?((?:\n[ \t]+.*)+)`,
		Length:  blockLength,
		Accept: func(m scan.Match) bool {
			value := strings.Trim(m.Value, " \t\n\",")
			return strings.ContainsAny(m.Lead, "|>") || scan.All(value, scan.IsVisible) && scan.Random(value)
		},
		Each: `\n[ \t]+(.+)`,
	},
	{
		Name:   "XML element",
		Labels: secretLabels,
		Cues:   []string{">"},
		Where: func(before, _ string) bool {
			return certainty(before) == certain && strings.HasSuffix(trimName(before), "<")
		},
		Pattern: `>(?:<!\[CDATA\[(.*?)\]\]>|([^<]+)(?:</|$))`,
		Accept: func(m scan.Match) bool {
			isCutShort := len(m.Value) > scan.MaxWord && !strings.Contains(m.Value, " ")
			return m.After != "" || isCutShort
		},
	},
	{
		Name:   "Authorization header",
		Labels: []string{"authorization"},
		Cues:   []string{":", "=", `":`, `\":`, `':`},
		Pattern: `(?i)[\\"']*[:=] ?(?:\[\]string\{|\[)?[\\"']*` +
			`(?:(?:bearer|basic|token|apikey|negotiate|ntlm|splunk|ssws|geniekey|sharedkey|bot|oauth) +)?([\w.+/=~:%-]+)`,
		Length: wordLength,
		Accept: func(m scan.Match) bool {
			if scheme := scan.LastWord(m.Lead); scan.OneOf(scheme, "bearer", "basic") {
				return !scan.OneOf(m.Value, "token", "auth", "authentication", "realm=")
			}
			return scan.Generated(m.Value) && !strings.HasPrefix(m.Value, "AWS4-")
		},
	},
	{
		Name: "bearer or basic credentials",
		Cues: []string{"bearer ", "basic "},
		Where: func(before, rest string) bool {
			return scan.WordStart(before, rest) && !scan.StartsWithProse(rest[strings.IndexByte(rest, ' ')+1:])
		},
		Pattern: `(?i)bearer ([\w.+/~-]+=*)|basic ([a-z0-9+/]{12,}=*)`,
		Length:  wordLength,
		Accept: func(m scan.Match) bool {
			return scan.Generated(m.Value) &&
				!scan.OneOf(m.Value, "realm=", "error=", "scope=", "service=", "resource=", "authorization_uri=")
		},
	},
	{
		Name:    "signature of a request",
		Cues:    []string{", Signature=", ",Signature="},
		Pattern: `, ?Signature=([0-9a-f]{32,})`,
	},
	{
		Name:    "cookie",
		Labels:  []string{"cookie"},
		Cues:    []string{":", `":`, `\":`},
		Pattern: `[\\"]*: ?[\["\\]*((?:[\w.-]+=[^\s;"\\\]]*(?:; ?)?)+)`,
		Each:    `=([^\s;]{8,})`,
	},
}

func afterSecretName(before, _ string) bool { return certainty(before) > unlikely }

func afterCertainName(before, _ string) bool { return certainty(before) == certain }

func trimName(s string) string {
	before, _ := scan.CutName(s)
	return before
}

func proseAfterColon(rest string) bool {
	rest = rest[strings.IndexByte(rest, ':')+1:]
	return scan.Among(scan.At(rest, 0), " \t") && scan.StartsWithProse(rest[1:])
}

// startsYAMLLine reports whether the name in which before ends is the first thing on an indented line.
func startsYAMLLine(before string) bool {
	name := scan.SkipBack(before, len(before), scan.IsName)
	indent := scan.SkipBack(before, name, func(c byte) bool { return c == ' ' })
	return indent < name && scan.At(before, indent-1) == '\n'
}

// isSecretValue accepts any value of a name that is certain, and a generated one of a name that is not.
func isSecretValue(m scan.Match) bool {
	rest := trimName(m.Before)
	endsArgument := scan.Last(rest) == '"' && m.Lead == `="` && scan.Among(m.Value[0], " ,]")
	endsURL := m.Quoted() && scan.Among(scan.Last(rest), "?&")
	if endsArgument || endsURL {
		return false // the quote closes the text around an empty value
	}
	if certainty(m.Before) == certain {
		return filled(m)
	}
	return scan.Generated(m.Value) && !isObjectName(m.Value)
}

// isObjectName reports whether Kubernetes could have an object of this name, which is more than one generated word.
func isObjectName(value string) bool {
	const longestWord = 15
	legal := scan.All(value, func(c byte) bool { return scan.IsLower(c) || scan.IsDigit(c) || scan.Among(c, "-.") })
	oneLongWord := len(value) > longestWord && !strings.Contains(value, "-")
	return legal && !scan.IsUUID(value) && !oneLongWord
}

// isQuotedField judges the value of a name in quotes, as in JSON.
func isQuotedField(m scan.Match) bool {
	rest, name := scan.CutName(m.Before)
	switch {
	case !scan.IsQuote(scan.Last(rest)), !m.Quoted() && !scan.Among(scan.Last(m.Lead), "[{"):
		return certainty(m.Before) == certain && scan.Generated(m.Value)
	case name == "secret", name == "auth":
		return filled(m)
	}
	return isSecretValue(m)
}

// isBareField judges the value after "name:".
// Go's errors read "get token: cause", so the value must prove itself, unless it is part of a dump.
func isBareField(m scan.Match) bool {
	rest := trimName(m.Before)
	inDump := !scan.StartsWith(m.Lead, ": ", ":\t") && scan.Among(scan.Last(rest), "{[ ,") &&
		strings.ContainsAny(scan.Tail(rest, scan.Reach), "{[")
	inYAML := startsYAMLLine(m.Before) && !scan.Among(m.Value[0], "|>") && scan.Among(scan.At(m.After, 0), "\n\x00")
	switch {
	case scan.Among(scan.Last(rest), "/:") && m.Lead == ":", scan.EndsInKey(m.Before, "unexpectedtoken"):
		return false // part of a URL, an image or an ARN, or a parser's complaint
	case m.Quoted() && namesObject(m):
		return false
	case m.Quoted(), inDump, inYAML:
		return isSecretValue(m)
	}
	return scan.Generated(m.Value) && isSecretValue(m)
}

// namesObject reports whether a quoted value is the subject of a complaint, as in `token: "api-login" not found`.
func namesObject(m scan.Match) bool {
	after := strings.TrimLeft(scan.Head(m.After, 32), `\"'`)
	complaint := scan.StartsWith(after, " not found", " does not exist", " is forbidden", " already exists",
		" in namespace", " key ", " is missing", " is empty")
	isCode := strings.Contains(m.Value, "_") && !scan.Has(m.Value, scan.IsDigit)
	naming := complaint || isCode || strings.Contains(m.Value, "/")
	return naming && scan.Written(m.Value)
}
