package engine

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/grade"
	"github.com/condkit/condkit/internal/ratelimit"
	"github.com/condkit/condkit/internal/timers"
	"github.com/condkit/condkit/internal/valid"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/reasons"
)

// merging is what the functions of one merge read.
type merging struct {
	Request
	*Policy
	timers *timers.Timers
	limits *ratelimit.Limits
	// entries has one entry for each node.
	entries []entry
}

// entry is what a merge knows about one node.
type entry struct {
	found
	// value and state are set once the node is merged. A value without a status is absent.
	// It has its cause's own reason, whatever reason is stored for it.
	value metav1.Condition
	state timers.State
}

// Merge returns what the list should hold. It refuses an observation of anything but a leaf.
func (eng *Engine) Merge(r Request) (Outcome, error) {
	r.Current, r.Generation = max(r.Current, 0), max(r.Generation, 0)
	byNode, err := eng.policy.sortByNode(&r)
	if err != nil {
		return Outcome{}, err
	}
	others := othersOf(&r, eng.policy.Patterns)
	if !slices.ContainsFunc(others, other.differs) && eng.isSteady(&r, byNode) && !eng.lists.Has(r.Key, r.Now) {
		return Outcome{RequeueAfter: eng.policy.Recheck}, nil
	}
	return eng.mergeAll(r, byNode, others), nil
}

// mergeAll merges each node after those that it depends on.
func (eng *Engine) mergeAll(r Request, byNode []found, others []other) Outcome {
	x := &merging{Request: r, Policy: eng.policy, entries: make([]entry, len(byNode))}
	for i := range byNode {
		x.entries[i].found = byNode[i]
	}
	var change access.Change
	var wait time.Duration
	eng.lists.Update(r.Key, x.Now, func(m *memory) bool {
		x.timers, x.limits = &m.timers, &m.limits
		x.limits.Start(x.timers.Start(x.Now))
		change = x.setOthers(others)
		for _, i := range x.Order {
			x.entries[i].value, x.entries[i].state = x.mergeNode(i)
		}
		timerWait, timing := x.timers.Finish()
		limitWait, limiting := x.limits.Finish()
		wait = when.Sooner(timerWait, limitWait)
		return timing || limiting
	})
	change, transitions := x.changes(change)
	return Outcome{Change: change, Transitions: transitions, RequeueAfter: when.Sooner(wait, x.Recheck), NeedsRetry: x.needsRetry()}
}

// mergeNode returns the value of node i, and how it counts in the roll-ups that read it.
func (x *merging) mergeNode(i int) (metav1.Condition, timers.State) {
	n, stored := &x.Nodes[i], x.storedValue(i)
	x.restore(i, &stored)

	var value metav1.Condition
	var causes timers.State
	switch n.Role {
	case Leaf:
		value = x.dated(n, &stored, x.mergeLeaf(i, &stored))
	case Rollup:
		value, causes = x.rollUp(n, &stored)
		value = x.dated(n, &stored, value)
	case Foreign:
		value = stored
	}
	if i == x.PausedBy {
		x.timers.Pause(value.Status == metav1.ConditionTrue)
	}

	sample := x.sampleOf(n, &value, x.gradeOf(n, &value))
	if n.Role == Foreign || value.Status != stored.Status {
		sample.Transition = x.transitionOf(&value)
	}
	if causes.Grade == grade.Healthy {
		return value, x.timers.Track(n.Name, sample)
	}
	// A roll-up counts as its causes do. Its reason cannot say that one is overdue, or failed before it turned Unknown.
	sample.Grade = max(causes.Grade, grade.Waiting)
	x.timers.Track(n.Name, sample)
	return value, causes
}

// storedValue returns what is stored for node i, with its cause's own reason.
func (x *merging) storedValue(i int) metav1.Condition {
	n, stored := &x.Nodes[i], x.entries[i].stored
	switch {
	case stored == nil:
		return metav1.Condition{}
	case n.Role == Foreign:
		c := *stored
		c.Status = valid.NearestStatus(c.Status)
		return c
	case !valid.Status(stored.Status): // It says nothing that could be kept.
		return metav1.Condition{}
	}
	c := n.Reasons.decode(*stored, n.Polarity)
	// A generation that the object has not reached is left over from before a restore.
	if c.ObservedGeneration < 0 || c.ObservedGeneration > x.Current {
		c.ObservedGeneration = 0
	}
	return c
}

func isAbsent(c *metav1.Condition) bool { return c.Status == "" }

