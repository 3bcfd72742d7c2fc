package engine

import (
	"slices"
	"time"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/when"
)

// A list may lack the lines about its timers: an earlier release has written it, or its messages had no room.
// The stored roll-ups were right at the list's last transition, so they win over a past that contradicts them.

// lastTransition returns when one of the policy's own conditions last changed its status, outside a pause.
func lastTransition(p *Policy, entries []entry, now time.Time) (at time.Time) {
	for i := range p.Own {
		at = when.Later(at, entries[i].transition(now))
	}
	return when.Earlier(at, now.Add(-pausedFor(p, entries, now)))
}

// agreeingInput returns the past of an input, with no timer that would have run out by last without
// a roll-up showing it.
func agreeingInput(p *Policy, entries []entry, e *entry, past timers.Past, last, now time.Time) timers.Past {
	isBlocked := anyOf(entries, e.Blockers, (*entry).isSeenUnhealthy)
	if e.Deadline > 0 && !isBlocked && !past.Waiting.IsZero() && last.Sub(past.Waiting) >= e.Deadline {
		past.Waiting = last
	}
	for _, i := range e.Readers {
		reader := &entries[i]
		cause, isCause := reader.storedCause(e)
		switch {
		case reader.Polarity != grade.Negative || !isCause || past.Failing.IsZero():
		case reader.isRaised(&reader.was): // No blocker hides it, so it has failed before they began to wait.
			for _, b := range e.Blockers {
				since := entries[b].transition(now)
				couldHide := entries[b].isSeenUnhealthy() && !entries[b].isOlderThan(e) &&
					gradeOf(p, e.Node, &e.was) != grade.Terminal
				if couldHide && !since.IsZero() {
					past.Failing = when.Earlier(past.Failing, since.Add(-time.Second))
				}
			}
		default:
			past.Overdue = !cause.WaitingSince.IsZero()
			if past.Overdue {
				past.Failing = when.Later(past.Failing, cause.WaitingSince.Add(e.Deadline))
			}
			if last.Sub(when.Later(past.Failing, unblockedAt(entries, e.Blockers, now))) >= reader.Graces[e.Name] {
				past.Failing = last
			}
		}
	}
	return past
}

// storedCause returns what a stored roll-up says of an input, if that is a cause now.
func (e *entry) storedCause(input *entry) (grammar.Cause, bool) {
	said := grammar.Parse(e.was.Message, e.isInput)
	i := slices.IndexFunc(said.Causes, func(c grammar.Cause) bool { return c.Name == input.Name })
	if i < 0 || said.Recovering {
		return grammar.Cause{}, false
	}
	return said.Causes[i], true
}

// agreeingRollup returns the past of a roll-up, with no recovery that is over before it can be known to be.
// An input that has flapped counts for up to a grace longer than its times show.
func agreeingRollup(entries []entry, e *entry, past timers.Past, last, now time.Time) timers.Past {
	end := past.Recovering.Add(e.Recovery)
	isInDoubt := !end.After(last) || !end.After(now) && hasUnhealthyInput(entries, e)
	if !isInDoubt || !grammar.Parse(e.shown.Message, e.isInput).Recovering {
		return past
	}
	for _, in := range e.Inputs {
		past.Recovering = when.Later(past.Recovering, last.Add(in.Grace))
	}
	return past
}

func hasUnhealthyInput(entries []entry, e *entry) bool {
	return slices.ContainsFunc(e.Inputs, func(in Input) bool { return entries[in.Node].isUnhealthy() })
}
