package timers

import (
	"cmp"
	"time"

	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/when"
)

// Sample is what one pass knows about one condition.
type Sample struct {
	Grade  grade.Grade
	Reason string
	// Transition is when the condition took its status, if that is known and may be new.
	Transition time.Time
	Generation int64
	// Deadline is how long the condition may wait. Zero means for ever.
	Deadline time.Duration
	// WaitingSince is when the present cause of a wait began, if the deadline counts for each cause on its own.
	WaitingSince time.Time
	// Progressed means that the wait has moved on, so that its deadline starts again.
	Progressed bool
	// Blocked means that something which the condition needs was seen unhealthy. No deadline passes meanwhile.
	Blocked bool
	// Skipped means that the condition could not be checked for that. The time does not count as waiting.
	Skipped bool
	// Retention is how long past trouble matters to the roll-ups that read the condition.
	Retention time.Duration
}

// State is how a condition counts in roll-ups.
type State struct {
	// Grade is the sample's, or Failing for a condition that is overdue, or that failed and then turned Unknown.
	Grade grade.Grade
	// Overdue means that the condition has waited past its deadline, and has not been healthy since.
	Overdue bool
	// Since is when an overdue condition was last healthy, by the clock.
	Since time.Time
	// LastFailure is the reason that an Unknown condition was last seen failing with, if it has been no better since.
	LastFailure string
}

// history is what is remembered about a condition that is, or lately was, unhealthy.
type history struct {
	periods periods
	// tracked is the last pass, and generation the one that it was made at.
	tracked    time.Time
	generation int64
	// transition is the last Sample.Transition, to tell a new one from an old one.
	transition time.Time
	reason     string
	// readBy is the last roll-up that read the condition, and grace the one that it gave.
	readBy string
	grace  time.Duration

	// unhealthySince and failingSince are zero while the condition is not.
	unhealthySince, failingSince time.Time
	// failed means that a failure was seen, and nothing better since. failedAt is its generation.
	failed   bool
	failedAt int64

	// The deadline's clock shows waited, plus the time since waitingSince if that is set.
	waited       time.Duration
	waitingSince time.Time
	waitedAt     int64 // the generation that the deadline belongs to
	due          time.Time
	causeSince   time.Time // the last Sample.WaitingSince
	overdue      bool
}

// Knows reports whether anything is remembered about the named condition.
func (t *Timers) Knows(name string) bool { return t.histories[name] != nil }

// Track adds a sample to a condition's history. Call it in every pass, before the roll-ups that read the condition.
func (t *Timers) Track(name string, s Sample) State {
	h := t.histories[name]
	if h == nil {
		if s.Grade == grade.Healthy {
			return State{}
		}
		h = &history{waitedAt: s.Generation}
		put(&t.histories, name, h)
	}
	if justInTime := h.due.Equal(t.now) && h.endsDeadline(s); !justInTime {
		h.passDeadline(t.now)
	}
	h.causeSince = cmp.Or(t.fromClock(s.WaitingSince), h.causeSince)
	at := h.changedAt(t.fromClock(s.Transition), t.now)
	if s.Grade != grade.Healthy {
		// Trouble that another writer reported during a pause has used no time yet.
		at = when.Later(at, t.lastPaused)
	}
	h.record(s, at)
	h.passDeadline(t.now)
	h.periods = h.periods.endingAfter(t.now.Add(-s.Retention))
	h.tracked, h.generation = t.now, s.Generation
	state := h.state(s.Grade)
	if state.Overdue {
		state.Since = h.unhealthySince.Add(-t.skew)
	}
	return state
}

func (h *history) state(g grade.Grade) State {
	if h.failingSince.IsZero() {
		return State{Grade: g}
	}
	state := State{Grade: max(g, grade.Failing), Overdue: h.overdue}
	if h.failed && g == grade.Unknown {
		state.LastFailure = h.reason
	}
	return state
}

