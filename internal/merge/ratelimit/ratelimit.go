// Package ratelimit chooses which changes of a list of conditions are written now. Each write
// wakes the reconciler, so whatever can change on every pass needs a limit.
//
// A worse status or class is never held back. Say that a leaf's message names another shard on every pass. Five
// messages pass at once, the next after 30 seconds, and then after 2, 8 and 10 minutes. Once two passes
// in a row agree, the text counts as progress again, and gets a write every 30 seconds.
package ratelimit

import (
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/when"
)

const (
	// A status that improves more than freeFlips times, each within
	// flipWindow of the last, must then stay better for quietPeriod.
	freeFlips   = 3
	flipWindow  = 15 * time.Second
	quietPeriod = 10 * time.Second

	// Under one status the message, and apart from it the reason, may change burst times at once
	// and then once an interval.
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
	// Interim means that the pass goes on. A status that it shows only until its end, such as "in
	// progress", is no flip.
	Interim bool
}

// Limits are the rate limits of one list. The zero value is ready for its first pass.
type Limits struct {
	dampers map[string]*damper

	now  time.Time
	wait time.Duration
	// backoffEnd is when the last of the texts' back-offs ends, as of the start of this pass.
	backoffEnd time.Time
}

// Start begins a pass. now must never go back.
func (l *Limits) Start(now time.Time) {
	l.now, l.wait, l.backoffEnd = now, 0, time.Time{}
	for _, d := range l.dampers {
		l.backoffEnd = when.Later(l.backoffEnd, d.reasons.backoffEnd(), d.messages.backoffEnd())
	}
}

// Finish ends a pass. It returns how long the first change that was held has to wait, or zero, and
// whether anything is remembered.
func (l *Limits) Finish() (wait time.Duration, needed bool) {
	maps.DeleteFunc(l.dampers, func(_ string, d *damper) bool { return !l.now.Before(d.neededUntil()) })
	return l.wait, len(l.dampers) > 0
}

// waitsUntil reports whether end is still to come, and if so asks for a pass then.
func (l *Limits) waitsUntil(end time.Time) bool {
	if !end.After(l.now) {
		return false
	}
	l.wait = when.Sooner(l.wait, end.Sub(l.now))
	return true
}

// damper is what the rate limits remember about one condition.
type damper struct {
	// last is the status that was last wanted, whatever was stored.
	last       grade.Grade
	flips      int
	improvedAt time.Time

	// downgrades counts the times that a failure has given way to a wait, and downgradedAt is the last of them.
	// isDowngraded means that no failure has been wanted since.
	downgrades   int
	downgradedAt time.Time
	isDowngraded bool

	reasons, messages bucket
	// flushed is the last new text that a pass has stored before its end.
	flushed metav1.Condition
}

func (d *damper) neededUntil() time.Time {
	lastSeen := when.Later(d.reasons.seenAt, d.messages.seenAt, d.downgradedAt)
	return when.Later(d.improvedAt.Add(flipWindow), lastSeen.Add(2*maxInterval))
}

// statusOf reduces a grade to the three statuses: healthy, Unknown and unhealthy.
func statusOf(g grade.Grade) grade.Grade { return min(g, grade.Waiting) }

// Choose returns what to store for the named condition now. A worse status or class is never held back.
func (l *Limits) Choose(name string, u Update) metav1.Condition {
	chosen := l.choose(name, u)
	isNew := chosen.Reason != u.Stored.Reason || chosen.Message != u.Stored.Message
	if d := l.dampers[name]; d != nil && u.Interim && isNew {
		d.flushed = chosen
	}
	return chosen
}

