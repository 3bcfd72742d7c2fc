package conditions

import (
	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/message/redact"
)

// Redact returns err with the given secret values masked in its text, for
// secrets that no pattern can know. A value is also found where it is quoted,
// or encoded for JSON, for a URL or in base64. The error keeps its reason and
// still unwraps to err; nil stays nil.
//
// Every builder already masks the secrets that it knows by their place or
// their shape, and so does Redact. All of this is best effort: keep secrets
// out of errors where you can.
func Redact(err error, secrets ...string) error {
	return masked(err, func(s string) string { return redact.Secrets(redact.Values(s, secrets)) })
}

// masked returns err with mask applied to its text before any of it is cut.
func masked(err error, mask func(string) string) error {
	if err == nil {
		return nil
	}
	return &redacted{err: err, text: messages.Masked(err, mask)}
}

type redacted struct {
	err  error
	text string
}

func (r *redacted) Error() string { return r.text }
func (r *redacted) Unwrap() error { return r.err }

// Names lists names for a message: sorted, each once, and past ten only counted.
// The order in which they were collected, from a map say, does not show.
func Names(names ...string) string {
	return redact.List(names, 10)
}
