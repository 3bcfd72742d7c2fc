package timers

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/grade"
	"github.com/condkit/condkit/internal/messages"
)

// Each write wakes the reconciler, so whatever can change on every pass needs a rate limit.
const (
	// A status that improves more than freeFlips times, each within
	// flipWindow of the last, must then stay better for quietPeriod.
	freeFlips   = 3
	flipWindow  = 15 * time.Second
	quietPeriod = 10 * time.Second

	// Under one status the message, and apart from it the reason, may change burst times at once and then once an interval.
	burst    = 5
	interval = 30 * time.Second
	// For a text that is new on every pass, the interval grows by backoffFactor up to maxInterval.
	backoffFactor = 4
	maxInterval   = 10 * time.Minute
)

// Update is a change that a pass would like to make to one condition.
type Update struct {
	Stored, Wanted           metav1.Condition
	StoredGrade, WantedGrade grade.Grade
	Patterns                 messages.Patterns
	// Unlimited lets a new reason or message through, because a write is due anyway.
	Unlimited bool
	// Repeated means that the same pass has wanted this before, which does not show that the text holds still.
	Repeated bool
}

// damper is what the rate limits remember about one condition.
type damper struct {
	// last is the status that was last wanted, whatever was stored.
	last       grade.Grade
	flips      int
	improvedAt time.Time

	// failing means that a failure was last wanted. failedAt and easedAt are when that last began and ended.
	failing           bool
	failedAt, easedAt time.Time

	reasons, messages limiter
}

// noteFailure frees the reason from its limit when a short failure interrupts a longer wait.
// The timers count what is stored, so holding on to the failure would use up the grace.
func (d *damper) noteFailure(failing bool, now time.Time) {
	switch {
	case failing == d.failing:
	case failing:
		d.failedAt = now
	default:
		if waited := d.failedAt.Sub(d.easedAt); waited >= flipWindow && waited > now.Sub(d.failedAt) {
			d.reasons = limiter{}
		}
		d.easedAt = now
	}
	d.failing = failing
}

func (d *damper) neededUntil() time.Time {
	return Later(d.improvedAt.Add(flipWindow), Later(d.reasons.seenAt, d.messages.seenAt).Add(2*maxInterval))
}

// statusOf reduces a grade to the three statuses: healthy, Unknown and unhealthy.
func statusOf(g grade.Grade) grade.Grade { return min(g, grade.Waiting) }

// Damp returns what to store for the named condition now. A worse status or class is never held back.
func (t *Timers) Damp(name string, u Update) metav1.Condition {
	sameStatus := u.Stored.Status == u.Wanted.Status
	sameText := u.Stored.Reason == u.Wanted.Reason && u.Patterns.Same(u.Stored.Message, u.Wanted.Message)
	held := u.Wanted
	held.Reason, held.Message = u.Stored.Reason, u.Stored.Message

	d, differs := t.dampers[name], !sameStatus || !sameText
	if d == nil && differs {
		d = &damper{last: statusOf(u.StoredGrade), failing: u.StoredGrade.IsFailing()}
		put(&t.dampers, name, d)
	}
	if d != nil {
		d.noteFailure(u.WantedGrade.IsFailing(), t.now)
	}
	switch {
	case d != nil && t.stillFlipping(d, statusOf(u.StoredGrade), statusOf(u.WantedGrade)):
		return u.Stored
	case !sameStatus:
		// An alarm that a restless text has led to does not give that text a new burst.
		worse := u.WantedGrade > u.StoredGrade
		d.reasons.restart(u.Wanted.Reason, worse)
		d.messages.restart(u.Wanted.Message, worse)
		return u.Wanted
	case u.Unlimited:
		return u.Wanted
	case sameText && u.Repeated:
		return held
	case sameText:
		t.Reaffirm(name, u.Stored, u.Patterns)
		return held
	case t.mayReword(d, u):
		return u.Wanted
	default:
		return held
	}
}

