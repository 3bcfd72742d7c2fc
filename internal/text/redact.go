package text

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// triggers are the bytes at which secretAt can find something.
const triggers = ":=-_AJBb"

// Redact masks what looks like a credential. It is best effort.
func Redact(s string) string {
	// Masking one secret can lay bare the syntax of another.
	for range 4 {
		masked := redactOnce(s)
		if masked == s {
			break
		}
		s = masked
	}
	return s
}

func redactOnce(s string) string {
	var b strings.Builder
	copied := 0
	for i := 0; i < len(s); i++ {
		if byteKinds[s[i]] != trigger {
			continue
		}
		if from, to := secretAt(s, i); from < to && from >= copied {
			b.WriteString(s[copied:from])
			b.WriteString(Mask)
			copied, i = to, to-1
		}
	}
	if copied == 0 {
		return s
	}
	b.WriteString(s[copied:])
	return b.String()
}

// RedactValues masks each of values, also where it is URL-encoded or quoted.
func RedactValues(s string, values []string) string {
	var forms []string
	for _, v := range values {
		if v = strings.TrimSpace(v); v != "" {
			quoted := strconv.Quote(v)
			forms = append(forms, v, url.QueryEscape(v), url.PathEscape(v), quoted[1:len(quoted)-1])
		}
	}
	if len(forms) == 0 {
		return s
	}
	// Longest first, so that a value inside another leaves none of it behind.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, Mask)
	}
	return strings.NewReplacer(pairs...).Replace(s)
}

// secretAt returns the span of the secret that the trigger s[i] belongs to, or an empty span.
func secretAt(s string, i int) (from, to int) {
	switch s[i] {
	case ':':
		if strings.HasPrefix(s[i:], "://") {
			from, to = urlPassword(s, i+len("://"))
		} else if from, to = keyedValue(s, i); from >= to {
			from, to = dsnPassword(s, i)
		}
	case '=':
		from, to = keyedValue(s, i)
	case '-':
		from, to = pemBlock(s, i)
	case '_':
		from, to = prefixedToken(s, i)
	case 'A':
		from, to = cloudKey(s, i)
	case 'J':
		from, to = jwt(s, i-len("ey"))
	default:
		from, to = authScheme(s, i)
	}
	if from < to && (strings.HasPrefix(s[from:], Mask) && to <= from+len(Mask) || strings.HasPrefix(s[from:], CutMark)) {
		return 0, 0
	}
	return from, to
}

// maxUserInfo bounds the search for the "@" that ends a password.
const maxUserInfo = 512

func inURL(c byte) bool { return c > ' ' && c != '"' }

// urlPassword finds the password in "user:password@host", which starts at i.
func urlPassword(s string, i int) (from, to int) {
	s = s[:min(len(s), i+maxUserInfo)]
	rest := s[i:skip(s, i, inURL)]
	if next := strings.Index(rest, "://"); next >= 0 {
		rest = rest[:next]
	}
	colon := strings.IndexAny(rest, ":/?#")
	if colon < 0 || rest[colon] != ':' || rest[0] == '[' {
		return 0, 0
	}
	password := rest[colon+1:]
	if port := skip(password, 0, isDigit); port > 0 && strings.IndexByte("/?#,", at(password, port)) >= 0 {
		return 0, 0
	}
	// People leave "/" and "@" unescaped: go on to an "@" that something like a host follows.
	end := 0
	for k := range len(password) {
		if password[k] == '@' {
			end = k
			host := password[k+1 : skip(password, k+1, func(c byte) bool { return c != '/' && c != '?' && c != '@' })]
			if strings.ContainsAny(host, ".:,") && at(password, k+1+len(host)) != '@' {
				break
			}
		}
	}
	from = i + colon + 1
	return from, from + end
}