// FailedBefore reports whether one condition began to fail before another turned unhealthy.
func (t *Timers) FailedBefore(name, other string) bool {
	h, o := t.histories[name], t.histories[other]
	return h != nil && o != nil && !h.failingSince.IsZero() && h.failingSince.Unix() < o.unhealthySince.Unix()
}

// changedAt returns when a change that this pass sees took place. Transition
// times are whole seconds, too coarse for fast flips, so they date only a first
// period and a change that another writer made a while ago.
func (h *history) changedAt(transition, now time.Time) time.Time {
	isNew := !transition.IsZero() && !transition.Equal(h.transition)
	h.transition = transition
	switch {
	case isNew && len(h.periods) == 0:
		return transition
	case isNew && now.Sub(transition) >= time.Second:
		return when.Later(transition, h.periods.lastChange())
	default:
		return now
	}
}

// record notes that the condition has been as s says since at.
func (h *history) record(s Sample, at time.Time) {
	if s.Grade == grade.Healthy {
		*h = history{periods: h.periods.end(at), transition: h.transition, reason: h.reason, waitedAt: s.Generation}
		return
	}
	if h.unhealthySince.IsZero() {
		h.unhealthySince = at
		if s.Grade.IsFailing() { // The failure is this generation's own, so a later wait does not forgive it.
			h.waitedAt = s.Generation
		}
	}
	if !h.waitingSince.IsZero() {
		h.waited += max(at.Sub(h.waitingSince), 0)
	}
	h.waitingSince, h.due = time.Time{}, time.Time{}

	// Unknown ends no failure, unless it means that a new spec has not got this far yet.
	notReached := s.Blocked && s.Skipped && s.Generation > h.failedAt
	switch {
	case s.Grade >= grade.Failing:
		h.failed, h.failedAt = true, s.Generation
	case s.Grade == grade.Waiting, notReached:
		h.failed = false
	}
	if !h.failed || s.Grade != grade.Unknown {
		h.reason = s.Reason
	}
	if !h.failed {
		h.wait(s, at)
	}
	h.enter(h.failed || h.overdue, at)
}

// wait runs the deadline's clock from at on.
func (h *history) wait(s Sample, at time.Time) {
	if s.Generation > h.waitedAt || s.Progressed {
		// A new spec or the next pod gets a new deadline, and the old one's failures are not held against it.
		h.waited, h.waitedAt, h.overdue = 0, s.Generation, false
		h.periods.forgiveFailures(at)
	}
	if s.Skipped {
		return
	}
	h.waitingSince = at
	if s.Deadline == 0 || s.Blocked {
		return
	}
	if h.waited >= s.Deadline && at.Sub(h.causeSince) < s.Deadline {
		h.waited, h.overdue = max(at.Sub(h.causeSince), 0), false
		h.periods.forgiveFailures(at)
	}
	h.due = at.Add(max(s.Deadline-h.waited, 0))
}

// endsDeadline reports whether s cancels the running deadline: the condition is healthy, or waits at a new generation.
func (h *history) endsDeadline(s Sample) bool {
	newSpecWaits := s.Generation > h.waitedAt && s.Grade < grade.Failing
	return s.Grade == grade.Healthy || newSpecWaits
}

// passDeadline turns waiting into failing as of the deadline, which may lie between two passes.
func (h *history) passDeadline(now time.Time) {
	if h.due.IsZero() || now.Before(h.due) {
		return
	}
	h.enter(true, h.due)
	h.overdue, h.due = true, time.Time{}
}

func (h *history) enter(failing bool, at time.Time) {
	h.periods = h.periods.begin(failing, at)
	switch {
	case !failing:
		h.failingSince = time.Time{}
	case h.failingSince.IsZero():
		h.failingSince = at
	}
}

// postpone moves what is running by d, so that this time does not count.
func (h *history) postpone(d time.Duration) {
	if open := h.periods.open(); open != nil {
		open.start = open.start.Add(d)
	}
	shift(d, &h.unhealthySince, &h.failingSince, &h.waitingSince, &h.due)
}
