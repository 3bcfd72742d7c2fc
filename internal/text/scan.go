package text

import "strings"

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' || c == '-' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '\\' }

// isToken accepts the characters of base64 in both alphabets, and the dots of a JWT.
func isToken(c byte) bool {
	return isWord(c) || c == '.' || c == '+' || c == '/' || c == '=' || c == '~'
}

// at returns s[i], or 0 outside s.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// skip returns the first index from i on whose byte ok refuses.
func skip(s string, i int, ok func(byte) bool) int {
	for i < len(s) && ok(s[i]) {
		i++
	}
	return i
}

// skipBack is skip towards the start. It gives up after maxWord bytes, which keeps scans linear.
func skipBack(s string, i int, ok func(byte) bool) int {
	const maxWord = 64
	for stop := max(0, i-maxWord); i > stop && ok(s[i-1]); {
		i--
	}
	return i
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// endsInKey reports whether s ends in one of keys, which are lower-case letters
// only. Case and separators in s are ignored: "X-Request-ID" ends in "requestid".
func endsInKey(s string, keys ...string) bool {
	last := at(s, len(s)-1) | 0x20
	for _, key := range keys {
		if key[len(key)-1] != last {
			continue
		}
		i, k := len(s), len(key)
		for ; i > 0 && k > 0; i-- {
			if c := s[i-1]; isLetter(c) && c|0x20 == key[k-1] {
				k--
			} else if c != '_' && c != '-' && c != ' ' || !isAlnum(at(s, i)) {
				break
			}
		}
		if k == 0 {
			return true
		}
	}
	return false
}

func oneOfFold(word string, words ...string) bool {
	for _, w := range words {
		if len(w) == len(word) && strings.EqualFold(word, w) {
			return true
		}
	}
	return false
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }
