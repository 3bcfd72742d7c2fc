package engine

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/merge/ratelimit"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/when"
)

// timerLines returns, by the node that holds them, the lines that say what a restart would read wrongly.
// It also says when they will no longer be needed, if nothing else will bring a pass then.
//
// They go with a write that is due anyway, and are stale in between only by what the rate limit holds back.
func timerLines(p *Policy, r *Request, entries []entry, m *memory, othersChange bool) (lines map[int]string, wait time.Duration) {
	if r.Limits.NoMessage {
		return nil, 0
	}
	uptime := r.Now.Sub(m.restartedAt) // With no restart it is longer than any timer.
	needed, urgent, keeps := map[int][]grammar.Timer{}, false, false
	readPasts(p, entries, r.Now, func(i int, read timers.Past) timers.Past {
		e, carrier := &entries[i], p.carrierOf(i)
		stored, isStored := entries[carrier].said.Timers[e.Name]
		past := m.timers.PastOf(e.Name, e.observedGrade).Postponed(-pausedFor(p, entries, r.Now))
		past = stateToPersist(entries, e, cautious(entries, e, past, r.Now, &m.limits), read, r.Now, uptime, &m.timers)
		if isKept := e.shown.Status != metav1.ConditionUnknown; !isKept || uptime > e.KeepLastKnown && stored.Kept.IsZero() {
			past.Kept = time.Time{}
		}
		if past != (timers.Past{}) {
			needed[carrier] = append(needed[carrier], grammar.Timer{Name: e.Name, Past: past})
			urgent = urgent || !isStored
		}
		urgent = urgent || past.Kept.IsZero() != stored.Kept.IsZero()
		keeps = keeps || !past.Kept.IsZero()
		for _, earlier := range past.Earlier {
			wait = max(wait, when.Earlier(earlier.To, m.restartedAt).Add(e.Retention).Sub(r.Now))
		}
		return past
	})

	lines = map[int]string{}
	isDue := othersChange || isWriteDue(entries[:p.Own], r.Limits)
	isWell := !slices.ContainsFunc(entries, func(e entry) bool { return e.isUnhealthy() })
	if !isWell || keeps {
		wait = 0
	}
	for i := range p.Own {
		stored, wanted := entries[i].said.TimerLines, grammar.TimerLines(needed[i])
		switch {
		case isDue, stored == wanted:
			lines[i] = wanted
		case urgent, isWell && len(needed) == 0:
			update := ratelimit.Update{Stored: metav1.Condition{Reason: stored}, Wanted: metav1.Condition{Reason: wanted}}
			lines[i] = m.limits.Choose("timers of "+entries[i].Name, update).Reason
		default:
			lines[i] = stored
		}
	}
	return lines, wait
}

// cautious returns a past that raises no alarm by itself, if the rate limit may hold back the write that would end it.
func cautious(entries []entry, e *entry, past timers.Past, now time.Time, limits *ratelimit.Limits) timers.Past {
	const lately = 15 * time.Second
	_, holdsClass := limits.MayHold(e.Name)
	switch {
	case !e.isUnhealthy() || e.Role != Leaf:
	case past.Reason != "" && anyOf(entries, e.Readers, isAlarm):
		// The leaf is Unknown, so only this record of its failure keeps the roll-up raised after a restart.
	case past.Unhealthy.IsZero(), e.flips && now.Sub(past.Unhealthy) < lately:
		past.Unhealthy, past.Clocks = time.Time{}, timers.Clocks{Changing: true}
	case holdsClass && !past.Failing.IsZero() && !past.Overdue && anyOf(entries, e.Readers, isInGrace(grade.Negative)):
		past.Clocks = timers.Clocks{Waiting: now.Add(-past.Waited)}
	}
	return past
}

func isInGrace(p grade.Polarity) func(*entry) bool {
	return func(e *entry) bool { return e.Polarity == p && e.hasGraceRunning() }
}

// hasGraceRunning reports whether a roll-up has causes that do not count yet, be it healthy or still raised.
func (e *entry) hasGraceRunning() bool { return e.phase == timers.InGrace || e.blip }

