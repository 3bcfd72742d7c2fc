package refusal

import "strings"

// Fold puts ASCII letters in lower case. It leaves other letters alone, so that offsets in the result hold for s.
func Fold(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}

// Find returns the span of pattern in s, or an empty one. Both must have been through [Fold].
//
// A pattern matches whole words, so that a resource named "throttling-test" is
// no error code. A "*" at either end of it stands for the rest of a word, and
// " ... " within it for any text.
func Find(s, pattern string) (from, to int) {
	head, tail, hasGap := strings.Cut(pattern, " ... ")
	from, to = findWords(s, head)
	if from == to || !hasGap {
		return from, to
	}
	if tailFrom, tailTo := Find(s[to:], tail); tailFrom < tailTo {
		return from, to + tailTo
	}
	return 0, 0
}

func findWords(s, pattern string) (from, to int) {
	pattern, openStart := strings.CutPrefix(pattern, "*")
	pattern, openEnd := strings.CutSuffix(pattern, "*")
	if pattern == "" {
		return 0, 0
	}
	for next := 0; next < len(s); next = to {
		i := strings.Index(s[next:], pattern)
		if i < 0 {
			break
		}
		from, to = next+i, next+i+len(pattern)
		for openStart && from > next && inWord(s[from-1]) {
			from--
		}
		for openEnd && to < len(s) && inWord(s[to]) {
			to++
		}
		joinedBefore := from > 0 && inWord(s[from]) && inName(s[from-1])
		joinedAfter := to < len(s) && inWord(s[to-1]) && inName(s[to])
		if !joinedBefore && !joinedAfter {
			return from, to
		}
	}
	return 0, 0
}

func inWord(c byte) bool { return strings.IndexByte("abcdefghijklmnopqrstuvwxyz0123456789_", c) >= 0 }
func inName(c byte) bool { return inWord(c) || c == '-' || c == '/' }
