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
	if !secretKey(key) && (!inQuery || !secretParameter(key)) && (!quotedKey || key != "secret" && key != "auth") {
		return 0, 0
	}

	from = sep + 1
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
	if s[sep] == ':' && !credentialAfterColon(value, at(s, from+len(value))) {
		return 0, 0
	}
	return from, from + len(value)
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
