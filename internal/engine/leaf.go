package engine

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/grade"
	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/internal/valid"
	"github.com/condkit/condkit/reasons"
)

// mergeLeaf returns the value of leaf i.
func (x *merging) mergeLeaf(i int, stored *metav1.Condition) metav1.Condition {
	n := &x.Nodes[i]
	if e := &x.entries[i]; e.observed != nil {
		// What was copied from the stored entry has its cause in the message already.
		if !isAbsent(stored) && saysTheSame(e.observed, e.stored) {
			return x.mergeObservation(n, stored, stored)
		}
		return x.mergeObservation(n, stored, e.observed)
	}
	if n.Optional && isAbsent(stored) {
		return *stored
	}
	if b := slices.IndexFunc(n.Blockers, x.isObservedUnhealthy); b >= 0 {
		blocked := unknown(reasons.Blocked, "not checked, because "+x.Nodes[n.Blockers[b]].Name+" is unhealthy")
		return x.mergeObservation(n, stored, &blocked)
	}
	if isAbsent(stored) || x.isNoLongerBlocked(n, stored) {
		c := unknown(reasons.NotYetObserved, "not observed yet")
		c.ObservedGeneration = x.Generation
		return x.fit(n, c)
	}
	if x.ConfirmsRest {
		x.timers.ConfirmKnown(n.Name)
		x.limits.Confirm(n.Name, *stored, x.Patterns)
	}
	return *stored
}

func saysTheSame(a, b *metav1.Condition) bool {
	return a.Status == b.Status && a.Reason == b.Reason && a.Message == b.Message
}

func (x *merging) mergeObservation(n *Node, stored, observed *metav1.Condition) metav1.Condition {
	var c metav1.Condition
	if observed.Status != valid.Absent {
		// An observation need not come from a builder.
		c = valid.Text(*observed, x.Patterns)
		c.ObservedGeneration = x.Generation
		c = x.fit(n, c)
	}
	if stored.ObservedGeneration > x.Generation {
		return *stored
	}
	wasKnown := !isAbsent(stored) && stored.Status != metav1.ConditionUnknown
	switch {
	case x.timers.KeepsLastKnown(n.Name, wasKnown && c.Status == metav1.ConditionUnknown, x.ByHelper[n.Name], n.KeepLastKnown):
		return *stored
	case n.Exact, isAbsent(stored) && !n.Optional:
		return c
	case x.hasLostEvidence(n, stored, &c):
		c.Status, c.Reason, c.Message = stored.Status, stored.Reason, stored.Message
	}
	return x.damp(n, stored, &c, false)
}

// hasLostEvidence reports whether c says no more than that the evidence for the stored failure is gone.
func (x *merging) hasLostEvidence(n *Node, stored, c *metav1.Condition) bool {
	if x.gradeOf(n, stored) < grade.Failing || x.gradeOf(n, c) == grade.Healthy || isNewGeneration(stored, c) {
		return false
	}
	if !x.meaningOf(c).Inconclusive || x.meaningOf(stored).Inconclusive {
		return false
	}
	// A recreated Service does not inherit the failures of the old one.
	uid := text.MarkedUID(c.Message)
	return uid == "" || uid == text.MarkedUID(stored.Message)
}

// needsRetry reports whether a leaf fails or could not be observed. A leaf that the pass
// has skipped counts too, unless a terminal reason or a pause explains the skipping.
func (x *merging) needsRetry() bool {
	stopped := x.PausedBy != None && x.entries[x.PausedBy].value.Status == metav1.ConditionTrue
	skippedTrouble := false
	for i := range x.Leaves {
		n, e := &x.Nodes[i], &x.entries[i]
		if e.observed != nil && x.isWorthRetrying(n, e.observed) {
			return true
		}
		stopped = stopped || e.state.Grade == grade.Terminal
		if e.observed == nil && x.isWorthRetrying(n, &e.value) {
			skippedTrouble = true
		}
	}
	return skippedTrouble && !stopped
}

func (x *merging) isWorthRetrying(n *Node, c *metav1.Condition) bool {
	g := x.gradeOf(n, c)
	couldNotLook := g == grade.Unknown && c.Status != valid.Absent && !isUnchecked(c)
	return g == grade.Failing || couldNotLook
}

func (x *merging) isUnhealthy(i int) bool { return x.entries[i].state.Grade != grade.Healthy }

func (x *merging) isObservedUnhealthy(i int) bool {
	return x.entries[i].observed != nil && x.isUnhealthy(i)
}

func (x *merging) isNoLongerBlocked(n *Node, stored *metav1.Condition) bool {
	return stored.Reason == string(reasons.Blocked) && len(n.Blockers) > 0 && !slices.ContainsFunc(n.Blockers, x.isUnhealthy)
}

// isUnchecked reports whether c stands for a check that was not made.
func isUnchecked(c *metav1.Condition) bool {
	return c.Reason == string(reasons.Blocked) || c.Reason == string(reasons.NotYetObserved)
}

func unknown(r reasons.Reason, message string) metav1.Condition {
	return metav1.Condition{Status: metav1.ConditionUnknown, Reason: string(r), Message: message}
}
