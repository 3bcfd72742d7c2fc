// Package text makes foreign text safe to store in a condition and tells when
// two messages say the same. Text that needs no work costs one scan and no
// allocation, which is why the scanners are written by hand.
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
	// Mask stands where a secret was.
	Mask = "[redacted]"

	// window is how much of a huge message is looked at.
	window = 8 * MaxMessage
)

// Message returns s cleaned, redacted and cut to MaxMessage. A second call changes nothing.
func Message(s string) string {
	if len(s) <= MaxMessage && plain(s) {
		return s
	}
	return Bounded(s, MaxMessage)
}

// Bounded is Message with a lower limit.
func Bounded(s string, limit int) string {
	if len(s) > window {
		// The window may end inside a secret, so its last word goes too.
		s = s[:window]
		if i := strings.LastIndexAny(s[MaxMessage:], " \n"); i >= 0 {
			s = s[:MaxMessage+i]
		}
		s += CutMark
	}
	// Cleaning comes first, so that a stray control character cannot hide a secret.
	s = Redact(Clean(s))
	if len(s) <= limit {
		return s
	}
	// A cut can leave a stump that looks like a secret; step back until it does not.
	for step := 1; ; step *= 2 {
		if cut := Cut(s, limit); Redact(cut) == cut {
			return cut
		}
		limit -= step
	}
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

// plain reports whether s is printable ASCII in which no secret starts.
func plain(s string) bool {
	for i := range len(s) {
		switch byteKinds[s[i]] {
		case ordinary:
		case trigger:
			if from, to := secretAt(s, i); from < to {
				return false
			}
		default:
			return false
		}
	}
	return true
}

const (
	ordinary = iota
	trigger  // secretAt has something to check here
	unusual  // a control character or not ASCII
)

var byteKinds = func() (kinds [256]uint8) {
	for c := range kinds {
		switch {
		case c >= 0x7f || c < ' ' && c != '\n' && c != '\t':
			kinds[c] = unusual
		case strings.IndexByte(triggers, byte(c)) >= 0:
			kinds[c] = trigger
		}
	}
	return kinds
}()
