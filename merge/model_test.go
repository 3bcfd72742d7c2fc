package merge_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// model follows docs/merging.md word for word. It forgets nothing and walks through time second by second.
type model struct {
	policy       merge.Policy
	now          int
	state        map[conditions.Type]modelState
	past         map[conditions.Type][]modelState // a leaf's state in each second before now
	unknownSince map[conditions.Type]int
}

type modelState struct {
	status metav1.ConditionStatus
	reason reasons.Reason
	since  int
}

const (
	fine = iota
	unknown
	waits
	fails
	fatal
)

func seconds(d time.Duration) int { return int(d / time.Second) }

func entry(r reasons.Reason) reasons.Entry {
	e, _ := reasons.Vocabulary{}.Lookup(r)
	return e
}

func gradeAt(leaf merge.Leaf, s modelState, now int) int {
	_, neutral := leaf.Type.(conditions.Neutral)
	grade := fails
	switch class := entry(s.reason).Class; {
	case s.status == "" || s.status == leaf.Type.HealthyStatus():
		return fine
	case s.status == metav1.ConditionUnknown:
		grade = unknown
	case neutral || class == reasons.Waiting:
		grade = waits
	case class == reasons.Terminal:
		grade = fatal
	}
	if grade < fails && leaf.Deadline > 0 && now-s.since >= seconds(leaf.Deadline) {
		return fails
	}
	return grade
}

func against(rollup conditions.Type, grade int) bool {
	switch rollup.(type) {
	case conditions.Positive:
		return grade != fine
	case conditions.Negative:
		return grade >= fails
	default:
		return grade == unknown || grade == waits
	}
}

func (m *model) set(t conditions.Type, status metav1.ConditionStatus, reason reasons.Reason) {
	s := m.state[t]
	if s.status != status {
		s.since = m.now
	}
	m.state[t] = modelState{status, reason, s.since}
}

func (m *model) observe(leaf merge.Leaf, c metav1.Condition, observed bool) {
	old := m.state[leaf.Type]
	if !observed {
		if old.status == "" {
			m.set(leaf.Type, metav1.ConditionUnknown, reasons.NotYetObserved)
		}
		return
	}
	if c.Status != metav1.ConditionUnknown {
		delete(m.unknownSince, leaf.Type)
	} else if old.status != "" && old.status != metav1.ConditionUnknown {
		if _, running := m.unknownSince[leaf.Type]; !running {
			m.unknownSince[leaf.Type] = m.now
		}
		if m.now-m.unknownSince[leaf.Type] < seconds(leaf.KeepLastKnown) {
			return
		}
	}
	if !entry(reasons.Reason(c.Reason)).Inconclusive || gradeAt(merge.Leaf{Type: leaf.Type}, old, m.now) < fails {
		m.set(leaf.Type, c.Status, reasons.Reason(c.Reason))
	}
}

// flips looks at the two graces before a moment: the bad seconds, and in how many spells and unbroken outages.
func (m *model) flips(rollup conditions.Type, leaf merge.Leaf, grace, at int) (bad, spells, outages int) {
	type kind struct {
		status  metav1.ConditionStatus
		failing bool
	}
	var last kind
	for second := max(0, at-2*grace); second <= at; second++ {
		s := m.state[leaf.Type]
		if second < m.now {
			s = m.past[leaf.Type][second]
		}
		grade := gradeAt(leaf, s, second)
		if !against(rollup, grade) {
			last = kind{}
			continue
		}
		if second < at {
			bad++
		}
		if last == (kind{}) {
			outages++
		}
		if this := (kind{s.status, grade >= fails}); this != last {
			spells, last = spells+1, this
		}
	}
	return bad, spells, outages
}

func (m *model) rollUp(r merge.Rollup) {
	old := m.state[r.Type]
	_, positive := r.Type.(conditions.Positive)
	bad := old.status != "" && old.status != r.Type.HealthyStatus()
	counts, recovering, definite, worst := false, false, !positive, fine
	var reason reasons.Reason
	for _, leaf := range m.policy.Leaves {
		grace := seconds(r.Grace)
		if own, ok := r.GraceFor[leaf.Type]; ok {
			grace = seconds(own)
		}
		s := m.state[leaf.Type]
		grade := gradeAt(leaf, s, m.now)
		sum, spells, outages := m.flips(r.Type, leaf, grace, m.now)
		if against(r.Type, grade) {
			counts = counts || bad || positive && old.status == "" || grade == fatal || m.now-s.since >= grace || spells >= 2 && sum >= grace
			definite = definite || s.status != metav1.ConditionUnknown
			if grade > worst {
				worst, reason = grade, s.reason
			}
			continue
		}
		counts = counts || outages >= 2 && sum >= grace
		for second := max(0, m.now-seconds(r.Recovery)); bad && second < m.now; second++ {
			sum, _, outages := m.flips(r.Type, leaf, grace, second)
			recovering = recovering || against(r.Type, gradeAt(leaf, m.past[leaf.Type][second], second)) || outages >= 2 && sum >= grace
		}
	}
	switch {
	case counts && worst != fine && definite:
		m.set(r.Type, badStatus(r.Type), reason)
	case counts && worst != fine:
		m.set(r.Type, metav1.ConditionUnknown, reason)
	case bad && (counts || recovering):
	case counts:
		m.set(r.Type, badStatus(r.Type), "") // any of its past reasons
	default:
		m.set(r.Type, r.Type.HealthyStatus(), reasons.AsExpected)
	}
}

// Passes are at least 31 seconds apart, so that the brakes on hot loops stay out of it.
func TestMergerAgreesWithAModelOfTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t, drawPolicy(t, false))
		m := &model{policy: r.policy, state: map[conditions.Type]modelState{}, past: map[conditions.Type][]modelState{}, unknownSince: map[conditions.Type]int{}}
		for range rapid.IntRange(1, 15).Draw(t, "passes") {
			observed := drawPass(t, r.policy, false)
			r.apply(observed...)
			for _, leaf := range m.policy.Leaves {
				c, found := conditions.Find(observed, leaf.Type)
				m.observe(leaf, c, found)
			}
			for _, rollup := range m.policy.Rollups {
				m.rollUp(rollup)
			}
			for typ, want := range m.state {
				c := r.get(typ)
				if want.reason == "" {
					want.reason = reasons.Reason(c.Reason)
				}
				require.Equal(t, want, modelState{c.Status, reasons.Reason(c.Reason), seconds(c.LastTransitionTime.Sub(start))}, "%s at %d s", typ, m.now)
			}

			step := pick(t, "step", 31, 37, 43, 59, 131)
			for _, leaf := range m.policy.Leaves {
				m.past[leaf.Type] = append(m.past[leaf.Type], slices.Repeat([]modelState{m.state[leaf.Type]}, step)...)
			}
			m.now += step
			r.step(time.Duration(step) * time.Second)
		}
	})
}
