package reasons

import "time"

// RetryAfter says that trying again is pointless for this long. It keeps err's reason and text, and nil stays nil.
// A pass whose Step meets the result asks for no retry before the pause is over.
func RetryAfter(err error, pause time.Duration) error {
	if err == nil {
		return nil
	}
	return &paused{err, pause}
}

type paused struct {
	error
	pause time.Duration
}

func (p *paused) Unwrap() error             { return p.error }
func (p *paused) RetryAfter() time.Duration { return p.pause }
