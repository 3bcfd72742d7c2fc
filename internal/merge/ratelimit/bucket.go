package ratelimit

import (
	"time"

	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/when"
)

// bucket is a token bucket for one text, with a back-off for texts that never hold still.
type bucket struct {
	// full is when the bucket has all its tokens again.
	full time.Time
	// allowed is the last text let through. It passes again for free, since its write may have failed.
	allowed   *string
	allowedAt time.Time
	// seen is the text of the last pass, and changes counts the texts let through since two passes agreed.
	seen    string
	seenAt  time.Time
	changes int
}

func (b *bucket) confirm(stored string, p messages.Patterns) {
	if p.Same(b.seen, stored) {
		b.changes = 0
	}
	b.seen = stored
}

// restart prepares for a new status, which is written with the given text.
func (b *bucket) restart(written string, keepBackoff bool) {
	if keepBackoff && backoff(b.changes) > 0 {
		b.seen = written
	} else {
		*b = bucket{}
	}
}

// take returns when the text may be written, and spends a token if that is now. A text that
// has backed off waits for the others that have, until sharedEnd, so that one write serves all.
func (b *bucket) take(wanted string, p messages.Patterns, now, sharedEnd time.Time) time.Time {
	if b.allowed != nil && p.Same(*b.allowed, wanted) {
		return now
	}
	if now.After(b.seenAt) && p.Same(b.seen, wanted) {
		b.changes = 0
	}
	b.seen, b.seenAt = wanted, now
	free := b.full.Add(-(burst - 1) * interval)
	if backoff(b.changes) > 0 {
		free = when.Later(free, when.Earlier(when.Later(b.backoffEnd(), sharedEnd), b.allowedAt.Add(maxInterval)))
	}
	if free.After(now) {
		return free
	}
	b.full, b.allowed, b.allowedAt = when.Later(b.full, now).Add(interval), &wanted, now
	b.changes++
	return now
}

// backoffEnd returns when the back-off ends, or zero if there is none.
func (b *bucket) backoffEnd() time.Time {
	if backoff(b.changes) == 0 {
		return time.Time{}
	}
	return b.allowedAt.Add(backoff(b.changes))
}
