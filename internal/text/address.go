package text

import "strings"

// This file reads URLs and DSNs that no parser accepts, for the rules that find their passwords.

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
		noPath := rating > noHost && strings.ContainsAny(between, "^<>|`")
		return rating >= best || noPath
	}
	// Past a space, an "@" may well belong to a mail address in the rest of the sentence.
	hasPath := rating > noHost && at(host, skip(host, 0, isName)) == '/'
	inURL := rating == hostWithPort || hasPath
	if best > noHost {
		return inURL && rating >= best && strings.Count(between, " ") <= 2
	}
	if inURL {
		return !strings.Contains(between, "://")
	}
	return between[0] != ' ' && strings.Count(between, " ") <= 2 && !strings.Contains(between, ": ")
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
	if mistypedNumber().MatchString(port) {
		return true
	}
	return sureOfHost && mistypedName().MatchString(port)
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
		oddPort := !hasHostAfterAt(address) && !isEscape && !mistypedPort("http", "", m.value)
		return oddPort || !strings.Contains(address[sign:], m.value) || strings.Contains(address[:sign], m.value)
	}
	port, _, _ = strings.Cut(port, `": `)
	return port != "" && !strings.ContainsAny(host, "/[") && !mistypedPort(tail(line[:i], len("https")), host, strings.TrimSuffix(port, `\`))
}

// mayHoldLogin reports whether a word that is no URL has a separator before its "@" and a host after it.
func mayHoldLogin(rest string) bool {
	word, _, _ := strings.Cut(head(rest, reach), " ")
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
		looksGenerated := !strings.Contains(m.lead, ".") && has(m.value, isDigit) && random(m.value)
		return looksGenerated || strings.Contains(m.lead, "thin:")
	}
	looksGenerated := has(m.value, isUpper) && random(m.value)
	return looksGenerated || rateHost(host) == hostWithPort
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
	if !isVisible(at(s, 0)) || strings.HasPrefix(s, "//") || !strings.Contains(s, "@") || !containsOneOf(s, "(", "@/") {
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
		startsDSN := user > i+1 && at(s, user) == ':'
		if spaces++; length > 0 || spaces > 2 || startsDSN || all(trimEnd(s[:i], ":,"), isDigit) {
			break
		}
	}
	return length
}

func startsDSNAddress(s string) bool {
	if strings.HasPrefix(s, "(") {
		return at(s, skip(s, 1, func(c byte) bool { return isName(c) || among(c, ":/[]") })) == ')'
	}
	databaseAlone := at(s, 0) == '/' && isLetter(at(s, 1))
	return databaseAlone || startsWith(s, "tcp(", "tcp4(", "tcp6(", "unix(", "cloudsql(")
}
