package text

import (
	"strings"
	"unicode/utf8"
)

// Clean returns s as text that every kind of write stores byte for byte and a
// terminal prints harmlessly. Line ends become \n and colour codes go. Invalid
// UTF-8 and control characters other than \n and \t become U+FFFD.
func Clean(s string) string {
	var b strings.Builder
	copied := 0
	for i := 0; i < len(s); {
		if c := s[i]; ' ' <= c && c <= '~' || c == '\n' || c == '\t' {
			i++
			continue
		}
		size, with, replace := replacement(s[i:])
		if replace {
			b.WriteString(s[copied:i])
			b.WriteString(with)
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return s
	}
	b.WriteString(s[copied:])
	return b.String()
}

// replacement judges the character or colour code that starts s.
func replacement(s string) (size int, with string, replace bool) {
	r, size := utf8.DecodeRuneInString(s)
	switch {
	case strings.HasPrefix(s, "\r\n"), r == '\uFEFF':
		return size, "", true
	case r == '\r', r == '\u0085', r == '\u2028', r == '\u2029':
		return size, "\n", true
	case strings.HasPrefix(s, "\x1b["):
		if rest, isColour := strings.CutPrefix(strings.TrimLeft(s[2:], "0123456789;"), "m"); isColour {
			return len(s) - len(rest), "", true
		}
		return size, "\uFFFD", true
	case r == utf8.RuneError && size == 1, r < 0xA0, r == 0xFFFE, r == 0xFFFF,
		0x202A <= r && r <= 0x202E, 0x2066 <= r && r <= 0x2069: // these reverse the reading order
		return size, "\uFFFD", true
	}
	return size, "", false
}