// Reaffirm notes that a pass found the stored condition still right.
func (t *Timers) Reaffirm(name string, stored metav1.Condition, p messages.Patterns) {
	if t.unknowns[name].byHelper {
		delete(t.unknowns, name)
	}
	if d := t.dampers[name]; d != nil {
		d.reasons.reaffirm(stored.Reason, p)
		d.messages.reaffirm(stored.Message, p)
	}
}

// stillFlipping notes the wanted status, and reports whether it is an improvement that has to wait.
func (t *Timers) stillFlipping(d *damper, stored, wanted grade.Grade) bool {
	if wanted < d.last {
		if t.now.Sub(d.improvedAt) >= flipWindow {
			d.flips = 0
		}
		d.flips, d.improvedAt = d.flips+1, t.now
	}
	d.last = wanted
	return wanted < stored && d.flips > freeFlips && t.waitsUntil(d.improvedAt.Add(quietPeriod))
}

// mayReword reports whether a new reason or message under the same status is written now.
func (t *Timers) mayReword(d *damper, u Update) bool {
	if u.Repeated {
		d.reasons.seenAt, d.messages.seenAt = t.now, t.now
	}
	switch {
	case u.Stored.Reason == u.Wanted.Reason:
		d.reasons.reaffirm(u.Stored.Reason, u.Patterns)
		return !t.waitsUntil(d.messages.take(u.Wanted.Message, u.Patterns, t.now, t.backoffEnd))
	case u.WantedGrade > u.StoredGrade:
		// Forget the last texts, or an alternating reason bypasses the rate limit.
		d.reasons.allowed, d.reasons.seen = nil, ""
		return true
	default:
		return !t.waitsUntil(d.reasons.take(u.Wanted.Reason, u.Patterns, t.now, t.backoffEnd))
	}
}

// limiter is a token bucket, with a back-off for texts that never hold still.
type limiter struct {
	// full is when the bucket has all its tokens again.
	full time.Time
	// allowed is the last text let through. It passes again for free, since its write may have failed.
	allowed   *string
	allowedAt time.Time
	// seen is the text of the last pass, and restless counts the texts let through since two passes agreed.
	seen     string
	seenAt   time.Time
	restless int
}

func (l *limiter) reaffirm(stored string, p messages.Patterns) {
	if p.Same(l.seen, stored) {
		l.restless = 0
	}
	l.seen = stored
}

// restart prepares for a new status, which is written with the given text.
func (l *limiter) restart(written string, keepBackoff bool) {
	if keepBackoff && l.backoff() > 0 {
		l.seen = written
	} else {
		*l = limiter{}
	}
}

// take returns when the text may be written, and spends a token if that is now. A text that
// has backed off waits for the others that have, until sharedEnd, so that one write serves all.
func (l *limiter) take(wanted string, p messages.Patterns, now, sharedEnd time.Time) time.Time {
	if l.allowed != nil && p.Same(*l.allowed, wanted) {
		return now
	}
	if now.After(l.seenAt) && p.Same(l.seen, wanted) {
		l.restless = 0
	}
	l.seen, l.seenAt = wanted, now
	free := l.full.Add(-(burst - 1) * interval)
	if l.backoff() > 0 {
		free = Later(free, Earlier(Later(l.backoffEnd(), sharedEnd), l.allowedAt.Add(maxInterval)))
	}
	if free.After(now) {
		return free
	}
	l.full, l.allowed, l.allowedAt = Later(l.full, now).Add(interval), &wanted, now
	l.restless++
	return now
}

// backoffEnd returns when the back-off ends, or zero if there is none.
func (l *limiter) backoffEnd() time.Time {
	if l.backoff() == 0 {
		return time.Time{}
	}
	return l.allowedAt.Add(l.backoff())
}

func (l *limiter) backoff() time.Duration {
	if l.restless < burst {
		return 0
	}
	pause := interval
	for range min(l.restless-burst, 3) {
		pause *= backoffFactor
	}
	return min(pause, maxInterval)
}