// dsnPassword finds the password in MySQL's "user:password@tcp(host)".
func dsnPassword(s string, colon int) (from, to int) {
	s = s[:min(len(s), colon+maxUserInfo)]
	end := skip(s, colon+1, func(c byte) bool { return inURL(c) && c != ':' && c != '(' })
	if at(s, end) == '(' && strings.HasSuffix(s[colon:end], "@tcp") {
		return colon + 1, end - len("@tcp")
	}
	return 0, 0
}

// pemBlock finds a PEM block, or all that is left when its end is missing.
func pemBlock(s string, i int) (from, to int) {
	const dashes, begin, end = "-----", "-----BEGIN ", "-----END "
	if !strings.HasPrefix(s[i:], begin) {
		return 0, 0
	}
	if e := strings.Index(s[i:], end); e >= 0 {
		label := i + e + len(end)
		if n := strings.Index(s[label:], dashes); n >= 0 {
			return i, label + n + len(dashes)
		}
	}
	return i, len(strings.TrimSuffix(s, CutMark))
}

// prefixedToken finds GitHub's tokens by the prefix that ends at i.
func prefixedToken(s string, i int) (from, to int) {
	from = skipBack(s, i, isAlnum)
	switch s[from:i] {
	case "ghp", "gho", "ghu", "ghs", "ghr":
	case "github":
		if !strings.HasPrefix(s[i:], "_pat_") {
			return 0, 0
		}
	default:
		return 0, 0
	}
	if to = skip(s, i, isWord); to-i <= 20 {
		return 0, 0
	}
	return from, to
}

// cloudKey finds AWS access key ids and Google API keys.
func cloudKey(s string, i int) (from, to int) {
	if len(s)-i < 20 || isAlnum(at(s, i-1)) {
		return 0, 0
	}
	switch s[i : i+4] {
	case "AKIA", "ASIA":
		if to = skip(s, i, func(c byte) bool { return isUpper(c) || isDigit(c) }); to-i >= 20 {
			return i, to
		}
	case "AIza":
		if to = skip(s, i, isWord); to-i >= 30 {
			return i, to
		}
	}
	return 0, 0
}

// jwt finds a JSON web token that starts at i.
func jwt(s string, i int) (from, to int) {
	if i < 0 || s[i] != 'e' || s[i+1] != 'y' || isWord(at(s, i-1)) {
		return 0, 0
	}
	header := skip(s, i, isWord)
	if header-i < 8 || at(s, header) != '.' || !isWord(at(s, header+1)) {
		return 0, 0
	}
	for to = header; at(s, to) == '.' && isWord(at(s, to+1)); {
		to = skip(s, to+1, isWord)
	}
	return i, to
}

// authScheme finds the credential after "Bearer", or after "Basic" in a header.
func authScheme(s string, i int) (from, to int) {
	if at(s, i+6) != ' ' && at(s, i+5) != ' ' || isAlnum(at(s, i-1)) {
		return 0, 0
	}
	before := s[:skipBack(s, i, func(c byte) bool { return !isAlnum(c) })]
	inHeader := endsInKey(before, "authorization")
	switch {
	case hasPrefixFold(s[i:], "bearer "):
		from = i + len("bearer ")
	case hasPrefixFold(s[i:], "basic ") && inHeader:
		from = i + len("basic ")
	default:
		return 0, 0
	}
	to = from + len(strings.TrimRight(s[from:skip(s, from, isToken)], "."))
	// "invalid bearer token" and `Bearer realm="…"` hold no secret.
	if at(s, to) == '"' && at(s, to-1) == '=' && to-from < 12 || !opaque(s[from:to]) && (!inHeader || oneOfFold(s[from:to], "token", "auth")) {
		return 0, 0
	}
	return from, to
}

// opaque reports whether a word looks generated rather than written.
func opaque(word string) bool {
	if len(word) < 6 {
		return false
	}
	capitals := 0
	for i := range len(word) {
		if isUpper(word[i]) {
			capitals++
		}
	}
	return hasDigit(word) || 2*capitals >= len(word) || len(word) >= 32
}
