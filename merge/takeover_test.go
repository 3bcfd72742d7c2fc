package merge_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

func TestTakingOverAnEarlierReleasesStatusChangesNoRollup(t *testing.T) {
	type rollup struct {
		Type            conditions.Positive
		Grace, Recovery metav1.Duration
	}
	var stories map[string]struct {
		Now             time.Time
		Generation      int64
		First, Negative rollup
		Leaves          []struct {
			Deadline, Keep metav1.Duration
			Blocked        bool
		}
		Observed, Stored []metav1.Condition
	}
	data, err := os.ReadFile("testdata/take-overs.yaml")
	require.NoError(t, err)
	require.NoError(t, yaml.UnmarshalStrict(data, &stories))
	require.NotEmpty(t, stories)
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			policy := policyOf(nil, merge.Rollup{Type: available, Grace: s.First.Grace.Duration}, merge.Rollup{Type: progressing},
				merge.Rollup{Type: degraded, Grace: s.Negative.Grace.Duration, Recovery: s.Negative.Recovery.Duration})
			if s.First.Type == conditions.Ready {
				policy.Rollups = merge.ReadyRollups(s.Negative.Grace.Duration)
			}
			for i, l := range s.Leaves {
				leaf := merge.Leaf{Type: []conditions.Type{A, B}[i], Deadline: l.Deadline.Duration, KeepLastKnown: l.Keep.Duration}
				if l.Blocked {
					leaf.BlockedBy = []conditions.Type{A}
				}
				policy.Leaves = append(policy.Leaves, leaf)
			}
			r := newRig(t, policy, s.Stored...)
			r.Generation = s.Generation
			r.clock.SetTime(s.Now)
			for range 2 {
				assert.Empty(t, r.apply(s.Observed...).Transitions)
				r.restart()
			}
		})
	}
}

func byHand(t conditions.Type, status metav1.ConditionStatus) metav1.Condition {
	return stored(metav1.Condition{Type: t.String(), Status: status, Reason: "ByHand"}, start.Add(-time.Hour), 1)
}

func TestStoredRollupStandsAgainstLeavesThatWereNeverObserved(t *testing.T) {
	policy := policyOf([]merge.Leaf{{Type: A}, {Type: B, Deadline: time.Minute}}, merge.Rollup{Type: conditions.Ready}, merge.Rollup{Type: degraded})
	t.Run("until its generation ends", func(t *testing.T) {
		r := newRig(t, policy, byHand(conditions.Ready, "True"))
		r.apply(up)
		r.step(time.Hour).apply(up)
		r.is(conditions.Ready, "True/ByHand")
		r.is(degraded, "False/AsExpected")
		r.Generation++
		r.apply(up)
		r.is(conditions.Ready, "Unknown/NotYetObserved")
	})
	t.Run("but not against a failure", func(t *testing.T) {
		r := newRig(t, policy, byHand(conditions.Ready, "True"))
		r.apply(down)
		r.is(conditions.Ready, "False/ReconcileError")
		r.apply(up)
		r.is(conditions.Ready, "Unknown/NotYetObserved")
	})
	t.Run("though another leaf is of an older generation", func(t *testing.T) {
		ready := byHand(conditions.Ready, "True")
		ready.ObservedGeneration = 2
		r := newRig(t, policy, ready, byHand(A, "False"))
		r.Generation = 2
		r.apply()
		r.is(conditions.Ready, "False/ByHand")
		assert.Empty(t, r.get(B))
	})
	t.Run("an alarm too", func(t *testing.T) {
		r := newRig(t, policy, byHand(degraded, "True"))
		r.apply()
		r.is(degraded, "True/ByHand")
		r.is(conditions.Ready, "Unknown/NotYetObserved")
		r.apply(up, B.FromError(nil))
		r.is(degraded, "False/AsExpected")
	})
	t.Run("a new leaf", func(t *testing.T) {
		r := newRig(t, policyOf(leaves(A), policy.Rollups...))
		r.apply(up)
		r.policy.Leaves = policy.Leaves
		r.restart()
		assert.False(t, r.apply(up).Changed)
	})
}

func TestBlipsKeepARollupRaisedForThreeRecoveriesAtMost(t *testing.T) {
	r := newRig(t, policyOf(leaves(A, B), merge.Rollup{Type: degraded, Grace: 2 * time.Minute, Recovery: time.Minute}))
	r.apply(down, B.FromError(nil))
	r.step(3*time.Minute).apply(down, B.FromError(nil))
	ended := r.clock.Now()
	for range 10 {
		r.apply(up, B.FromError(nil))
		r.step(44*time.Second).apply(up, B.FromError(errDown))
		r.step(time.Second)
	}
	r.is(degraded, "False/AsExpected")
	assert.Equal(t, 3*time.Minute, r.get(degraded).LastTransitionTime.Sub(ended))
}

func TestOldBlipDoesNotForgiveTheNewSpecsOwnFailures(t *testing.T) {
	r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: degraded, Grace: 45 * time.Second}))
	waits := A.False(reasons.Pending, "starting")
	r.apply(waits)
	r.step(time.Second).apply(up)
	r.Generation++
	r.step(15 * time.Second).apply(down)
	r.step(131 * time.Second).apply(waits)
	r.step(43 * time.Second).apply(down)
	r.is(degraded, "True/ReconcileError")
}

func TestFirstMergeBesideAnUndatedInputIsFinal(t *testing.T) {
	from := []conditions.Type{A, theirs}
	policy := policyOf(leaves(A), merge.Rollup{Type: degraded, From: from, Grace: time.Minute}, merge.Rollup{Type: progressing, From: from})
	waiting := stored(metav1.Condition{Type: "A", Status: "False", Reason: "Pending"}, start.Add(-time.Hour), 1)
	r := newRig(t, policy, waiting, metav1.Condition{Type: string(theirs), Status: "True", Reason: "ByHand"})
	r.apply(down)
	r.is(degraded, "False/AsExpected")
}
