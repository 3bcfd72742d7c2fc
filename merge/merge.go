package merge

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/grade"
	"github.com/condkit/condkit/internal/messages"
	"github.com/condkit/condkit/internal/timers"
	"github.com/condkit/condkit/internal/valid"
	"github.com/condkit/condkit/reasons"
)

// merging is what the functions of one merge read.
type merging struct {
	request
	*graph
	policy *Policy
	now    time.Time
	timers *timers.Timers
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

// merged is the outcome of a merge.
type merged struct {
	Result
	change     access.Change
	needsRetry bool
}

func (m *Merger) merge(r request) (merged, error) {
	r.current, r.generation = max(r.current, 0), max(r.generation, 0)
	byNode, err := m.graph.sortByNode(&r)
	if err != nil {
		return merged{}, err
	}
	now := m.policy.Clock.Now()
	if m.isSteady(&r, byNode) && m.timers.IsIdle(r.key, now) {
		return merged{Result: Result{RequeueAfter: m.graph.recheck}}, nil
	}
	return m.mergeAll(r, byNode, now), nil
}

// mergeAll merges each node after those that it depends on.
func (m *Merger) mergeAll(r request, byNode []found, now time.Time) merged {
	x := &merging{request: r, graph: m.graph, policy: &m.policy, now: now, entries: make([]entry, len(byNode))}
	for i := range byNode {
		x.entries[i].found = byNode[i]
	}
	wait := m.timers.Run(r.key, x.now, func(t *timers.Timers) {
		x.timers = t
		for _, i := range x.order {
			x.entries[i].value, x.entries[i].state = x.mergeNode(i)
		}
	})
	change, transitions := x.changes()
	result := Result{Changed: !change.IsEmpty(), Transitions: transitions, RequeueAfter: timers.Sooner(wait, x.recheck)}
	return merged{result, change, x.needsRetry()}
}

// mergeNode returns the value of node i, and how it counts in the roll-ups that read it.
func (x *merging) mergeNode(i int) (metav1.Condition, timers.State) {
	n, stored := &x.nodes[i], x.storedValue(i)
	x.restore(i, &stored)

	var value metav1.Condition
	var causes timers.State
	switch n.role {
	case leafRole:
		value = x.dated(n, &stored, x.mergeLeaf(i, &stored))
	case rollupRole:
		value, causes = x.rollUp(n, &stored)
		value = x.dated(n, &stored, value)
	case foreignRole:
		value = stored
	}
	if i == x.pausedBy {
		x.timers.Pause(value.Status == metav1.ConditionTrue)
	}

	sample := x.sampleOf(n, &value, x.gradeOf(n, &value))
	if n.role == foreignRole || value.Status != stored.Status {
		sample.Transition = x.transitionOf(&value)
	}
	if causes.Grade == grade.Healthy {
		return value, x.timers.Track(n.name, sample)
	}
	// A roll-up counts as its causes do. Its reason cannot say that one is overdue, or failed before it turned Unknown.
	sample.Grade = max(causes.Grade, grade.Waiting)
	x.timers.Track(n.name, sample)
	return value, causes
}

// storedValue returns what is stored for node i, with its cause's own reason.
func (x *merging) storedValue(i int) metav1.Condition {
	n, stored := &x.nodes[i], x.entries[i].stored
	switch {
	case stored == nil:
		return metav1.Condition{}
	case n.role == foreignRole:
		c := *stored
		c.Status = valid.NearestStatus(c.Status)
		return c
	case !valid.Status(stored.Status): // It says nothing that could be kept.
		return metav1.Condition{}
	}
	c := n.reasons.decode(*stored, n.polarity)
	// A generation that the object has not reached is left over from before a restore.
	if c.ObservedGeneration < 0 || c.ObservedGeneration > x.current {
		c.ObservedGeneration = 0
	}
	return c
}

func isAbsent(c *metav1.Condition) bool { return c.Status == "" }

// fit returns c as it will read once the list has stored it.
func (x *merging) fit(n *node, c metav1.Condition) metav1.Condition {
	return n.reasons.decode(x.limits.Fit(n.reasons.encode(c, n.polarity)), n.polarity)
}

func (x *merging) dated(n *node, stored *metav1.Condition, c metav1.Condition) metav1.Condition {
	if isAbsent(&c) {
		return metav1.Condition{}
	}
	c.Type = n.name
	if x.limits.NoTime {
		c.LastTransitionTime = metav1.Time{}
		return c
	}
	return valid.Dated(*stored, c, c.Status == n.polarity.Status(true), x.now)
}

// transitionOf returns c's transition time, or zero if no timer can run from it.
func (x *merging) transitionOf(c *metav1.Condition) time.Time {
	return valid.Usable(c.LastTransitionTime.Time, x.now)
}

// gradeOf grades c as it stands, before any timer.
func (x *merging) gradeOf(n *node, c *metav1.Condition) grade.Grade {
	switch {
	case c.Status == n.polarity.Status(true), isAbsent(c) && n.role != foreignRole:
		return grade.Healthy
	default:
		meaning, _ := x.policy.Vocabulary.Lookup(reasons.Reason(x.causeOf(n, *c)))
		return grade.Of(n.polarity, c.Status, meaning.Class)
	}
}

func (x *merging) meaningOf(c *metav1.Condition) reasons.Entry {
	e, _ := x.policy.Vocabulary.Lookup(reasons.Reason(c.Reason))
	return e
}

func (x *merging) patterns() messages.Patterns { return messages.Patterns(x.policy.Patterns) }

func (x *merging) sampleOf(n *node, c *metav1.Condition, g grade.Grade) timers.Sample {
	s := timers.Sample{Grade: g, Generation: x.generation, Deadline: n.leaf.Deadline, Retention: n.retention}
	if g == grade.Healthy {
		return s
	}
	s.Reason = reasonOf(c)
	for _, b := range n.blockers {
		if x.entries[b].state.Grade != grade.Healthy {
			s.Skipped = s.Skipped || isUnchecked(c)
			s.Blocked = s.Blocked || x.isSeenUnhealthy(b)
		}
	}
	return s
}

// isSeenUnhealthy reports whether node i, which has been merged, is unhealthy and not merely Unknown.
func (x *merging) isSeenUnhealthy(i int) bool {
	return x.entries[i].value.Status == x.nodes[i].polarity.Status(false)
}

// damp returns what to store in place of wanted, so that nothing changes on every pass.
func (x *merging) damp(n *node, stored, wanted *metav1.Condition, unlimited bool) metav1.Condition {
	return x.timers.Damp(n.name, timers.Update{
		Stored: *stored, StoredGrade: x.gradeOf(n, stored), Wanted: *wanted, WantedGrade: x.gradeOf(n, wanted),
		Patterns: x.patterns(), Unlimited: unlimited || isNewGeneration(stored, wanted), Repeated: x.repeated[n.name],
	})
}

// isNewGeneration reports whether c belongs to another generation than stored.
// A stored 0 says nothing, since the schema may be pruning the field.
func isNewGeneration(stored, c *metav1.Condition) bool {
	return stored.ObservedGeneration != 0 && stored.ObservedGeneration != c.ObservedGeneration
}

// toStore returns node i's value as the list stores it, and whether that differs from what is there.
func (x *merging) toStore(i int) (c metav1.Condition, changed bool) {
	n, e := &x.nodes[i], &x.entries[i]
	if isAbsent(&e.value) {
		return c, e.stored != nil
	}
	c = x.limits.Fit(n.reasons.encode(e.value, n.polarity))
	return c, e.stored == nil || e.duplicated || c != *e.stored
}

func (x *merging) changes() (change access.Change, transitions []Transition) {
	change.Now = x.now
	for k := range x.stored {
		if t := x.stored[k].Type; slices.Contains(x.policy.Retired, t) {
			change.Drop = append(change.Drop, t)
		}
	}
	for i := range len(x.policy.Leaves) + len(x.policy.Rollups) {
		switch c, changed := x.toStore(i); {
		case !changed:
		case isAbsent(&c):
			change.Drop = append(change.Drop, x.nodes[i].name)
		default:
			change.Set = append(change.Set, c)
			if from := x.storedValue(i).Status; from != c.Status {
				transitions = append(transitions, Transition{Type: x.nodes[i].typ, From: from, To: c})
			}
		}
	}
	return change, transitions
}
