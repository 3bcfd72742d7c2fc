package engine

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// observation is what a leaf was last seen to be.
type observation struct {
	metav1.Condition
	// byHelper means that a helper set it, so that a return to the stored value produces no diff.
	byHelper bool
}

// mergeLeaf sets what a leaf shows, and returns what counts as observed.
func mergeLeaf(p *Policy, r *Request, entries []entry, e *entry, m *memory) metav1.Condition {
	given := givenFor(entries, e)
	last, isUnwritten := m.unwritten[e.Name]
	if confirmed := given == nil && r.ConfirmsRest; !isUnwritten || confirmed && last.byHelper {
		last, isUnwritten = observation{Condition: e.was}, false
	}
	isNew, isFirst := false, isAbsent(&e.was) && !e.Optional
	switch {
	case given != nil:
		var c metav1.Condition
		c, isNew = accept(p, r, e, given, &last.Condition, &m.timers)
		if isNew {
			last = observation{c, r.ByHelper[e.Name]}
		}
	case isFirst && anyOf(entries, e.Readers, func(reader *entry) bool { return reader.isCurrent(r) }):
		return metav1.Condition{}
	case isFirst, isNoLongerBlocked(entries, e):
		c := unknown(reasons.NotYetObserved, "not observed yet")
		c.ObservedGeneration = r.Generation
		last, isUnwritten = observation{Condition: e.fit(c, r.Limits)}, false
	case r.ConfirmsRest:
		m.timers.ConfirmKnown(e.Name)
		m.limits.Confirm(e.Name, e.was, p.Patterns)
	}

	shown := last.Condition
	if (isNew || isUnwritten) && !e.Exact && !isFirst {
		shown = limit(p, r, e, &last.Condition, false, &m.limits)
	}
	e.shown = e.dated(shown, r)
	e.flips, _ = m.limits.MayHold(e.Name)
	delete(m.unwritten, e.Name)
	// No pass may observe it again, so one that was held back is kept until it is seen stored.
	differs := func(c *metav1.Condition) bool { return gradeOf(p, e.Node, c) != gradeOf(p, e.Node, &last.Condition) }
	if differs(&shown) || isUnwritten && differs(&e.was) {
		if m.unwritten == nil {
			m.unwritten = map[string]observation{}
		}
		m.unwritten[e.Name] = last
	}
	return last.Condition
}

// givenFor returns what a pass has observed for a leaf, or nil.
// To skip it behind a blocker that was seen unhealthy is an observation too.
func givenFor(entries []entry, e *entry) *metav1.Condition {
	if c := e.observed; c != nil {
		// What was copied from the stored entry has its cause in the message already.
		if !isAbsent(&e.was) && c.Status == e.stored.Status && c.Reason == e.stored.Reason &&
			c.Message == e.stored.Message {
			return &e.was
		}
		return c
	}
	for _, b := range e.Blockers {
		if blocker := &entries[b]; blocker.observed != nil && blocker.isUnhealthy() && (!e.Optional || !isAbsent(&e.was)) {
			return ptr.To(unknown(reasons.Blocked, "not checked, because "+blocker.Name+" is unhealthy"))
		}
	}
	return nil
}

// accept returns an observation as it can be stored, and whether it replaces the last one.
func accept(p *Policy, r *Request, e *entry, given, last *metav1.Condition, t *timers.Timers) (c metav1.Condition, replaces bool) {
	if given.Status != valid.Absent {
		c = valid.Text(*given, p.Patterns) // An observation need not come from a builder.
		if p.Carrier == None {
			c.Message = grammar.Plain(c.Message)
		}
		c.ObservedGeneration = r.Generation
		c = e.fit(c, r.Limits)
	}
	if e.was.ObservedGeneration > r.Generation {
		return c, false
	}
	wasKnown := !isAbsent(&e.was) && e.was.Status != metav1.ConditionUnknown
	if t.KeepsLastKnown(e.Name, wasKnown && c.Status == metav1.ConditionUnknown, r.ByHelper[e.Name], e.KeepLastKnown) {
		return c, false
	}
	if !e.Exact && hasLostEvidence(p, e.Node, last, &c) {
		c.Status, c.Reason, c.Message = last.Status, last.Reason, last.Message
	}
	return c, true
}

// hasLostEvidence reports whether c says no more than that the evidence for the last failure is gone.
func hasLostEvidence(p *Policy, n *Node, last, c *metav1.Condition) bool {
	if gradeOf(p, n, last) < grade.Failing || gradeOf(p, n, c) == grade.Healthy || isNewGeneration(last, c) {
		return false
	}
	was, _ := p.Vocabulary.Lookup(reasons.Reason(last.Reason))
	if is, _ := p.Vocabulary.Lookup(reasons.Reason(c.Reason)); !is.Inconclusive || was.Inconclusive {
		return false
	}
	// A recreated Service does not inherit the failures of the old one.
	if uid := text.MarkedUID(c.Message); uid != "" {
		return uid == text.MarkedUID(last.Message)
	}
	// These two also report progress after a success, and their check then leaves out the mark.
	return c.Reason != string(reasons.LoadBalancerProvisioning) && c.Reason != string(reasons.LoadBalancerAddressMissing)
}

// needsRetry reports whether a leaf fails or could not be observed. A leaf that the pass
// has skipped counts too, unless a terminal reason or a pause explains the skipping.
func needsRetry(p *Policy, entries []entry) bool {
	isWorthRetrying := func(n *Node, c *metav1.Condition) bool {
		g := gradeOf(p, n, c)
		couldNotLook := g == grade.Unknown && c.Status != valid.Absent && !isUnchecked(c)
		return g == grade.Failing || couldNotLook
	}
	stopped := p.PausedBy != None && entries[p.PausedBy].shown.Status == metav1.ConditionTrue
	skippedTrouble := false
	for i := range p.Leaves {
		e := &entries[i]
		if e.observed != nil && isWorthRetrying(e.Node, e.observed) {
			return true
		}
		stopped = stopped || e.counts.Grade == grade.Terminal
		skippedTrouble = skippedTrouble || e.observed == nil && isWorthRetrying(e.Node, &e.shown)
	}
	return skippedTrouble && !stopped
}

func isNoLongerBlocked(entries []entry, e *entry) bool {
	return e.was.Reason == string(reasons.Blocked) && len(e.Blockers) > 0 &&
		!anyOf(entries, e.Blockers, (*entry).isUnhealthy)
}

// isUnchecked reports whether c stands for a check that was not made.
func isUnchecked(c *metav1.Condition) bool {
	return c.Reason == string(reasons.Blocked) || c.Reason == string(reasons.NotYetObserved)
}

func unknown(r reasons.Reason, message string) metav1.Condition {
	return metav1.Condition{Status: metav1.ConditionUnknown, Reason: string(r), Message: message}
}
