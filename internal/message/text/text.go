// Package text cleans, cuts and lists text, and repairs a reason. It masks
// nothing: foreign text goes through package redact.
package text

import (
	"strings"
	"unicode/utf8"
)

const (
	// MaxMessage is the API's limit on a condition's message, in bytes.
	MaxMessage = 32768
	// CutMark ends text that was shortened.
	CutMark = "... [truncated]"
)

// Cut shortens s to at most limit bytes, CutMark included, between characters.
func Cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	if limit < len(CutMark) {
		return Head(s, limit)
	}
	return Head(s, limit-len(CutMark)) + CutMark
}

// Head returns the whole characters in the first n bytes of s.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	n = max(n, 0)
	for back := 0; n > 0 && back < utf8.UTFMax-1 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n]
}

// OneLine cleans s and folds each run of white space into one space.
func OneLine(s string) string {
	return strings.Join(strings.Fields(Clean(s)), " ")
}
