package merge

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/internal/valid"
	"github.com/condkit/condkit/reasons"
)

// skip merges a leaf that the pass did not observe.
func (p *pass) skip(i int) {
	stored := p.slots[i].stored
	unblocked := stored != nil && stored.Reason == string(reasons.Blocked) && len(p.nodes[i].blockers) > 0
	for _, b := range p.nodes[i].blockers {
		blocker := &p.slots[b]
		unblocked = unblocked && blocker.grade == healthy
		if blocker.observation > 0 && blocker.grade != healthy {
			p.observe(i, &metav1.Condition{Status: metav1.ConditionUnknown, Reason: string(reasons.Blocked), Message: p.nodes[b].blocking})
			return
		}
	}
	if stored != nil && !unblocked {
		p.keep(i)
		return
	}
	p.set(i, &metav1.Condition{
		Status: metav1.ConditionUnknown, Reason: string(reasons.NotYetObserved), Message: "not observed yet",
		ObservedGeneration: p.generation.observed,
	})
}

// stillHealthy spots the commonest case, which needs no merging. It makes a steady pass a third faster.
func (p *pass) stillHealthy(n *node, s *slot, c *metav1.Condition) bool {
	old := s.stored
	return old != nil && s.track == nil && !s.duplicated && c.Status == n.healthy && old.Status == n.healthy &&
		c.Reason == string(reasons.AsExpected) && old.Reason == string(reasons.AsExpected) && c.Message == "" && old.Message == "" &&
		old.ObservedGeneration == p.generation.observed && !valid.Placeholder(old.LastTransitionTime.Time)
}

// observe merges an observation into its leaf.
func (p *pass) observe(i int, observed *metav1.Condition) {
	stored := p.slots[i].stored
	// An observation need not come from a builder.
	c := metav1.Condition{
		Status: observed.Status, Reason: valid.Reason(observed.Reason), Message: text.Message(observed.Message),
		ObservedGeneration: p.generation.observed,
	}
	switch {
	case stored == nil:
		p.set(i, &c)
	case p.generationOf(stored) > c.ObservedGeneration, p.keepsLastKnown(i, &c):
		p.keep(i)
	default:
		if p.keepsCause(i, &c) {
			c.Status, c.Reason, c.Message = stored.Status, stored.Reason, stored.Message
		}
		p.setDamped(i, &c, true)
	}
}

// keepsLastKnown reports whether the stored value outlasts the observation c, for being better than Unknown.
func (p *pass) keepsLastKnown(i int, c *metav1.Condition) bool {
	n, s := &p.nodes[i], &p.slots[i]
	if c.Status != metav1.ConditionUnknown {
		if s.track != nil {
			s.track.keepUntil = 0
		}
		return false
	}
	if n.keepLastKnown == 0 || s.stored.Status == metav1.ConditionUnknown {
		return false
	}
	t := p.track(i)
	if t.keepUntil == 0 {
		t.keepUntil = p.now.add(n.keepLastKnown)
	}
	p.wakeAt(t.keepUntil)
	return p.now < t.keepUntil
}

// keepsCause reports whether c says no more than that the evidence for the stored failure is gone.
func (p *pass) keepsCause(i int, c *metav1.Condition) bool {
	n, stored := &p.nodes[i], p.slots[i].stored
	if c.Status == n.healthy || stored.Reason == c.Reason || !p.entry(c).Inconclusive || respecified(stored, c) {
		return false
	}
	if p.gradeOf(n, stored) < failing || p.entry(stored).Inconclusive {
		return false
	}
	// A recreated Service does not inherit the failures of the old one.
	uid := text.MarkedUID(c.Message)
	return uid == "" || uid == text.MarkedUID(stored.Message)
}

// respecified reports whether c belongs to another generation than stored. A
// stored 0 says nothing: the schema may be pruning the field.
func respecified(stored, c *metav1.Condition) bool {
	return stored.ObservedGeneration != 0 && stored.ObservedGeneration != c.ObservedGeneration
}

func (p *pass) entry(c *metav1.Condition) reasons.Entry {
	e, _ := p.policy.Vocabulary.Lookup(reasons.Reason(c.Reason))
	return e
}
