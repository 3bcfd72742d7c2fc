package merge_test

import (
	"math"
	"slices"
	"sort"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// model follows the rules for timers in docs/policies.md. It forgets nothing and walks through time second by second.
type model struct {
	policy     merge.Policy
	now        int
	generation int64
	conditions map[conditions.Type]*modelCondition
}

type modelValue struct {
	status     metav1.ConditionStatus
	reason     reasons.Reason
	message    string
	generation int64
}

type modelCondition struct {
	modelValue
	leaf  merge.Leaf
	since int
	// past holds the grade in each second before now, and forgiven how many of those failed under an older spec.
	past     []int
	forgiven int

	observed, failed, overdue, waits, canPass bool
	waited, unknownSince                      int
	failedAt, waitedAt                        int64

	// A roll-up's hiddenUntil is by input. Its causes are those of the last pass, and graces has the longest grace of those in each second.
	hiddenUntil map[conditions.Type]int
	causes      []conditions.Type
	graces      []int
	// recoveringSince is when it was first without a cause, after one had last counted. Zero means that it has not been.
	recoveringSince int
	// countsAt is when the causes of the last pass count, if they last.
	countsAt int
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

func gradeOf(t conditions.Type, v modelValue) int {
	_, neutral := t.(conditions.Neutral)
	switch class := entry(v.reason).Class; {
	case v.status == "" || v.status == t.HealthyStatus():
		return fine
	case v.status == metav1.ConditionUnknown:
		return unknown
	case neutral || class == reasons.Waiting:
		return waits
	case class == reasons.Terminal:
		return fatal
	default:
		return fails
	}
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

func (m *model) of(t conditions.Type) *modelCondition {
	if m.conditions[t] == nil {
		m.conditions[t] = &modelCondition{leaf: merge.Leaf{Type: t}, unknownSince: -1, hiddenUntil: map[conditions.Type]int{}, waitedAt: m.generation}
	}
	return m.conditions[t]
}

// grade is how the condition counts in roll-ups.
func (c *modelCondition) grade() int {
	if c.failed || c.overdue {
		return max(gradeOf(c.leaf.Type, c.modelValue), fails)
	}
	return gradeOf(c.leaf.Type, c.modelValue)
}

func (c *modelCondition) seenUnhealthy() bool { return c.status == badStatus(c.leaf.Type) }

// runOf returns when the condition's grade last did not hold.
func (c *modelCondition) runOf(holds func(grade int) bool) int {
	start := len(c.past)
	for start > 0 && holds(c.past[start-1]) {
		start--
	}
	return start
}

func (m *model) set(c *modelCondition, v modelValue) {
	if c.status != v.status {
		c.since = m.now
	}
	c.modelValue = v
}

// blockers returns the leaves that c needs, root causes first.
func (m *model) blockers(c *modelCondition) (all []*modelCondition) {
	for _, t := range c.leaf.BlockedBy {
		all = append(append(all, m.blockers(m.of(t))...), m.of(t))
	}
	return all
}

func isUnhealthy(c *modelCondition) bool { return c.grade() != fine }

func (m *model) mergeLeaf(c *modelCondition, observed metav1.Condition, found bool) {
	c.observed = found
	v, blockers := modelValue{observed.Status, reasons.Reason(observed.Reason), observed.Message, m.generation}, m.blockers(c)
	if i := slices.IndexFunc(blockers, func(b *modelCondition) bool { return b.observed && isUnhealthy(b) }); !found && i >= 0 {
		v, found = modelValue{metav1.ConditionUnknown, reasons.Blocked, "not checked, because " + blockers[i].leaf.Type.String() + " is unhealthy", m.generation}, true
	}
	unblocked := c.reason == reasons.Blocked && !slices.ContainsFunc(blockers, isUnhealthy)
	switch {
	case !found && (c.status == "" || unblocked):
		m.set(c, modelValue{metav1.ConditionUnknown, reasons.NotYetObserved, "not observed yet", m.generation})
	case !found:
	case c.status != "" && m.keepsLastKnown(c, v):
	default:
		m.set(c, v)
	}
}

func (m *model) keepsLastKnown(c *modelCondition, v modelValue) bool {
	if v.status != metav1.ConditionUnknown || c.status == metav1.ConditionUnknown {
		c.unknownSince = -1
		return false
	}
	if c.unknownSince < 0 {
		c.unknownSince = m.now
	}
	return m.now-c.unknownSince < seconds(c.leaf.KeepLastKnown)
}

// setClocks says which of a condition's clocks runs from this pass on.
func (m *model) setClocks(c *modelCondition) {
	blockers := m.blockers(c)
	blocked := slices.ContainsFunc(blockers, (*modelCondition).seenUnhealthy)
	skipped := slices.ContainsFunc(blockers, isUnhealthy) && entry(c.reason).Class == reasons.Unobserved && c.reason != reasons.ObservationFailed
	switch grade := gradeOf(c.leaf.Type, c.modelValue); {
	case grade == fine:
		c.failed, c.overdue, c.waits, c.canPass, c.waited, c.waitedAt = false, false, false, false, 0, m.generation
		return
	case grade >= fails:
		if len(c.past) == 0 || c.past[len(c.past)-1] == fine {
			c.waitedAt = m.generation
		}
		c.failed, c.failedAt = true, m.generation
	case grade == waits, blocked && skipped && m.generation > c.failedAt:
		c.failed = false
	}
	if !c.failed && m.generation > c.waitedAt {
		c.waited, c.waitedAt, c.overdue, c.forgiven = 0, m.generation, false, m.now
	}
	c.waits = !c.failed && !skipped
	c.canPass = c.waits && !blocked && c.leaf.Deadline > 0
	c.checkDeadline()
}

func (c *modelCondition) checkDeadline() {
	if c.canPass && c.waited >= seconds(c.leaf.Deadline) {
		c.overdue = true
	}
}

// tick lets one second pass.
func (m *model) tick() {
	for _, r := range m.policy.Rollups {
		rollup, longest := m.of(r.Type), -1
		for _, t := range rollup.causes {
			if against(r.Type, m.of(t).grade()) {
				longest = max(longest, graceOf(r, t))
			}
		}
		rollup.graces = append(rollup.graces, longest)
	}
	for _, c := range m.conditions {
		if c.past = append(c.past, c.grade()); c.waits {
			c.waited++
		}
		c.checkDeadline()
	}
	m.now++
}

func graceOf(r merge.Rollup, input conditions.Type) int {
	if own, ok := r.GraceFor[input]; ok {
		return seconds(own)
	}
	return seconds(r.Grace)
}

// window looks at the two graces before a moment, but not before from: the bad seconds, and in how many outages.
func (c *modelCondition) window(rollup conditions.Type, grace, from, at int) (bad, outages int) {
	wasBad := false
	for second := max(from, at-2*grace); second < at; second++ {
		forgiven := second < c.forgiven && c.past[second] >= fails
		isBad := against(rollup, c.past[second]) && !forgiven
		if isBad {
			bad++
		}
		if isBad && !wasBad {
			outages++
		}
		wasBad = isBad
	}
	return bad, outages
}

func (m *model) isHidden(c *modelCondition) bool {
	return c.grade() != fatal && slices.ContainsFunc(m.blockers(c), func(b *modelCondition) bool {
		if c.grade() < fails {
			return isUnhealthy(b)
		}
		failedFirst := c.runOf(func(g int) bool { return g >= fails }) < b.runOf(func(g int) bool { return g != fine })
		return b.seenUnhealthy() && b.generation >= c.generation && (b.grade() >= fails || !failedFirst)
	})
}

// rollUp computes a roll-up's status. The reasons and messages of roll-ups have tests of their own.
func (m *model) rollUp(r merge.Rollup) {
	rollup := m.of(r.Type)
	_, positive := r.Type.(conditions.Positive)
	_, negative := r.Type.(conditions.Negative)
	raised := rollup.status != "" && rollup.status != r.Type.HealthyStatus()
	flapping, recovering, definite, longest := false, false, !positive, 0
	if len(rollup.causes) > 0 && m.now >= rollup.countsAt {
		rollup.recoveringSince = 0
	}
	rollup.countsAt = math.MaxInt
	rollup.causes = nil
	clearAt := 0
	for _, t := range r.From {
		c, grace := m.of(t), graceOf(r, t)
		if !against(r.Type, c.grade()) {
			delete(rollup.hiddenUntil, t)
			for second := max(0, m.now-seconds(r.Recovery)); second <= m.now; second++ {
				sum, outages := c.window(r.Type, grace, 0, second)
				flapping = flapping || second == m.now && outages >= 2 && sum >= grace
				if outages >= 2 && sum >= grace || second < m.now && against(r.Type, c.past[second]) {
					recovering, clearAt = true, max(clearAt, second+1)
				}
			}
			continue
		}
		if m.isHidden(c) {
			rollup.hiddenUntil[t] = -1
			continue
		}
		if rollup.hiddenUntil[t] < 0 {
			rollup.hiddenUntil[t] = m.now
		}
		left := sort.Search(grace, func(more int) bool {
			sum, _ := c.window(r.Type, grace, max(rollup.hiddenUntil[t], m.now+more-2*grace), m.now)
			return c.grade() == fatal || negative && c.overdue || sum+more >= grace
		})
		rollup.countsAt = min(rollup.countsAt, m.now+left)
		rollup.causes, definite, longest = append(rollup.causes, t), definite || c.seenUnhealthy(), max(longest, grace)
	}
	outage := 0
	for ; outage < m.now && rollup.graces[m.now-outage-1] >= 0; outage++ {
		longest = max(longest, rollup.graces[m.now-outage-1])
	}
	rollup.countsAt = min(rollup.countsAt, m.now+longest-outage)
	counts := len(rollup.causes) > 0 && m.now >= rollup.countsAt
	switch {
	case !raised || counts || flapping:
		rollup.recoveringSince = 0
	case len(rollup.causes) == 0 && rollup.recoveringSince == 0:
		rollup.recoveringSince = clearAt
	}
	if rollup.recoveringSince > 0 && m.now >= rollup.recoveringSince+3*seconds(r.Recovery) {
		recovering = false
	}
	counts = counts || raised || flapping || positive && rollup.status == ""

	v := modelValue{status: r.Type.HealthyStatus()}
	switch hasCause := len(rollup.causes) > 0; {
	case hasCause && counts && !definite:
		v.status = metav1.ConditionUnknown
	case hasCause && counts:
		v.status = badStatus(r.Type)
	case hasCause:
	case raised && recovering:
		v.status = rollup.status
	case flapping:
		v.status = badStatus(r.Type)
	}
	m.set(rollup, v)
}

func TestMergerAgreesWithAModelOfTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Exact leaves, and passes 15 seconds apart, meet no rate limit.
		policy := drawPolicy(t)
		for i := range policy.Leaves {
			policy.Leaves[i].Exact = true
		}
		r := newRig(t, policy)
		m := &model{policy: r.policy, generation: 1, conditions: map[conditions.Type]*modelCondition{}}
		foreign := merge.Policy{Leaves: leaves(theirs)}
		input := stored(theirs.FromError(nil), start, 0)
		var observed []metav1.Condition
		for range rapid.IntRange(1, 24).Draw(t, "passes") {
			switch pick(t, "event", "observe", "observe", "observe", "repeat", "spec") {
			case "spec":
				m.generation++
			case "observe":
				observed = drawPass(t, r.policy, false)
			}
			for _, c := range drawPass(t, foreign, false) { // This writer stamps the time anew in each of its writes.
				input = stored(c, r.clock.Now(), 0)
			}
			_, err := merge.ApplyList(r.merger, &r.Status.Conditions, merge.Subject{Generation: m.generation, Inputs: []metav1.Condition{input}}, observed...)
			require.NoError(t, err)

			for _, leaf := range m.policy.Leaves {
				c := m.of(leaf.Type)
				c.leaf = leaf
				found, ok := conditions.Find(observed, leaf.Type)
				m.mergeLeaf(c, found, ok)
				m.setClocks(c)
				got := r.get(leaf.Type)
				require.Equal(t, c.modelValue, modelValue{got.Status, reasons.Reason(got.Reason), got.Message, got.ObservedGeneration}, "%s at %d s", leaf.Type, m.now)
			}
			m.set(m.of(theirs), modelValue{status: input.Status, reason: reasons.Reason(input.Reason)})
			m.setClocks(m.of(theirs))
			for _, rollup := range m.policy.Rollups {
				m.rollUp(rollup)
				want, got := m.of(rollup.Type), r.get(rollup.Type)
				require.Equal(t, want.status, got.Status, "%s at %d s: %s", rollup.Type, m.now, got.Message)
				require.Equal(t, want.since, seconds(got.LastTransitionTime.Sub(start)))
			}

			step := pick(t, "step", 15, 16, 31, 43, 59, 131)
			for range step {
				m.tick()
			}
			r.step(time.Duration(step) * time.Second)
		}
	})
}
