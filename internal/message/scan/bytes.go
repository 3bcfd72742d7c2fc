package scan

import (
	"slices"
	"strings"
)

// IsDigit accepts 0 to 9.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsUpper accepts A to Z.
func IsUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// IsLower accepts a to z.
func IsLower(c byte) bool { return 'a' <= c && c <= 'z' }

// IsLetter accepts ASCII letters.
func IsLetter(c byte) bool { return IsLower(c | 0x20) }

// IsAlnum accepts ASCII letters and digits.
func IsAlnum(c byte) bool { return IsDigit(c) || IsLetter(c) }

// IsWord also accepts "_" and "-".
func IsWord(c byte) bool { return IsAlnum(c) || c == '_' || c == '-' }

// IsName also accepts ".".
func IsName(c byte) bool { return IsWord(c) || c == '.' }

// IsQuote accepts quotes, and the backslash that escapes one.
func IsQuote(c byte) bool { return c == '"' || c == '\'' || c == '\\' }

// IsVisible accepts all but white space and control characters.
func IsVisible(c byte) bool { return c > ' ' }

// Among reports whether c is in set.
func Among(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// At returns s[i], or 0 outside s.
func At(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// Last returns the last byte of s, or 0.
func Last(s string) byte { return At(s, len(s)-1) }

// Head returns the first n bytes of s, to bound a search.
func Head(s string, n int) string { return s[:min(len(s), n)] }

// Tail returns the last n bytes of s.
func Tail(s string, n int) string { return s[max(0, len(s)-n):] }

// Skip returns the first index from i on whose byte ok refuses.
func Skip(s string, i int, ok func(byte) bool) int {
	for i < len(s) && ok(s[i]) {
		i++
	}
	return i
}

// MaxWord is how far a look back goes, which keeps searches linear.
const MaxWord = 256

// SkipBack is Skip towards the start. It gives up after MaxWord bytes.
func SkipBack(s string, i int, ok func(byte) bool) int {
	for stop := max(0, i-MaxWord); i > stop && ok(s[i-1]); {
		i--
	}
	return i
}

// TrimEnd returns s without the bytes of set at its end.
func TrimEnd(s, set string) string {
	return s[:SkipBack(s, len(s), func(c byte) bool { return Among(c, set) })]
}

// CutName splits s before the name in which it ends.
func CutName(s string) (before, name string) {
	i := SkipBack(s, len(s), IsName)
	return s[:i], s[i:]
}

// LastWord returns the last run of letters and digits in s.
func LastWord(s string) string {
	end := SkipBack(s, len(s), func(c byte) bool { return !IsAlnum(c) })
	return s[SkipBack(s, end, IsAlnum):end]
}

// WordStart is the Where of a rule whose match starts a word. An escape such as \n ends a word too.
func WordStart(before, _ string) bool {
	return !IsAlnum(Last(before)) || At(before, len(before)-2) == '\\'
}

// All reports whether ok accepts every byte of s.
func All(s string, ok func(byte) bool) bool { return Skip(s, 0, ok) == len(s) }

// Has reports whether ok accepts some byte of s.
func Has(s string, ok func(byte) bool) bool { return !All(s, func(c byte) bool { return !ok(c) }) }

// ContainsOneOf reports whether s holds one of parts.
func ContainsOneOf(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// StartsWith reports whether s starts with one of prefixes, in any case.
func StartsWith(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.EqualFold(Head(s, len(p)), p) })
}

// OneOf reports whether word is one of words, in any case.
func OneOf(word string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return len(w) == len(word) && strings.EqualFold(word, w) })
}

// EndsInKey reports whether s ends in one of keys, which are lower-case letters
// only. Case and separators in s are ignored: "X-Request-ID" ends in "requestid".
func EndsInKey(s string, keys ...string) bool {
	final := Last(s) | 0x20
	for _, key := range keys {
		if key[len(key)-1] != final {
			continue
		}
		i, k := len(s), len(key)
		for ; i > 0 && k > 0; i-- {
			if c := s[i-1]; IsLetter(c) && c|0x20 == key[k-1] {
				k--
			} else if !Among(c, "_-. ") || !IsAlnum(At(s, i)) {
				break
			}
		}
		if k == 0 {
			return true
		}
	}
	return false
}
