package engine

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// entry is what a merge knows about one node. A condition without a status is absent.
// Its conditions have their cause's own reason, whatever reason is stored for that, and no lines about timers.
type entry struct {
	*Node
	found
	// was is what is stored, and said what its message says.
	was  metav1.Condition
	said grammar.Message

	// shown is what is to be stored. counts says how that counts in roll-ups, and timed how the observation does.
	shown         metav1.Condition
	counts, timed timers.State
	// observedGrade is the grade that the timers were given.
	observedGrade grade.Grade
	// flips means that a leaf changes its status so fast that the rate limit holds it back.
	flips bool
	// ignored means that roll-ups pass over a foreign input.
	ignored bool
	// phase, blip and causes, worst first, are a roll-up's.
	phase  timers.Phase
	blip   bool
	causes []int
}

func entriesOf(p *Policy, r *Request, byNode []found) []entry {
	entries := make([]entry, len(byNode))
	for i := range entries {
		entries[i] = entry{Node: &p.Nodes[i], found: byNode[i]}
		entries[i].read(r.Current, p.carrierOf(i) == i)
	}
	return entries
}

// read decodes what is stored.
func (e *entry) read(current int64, carriesTimers bool) {
	e.was = metav1.Condition{}
	switch {
	case e.stored == nil:
		return
	case e.Role == Foreign:
		e.was = *e.stored
		e.was.Status = valid.NearestStatus(e.was.Status)
		return
	case !valid.Status(e.stored.Status): // It says nothing that could be kept.
		return
	}
	c := *e.stored
	if carriesTimers {
		e.said = grammar.Parse(c.Message, nil)
		c.Message = e.said.Text
	}
	e.was = e.Reasons.decode(c, e.Polarity)
	// A generation that the object has not reached is left over from before a restore.
	if e.was.ObservedGeneration < 0 || e.was.ObservedGeneration > current {
		e.was.ObservedGeneration = 0
	}
}

func isAbsent(c *metav1.Condition) bool { return c.Status == "" }

func (e *entry) isUnhealthy() bool { return e.counts.Grade != grade.Healthy }

// isSeenUnhealthy reports whether the node is unhealthy and not merely Unknown.
func (e *entry) isSeenUnhealthy() bool { return e.shown.Status == e.Polarity.Status(false) }

// isRaised reports whether a roll-up is unhealthy. Unknown is so for Ready, but not for Degraded or Progressing.
func (n *Node) isRaised(c *metav1.Condition) bool {
	if n.Polarity == grade.Positive {
		return !isAbsent(c) && c.Status != metav1.ConditionTrue
	}
	return c.Status == metav1.ConditionTrue
}

// fit returns c as it will read once the list has stored it.
func (n *Node) fit(c metav1.Condition, limits access.Limits) metav1.Condition {
	return n.Reasons.decode(limits.Fit(n.Reasons.encode(c, n.Polarity)), n.Polarity)
}

// dated returns c with the entry's type and its transition time.
func (e *entry) dated(c metav1.Condition, r *Request) metav1.Condition {
	if isAbsent(&c) {
		return metav1.Condition{}
	}
	c.Type = e.Name
	if r.Limits.NoTime {
		c.LastTransitionTime = metav1.Time{}
		return c
	}
	return valid.Dated(e.was, c, c.Status == e.Polarity.Status(true), r.Now)
}

// transition returns the shown transition time, or zero if no timer can run from it.
func (e *entry) transition(now time.Time) time.Time {
	return valid.Usable(e.shown.LastTransitionTime.Time, now)
}

// gradeOf grades c as it stands, before any timer.
func gradeOf(p *Policy, n *Node, c *metav1.Condition) grade.Grade {
	if c.Status == n.Polarity.Status(true) || isAbsent(c) && (n.Role != Foreign || n.Optional) {
		return grade.Healthy
	}
	meaning, _ := p.Vocabulary.Lookup(reasons.Reason(causeOf(p, n, *c)))
	return grade.Of(n.Polarity, c.Status, meaning.Class)
}

// anyOf reports whether the test holds for one of the nodes.
func anyOf(entries []entry, nodes []int, test func(*entry) bool) bool {
	return slices.ContainsFunc(nodes, func(i int) bool { return test(&entries[i]) })
}