// stateToPersist returns the timer state of a node that lastTransitionTime cannot give after a restart.
//
// Some of that is so after any blip, and costs a restart one grace at most. It is written
// only while the operator has run for less than the timer, as it always has in a crash loop.
func stateToPersist(entries []entry, e *entry, past, read timers.Past, now time.Time, uptime time.Duration, t *timers.Timers) (rest timers.Past) {
	rest.Kept = past.Kept
	if e.phase >= timers.Raised {
		rest.FirstRecovering = past.FirstRecovering
	}
	if e.hasGraceRunning() {
		rest.Outage = past.Outage
	}
	isRecovering := e.phase == timers.Recovering || e.phase == timers.Flapping
	if isRecovering && (timers.Differ(past.Recovering, read.Recovering) || hasUnhealthyInput(entries, e) ||
		isUndatedRecovery(entries, e, now)) {
		rest.Recovering = past.Recovering
	}
	hasGrace, flaps := false, false
	for _, i := range e.Readers {
		reader := &entries[i]
		grace := reader.Graces[e.Name]
		hasGrace = hasGrace || grace > 0
		flaps = flaps || grace > 0 && reader.isRaised(&reader.shown) && t.IsFlapping(e.Name, reader.Polarity, grace)
	}
	if flaps || hasGrace && uptime < e.Retention && past.HadSetback() {
		rest.Earlier = past.Earlier
	}
	isUndated := e.transition(now).IsZero() || len(e.Ignore) > 0 && read.Unhealthy.Equal(now)
	if len(e.Readers) == 0 || !e.isUnhealthy() || isUndated && uptime > max(e.Retention, e.Deadline) {
		return rest
	}

	// Which of a leaf and its blocker came first decides whether the leaf is reported.
	isBlocked := anyOf(entries, e.Blockers, (*entry).isSeenUnhealthy)
	ordersFailures := anyOf(entries, e.Blocks, func(blocked *entry) bool { return blocked.counts.Grade.IsFailing() })
	differ := func(a, b time.Time) bool { return isUndated || timers.Differ(a, b) }
	hasEarlier := rest.Earlier[0].Bad > 0
	if (ordersFailures || hasEarlier || anyOf(entries, e.Readers, isInGrace(grade.Positive))) &&
		differ(past.Unhealthy, read.Unhealthy) {
		rest.Unhealthy = past.Unhealthy
	}
	// Only a negative or neutral roll-up treats waiting and failing differently.
	if !past.Changing && !needsClass(entries, e) {
		return rest
	}
	otherClass := past.Changing || past.Overdue != read.Overdue || past.Failing.IsZero() != read.Failing.IsZero()
	otherReason := past.Reason != read.Reason && (read.Reason == "" || e.Reasons.Unhealthy == "")
	otherGrace := !past.Failing.IsZero() && (isBlocked || anyOf(entries, e.Readers, isInGrace(grade.Negative))) &&
		differ(past.Failing, read.Failing)
	otherDeadline := e.Deadline > 0 && !past.Overdue &&
		(differ(past.Waiting, read.Waiting) || (past.Waited-read.Waited).Abs() >= time.Second)
	if otherClass || otherReason || otherGrace || otherDeadline {
		rest.Clocks = past.Clocks
		if e.Deadline == 0 {
			rest.Waited = 0
		}
	}
	return rest
}

func needsClass(entries []entry, e *entry) bool {
	return anyOf(entries, e.Readers, func(reader *entry) bool {
		return reader.Polarity != grade.Positive || needsClass(entries, reader)
	})
}

// isUndatedRecovery reports whether a roll-up recovers from an input that has left no time behind,
// as one that was removed does.
func isUndatedRecovery(entries []entry, e *entry, now time.Time) bool {
	causes := grammar.Parse(e.shown.Message, e.isInput).Causes
	return len(causes) == 0 || slices.ContainsFunc(e.Inputs, func(in Input) bool {
		source := &entries[in.Node]
		return source.transition(now).IsZero() && slices.ContainsFunc(causes, func(c grammar.Cause) bool {
			return c.Name == source.Name
		})
	})
}
