package main

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// harmless replaces whatever could steer a terminal or reorder the text on it.
func harmless(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// wrap breaks s into harmless lines of at most limit columns, between words where it can.
func wrap(s string, limit int) []string {
	limit = max(limit, 10)
	var lines []string
	var line strings.Builder
	used := 0
	flush := func() {
		if used > 0 {
			lines = append(lines, line.String())
		}
		line.Reset()
		used = 0
	}
	for paragraph := range strings.Lines(s) {
		for word := range strings.FieldsSeq(paragraph) {
			word = harmless(word)
			if used+1+columns(word) > limit {
				flush()
			} else if used > 0 {
				word = " " + word
			}
			for _, r := range word {
				if used+runeColumns(r) > limit {
					flush()
				}
				line.WriteRune(r)
				used += runeColumns(r)
			}
		}
		flush()
	}
	return lines
}

func columns(s string) (n int) {
	for _, r := range s {
		n += runeColumns(r)
	}
	return n
}

func runeColumns(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
