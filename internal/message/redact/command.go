package redact

import (
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

// These say how tools list the arguments of a command.
const (
	// size is what some add to each argument.
	size = ` \((?:\d+ (?:bytes?|char\w*)|len(?:gth)?[ =:]+\d+)\)`
	// separator may hold an escaped line end, or what cleaning has put in the place of a NUL.
	separator = `(?:[\s,;|\x{FFFD}]|\\+[nt\n])+`
	// index numbers an item, as in "9: ", "[9] ", "argv[9]=" or "#9 ".
	// A longer bare number is more likely the password.
	index = `(?:(?i:arg(?:[sv]|ument)?)[ .]?)?(?:\[\d+\](?::| ?=| )|\d\d?(?:[:.)] |=|\t)|#\d+:? )|a\d+=|\\*"\d+\\*":`
	// bullet starts an item: an index, YAML's "- ", a diff's "+ ", a label, or a type and a length.
	bullet = `(?:` + index + `|[-+*]\s|(?i:arg\w*): |\(string\) \(len=\d+\))[ \t]*`
	// gap separates two arguments, in a shell or in a list.
	gap = `(?:(?:` + quote + "|`)?(?:" + size + `)?` + separator + `(?:` + bullet + `)?)`
)

// nextArgument is the argument after a flag. One with spaces is whole where a size, a line end or a tag follows.
var nextArgument = `(?:` + size + separator + `\S*\d+\S* (.+?)` + size +
	`|\n[ \t]*` + bullet + `([^\s"'].*)\n|\],? ?\[(\S+)\]|</\w+>\s*<\w+>([^<]+)|` + gap + anyValue + `)`

// beforePassword matches the arguments that come before a password. Each space stands for a gap between two, bare or in quotes.
const beforePassword = `htpasswd -[a-zA-Z]*(?:nB?b|bB?n)[a-zA-Z]* \S+?|htpasswd (?:-\w+ )*-[a-zA-Z]*b[a-zA-Z]* (?:-\w+ )*\S+? \S+?` +
	`|rabbitmqctl (?:add_user|change_password|authenticate_user) \S+?|vault (?:login|operator unseal)` +
	`|requirepass|masterauth|mc alias set \S+? \S+? \S+?`

// commandRules find secrets in command lines and in SQL.
var commandRules = []scan.Rule{
	{
		Name:    "long flag",
		Labels:  secretLabels,
		Cues:    []string{" ", "\n", "\t", ",", ";", "|", `"`, `\`, "'", "`", "]", "<", "\uFFFD"},
		Where:   func(before, _ string) bool { return isFlag(before) && certainty(before) > unlikely },
		Pattern: nextArgument,
		Length:  valueLength,
		Accept:  func(m scan.Match) bool { return isArgument(m) && isSecretValue(m) && !mayBeProse(m) },
	},
	{
		Name:   "long flag with its value in one quoted argument",
		Labels: secretLabels,
		Cues:   []string{"="},
		Where: func(before, _ string) bool {
			return isFlag(before) && scan.Last(trimName(before)) == '"' && certainty(before) == certain
		},
		Pattern: `=((?:[^"\\\n]|\\.)+)`,
		Accept:  func(m scan.Match) bool { return scan.StartsWith(m.After, `" "`, `",`, `"]`, `"}`) && filled(m) },
	},
	shortFlag("-a", []string{"redis-cli", "valkey-cli", "keydb-cli", "redis-benchmark"}),
	shortFlag("-p", []string{"login", "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport",
		"cqlsh", "cypher-shell", "couchbase-cli", "rabbitmqadmin"}),
	//nolint:misspell // the MQTT broker's name
	shortFlag("-P", []string{"sqlcmd", "bcp", "ipmitool", "mosquitto_pub", "mosquitto_sub", "zip", "unzip"}),
	shortFlag("-w", []string{"ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldappasswd", "ldapwhoami"}),
	{
		Name: "password joined to -p",
		Cues: []string{" -p", `"-p`, "'-p"},
		Where: afterTool("mysql", "mysqldump", "mysqladmin", "mysqlcheck", "mysqlsh", "mariadb", "mariadb-dump",
			"mariadb-admin", "7z"),
		Pattern: `"-p((?:[^"\\\n]|\\.)+)|[ ']-p` + anyValue,
		Length:  argumentLength,
		Accept:  filled,
	},
	{
		Name:    "user and password in one flag",
		Cues:    []string{" -u", `"-u`, "--user", "--proxy-user", "-creds"},
		Where:   afterTool("curl", "etcdctl", "smbclient", "skopeo", "pull", "push", "buildah"),
		Pattern: `[ "]?-[a-zU-]+(?:=|` + gap + `)?(?:"[^\s:"]*:((?:[^"\\]|\\.)+)|'[^\s:']*:([^']+)|[^\s:%"'-][^\s:%]*[:%](\S+))`,
		Length:  argumentLength,
		Accept:  filled,
	},
	{
		Name: "argument in a fixed place",
		Cues: []string{"sshpass", "htpasswd", "rabbitmqctl", "vault", "requirepass", "masterauth", "mc alias", `mc"`, `mc\`},
		Pattern: `sshpass` + gap + `[\\"]*-p` + gap + `?` + anyValue +
			`|(?:` + strings.ReplaceAll(beforePassword, " ", `(?: |\\*"[, ]+\\*")`) + `)` +
			`(?: ` + anyValue + `|\\*"[, ]+(?:` + quotedValue + `))`,
		Length: valueLength,
		Accept: isFilledArgument,
	},
	{
		Name:    "literal of a Secret, or of OpenSSL",
		Cues:    []string{"--from-literal", " pass:", `"pass:`},
		Where:   afterTool("secret", "openssl"),
		Pattern: `(?:--from-literal[= ][\w.-]+=|[ "]pass:)` + anyValue,
		Length:  valueLength,
		Accept:  filled,
	},
	{
		Name:    "Redis AUTH",
		Cues:    []string{"auth "},
		Where:   scan.WordStart,
		Pattern: `AUTH (?:[a-z]+ )?(\S+)`,
		Length:  wordLength,
		Accept:  isRandom,
	},
	{
		Name:    "Redis ACL",
		Cues:    []string{"acl setuser "},
		Pattern: `(?i)acl setuser (?:\S+ )+?>(\S+)`,
		Length:  wordLength,
	},
	{
		Name:    "generated value of --key",
		Cues:    []string{"--key ", "--key="},
		Pattern: `--key[ =](\S+)`,
		Length:  wordLength,
		Accept:  isRandom,
	},
	{
		Name: "SQL",
		Cues: []string{
			"password '", `password \'`, "password e'", "password n'", "password $", `password "`, "password(",
			"password for ", "identified ", "secret '", "key '",
		},
		Pattern: `(?i)(?:password(?:\(| for \S+ ?= ?(?:password\()?| )` +
			`|identified (?:(?:with|via) \S+ )?(?:by|as|using) (?:password |values )?|secret |key )` +
			`(?:[en]?(?:` + quotedValue + `)|\\'(.*?)\\'|\$\w*\$(.*?)\$\w*\$|(\S+))`,
		Length: valueLength,
		Accept: isSQLPassword,
	},
	{
		Name:    "part of a password, quoted by an SQL parser",
		Cues:    []string{`near "`, `near '`},
		Pattern: `near ["']+([^"'\n]+)`,
		Accept: func(m scan.Match) bool {
			statement := scan.Tail(m.Before, scan.Reach)
			literal := max(strings.LastIndex(statement, "PASSWORD '"), strings.LastIndex(statement, "password '"),
				strings.LastIndex(statement, "BY '"))
			return literal >= 0 && strings.Contains(statement[literal:], "'"+m.Value)
		},
	},
}

// shortFlag is the rule for a one-letter flag that takes a password in some tools, and something else in others.
func shortFlag(flag string, tools []string) scan.Rule {
	return scan.Rule{
		Name: flag + " of " + tools[0],
		Cues: []string{
			" " + flag + " ", " " + flag + ",", " " + flag + "\n", "\n" + flag + "\n", `"` + flag + `"`,
			`"` + flag + `\`, "'" + flag + "'",
		},
		Where:   afterTool(tools...),
		Pattern: `(?s:.)` + flag + nextArgument,
		Length:  valueLength,
		Accept:  isFilledArgument,
	}
}

// afterTool is the where of a rule that holds in the command lines of certain tools only.
func afterTool(tools ...string) func(before, rest string) bool {
	const mostWords = 1000
	return func(before, rest string) bool {
		next, flag := rest[0], scan.Head(rest, len(" -p"))
		for range mostWords {
			start := scan.SkipBack(before, len(before), scan.IsWord)
			if slices.Contains(tools, before[start:]) && scan.Among(next, " \n,\"'\\") {
				return true
			}
			end := scan.SkipBack(before, start, func(c byte) bool { return !scan.IsWord(c) })
			between := before[end:start]
			endsCommand := scan.ContainsOneOf(between, " && ", " | ", "; ") ||
				strings.Contains(between, "]: ") && !scan.IsDigit(scan.At(before, end-1)) // unless it closes an index
			// The first such flag of a command is the tool's own.
			isSameFlag := start > 0 && strings.HasPrefix(before[start-1:], flag) && !strings.HasPrefix(flag, "--")
			if end == 0 || endsCommand || isSameFlag {
				return false
			}
			before, next = before[:end], scan.At(before, end)
		}
		return false
	}
}

func isFlag(before string) bool {
	rest, name := scan.CutName(before)
	afterEscape := scan.Last(rest) == '\\' && scan.At(name, 1) == '-' // as in \n--password
	return strings.HasPrefix(name, "-") || afterEscape
}

var proseGap = scan.Lazy("^(?:['`] |\\s*[,;|\\n\\t]\\s*)$")

// mayBeProse reports whether the word after a flag is likely the rest of a sentence.
// A list has the same gap before the flag.
func mayBeProse(m scan.Match) bool {
	return proseGap().MatchString(m.Lead) && !strings.HasSuffix(trimName(m.Before), m.Lead) && !scan.Generated(m.Value)
}

var nextFlag = scan.Lazy(`^--?[a-zA-Z](?:[a-z-]*)(?:=.*)?$`)

// isArgument distinguishes a flag's value from the next flag, and from a sentence about the flag.
func isArgument(m scan.Match) bool {
	if nextFlag().MatchString(m.Value) {
		return false
	}
	if m.Quoted() || !scan.All(m.Value, scan.IsLetter) {
		return true
	}
	inflected := scan.All(m.Value, scan.IsLower) && scan.EndsInKey(m.Value, "ed", "ing", "ly")
	return !inflected && !scan.OneOf(m.Value, "is", "are", "was", "or", "and", "not", "must", "may", "can", "cannot",
		"should", "has", "have", "needs", "requires", "flag", "flags", "option", "argument", "parameter", "value",
		"string", "to", "for", "with", "without", "in", "on", "of", "if", "when", "instead", "via", "but", "as", "does",
		"will", "takes", "expects", "error", "invalid", "empty", "from", "the", "a", "at", "by", "token", "password",
		"timeout", "request")
}

func isFilledArgument(m scan.Match) bool { return isArgument(m) && filled(m) }

var sqlStatement = scan.Lazy(`(?i)\b(?:(?:create|alter)(?: or replace)? (?:user|role|login|group|server|subscription|secret|(?:\w+ )*credential)` +
	`|grant|set|change (?:master|replication))\b[^\n]*$`)

// isSQLPassword accepts a literal that is part of a statement.
func isSQLPassword(m scan.Match) bool {
	keyword := m.Lead[:scan.Skip(m.Lead, 0, scan.IsLetter)]
	literal := m.Quoted() || scan.Last(m.Lead) == '$'
	bare := scan.OneOf(keyword, "identified") && !scan.OneOf(m.Value, "random", "?", "$1") // as Oracle allows
	switch {
	case scan.OneOf(keyword, "secret", "key"):
		return scan.All(keyword, scan.IsUpper) && strings.Contains(scan.Tail(m.Before, scan.Reach), "CREATE ") && m.Quoted()
	case !literal && !bare:
		return false
	}
	return scan.All(keyword, scan.IsUpper) || sqlStatement().MatchString(scan.Tail(m.Before, scan.MaxWord)) ||
		scan.Random(m.Value)
}
