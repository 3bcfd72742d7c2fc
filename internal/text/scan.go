package text

import (
	"slices"
	"strings"
)

func isDigit(c byte) bool   { return '0' <= c && c <= '9' }
func isUpper(c byte) bool   { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool   { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool  { return isLower(c | 0x20) }
func isAlnum(c byte) bool   { return isDigit(c) || isLetter(c) }
func isWord(c byte) bool    { return isAlnum(c) || c == '_' || c == '-' }
func isName(c byte) bool    { return isWord(c) || c == '.' }
func isQuote(c byte) bool   { return c == '"' || c == '\'' || c == '\\' }
func isVisible(c byte) bool { return c > ' ' }

// among reports whether c is in set.
func among(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// at returns s[i], or 0 outside s.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// last returns the last byte of s, or 0.
func last(s string) byte { return at(s, len(s)-1) }

// head and tail return the first and the last n bytes of s, to bound a search.
func head(s string, n int) string { return s[:min(len(s), n)] }
func tail(s string, n int) string { return s[max(0, len(s)-n):] }

// skip returns the first index from i on whose byte ok refuses.
func skip(s string, i int, ok func(byte) bool) int {
	for i < len(s) && ok(s[i]) {
		i++
	}
	return i
}

// maxWord is how far a look back goes, which keeps searches linear.
const maxWord = 256

// skipBack is skip towards the start. It gives up after maxWord bytes.
func skipBack(s string, i int, ok func(byte) bool) int {
	for stop := max(0, i-maxWord); i > stop && ok(s[i-1]); {
		i--
	}
	return i
}

// trimEnd returns s without the bytes of set at its end.
func trimEnd(s, set string) string {
	return s[:skipBack(s, len(s), func(c byte) bool { return among(c, set) })]
}

// cutName splits s before the name in which it ends.
func cutName(s string) (before, name string) {
	i := skipBack(s, len(s), isName)
	return s[:i], s[i:]
}

// lastWord returns the last run of letters and digits in s.
func lastWord(s string) string {
	end := skipBack(s, len(s), func(c byte) bool { return !isAlnum(c) })
	return s[skipBack(s, end, isAlnum):end]
}

// wordStart is the where of a rule whose match starts a word. An escape such as \n ends a word too.
func wordStart(before, _ string) bool {
	return !isAlnum(last(before)) || at(before, len(before)-2) == '\\'
}

func all(s string, ok func(byte) bool) bool { return skip(s, 0, ok) == len(s) }

func has(s string, ok func(byte) bool) bool { return !all(s, func(c byte) bool { return !ok(c) }) }

func containsOneOf(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// startsWith reports whether s starts with one of prefixes, in any case.
func startsWith(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.EqualFold(head(s, len(p)), p) })
}

// oneOf reports whether word is one of words, in any case.
func oneOf(word string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return len(w) == len(word) && strings.EqualFold(word, w) })
}

// endsInKey reports whether s ends in one of keys, which are lower-case letters
// only. Case and separators in s are ignored: "X-Request-ID" ends in "requestid".
func endsInKey(s string, keys ...string) bool {
	final := last(s) | 0x20
	for _, key := range keys {
		if key[len(key)-1] != final {
			continue
		}
		i, k := len(s), len(key)
		for ; i > 0 && k > 0; i-- {
			if c := s[i-1]; isLetter(c) && c|0x20 == key[k-1] {
				k--
			} else if !among(c, "_-. ") || !isAlnum(at(s, i)) {
				break
			}
		}
		if k == 0 {
			return true
		}
	}
	return false
}
