package peers

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
)

const inputs = 10_000

// differential runs check on seeded inputs. It returns the kind of case that
// it met, and every kind in want must be met often: else the generator is too tame.
func differential(t *testing.T, check func(r *rand.Rand) (kind string), want ...string) {
	t.Helper()
	var seed uint64
	defer func() {
		if t.Failed() && seed < inputs {
			t.Logf("seed %d", seed)
		}
	}()
	met := map[string]int{}
	for ; seed < inputs; seed++ {
		met[check(rand.New(rand.NewPCG(seed, 0)))]++
	}
	t.Log(met)
	for _, kind := range want {
		require.Greater(t, met[kind], inputs/100, kind)
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

var (
	someTypes    = []string{"Ready", "Degraded", "DNS_Ready", "example.com/Synced", "a"}
	someStatuses = []metav1.ConditionStatus{metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown}
)

// validCondition is one that the API server accepts, with no secret and nothing volatile in it.
func validCondition(r *rand.Rand, conditionType string) metav1.Condition {
	return metav1.Condition{
		Type:               conditionType,
		Status:             pick(r, someStatuses...),
		Reason:             pick(r, "AsExpected", "AsExpected", "Timeout", "Router_NoHost::Other,x"),
		Message:            pick(r, "", "", "3 of 7 ready", "4 of 7 ready", "100% of %s is \"gone\"\n\tnächste Zeile 世界"),
		ObservedGeneration: pick[int64](r, 0, 2, 2),
	}
}

func validList(r *rand.Rand) (list []metav1.Condition) {
	for _, i := range r.Perm(len(someTypes))[:r.IntN(len(someTypes)+1)] {
		c := validCondition(r, someTypes[i])
		c.LastTransitionTime.Time = longAgo.Add(-time.Duration(r.IntN(1e6)) * time.Second)
		list = append(list, c)
	}
	return list
}

// observation is often close to what is stored, since that is where a setter decides.
func observation(r *rand.Rand, stored []metav1.Condition, conditionType string) metav1.Condition {
	c := validCondition(r, conditionType)
	if old := meta.FindStatusCondition(stored, conditionType); old != nil && r.IntN(2) == 0 {
		c.Status, c.Reason, c.Message = old.Status, old.Reason, pick(r, old.Message, old.Message, c.Message)
	}
	return c
}

func kindOfChange(stored []metav1.Condition, c metav1.Condition, changed bool) string {
	switch old := meta.FindStatusCondition(stored, c.Type); {
	case old == nil:
		return "new"
	case old.Status != c.Status:
		return "transition"
	case changed:
		return "detail"
	default:
		return "none"
	}
}

func TestSetAgreesWithMeta(t *testing.T) {
	start := time.Now().Truncate(time.Second)
	// Both read the wall clock, and only condkit cuts it to seconds.
	markNow := func(list []metav1.Condition) []metav1.Condition {
		for i, c := range list {
			if at := c.LastTransitionTime.Time; !at.Before(start) && !at.After(time.Now()) {
				list[i].LastTransitionTime.Time = start
			}
		}
		return list
	}
	differential(t, func(r *rand.Rand) string {
		stored := validList(r)
		c := observation(r, stored, pick(r, someTypes...))
		if r.IntN(2) == 0 {
			c.LastTransitionTime.Time = longAgo.Add(time.Duration(1+r.IntN(1e6)) * time.Second)
		}
		want, got := slices.Clone(stored), slices.Clone(stored)
		changed := meta.SetStatusCondition(&want, c)
		require.Equal(t, changed, conditions.Set(&got, c))
		require.Equal(t, markNow(want), markNow(got))
		return kindOfChange(stored, c, changed)
	}, "new", "transition", "detail", "none")
}

func TestApplyAgreesWithMeta(t *testing.T) {
	now := longAgo.Add(time.Hour)
	differential(t, func(r *rand.Rand) string {
		stored := validList(r)
		w, want := newWidget("w"), slices.Clone(stored)
		w.Generation, w.Status.Conditions = pick[int64](r, 2, 2, 2, 3), slices.Clone(stored)

		policy := merge.Policy{Clock: clocktesting.NewFakePassiveClock(now)}
		var observed []metav1.Condition
		var changed bool
		for _, i := range r.Perm(len(someTypes))[:1+r.IntN(3)] {
			policy.Leaves = append(policy.Leaves, merge.Leaf{Type: conditions.Positive(someTypes[i])})
			c := observation(r, stored, someTypes[i])
			observed = append(observed, c)
			c.ObservedGeneration, c.LastTransitionTime.Time = w.Generation, now
			changed = meta.SetStatusCondition(&want, c) || changed
		}
		result, err := newMerger(t, policy).Apply(w, observed...)
		require.NoError(t, err)
		require.Equal(t, changed, result.Changed)
		require.Equal(t, want, w.Status.Conditions)
		return kindOfChange(stored, observed[0], changed)
	}, "new", "transition", "detail", "none")
}

// These are the differences that docs/migration.md lists.
func TestSetDiffersFromMetaOnPurpose(t *testing.T) {
	stored := fact{"Ready", metav1.ConditionFalse, "Timeout", "read tcp 10.0.0.1:41234->10.0.0.7:443: i/o timeout"}.stored()
	both := func(edit func(*metav1.Condition)) (theirs, ours metav1.Condition) {
		c, a, b := stored, []metav1.Condition{stored}, []metav1.Condition{stored}
		edit(&c)
		meta.SetStatusCondition(&a, c)
		conditions.Set(&b, c)
		return a[0], b[0]
	}

	theirs, ours := both(func(c *metav1.Condition) { c.Message = "read tcp 10.0.0.1:50001->10.0.0.7:443: i/o timeout" })
	require.NotEqual(t, stored, theirs)
	require.Equal(t, stored, ours, "a new source port is no change")

	theirs, ours = both(func(c *metav1.Condition) { c.Reason, c.Message = "not ready", "GET https://admin:hunter2@db/" })
	require.Equal(t, "not ready", theirs.Reason)
	require.Equal(t, "NotReady", ours.Reason)
	require.Contains(t, theirs.Message, "hunter2")
	require.NotContains(t, ours.Message, "hunter2")

	theirs, ours = both(func(c *metav1.Condition) {
		c.Status, c.LastTransitionTime.Time = metav1.ConditionTrue, longAgo.Add(-time.Hour)
	})
	require.True(t, theirs.LastTransitionTime.Before(&longAgo))
	require.True(t, longAgo.Before(&ours.LastTransitionTime), "a transition time does not go back")

	theirs, ours = both(func(c *metav1.Condition) { c.Status = "Maybe" })
	require.EqualValues(t, "Maybe", theirs.Status)
	require.Equal(t, stored, ours)
}
