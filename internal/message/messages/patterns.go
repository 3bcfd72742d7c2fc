// Package messages makes a condition's message: from an error, and with a user's own patterns.
package messages

import (
	"regexp"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/volatile"
)

// Patterns are a user's own additions to the standard tables. The zero value adds nothing.
// A pattern stands for its whole match, or for its groups named "value" if it has any.
type Patterns struct {
	Secrets     []*regexp.Regexp
	Identifiers []*regexp.Regexp
}

// Message returns s cleaned, redacted and cut. A second call changes nothing.
func (p Patterns) Message(s string) string { return redact.Message(s, p.Secrets...) }

// Redact masks the secrets in s, and changes nothing else.
func (p Patterns) Redact(s string) string { return redact.Secrets(s, p.Secrets...) }

// Same reports whether a and b differ only in text that is new on every try.
func (p Patterns) Same(a, b string) bool { return volatile.Same(a, b, p.Identifiers...) }
