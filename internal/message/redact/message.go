package redact

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/condkit/condkit/internal/message/text"
)

// Message returns s cleaned, redacted and cut to the API's limit. It also masks what
// a user's own patterns match. A second call changes nothing.
func Message(s string, own ...*regexp.Regexp) string {
	if len(own) > 0 || s == "" || len(s) > text.MaxMessage {
		return Bounded(s, text.MaxMessage, own...)
	}
	hash := maphash.String(seed, s)
	slot := &harmless[hash%uint64(len(harmless))]
	if slot.Load() == hash {
		return s
	}
	message := Bounded(s, text.MaxMessage)
	if message == s {
		slot.Store(hash)
	}
	return message
}

// harmless holds the hashes of messages that needed no change. A steady pass repeats its messages, in the
// builders and again in the merge, and scanning them would be three quarters of its time.
var (
	harmless [1 << 16]atomic.Uint64
	seed     = maphash.MakeSeed()
)

// Bounded is Message with a lower limit.
func Bounded(s string, limit int, own ...*regexp.Regexp) string {
	// Cleaning comes first, so that a stray control character cannot hide a secret.
	s = Secrets(text.Clean(window(s, limit)), own...)
	if len(s) <= limit {
		return s
	}
	// A cut can leave a fragment that looks like a secret, and its mask needs room too.
	for room, step := limit, len(Mask); ; room, step = room-step, 2*step {
		if cut := Secrets(text.Cut(s, room), own...); len(cut) <= max(limit, 0) {
			return cut
		}
	}
}

// window returns as much of a huge s as is worth redacting for a result of limit bytes.
func window(s string, limit int) string {
	size := max(8*limit, text.MaxMessage)
	if len(s) <= size {
		return s
	}
	// The window may end inside a secret, so its last word goes too.
	if i := strings.LastIndexAny(s[:size], " \n"); i >= max(limit, 0) {
		size = i
	}
	return s[:size] + text.CutMark
}

// Line returns s as one cleaned and redacted line of at most limit bytes.
func Line(s string, limit int) string {
	// Some secrets are known by where their line ends, so redaction comes before the folding too.
	return Bounded(text.OneLine(Message(s)), limit)
}

// List joins the distinct items in sorted order, and counts those past limit: "a, b and 3 more".
func List(items []string, limit int) string {
	const maxItem = 320 // fits a namespace and a name
	items = slices.Compact(slices.Sorted(slices.Values(items)))
	shown := items[:min(len(items), limit)]
	for i, item := range shown {
		shown[i] = Bounded(item, maxItem)
	}
	return text.Some(shown, len(items))
}

// Reason is text.Reason for a reason from outside. An error's text is a common mistake for one, and may hold a secret.
func Reason(r string) string {
	if text.ValidReason(r) {
		return r
	}
	return text.Reason(Secrets(window(r, text.MaxReason)))
}