func (l *Limits) choose(name string, u Update) metav1.Condition {
	sameStatus := u.Stored.Status == u.Wanted.Status
	sameText := u.Stored.Reason == u.Wanted.Reason && u.Patterns.Same(u.Stored.Message, u.Wanted.Message)
	held := u.Wanted
	held.Reason, held.Message = u.Stored.Reason, u.Stored.Message

	d, differs := l.dampers[name], !sameStatus || !sameText
	if d == nil && differs {
		d = &damper{last: statusOf(u.StoredGrade)}
		if l.dampers == nil {
			l.dampers = map[string]*damper{}
		}
		l.dampers[name] = d
	}
	if d != nil {
		d.isDowngraded = d.isDowngraded && !u.WantedGrade.IsFailing()
	}
	switch {
	case d != nil && l.stillFlipping(d, u):
		return u.Stored
	case !sameStatus:
		// Keep the back-off when the status gets worse. Otherwise a message that changes
		// on every pass would get five more writes each time that Degraded turns True.
		worse := u.WantedGrade > u.StoredGrade
		d.reasons.restart(u.Wanted.Reason, worse)
		d.messages.restart(u.Wanted.Message, worse)
		if u.WantedGrade == grade.Healthy {
			d.downgrades = 0
		}
		return u.Wanted
	case u.Unlimited:
		return u.Wanted
	case sameText && u.Repeated:
		return held
	case sameText:
		l.Confirm(name, u.Stored, u.Patterns)
		return held
	case !u.Interim && d.flushed.Reason == u.Stored.Reason && d.flushed.Message == u.Stored.Message:
		// The pass's outcome may always replace the text that its Flush has stored. The two count as one
		// change, so the next Flush is limited again even if it repeats that text.
		d.reasons.allowed, d.messages.allowed = nil, nil
		return u.Wanted
	case l.mayReword(d, u):
		return u.Wanted
	default:
		return held
	}
}

// Confirm notes that a pass found the stored condition still right.
func (l *Limits) Confirm(name string, stored metav1.Condition, p messages.Patterns) {
	if d := l.dampers[name]; d != nil {
		d.reasons.confirm(stored.Reason, p)
		d.messages.confirm(stored.Message, p)
	}
}

// stillFlipping notes the wanted status, and reports whether it is an improvement that has to wait.
func (l *Limits) stillFlipping(d *damper, u Update) bool {
	stored, wanted := statusOf(u.StoredGrade), statusOf(u.WantedGrade)
	if wanted < d.last {
		if l.now.Sub(d.improvedAt) >= flipWindow {
			d.flips = 0
		}
		d.flips, d.improvedAt = d.flips+1, l.now
	}
	if wanted < d.last || !u.Interim {
		d.last = wanted
	}
	return wanted < stored && d.flips > freeFlips && l.waitsUntil(d.improvedAt.Add(quietPeriod))
}

// mayReword reports whether a new reason or message under the same status is written now.
func (l *Limits) mayReword(d *damper, u Update) bool {
	if u.Repeated {
		d.reasons.seenAt, d.messages.seenAt = l.now, l.now
	}
	switch {
	case u.Stored.Reason == u.Wanted.Reason:
		d.reasons.confirm(u.Stored.Reason, u.Patterns)
		return !l.waitsUntil(d.messages.take(u.Wanted.Message, u.Patterns, l.now, l.backoffEnd))
	case u.WantedGrade > u.StoredGrade:
		// Forget the last texts, or an alternating reason bypasses the rate limit.
		d.reasons.allowed, d.reasons.seen = nil, ""
		return true
	case u.StoredGrade.IsFailing() && !u.WantedGrade.IsFailing():
		return l.mayDowngrade(d)
	default:
		return !l.waitsUntil(d.reasons.take(u.Wanted.Reason, u.Patterns, l.now, l.backoffEnd))
	}
}

// mayDowngrade reports whether a stored failure gives way to a wait now. Each next failure is written
// at once, so a fault that looks like a wait on every other try would never settle.
func (l *Limits) mayDowngrade(d *damper) bool {
	if d.isDowngraded { // The write may have failed.
		return true
	}
	if l.now.Sub(d.downgradedAt) >= 2*maxInterval {
		d.downgrades = 0
	}
	if l.waitsUntil(d.downgradedAt.Add(backoff(d.downgrades))) {
		return false
	}
	d.downgrades, d.downgradedAt, d.isDowngraded = d.downgrades+1, l.now, true
	return true
}

// MayHold reports whether a better status, and a wait in place of a failure, would be held back if
// the next pass wanted it.
func (l *Limits) MayHold(name string) (status, class bool) {
	d := l.dampers[name]
	if d == nil {
		return false, false
	}
	return d.flips >= freeFlips && l.now.Sub(d.improvedAt) < flipWindow, l.now.Before(d.downgradedAt.Add(backoff(d.downgrades)))
}

// backoff returns the pause after a number of changes in a row.
func backoff(changes int) time.Duration {
	if changes < burst {
		return 0
	}
	pause := interval
	for range min(changes-burst, 3) {
		pause *= backoffFactor
	}
	return min(pause, maxInterval)
}
