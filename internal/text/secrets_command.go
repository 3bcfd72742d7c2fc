package text

import (
	"slices"
	"strings"
)

// gap separates two arguments, in a shell or in a list as Go, JSON or Python print it.
const gap = `(?:` + quote + `(?:, ?| )| +)`

// commandRules find secrets in command lines and in SQL.
var commandRules = []rule{
	{
		name:    "long flag",
		labels:  secretLabels,
		cues:    []string{" ", `" `, `",`, `\" `, `\",`, `',`},
		where:   func(before, _ string) bool { return isFlag(before) && certainty(before) > unlikely },
		pattern: gap + anyValue,
		length:  valueLength,
		accept:  func(m match) bool { return isArgument(m) && isSecretValue(m) },
		matches: []string{
			"exec psql --password «letmein» --host db",
			`exec ["psql" "--password" "«a b»"] failed`,
			`[]string{"--client-secret", "«abc»"} and ["--token","«abc»"]`,
			"[keytool -storepass «changeit»]: exit status 1",
		},
		ignores: []string{"--token is required", "set --password or --token.", "--password --host db", "--secret web-tls", "--token /run/secrets/token", "--token <token>"},
	},
	{
		name:   "long flag with its value in one quoted argument",
		labels: secretLabels,
		cues:   []string{"="},
		where: func(before, _ string) bool {
			return isFlag(before) && last(trimName(before)) == '"' && certainty(before) == certain
		},
		pattern: `=((?:[^"\\\n]|\\.)+)`,
		accept:  func(m match) bool { return startsWith(m.after, `" "`, `",`, `"]`, `"}`) && filled(m) },
		matches: []string{`["psql" "--password=«a b»" "shop"]`},
		ignores: []string{`["psql" "--password=" "shop"]`},
	},
	shortFlag("-a", []string{"redis-cli", "valkey-cli", "keydb-cli", "redis-benchmark"},
		"could not execute [redis-cli --cluster create web-0:6379 -a «letmein»]: exit code 1", "redis-cli ping && ls -a shop"),
	shortFlag("-p", []string{"login", "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "cqlsh", "cypher-shell", "couchbase-cli", "rabbitmqadmin"},
		`exec ["docker" "login" "-u" "me" "-p" "«a b»"] failed`, "docker run -p 80:80 web; mongosh --eval x; mkdir -p data"),
	shortFlag("-P", []string{"sqlcmd", "bcp", "ipmitool", "mosquitto_pub", "mosquitto_sub", "zip", "unzip"}, //nolint:misspell // the programs' names
		"ipmitool -H bmc -U root -P «calvin» power on", "ipmitool -p 623 power on"),
	shortFlag("-w", []string{"ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldappasswd", "ldapwhoami"},
		"ldapsearch -D cn=admin -w «letmein» failed", "kubectl get pods -w shop"),
	{
		name:    "password joined to -p",
		cues:    []string{" -p", `"-p`, "'-p"},
		where:   afterTool("mysql", "mysqldump", "mysqladmin", "mysqlcheck", "mysqlsh", "mariadb", "mariadb-dump", "mariadb-admin", "7z"),
		pattern: `"-p((?:[^"\\\n]|\\.)+)|[ ']-p` + anyValue,
		length:  argumentLength,
		accept:  filled,
		matches: []string{"mysql -uroot -p«letmein» -e 'select 1'", `["mysqldump" "-p«a b»" "shop"]`, "mysql -p'«a b»'"},
		ignores: []string{"mysql -P3306 -p shop", "find /var/lib/mysql/data -print"},
	},
	{
		name:    "user and password in one flag",
		cues:    []string{" -u", `"-u`, "--user", "--proxy-user", "-creds"},
		where:   afterTool("curl", "etcdctl", "smbclient", "skopeo", "pull", "push", "buildah"),
		pattern: `[ "]?-[a-zU-]+(?:=|` + gap + `)?(?:"[^\s:"]*:((?:[^"\\]|\\.)+)|'[^\s:']*:([^']+)|[^\s:%"'-][^\s:%]*[:%](\S+))`,
		length:  argumentLength,
		accept:  filled,
		matches: []string{"curl -u admin:«letmein» https://h", `["etcdctl" "--user=root:«abc»" "get"]`, "curl --user 'admin:«a b»' https://h"},
		ignores: []string{"docker run -u 1000:1000 web", "curl -u admin https://h"},
	},
	{
		name: "argument in a fixed place",
		cues: []string{"sshpass", "htpasswd", "rabbitmqctl", "vault login", "vault operator unseal", "requirepass ", "masterauth ", "mc alias set"},
		pattern: `(?:sshpass` + gap + `[\\"]*-p` + gap + `?|htpasswd -[a-zA-Z]*(?:nB?b|bB?n)[a-zA-Z]* \S+ |htpasswd (?:-\w+ )*-[a-zA-Z]*b[a-zA-Z]* (?:-\w+ )*\S+ \S+ ` +
			`|rabbitmqctl (?:add_user|change_password|authenticate_user) \S+ |vault (?:login|operator unseal) |(?:requirepass|masterauth) |mc alias set \S+ \S+ \S+ )` + anyValue,
		length:  valueLength,
		accept:  func(m match) bool { return isArgument(m) && filled(m) },
		matches: []string{"sshpass -p «letmein» ssh -p 22 db", "htpasswd -nbB me «letmein»", "htpasswd -b -c users me «letmein»", "rabbitmqctl add_user app «letmein»: exit 1", "CONFIG SET requirepass «letmein»"},
		ignores: []string{"vault login failed: sealed", "vault login -method=ldap", "requirepass is not set"},
	},
	{
		name:    "literal of a Secret, or of OpenSSL",
		cues:    []string{"--from-literal", " pass:", `"pass:`},
		where:   afterTool("secret", "openssl"),
		pattern: `(?:--from-literal[= ][\w.-]+=|[ "]pass:)` + anyValue,
		length:  valueLength,
		accept:  filled,
		matches: []string{"kubectl create secret generic db --from-literal=dsn=«abc»", "openssl pkcs12 -passin pass:«abc» -in a.p12"},
		ignores: []string{"kubectl create configmap web --from-literal=mode=fast"},
	},
	{
		name:    "Redis AUTH",
		cues:    []string{"auth "},
		where:   func(before, rest string) bool { return strings.HasPrefix(rest, "AUTH") && wordStart(before, rest) },
		pattern: `AUTH (?:[a-z]+ )?(\S+)`,
		length:  wordLength,
		accept:  isRandom,
		matches: []string{"AUTH default «Zq8vLm2xT»: WRONGPASS"},
		ignores: []string{"ERR AUTH <password> called without any password configured"},
	},
	{
		name:    "Redis ACL",
		cues:    []string{"acl setuser "},
		pattern: `(?i)acl setuser (?:\S+ )+?>(\S+)`,
		length:  wordLength,
		matches: []string{"ACL SETUSER app on >«letmein» ~* +@all: ERR syntax error"},
		ignores: []string{"ACL SETUSER app on nopass"},
	},
	{
		name:    "generated value of --key",
		cues:    []string{"--key ", "--key="},
		pattern: `--key[ =](\S+)`,
		length:  wordLength,
		accept:  isRandom,
		matches: []string{"[rbd map disk --id admin --key=«AQZq8vLm2xTw==»]: exit status 1"},
		ignores: []string{"etcdctl --key /etc/etcd/Client1.key, --key=tls.key"},
	},
	{
		name: "SQL",
		cues: []string{"password '", `password \'`, "password e'", "password n'", "password $", `password "`, "password(", "password for ", "identified ", "secret '", "key '"},
		pattern: `(?i)(?:password(?:\(| for \S+ ?= ?(?:password\()?| )|identified (?:(?:with|via) \S+ )?(?:by|as|using) (?:password |values )?|secret |key )` +
			`(?:[en]?(?:` + quotedValue + `)|\\'(.*?)\\'|\$\w*\$(.*?)\$\w*\$|(\S+))`,
		length: valueLength,
		accept: isSQLPassword,
		matches: []string{
			`exec CREATE ROLE "backup" WITH LOGIN ENCRYPTED PASSWORD '«it''s»': permission denied`,
			"exec create user app identified by '«a b»': connection reset",
			"ALTER USER 'app'@'%' IDENTIFIED WITH caching_sha2_password BY '«abc»' failed",
			"SET PASSWORD FOR 'app'@'%' = PASSWORD('«abc»')",
			"CREATE USER app IDENTIFIED BY «tiger»: ORA-01031",
		},
		ignores: []string{"the node identified by 'web-1' is gone", "no password 'db-login' in the store", "secret 'db' has no key 'password'", "ALTER ROLE app PASSWORD $1"},
	},
	{
		name:    "part of a password, quoted by an SQL parser",
		cues:    []string{`near "`, `near '`},
		pattern: `near ["']+([^"'\n]+)`,
		accept: func(m match) bool {
			statement := tail(m.before, reach)
			literal := max(strings.LastIndex(statement, "PASSWORD '"), strings.LastIndex(statement, "password '"), strings.LastIndex(statement, "BY '"))
			return literal >= 0 && strings.Contains(statement[literal:], "'"+m.value)
		},
		matches: []string{`ALTER ROLE app PASSWORD '«ab'cd»': syntax error at or near "«cd»"`},
		ignores: []string{`ALTER ROLE app WITH LOGN: syntax error at or near "LOGN"`},
	},
}

// shortFlag is the rule for a one-letter flag that takes a password in some tools, and something else in others.
func shortFlag(flag string, tools []string, matches, ignores string) rule {
	return rule{
		name:    flag + " of " + tools[0],
		cues:    []string{" " + flag + " ", `"` + flag + `"`, `"` + flag + `\`, "'" + flag + "'"},
		where:   afterTool(tools...),
		pattern: `.` + flag + gap + anyValue,
		length:  valueLength,
		accept:  func(m match) bool { return isArgument(m) && filled(m) },
		matches: []string{matches},
		ignores: []string{ignores},
	}
}

// afterTool is the where of a rule that holds in the command lines of certain tools only.
func afterTool(tools ...string) func(before, rest string) bool {
	const mostWords = 1000
	return func(before, rest string) bool {
		next, flag := rest[0], head(rest, len(" -p"))
		for range mostWords {
			start := skipBack(before, len(before), isWord)
			if slices.Contains(tools, before[start:]) && among(next, ` "'\`) {
				return true
			}
			end := skipBack(before, start, func(c byte) bool { return !isWord(c) })
			between := before[end:start]
			endsCommand := len(between) > 1 && containsOneOf(between, " && ", " | ", "; ", "]: ")
			// The first such flag of a command is the tool's own.
			isSameFlag := start > 0 && strings.HasPrefix(before[start-1:], flag) && !strings.HasPrefix(flag, "--")
			if end == 0 || endsCommand || isSameFlag {
				return false
			}
			before, next = before[:end], at(before, end)
		}
		return false
	}
}

