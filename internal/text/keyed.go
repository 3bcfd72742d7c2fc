package text

import "strings"

// keyedValue finds the value in "password=x", `"token": "x"` and the like. The separator is at sep.
func keyedValue(s string, sep int) (from, to int) {
	keyEnd := skipBack(s, sep, func(c byte) bool { return isQuote(c) || c == ' ' })
	keyStart := skipBack(s, keyEnd, isWord)
	key := s[keyStart:keyEnd]
	before := at(s, keyStart-1)
	inQuery := s[sep] == '=' && (before == '?' || before == '&' || before == '\\' && strings.HasPrefix(key, "u0026"))
	quotedKey := isQuote(before) && isQuote(at(s, keyEnd))
	if s[sep] == ':' && oneOfFold(key, "authorization") && hasPrefixFold(s[sep:], ": token ") {
		from = sep + len(": token ")
		if to = skip(s, from, isToken); opaque(s[from:to]) {
			return from, to
		}
	}
	if !secretKey(key) && (!inQuery || !secretParameter(key)) && (!quotedKey || key != "secret" && key != "auth") {
		return 0, 0
	}

	if from = sep + 1; s[sep] == '=' && at(s, from) == '>' {
		from++
	}
	if s[sep] == ':' || keyEnd < sep {
		from = skip(s, from, func(c byte) bool { return c == ' ' })
	}
	if open := skip(s, from, func(c byte) bool { return c == '\\' }); at(s, open) == '"' || at(s, open) == '\'' {
		if inQuery {
			return 0, 0 // the quote closes the URL
		}
		return open + 1, closingQuote(s, open, open > from)
	}
	if strings.HasPrefix(s[from:], Mask) {
		return 0, 0
	}
	to = valueEnd(s, from, s[sep] == ':')
	value := strings.TrimRight(s[from:to], ",:.)]}")
	if oneOfFold(value, "true", "false") || s[sep] == ':' && !credentialAfterColon(value, at(s, from+len(value))) {
		return 0, 0
	}
	return from, from + len(value)
}

// flagValue finds the value in "--password x", which starts at i.
func flagValue(s string, i int) (from, to int) {
	if isWord(at(s, i-1)) {
		return 0, 0
	}
	end := skip(s, i, isWord)
	if at(s, end) != ' ' || !secretKey(s[i:end]) {
		return 0, 0
	}
	// "--token is required" is prose.
	if to = skip(s, end+1, func(c byte) bool { return c > ' ' && !isQuote(c) }); at(s, end+1) == '-' || !opaque(s[end+1:to]) {
		return 0, 0
	}
	return end + 1, to
}

// elementValue finds the value in "<Password>x</Password>", whose first tag ends at i.
func elementValue(s string, i int) (from, to int) {
	start := skipBack(s, i, isWord)
	if at(s, start-1) != '<' || !secretKey(s[start:i]) {
		return 0, 0
	}
	if to = skip(s, i+1, func(c byte) bool { return c != '<' }); at(s, to+1) != '/' {
		return 0, 0
	}
	return i + 1, to
}

// valueEnd returns where an unquoted value ends: at a space, a quote or the next "key=".
func valueEnd(s string, i int, stopAtColon bool) int {
	for ; i < len(s) && s[i] > ' ' && !isQuote(s[i]) && (s[i] != ':' || !stopAtColon); i++ {
		if (s[i] == '&' || s[i] == ';' || s[i] == ',') && at(s, skip(s, i+1, isWord)) == '=' {
			break
		}
	}
	return i
}

// credentialAfterColon tells "token: a8Zk3q" from Go's "get token: dial tcp: refused".
func credentialAfterColon(value string, next byte) bool {
	return next != ':' && opaque(value)
}

// closingQuote returns where the string that opens at open ends. In escaped
// text, such as JSON inside a Go string, it ends at an escaped quote.
func closingQuote(s string, open int, escaped bool) int {
	end := len(strings.TrimSuffix(s, CutMark))
	for i := open + 1; i < end; i++ {
		switch {
		case s[i] == '\n', s[i] == s[open]:
			return i
		case s[i] == '\\' && escaped:
			run := skip(s, i, func(c byte) bool { return c == '\\' })
			if at(s, run) == s[open] {
				return i
			}
			i = run - 1
		case s[i] == '\\':
			i++
		}
	}
	return end
}

// secretKey knows the names that hold a credential wherever they stand. A bare
// "secret" or "key" is not one: in Kubernetes those mostly name an object.
func secretKey(key string) bool {
	return endsInKey(key, "password", "passwd", "passphrase", "token", "apikey", "accesskey", "secretkey",
		"privatekey", "accountkey", "keydata", "clientsecret", "appsecret", "apisecret", "sharedaccesssignature") ||
		oneOfFold(key, "pwd")
}

// secretParameter knows the names that hold a credential in a URL's query.
func secretParameter(key string) bool {
	key = strings.TrimPrefix(key, "u0026")
	return endsInKey(key, "secret", "signature", "credential", "credentials", "assertion", "accesskeyid") ||
		oneOfFold(key, "key", "sig", "code", "auth", "authorization", "pass", "jwt", "sas")
}
