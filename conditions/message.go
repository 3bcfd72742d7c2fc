package conditions

import (
	"github.com/condkit/condkit/internal/errtree"
	"github.com/condkit/condkit/internal/text"
)

// Redact returns err with the given secret values masked in its text, for
// secrets that no pattern can know. The error keeps its reason and still
// unwraps to err; nil stays nil.
//
// Every builder already masks URL passwords, secret query parameters, bearer
// and JWT tokens, PEM blocks and cloud keys. All of this is best effort: keep
// secrets out of errors where you can.
func Redact(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	mask := func(s string) string { return text.RedactValues(s, secrets) }
	return &redacted{err: err, text: errtree.Masked(err, mask)}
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
	return text.List(names, 10)
}
