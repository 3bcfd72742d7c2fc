package redact

import (
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

// This file reads URLs and DSNs that no parser accepts, for the rules that find their passwords.

func beforeAtSign(_, rest string) bool { return strings.Contains(scan.Head(rest, scan.Reach), "@") }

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
	if scan.StartsWith(s, "sha256:", "sha512:", "sha1:") {
		return digest
	}
	end := scan.Skip(s, 0, scan.IsName)
	if strings.HasPrefix(s, "[") {
		end = scan.Skip(s, 1, func(c byte) bool { return scan.IsAlnum(c) || c == ':' }) + 1
	}
	dotted, port := strings.Contains(strings.Trim(scan.Head(s, end), "."), "."), false
	if digits := scan.Skip(s, end+1, scan.IsDigit); scan.At(s, end) == ':' && digits > end+2 {
		end, port = digits, true
	}
	next := scan.At(s, end)
	switch {
	case end == 0, scan.IsVisible(next) && !scan.Among(next, "/?#\"'`,;:)]}>\\"):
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
func passwordLength(m scan.Match) int {
	rest, _, _ := strings.Cut(m.Value+scan.Head(m.After, scan.Reach), "\n")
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
	if !scan.ContainsOneOf(between, " ", "\t", `","`, `\",\"`) {
		// What no URL holds cannot have been a path.
		noPath := rating > noHost && strings.ContainsAny(between, "^<>|`")
		return rating >= best || noPath
	}
	// Past a space, an "@" may well belong to a mail address in the rest of the sentence.
	hasPath := rating > noHost && scan.At(host, scan.Skip(host, 0, scan.IsName)) == '/'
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
func isPort(m scan.Match) bool {
	digits := scan.Skip(m.Value, 0, scan.IsDigit)
	dotted := strings.Contains(m.Lead, ".") && !strings.Contains(m.Lead, "@")
	if m.Value[0] == ' ' {
		return dotted || strings.Count(m.Value, " ") > 2
	}
	if digits < 2 || digits > 5 || !scan.Among(scan.At(m.Value, digits), "/?#, \"':;)]\\") {
		return false
	}
	_, scheme := scan.CutName(m.Before)
	return dotted || scan.OneOf(scheme, "http", "https") || scan.ContainsOneOf(m.Value, " ", `","`) ||
		endsInParameter().MatchString(m.Value)
}

var (
	endsInParameter = scan.Lazy(`[?&][A-Za-z_]{3,}=[\w.+-]*$`)
	mistypedNumber  = scan.Lazy(`^(?:\d{2,5}[^/]?\d?|\d{1,5}:\d{1,5}|\$\{\w+\}|\$\([A-Z_]+\)|\$[A-Z_]*PORT|<[a-z ]+>|%!.\(.*|\{\{.*|tcp:)(?:[/?].*)?$`)
	mistypedName    = scan.Lazy(`^(?:[a-z]{1,9}|PORT|-?\d+[a-z]*)(?:[/?].*)?$`)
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
func quotesPassword(m scan.Match) bool {
	line := scan.Tail(m.Before, scan.Reach)
	line = line[strings.LastIndexByte(line, '\n')+1:]
	isEscape := strings.Contains(m.Lead, "escape")
	i := strings.LastIndex(line, "://")
	if i < 0 {
		return !isEscape && !mistypedPort("http", "", m.Value)
	}
	address := line[i+len("://"):]
	host, port, _ := strings.Cut(address, ":")
	if sign := strings.LastIndexByte(address, '@'); sign >= 0 && rateHost(address[sign+1:]) > noHost {
		oddPort := !hasHostAfterAt(address) && !isEscape && !mistypedPort("http", "", m.Value)
		return oddPort || !strings.Contains(address[sign:], m.Value) || strings.Contains(address[:sign], m.Value)
	}
	port, _, _ = strings.Cut(port, `": `)
	return port != "" && !strings.ContainsAny(host, "/[") &&
		!mistypedPort(scan.Tail(line[:i], len("https")), host, strings.TrimSuffix(port, `\`))
}

// mayHoldLogin reports whether a word that is no URL has a separator before its "@" and a host after it.
func mayHoldLogin(_, rest string) bool {
	word, _, _ := strings.Cut(scan.Head(rest, scan.Reach), " ")
	sign := strings.LastIndexByte(word, '@')
	return sign > 0 && rateHost(word[sign+1:]) != digest && strings.ContainsAny(word[:sign], ":/") &&
		!strings.Contains(word[:sign], "://")
}

// isLogin distinguishes "user:password@host" from an account's or a module's name.
func isLogin(m scan.Match) bool {
	host := strings.TrimPrefix(m.After[1:], "//")
	if rateHost(host) < bareHost {
		return false
	}
	if scan.Last(m.Lead) == '/' {
		looksGenerated := !strings.Contains(m.Lead, ".") && scan.Has(m.Value, scan.IsDigit) && scan.Random(m.Value)
		return looksGenerated || strings.Contains(m.Lead, "thin:")
	}
	return scan.Random(m.Value) || rateHost(host) == hostWithPort
}

// isSecretParameter reports whether before ends in the name of a query parameter that holds a credential.
func isSecretParameter(before, _ string) bool {
	rest, name := scan.CutName(before)
	name, escaped := strings.CutPrefix(name, "u0026")
	if !escaped && !scan.Among(scan.Last(rest), "?&") && !strings.HasSuffix(rest, "&amp;") {
		return false
	}
	return scan.EndsInKey(name, "secret", "signature", "credential", "credentials", "assertion", "accesskeyid") ||
		scan.OneOf(name, "key", "sig", "code", "auth", "authorization", "pass", "jwt", "sas")
}

// dsnPasswordLength returns the length of the password that starts s in MySQL's "user:password@tcp(host)/", or 0.
func dsnPasswordLength(s string) (length int) {
	s = scan.Head(s, scan.MaxWord)
	if !scan.IsVisible(scan.At(s, 0)) || strings.HasPrefix(s, "//") || !strings.Contains(s, "@") ||
		!scan.ContainsOneOf(s, "(", "@/") {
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
		user := scan.Skip(s, i+1, func(c byte) bool { return scan.IsLetter(c) || scan.Among(c, `_-"'=`) })
		startsDSN := user > i+1 && scan.At(s, user) == ':'
		spaces++
		if length > 0 || spaces > 2 || startsDSN || scan.All(scan.TrimEnd(s[:i], ":,"), scan.IsDigit) {
			break
		}
	}
	return length
}

func startsDSNAddress(s string) bool {
	if strings.HasPrefix(s, "(") {
		return scan.At(s, scan.Skip(s, 1, func(c byte) bool { return scan.IsName(c) || scan.Among(c, ":/[]") })) == ')'
	}
	databaseAlone := scan.At(s, 0) == '/' && scan.IsLetter(scan.At(s, 1))
	return databaseAlone || scan.StartsWith(s, "tcp(", "tcp4(", "tcp6(", "unix(", "cloudsql(")
}
