package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/grade"
	"github.com/condkit/condkit/internal/timers"
	"github.com/condkit/condkit/internal/when"
)

// restore starts the timers of node i from what is stored, if it is unhealthy and
// nothing is remembered. Its own transition time does not say whether it waited or
// failed since then, or what it was before it turned Unknown. The stored roll-ups do.
func (x *merging) restore(i int, stored *metav1.Condition) {
	n := &x.Nodes[i]
	g := x.gradeOf(n, stored)
	if g == grade.Healthy || x.timers.Knows(n.Name) {
		return
	}
	s := x.sampleOf(n, stored, g)
	if n.Role != Foreign { // Another writer's condition may have turned unhealthy since the last merge.
		s.Generation = x.lastGeneration()
	}
	since := x.transitionOf(stored)
	if since.IsZero() {
		since = x.Now.Truncate(time.Second)
	}

	switch b := x.blameFor(i); {
	case b.overdue && !g.IsFailing() && n.Deadline > 0:
		since, s.Blocked, s.Skipped = when.Earlier(since, b.since.Add(-n.Deadline)), false, false
	case b.blamed && g == grade.Unknown:
		since, s.Grade = x.beforeBlockers(i, x.withoutPause(i, when.Earlier(since, b.since), true)), grade.Failing
		s.Reason = cmp.Or(b.reason, s.Reason)
	case g == grade.Failing && b.raised:
		since = x.beforeBlockers(i, since)
	case g.IsFailing() && b.raised:
	case g.IsFailing():
		since = x.afterBlockers(i, x.withoutPause(i, when.Later(since, x.stoppedWaitingAt(i)), true))
	default:
		since = x.withoutPause(i, x.startedWaitingAt(i, since, isUnchecked(stored)), false)
	}
	s.Transition = since
	x.timers.Track(n.Name, s)
}

// lastGeneration returns the newest generation that the stored conditions were merged at.
func (x *merging) lastGeneration() (last int64) {
	for i := range x.Own {
		last = max(last, x.storedValue(i).ObservedGeneration)
	}
	if last == 0 {
		return x.Generation
	}
	return last
}

// blame is what the stored negative roll-ups say about one input.
type blame struct {
	// blamed means that one gives the input as a cause, and raised that this one is True.
	blamed, raised, overdue bool
	// since is the latest that the input can have begun to fail.
	since time.Time
	// reason is that of a raised one.
	reason string
}

func (x *merging) blameFor(i int) blame {
	b := blame{since: x.Now}
	for _, r := range x.Nodes[i].Readers {
		rollup, stored := &x.Nodes[r], x.storedValue(r)
		// A positive roll-up does not say whether its first cause fails, but the negative ones that read it do.
		if rollup.Polarity == grade.Positive && !b.blamed && strings.HasPrefix(stored.Message, x.Nodes[i].Name+": ") {
			b = x.blameFor(r)
		}
		past := x.pastOf(rollup, &stored)
		raised := isRaised(rollup, &stored)
		// A raised roll-up whose message names none of its inputs may be raised for any of them.
		unexplained := raised && len(past.Blamed) == 0
		blames := unexplained || namesCause(stored.Message, x.Nodes[i].Name)
		if rollup.Polarity != grade.Negative || past.Recovering || !blames {
			continue
		}
		b.blamed, b.raised = true, b.raised || raised
		b.overdue = b.overdue || strings.Contains(stored.Message, pastDeadline)
		if raised {
			b.reason = reasonOf(&stored)
		}
		if raised && !past.Transition.IsZero() {
			b.since = when.Earlier(b.since, past.Transition.Add(-rollup.inputFor(i).Grace))
		}
	}
	return b
}

// beforeBlockers moves the start of node i's failure to before that of its blockers' trouble,
// if a raised roll-up names it beside them. It would have been left out had it failed later.
func (x *merging) beforeBlockers(i int, since time.Time) time.Time {
	for _, r := range x.Nodes[i].Readers {
		rollup, stored := &x.Nodes[r], x.storedValue(r)
		if !isRaised(rollup, &stored) || !namesCause(stored.Message, x.Nodes[i].Name) {
			continue
		}
		for _, b := range rollup.inputFor(i).Blockers {
			if x.isSeenUnhealthy(b) && x.storedValue(b).Status == x.entries[b].value.Status {
				since = when.Earlier(since, x.timers.UnhealthySince(x.Nodes[b].Name).Add(-time.Second))
			}
		}
	}
	return since
}

// afterBlockers dates node i's failure no earlier than its blockers began to wait, if a stored
// roll-up does not name the node. Had the node failed first, the roll-up would report both.
func (x *merging) afterBlockers(i int, since time.Time) time.Time {
	for _, r := range x.Nodes[i].Readers {
		rollup, stored := &x.Nodes[r], x.storedValue(r)
		named := x.pastOf(rollup, &stored).Blamed
		leavesOut := !isAbsent(&stored) && len(named) < maxCauses && !slices.Contains(named, x.Nodes[i].Name)
		if rollup.Polarity == grade.Neutral || !leavesOut {
			continue
		}
		for _, b := range rollup.inputFor(i).Blockers {
			blocker := x.storedValue(b)
			if x.gradeOf(&x.Nodes[b], &blocker) == grade.Waiting && x.entries[b].state.Grade == grade.Waiting {
				since = when.Later(since, x.timers.UnhealthySince(x.Nodes[b].Name))
			}
		}
	}
	return since
}

