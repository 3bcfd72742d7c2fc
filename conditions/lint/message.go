package lint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/message/volatile"
)

var roundDuration = regexp.MustCompile(`^\d+ ?[a-z]+(0m)?(0s)?$`)

// checkText finds what should not stand in a message.
func (c *checker) checkText(e *entry) {
	clean := text.Clean(e.message)
	if clean != e.message && clean != strings.ReplaceAll(e.message, "\r\n", "\n") {
		c.report(controlText, e.place, "the message of %s holds control characters", e.name())
	}
	if redact.Secrets(clean) != clean {
		c.report(secret, e.place, "the message of %s seems to hold a credential", e.name())
	} else if !text.ValidReason(e.reason) && redact.Secrets(e.reason) != e.reason {
		c.report(secret, e.place, "the reason of %s seems to hold a credential", e.name())
	}
	var kinds []string
	volatile.Each(clean, func(kind string, from, to int) {
		if !fixed(kind, clean[:from], clean[from:to], clean[to:]) && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	})
	if kinds != nil {
		c.report(volatileText, e.place, "the message of %s holds volatile text: %s", e.name(), strings.Join(kinds, ", "))
	}
}

// fixed reports whether a time or a duration stays the same from pass to pass:
// a start time, or a limit such as "has exceeded 40 minutes".
func fixed(kind, before, part, after string) bool {
	follows := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.HasSuffix(before, p+" ") })
	}
	switch kind {
	case volatile.ClockTime:
		return follows("since", "Since", "until", "creation at")
	case volatile.Age:
		counted := follows("for", "took", "waited") || strings.HasPrefix(after, " ago") ||
			strings.HasPrefix(after, " elapsed")
		return !counted && roundDuration.MatchString(part)
	}
	return false
}