func isFlag(before string) bool {
	_, name := cutName(before)
	return strings.HasPrefix(name, "-")
}

var nextFlag = lazy(`^--?[a-zA-Z](?:[a-z-]*)(?:=.*)?$`)

// isArgument tells a flag's value from the next flag, and from a sentence about the flag.
func isArgument(m match) bool {
	if nextFlag().MatchString(m.value) {
		return false
	}
	if m.quoted() || !all(m.value, isLetter) {
		return true
	}
	inflected := all(m.value, isLower) && endsInKey(m.value, "ed", "ing", "ly")
	return !inflected && !oneOf(m.value, "is", "are", "was", "or", "and", "not", "must", "may", "can", "cannot", "should", "has", "have", "needs", "requires",
		"flag", "flags", "option", "argument", "parameter", "value", "string", "to", "for", "with", "without", "in", "on", "of", "if", "when", "instead", "via",
		"but", "as", "does", "will", "takes", "expects", "error", "invalid", "empty", "from", "the", "a", "at", "by", "token", "password", "timeout", "request")
}

var sqlStatement = lazy(`(?i)\b(?:(?:create|alter)(?: or replace)? (?:user|role|login|group|server|subscription|secret|(?:\w+ )*credential)|grant|set|change (?:master|replication))\b[^\n]*$`)

// isSQLPassword accepts a literal that is part of a statement.
func isSQLPassword(m match) bool {
	keyword := m.lead[:skip(m.lead, 0, isLetter)]
	literal := m.quoted() || last(m.lead) == '$'
	bare := oneOf(keyword, "identified") && !oneOf(m.value, "random", "?", "$1") // as Oracle allows
	switch {
	case oneOf(keyword, "secret", "key"):
		return all(keyword, isUpper) && strings.Contains(tail(m.before, reach), "CREATE ") && m.quoted()
	case !literal && !bare:
		return false
	}
	return all(keyword, isUpper) || sqlStatement().MatchString(tail(m.before, maxWord)) || random(m.value)
}
