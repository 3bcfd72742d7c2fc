package engine

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/when"
)

// restore starts the timers from what is stored.
func restore(p *Policy, r *Request, entries []entry, t *timers.Timers) {
	var lastGeneration int64
	for _, i := range p.Order {
		e := &entries[i]
		e.shown, e.ignored = e.was, isIgnored(entries, e)
		if e.Role != Foreign {
			lastGeneration = max(lastGeneration, e.was.ObservedGeneration)
		}
	}
	pasts := readPasts(p, entries, r.Now, func(i int, _ timers.Past) timers.Past {
		return entries[p.carrierOf(i)].said.Timers[entries[i].Name]
	})
	last := lastTransition(p, entries, r.Now)
	for _, i := range p.Order {
		e, past := &entries[i], pasts[i]
		switch written := entries[p.carrierOf(i)].said.Timers[e.Name]; {
		case e.Role == Leaf && written.Clocks == timers.Clocks{}:
			past = agreeingInput(p, entries, e, past, last, r.Now)
		case e.Role == Rollup && written.Recovering.IsZero():
			past = agreeingRollup(entries, e, past, last, r.Now)
		}
		past = past.Postponed(pausedFor(p, entries, r.Now))
		s := sampleOf(p, r, entries, e, &e.was)
		if e.Role != Foreign { // Another writer's condition may have turned unhealthy since the last merge.
			s.Generation = cmp.Or(lastGeneration, r.Generation)
		}
		if e.Role == Rollup {
			rollup, _ := weighing(entries, e, t)
			for k, in := range e.Inputs {
				rollup.Inputs[k].UnblockedAt = unblockedAt(entries, in.Blockers, r.Now)
			}
			t.RestoreRollup(rollup, past)
			if !past.Failing.IsZero() {
				s.Grade = max(s.Grade, grade.Failing)
			}
		}
		e.timed = t.Restore(e.Name, past, s)
		e.counts = e.timed
	}
}

// reading is what a stored roll-up says about its inputs.
type reading struct {
	grammar.Message
	causes map[string]grammar.Cause
	// turned is when one of them changed between waiting and failing, or zero. Such a change
	// moves no time of the input's own, so it is a transition of the roll-up that no input shares.
	turned time.Time
}

func readingOf(entries []entry, e *entry, now time.Time) reading {
	r := reading{
		Message: grammar.Parse(e.shown.Message, e.isInput), causes: map[string]grammar.Cause{}, turned: e.transition(now),
	}
	for _, c := range r.Causes {
		r.causes[c.Name] = c
	}
	if r.turned.IsZero() {
		return r
	}
	if !e.isRaised(&e.shown) {
		r.turned = r.turned.Add(-e.Recovery)
	}
	shares := func(in Input) bool {
		source := &entries[in.Node] // A write sets a missing lastTransitionTime to now.
		return !isAbsent(&source.shown) && !timers.Differ(cmp.Or(source.transition(now), now), r.turned)
	}
	if slices.ContainsFunc(e.Inputs, shares) {
		r.turned = time.Time{}
	}
	return r
}

// readPasts returns the past of each node, as the shown values give it. written gives what
// the lines about timers say instead. The times are those of the last moment outside a pause.
func readPasts(p *Policy, entries []entry, now time.Time, written func(i int, read timers.Past) timers.Past) []timers.Past {
	readings, pasts := make([]reading, len(entries)), make([]timers.Past, len(entries))
	for i := p.Leaves; i < p.Own; i++ {
		readings[i] = readingOf(entries, &entries[i], now)
	}
	for _, i := range p.Order {
		e := &entries[i]
		var past timers.Past
		if g := gradeOf(p, e.Node, &e.shown); g != grade.Healthy && !e.ignored {
			past = readTrouble(p, entries, readings, e, g, now)
		}
		if e.Role == Rollup && e.isRaised(&e.shown) {
			readInputs(p, entries, pasts, e, &readings[i], &past, now)
		}
		pasts[i] = written(i, past).Over(past)
	}
	return pasts
}