// fit returns c as it will read once the list has stored it.
func (x *merging) fit(n *Node, c metav1.Condition) metav1.Condition {
	return n.Reasons.decode(x.Limits.Fit(n.Reasons.encode(c, n.Polarity)), n.Polarity)
}

func (x *merging) dated(n *Node, stored *metav1.Condition, c metav1.Condition) metav1.Condition {
	if isAbsent(&c) {
		return metav1.Condition{}
	}
	c.Type = n.Name
	if x.Limits.NoTime {
		c.LastTransitionTime = metav1.Time{}
		return c
	}
	return valid.Dated(*stored, c, c.Status == n.Polarity.Status(true), x.Now)
}

// transitionOf returns c's transition time, or zero if no timer can run from it.
func (x *merging) transitionOf(c *metav1.Condition) time.Time {
	return valid.Usable(c.LastTransitionTime.Time, x.Now)
}

// gradeOf grades c as it stands, before any timer.
func (x *merging) gradeOf(n *Node, c *metav1.Condition) grade.Grade {
	switch {
	case c.Status == n.Polarity.Status(true), isAbsent(c) && (n.Role != Foreign || n.Optional):
		return grade.Healthy
	default:
		meaning, _ := x.Vocabulary.Lookup(reasons.Reason(x.causeOf(n, *c)))
		return grade.Of(n.Polarity, c.Status, meaning.Class)
	}
}

func (x *merging) meaningOf(c *metav1.Condition) reasons.Entry {
	e, _ := x.Vocabulary.Lookup(reasons.Reason(c.Reason))
	return e
}

func (x *merging) sampleOf(n *Node, c *metav1.Condition, g grade.Grade) timers.Sample {
	s := timers.Sample{Grade: g, Generation: x.Generation, Deadline: n.Deadline, Retention: n.Retention}
	if g == grade.Healthy {
		return s
	}
	s.Reason = reasonOf(c)
	for _, b := range n.Blockers {
		if x.entries[b].state.Grade != grade.Healthy {
			s.Skipped = s.Skipped || isUnchecked(c)
			s.Blocked = s.Blocked || x.isSeenUnhealthy(b)
		}
	}
	return s
}

// isSeenUnhealthy reports whether node i, which has been merged, is unhealthy and not merely Unknown.
func (x *merging) isSeenUnhealthy(i int) bool {
	return x.entries[i].value.Status == x.Nodes[i].Polarity.Status(false)
}

// damp returns what to store in place of wanted, so that nothing changes on every pass.
func (x *merging) damp(n *Node, stored, wanted *metav1.Condition, unlimited bool) metav1.Condition {
	return x.limits.Choose(n.Name, ratelimit.Update{
		Stored: *stored, StoredGrade: x.gradeOf(n, stored), Wanted: *wanted, WantedGrade: x.gradeOf(n, wanted),
		Patterns: x.Patterns, Unlimited: unlimited || isNewGeneration(stored, wanted), Repeated: x.Repeated[n.Name],
	})
}

// isNewGeneration reports whether c belongs to another generation than stored.
// A stored 0 says nothing, since the schema may be pruning the field.
func isNewGeneration(stored, c *metav1.Condition) bool {
	return stored.ObservedGeneration != 0 && stored.ObservedGeneration != c.ObservedGeneration
}

// toStore returns node i's value as the list stores it, and whether that differs from what is there.
func (x *merging) toStore(i int) (c metav1.Condition, changed bool) {
	n, e := &x.Nodes[i], &x.entries[i]
	if isAbsent(&e.value) {
		return c, e.stored != nil
	}
	c = x.Limits.Fit(n.Reasons.encode(e.value, n.Polarity))
	return c, e.stored == nil || e.duplicated || c != *e.stored
}

func (x *merging) changes(change access.Change) (_ access.Change, transitions []Transition) {
	change.Now = x.Now
	for k := range x.Stored {
		if t := x.Stored[k].Type; slices.Contains(x.Retired, t) {
			change.Drop = append(change.Drop, t)
		}
	}
	for i := range x.Own {
		switch c, changed := x.toStore(i); {
		case !changed:
		case isAbsent(&c):
			change.Drop = append(change.Drop, x.Nodes[i].Name)
		default:
			change.Set = append(change.Set, c)
			if from := x.storedValue(i).Status; from != c.Status {
				transitions = append(transitions, Transition{Type: x.Nodes[i].Type, From: from, To: c})
			}
		}
	}
	return change, transitions
}
