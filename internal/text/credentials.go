package text

import "strings"

// maxUserInfo bounds the search for the "@" that ends a password.
const maxUserInfo = 512

func inURL(c byte) bool { return c > ' ' && c != '"' }

// urlSecret finds the secret in "user:password@host", "token@host" or a Slack webhook, which starts at i.
func urlSecret(s string, i int) (from, to int) {
	s = s[:min(len(s), i+maxUserInfo)]
	rest := s[i:skip(s, i, inURL)]
	if next := strings.Index(rest, "://"); next >= 0 {
		rest = rest[:next]
	}
	if path, hook := strings.CutPrefix(rest, "hooks.slack.com/services/"); hook {
		from = i + len(rest) - len(path)
		return from, skip(s, from, isToken)
	}
	if user := skip(rest, 0, isWord); at(rest, user) == '@' && user >= 16 && opaque(rest[:user]) {
		return i, i + user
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

// prefixedToken finds the tokens of GitHub, GitLab, Slack and Google by the prefix that ends at i.
func prefixedToken(s string, i int) (from, to int) {
	const shortest = 16
	if len(s)-i <= shortest || s[i] == '9' && s[i+1] != '.' {
		return 0, 0
	}
	from = skipBack(s, i, isAlnum)
	switch s[from : i+1] {
	case "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "glpat-", "xoxb-", "xoxp-", "xoxa-", "ya29":
	case "github_":
		if !strings.HasPrefix(s[i:], "_pat_") {
			return 0, 0
		}
	default:
		return 0, 0
	}
	token := strings.TrimRight(s[from:skip(s, i, func(c byte) bool { return isWord(c) || c == '.' })], ".")
	if from+len(token)-i <= shortest {
		return 0, 0
	}
	return from, from + len(token)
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
