package text

import (
	"cmp"
	"strings"
)

const uidOpen = "(uid "

// UIDMark ties a message to one incarnation of an object. An inconclusive
// observation that bears the mark keeps only a stored cause that bears it too.
func UIDMark(uid string) string {
	return uidOpen + cmp.Or(uid, "unset") + ")"
}

// MarkedUID returns the UID of the first mark in s, or "".
func MarkedUID(s string) string {
	_, rest, _ := strings.Cut(s, uidOpen)
	uid, _, closed := strings.Cut(rest, ")")
	if !closed {
		return ""
	}
	return uid
}