// inputFor returns the input by which roll-up n reads node i, which it must.
func (n *Node) inputFor(i int) Input {
	return n.Inputs[slices.IndexFunc(n.Inputs, func(in Input) bool { return in.Node == i })]
}

// pastOf returns what the stored roll-up n tells of its past.
func (x *merging) pastOf(n *Node, stored *metav1.Condition) timers.Stored {
	past := timers.Stored{Transition: x.transitionOf(stored), Recovering: strings.HasPrefix(stored.Message, recovering)}
	for _, in := range n.Inputs {
		if name := x.Nodes[in.Node].Name; namesCause(stored.Message, name) {
			past.Blamed = append(past.Blamed, name)
		}
	}
	return past
}

// stoppedWaitingAt returns when a neutral roll-up that reads node i last came to rest, or zero.
func (x *merging) stoppedWaitingAt(i int) (at time.Time) {
	for _, r := range x.Nodes[i].Readers {
		if rollup, stored := &x.Nodes[r], x.storedValue(r); rollup.Polarity == grade.Neutral && stored.Status == metav1.ConditionFalse {
			at = when.Later(at, x.causesEndedAt(rollup, &stored))
		}
	}
	return at
}

// causesEndedAt returns when a stored roll-up that is healthy lost its last cause, or zero.
func (x *merging) causesEndedAt(n *Node, stored *metav1.Condition) time.Time {
	switch at := x.transitionOf(stored); {
	case stored.LastTransitionTime.After(x.Now): // The clock has stepped back since.
		return x.Now
	case at.IsZero():
		return at
	default:
		return at.Add(-n.Recovery)
	}
}

// startedWaitingAt returns when node i, whose own transition time is since, began to wait.
func (x *merging) startedWaitingAt(i int, since time.Time, unchecked bool) time.Time {
	var notBefore time.Time
	for _, r := range x.Nodes[i].Readers {
		switch rollup, stored := &x.Nodes[r], x.storedValue(r); {
		case rollup.Polarity == grade.Neutral && stored.Status == metav1.ConditionTrue:
			since = when.Earlier(since, x.soleCauseSince(rollup, &stored, i))
		case rollup.Polarity != grade.Negative:
		case stored.Status == metav1.ConditionFalse: // It would be True if the node were failing.
			notBefore = when.Later(notBefore, x.causesEndedAt(rollup, &stored))
		case strings.HasPrefix(stored.Message, recovering):
			notBefore = x.Now
		}
	}
	// A leaf that could not be checked waits from when it can be.
	for _, b := range x.Nodes[i].Blockers {
		if unchecked && !x.isUnhealthy(b) {
			notBefore = when.Later(notBefore, x.transitionOf(&x.entries[b].value))
		}
	}
	return when.Later(since, notBefore)
}

// soleCauseSince returns since when only input i can have kept the stored neutral roll-up n True, or now.
func (x *merging) soleCauseSince(n *Node, stored *metav1.Condition, i int) time.Time {
	since := x.transitionOf(stored)
	if since.IsZero() || n.Recovery > 0 {
		return x.Now
	}
	for _, in := range n.Inputs {
		other := x.storedValue(in.Node)
		changed := x.transitionOf(&other)
		switch {
		case in.Grace > 0: // The roll-up may have stayed True through healthy moments.
			return x.Now
		case in.Node == i:
		case changed.IsZero(), x.gradeOf(&x.Nodes[in.Node], &other) != grade.Healthy:
			return x.Now
		default:
			since = when.Later(since, changed)
		}
	}
	return since
}

// withoutPause moves the start of node i's timer on, so that the stored pause does not count.
func (x *merging) withoutPause(i int, since time.Time, failing bool) time.Time {
	if x.PausedBy == None {
		return since
	}
	pause := x.storedValue(x.PausedBy)
	changed := x.transitionOf(&pause)
	if pause.Status != metav1.ConditionTrue {
		return when.Later(since, changed)
	}
	ran := max(changed.Sub(since), 0)
	if x.isTooLongToBeTrue(i, ran, failing) { // The time must include an earlier pause.
		return x.Now
	}
	return x.Now.Add(-ran)
}

// isTooLongToBeTrue reports whether a roll-up that is stored as healthy would not be, had node i failed or waited for that long.
func (x *merging) isTooLongToBeTrue(i int, ran time.Duration, failing bool) bool {
	deadline := x.Nodes[i].Deadline
	return slices.ContainsFunc(x.Nodes[i].Readers, func(r int) bool {
		switch rollup, stored := &x.Nodes[r], x.storedValue(r); {
		case rollup.Polarity == grade.Neutral, stored.Status != rollup.Polarity.Status(true):
			return false
		case failing, rollup.Polarity == grade.Positive:
			return ran >= rollup.inputFor(i).Grace
		default:
			return deadline > 0 && ran >= deadline
		}
	})
}
