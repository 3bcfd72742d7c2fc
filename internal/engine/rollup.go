package engine

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/grade"
	"github.com/condkit/condkit/internal/timers"
	"github.com/condkit/condkit/reasons"
)

// rollUp returns the value of roll-up n, whose inputs have been merged. If n is positive
// or negative and reports causes, it also returns how these count. Otherwise the State is zero.
func (x *merging) rollUp(n *Node, stored *metav1.Condition) (metav1.Condition, timers.State) {
	c, worst := x.sumUp(n, stored)
	if c.Message != stored.Message { // Another writer's text may not be redacted yet.
		c.Message = x.Patterns.Message(c.Message)
	}
	c = x.fit(n, c)
	// Leaves have rate limits of their own, but another writer's conditions may not.
	if n.ReadsForeign && !isAbsent(stored) {
		c = x.damp(n, stored, &c, x.isWriteDue())
	}
	if n.Polarity == grade.Neutral {
		return c, timers.State{}
	}
	return c, worst
}

// sumUp returns what the inputs of n add up to, and the worst of the causes that it reports.
func (x *merging) sumUp(n *Node, stored *metav1.Condition) (c metav1.Condition, worst timers.State) {
	inputs := make([]timers.Input, len(n.Inputs))
	var causes []int
	// The object may be newer than the observations, and nothing claims a generation that nobody has reconciled.
	reconciled := max(x.Generation, stored.ObservedGeneration)
	c = metav1.Condition{Status: n.Polarity.Status(true), Reason: string(reasons.AsExpected), ObservedGeneration: reconciled}
	for k, in := range n.Inputs {
		e := &x.entries[in.Node]
		inputs[k] = timers.Input{Name: x.Nodes[in.Node].Name, State: e.state, Grace: in.Grace, Hidden: x.isHidden(in), Transition: x.transitionOf(&e.value)}
		if inputs[k].IsCause(n.Polarity) {
			causes = append(causes, in.Node)
		}
		c.ObservedGeneration = min(c.ObservedGeneration, x.generationOf(in.Node))
	}
	slices.SortStableFunc(causes, x.compareCauses)
	verdict := x.timers.Weigh(timers.Rollup{
		Name: n.Name, Polarity: n.Polarity, Recovery: n.Recovery, Inputs: inputs,
		Raised: isRaised(n, stored), NeverHealthy: n.Polarity == grade.Positive && isAbsent(stored),
		Stored: func() timers.Stored { return x.pastOf(n, stored) },
	})
	if n.Unless != None && x.isUnhealthy(n.Unless) {
		other := &x.entries[n.Unless].value
		c.Message, c.ObservedGeneration = "Stopped while "+other.Type+" is "+string(other.Status), other.ObservedGeneration
		return c, worst
	}

	switch verdict.Phase {
	case timers.Raised:
		c, worst = x.raised(n, causes)
		c.ObservedGeneration = min(c.ObservedGeneration, reconciled)
	case timers.InGrace:
		if !isAbsent(stored) {
			c.ObservedGeneration = stored.ObservedGeneration
		}
		c.Message = inGrace + x.describe(n, causes)
	case timers.Recovering:
		c.Status, c.Reason, c.Message = stored.Status, reasonOf(stored), recoveringFrom(stored.Message)
		// The reason is about the spec that failed, and not about one that has replaced it.
		c.ObservedGeneration = stored.ObservedGeneration
	case timers.Flapping:
		source := &x.Nodes[x.Index[verdict.Input]]
		said := unknown(reasons.Reason(verdict.Reason), "keeps turning unhealthy ("+verdict.Reason+")")
		c.Status, c.Reason = n.Polarity.Status(false), n.reasonFrom(source, verdict.Reason)
		c.Message = recoveringFrom(source.Name + ": " + source.Reasons.encode(said, source.Polarity).Message)
	case timers.Clear:
	}
	return c, worst
}

// raised returns roll-up n as it reads when its causes, worst first, count.
func (x *merging) raised(n *Node, causes []int) (c metav1.Condition, worst timers.State) {
	source, first := &x.Nodes[causes[0]], &x.entries[causes[0]]
	c = metav1.Condition{
		Status: n.Polarity.Status(false), Reason: n.reasonFrom(source, reasonOf(&first.value)),
		Message: x.describe(n, causes), ObservedGeneration: x.generationOf(causes[0]),
	}
	if n.Polarity == grade.Positive && !slices.ContainsFunc(causes, x.isSeenUnhealthy) {
		c.Status = metav1.ConditionUnknown
	}
	switch last := first.state.LastFailure; {
	case last == "":
	case n.Polarity == grade.Negative:
		c.Reason = n.reasonFrom(source, last)
	default:
		worst.LastFailure = n.reasonFrom(source, last)
	}
	for _, i := range causes {
		state := x.entries[i].state
		worst.Grade, worst.Overdue = max(worst.Grade, state.Grade), worst.Overdue || state.Overdue
	}
	return c, worst
}

// isRaised reports whether a stored roll-up is unhealthy. Unknown is so for Ready, but not for Degraded or Progressing.
func isRaised(n *Node, stored *metav1.Condition) bool {
	if n.Polarity == grade.Positive {
		return !isAbsent(stored) && stored.Status != metav1.ConditionTrue
	}
	return stored.Status == metav1.ConditionTrue
}

// isHidden reports whether a roll-up reports an input's blocker instead of the input. It
// reports both if the input's reason is terminal, or if the input is failing
// and the blocker is Unknown or began to wait only after the failure.
func (x *merging) isHidden(in Input) bool {
	g := x.entries[in.Node].state.Grade
	if g == grade.Healthy || g == grade.Terminal {
		return false
	}
	return slices.ContainsFunc(in.Blockers, func(b int) bool {
		switch {
		case g < grade.Failing:
			return x.isUnhealthy(b)
		case !x.isSeenUnhealthy(b):
			return false
		default:
			return x.entries[b].state.Grade >= grade.Failing || !x.timers.FailedBefore(x.Nodes[in.Node].Name, x.Nodes[b].Name)
		}
	})
}

// compareCauses puts causes that were seen at this generation first, and then the worst.
func (x *merging) compareCauses(a, b int) int {
	age := func(i int) int {
		// A generation of 0 says nothing, since the schema may be pruning the field.
		if g := x.generationOf(i); g != 0 && g < x.Generation {
			return 1
		}
		return 0
	}
	return cmp.Or(age(a)-age(b), cmp.Compare(x.entries[b].state.Grade, x.entries[a].state.Grade))
}

// generationOf returns the generation that input i vouches for.
// An absent input sets no limit, nor does another writer's that states none.
func (x *merging) generationOf(i int) int64 {
	value := &x.entries[i].value
	stated := value.ObservedGeneration > 0 && value.ObservedGeneration <= x.Current
	foreignAndSilent := x.Nodes[i].Role == Foreign && !stated
	if isAbsent(value) || foreignAndSilent {
		return x.Current
	}
	return value.ObservedGeneration
}

// isWriteDue reports whether a leaf has changed in more than a missing generation, which a schema may prune.
func (x *merging) isWriteDue() bool {
	for i := range x.Leaves {
		c, changed := x.toStore(i)
		if stored := x.entries[i].stored; changed && stored != nil && stored.ObservedGeneration == 0 {
			c.ObservedGeneration = 0
			changed = c != *stored
		}
		if changed {
			return true
		}
	}
	return false
}