// readTrouble returns the past of a node that is unhealthy. A clock that no time can start runs from now.
func readTrouble(p *Policy, entries []entry, readings []reading, e *entry, g grade.Grade, now time.Time) (past timers.Past) {
	end := now.Add(-pausedFor(p, entries, now))
	began := cmp.Or(countsSince(entries, e, now), now)
	var waitingEnded, failingEnded time.Time
	counted := false
	for _, i := range e.Readers {
		reader, read := &entries[i], &readings[i]
		cause, named := read.causes[e.Name]
		switch raised := reader.isRaised(&reader.shown); {
		case reader.Polarity == grade.Neutral && !raised:
			waitingEnded = when.Later(waitingEnded, read.turned)
		case reader.Polarity == grade.Neutral, reader.Polarity == grade.Negative && !raised:
			failingEnded = when.Later(failingEnded, read.turned)
		}
		switch {
		case read.Recovering:
		case cause.LastSeenFailing && g == grade.Unknown:
			past.Reason = cmp.Or(past.Reason, reasonOf(&reader.shown))
		case !cause.WaitingSince.IsZero() && e.Deadline > 0:
			past.Overdue = true
		}
		counted = counted || named || isAbsent(&reader.shown)
	}
	if len(e.Ignore) > 0 && !counted {
		began = now // It may have been ignored at the last merge.
	}
	if p.PausedBy != None && entries[p.PausedBy].shown.Status != metav1.ConditionTrue {
		began = when.Later(began, entries[p.PausedBy].transition(now))
	}

	past.Unhealthy = when.Earlier(began, end)
	switch {
	case g.IsFailing() || past.Reason != "" || past.Overdue:
		past.Failing = when.Earlier(when.Later(began, waitingEnded), end)
		past.Waited = past.Failing.Sub(past.Unhealthy)
		past.Overdue = past.Overdue || e.Deadline > 0 && past.Waited >= e.Deadline
	case !isUnchecked(&e.shown):
		past.Waiting = when.Earlier(when.Later(began, failingEnded), end)
	case !anyOf(entries, e.Blockers, func(b *entry) bool { return gradeOf(p, b.Node, &b.shown) != grade.Healthy }):
		past.Waiting = when.Earlier(when.Later(began, unblockedAt(entries, e.Blockers, now)), end)
	}
	return past
}

// readInputs adds to the past of a raised roll-up what the pasts of its inputs say.
func readInputs(p *Policy, entries []entry, pasts []timers.Past, e *entry, read *reading, past *timers.Past, now time.Time) {
	var failing time.Time
	for _, c := range read.Causes {
		i := p.Index[c.Name]
		switch source := pasts[i]; {
		case source.Unhealthy.IsZero():
			past.Recovering = when.Later(past.Recovering, cmp.Or(entries[i].transition(now), now))
		case read.Recovering:
			past.Recovering = when.Later(past.Recovering, source.Failing, source.Waiting)
		case !source.Failing.IsZero():
			failing = when.Earlier(cmp.Or(failing, source.Failing), source.Failing)
		}
	}
	if len(read.Causes) == 0 { // The operator wrote it before it had a policy, and any input may be meant.
		for _, in := range e.Inputs {
			past.Recovering = when.Later(past.Recovering, entries[in.Node].transition(now))
		}
	}
	if read.Recovering {
		past.Recovering = cmp.Or(past.Recovering, now)
	} else if !failing.IsZero() && e.Polarity != grade.Neutral { // It counts as its causes do.
		past.Clocks = timers.Clocks{Failing: when.Later(past.Unhealthy, failing)}
	}
}

// unblockedAt returns when the last of the blockers that are healthy turned so, or zero.
func unblockedAt(entries []entry, blockers []int, now time.Time) (at time.Time) {
	for _, b := range blockers {
		if blocker := &entries[b]; blocker.shown.Status == blocker.Polarity.Status(true) {
			at = when.Later(at, blocker.transition(now))
		}
	}
	return at
}

// pausedFor returns how long the pause that is shown has lasted.
func pausedFor(p *Policy, entries []entry, now time.Time) time.Duration {
	if p.PausedBy == None || entries[p.PausedBy].shown.Status != metav1.ConditionTrue {
		return 0
	}
	return now.Sub(cmp.Or(entries[p.PausedBy].transition(now), now))
}
