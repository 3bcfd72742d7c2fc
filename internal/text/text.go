// Package text makes foreign text safe to store in a condition and tells when
// two messages say the same.
//
// Two tables of rules do the work: secrets, and volatile for the text that
// differs on every try. One pass through a trie finds the few places at which
// a rule's pattern is worth a try, so ordinary text meets no regular expression.
package text

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	// MaxMessage is the API's limit on a condition's message, in bytes.
	MaxMessage = 32768
	// CutMark ends text that was shortened.
	CutMark = "... [truncated]"
	// Mask stands where a secret was.
	Mask = "[redacted]"
)

// Message returns s cleaned, redacted and cut to MaxMessage. A second call changes nothing.
func Message(s string) string { return bounded(s, MaxMessage, nil) }

// Bounded is Message with a lower limit.
func Bounded(s string, limit int) string { return bounded(s, limit, nil) }

func bounded(s string, limit int, own []*regexp.Regexp) string {
	// Cleaning comes first, so that a stray control character cannot hide a secret.
	s = redact(Clean(window(s, limit)), own)
	if len(s) <= limit {
		return s
	}
	// A cut can leave a stump that looks like a secret, and its mask needs room too.
	for room, step := limit, len(Mask); ; room, step = room-step, 2*step {
		if cut := redact(Cut(s, room), own); len(cut) <= max(limit, 0) {
			return cut
		}
	}
}

// window returns as much of a huge s as is worth redacting for a result of limit bytes.
func window(s string, limit int) string {
	size := max(8*limit, MaxMessage)
	if len(s) <= size {
		return s
	}
	// The window may end inside a secret, so its last word goes too.
	if i := strings.LastIndexAny(s[:size], " \n"); i >= max(limit, 0) {
		size = i
	}
	return s[:size] + CutMark
}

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
