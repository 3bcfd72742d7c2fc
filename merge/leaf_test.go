package merge_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

var hourAgo = start.Add(-time.Hour)

func TestAPassIsMergedOnce(t *testing.T) {
	r := newRig(t, policyOf(leaves(A, B, C)), stored(up, hourAgo, 1), stored(B.FromError(nil), hourAgo, 1))
	r.Generation = 2
	result := r.apply(down, up)
	assert.Equal(t, stored(up, hourAgo, 2), r.get(A), "the last observation wins, and only its generation is new")
	assert.Equal(t, stored(B.FromError(nil), hourAgo, 1), r.get(B))
	r.is(C, "Unknown/NotYetObserved")
	assert.Equal(t, []merge.Transition{{Type: C, To: r.get(C)}}, result.Transitions)
}

func TestTransitionTime(t *testing.T) {
	tests := map[string]struct {
		stored, observed metav1.Condition
		want             time.Time
	}{
		"same status":          {stored(up, hourAgo, 1), up, hourAgo},
		"another reason":       {stored(up, hourAgo, 1), A.True("Synced", ""), hourAgo},
		"copy with old time":   {stored(up, hourAgo, 1), stored(down, hourAgo, 1), start},
		"null":                 {up, up, start},
		"1970":                 {stored(down, time.Unix(0, 0), 1), down, start},
		"failing in 2999":      {stored(down, start.AddDate(974, 0, 0), 1), down, start},
		"healthy, clock ahead": {stored(up, start.Add(time.Minute), 1), up, start.Add(time.Minute)},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, policyOf(leaves(A)), tt.stored).step(700 * time.Millisecond)
			r.apply(tt.observed)
			assert.Equal(t, tt.want, r.get(A).LastTransitionTime.Time)
			assert.False(t, r.step(1300*time.Millisecond).apply(tt.observed).Changed)
		})
	}
}

func TestUnknownKeepsTheLastKnownValue(t *testing.T) {
	for _, known := range []metav1.Condition{up, down} {
		r := newRig(t, policyOf([]merge.Leaf{{Type: A, KeepLastKnown: 5 * time.Minute}}), stored(known, hourAgo, 4))
		r.Generation = 5
		assert.Equal(t, 5*time.Minute, r.apply(blind).RequeueAfter)
		r.restart()
		assert.Equal(t, merge.Result{RequeueAfter: time.Minute}, r.step(4*time.Minute).apply(blind))
		kept := stored(known, hourAgo, 4)
		kept.Message = strings.TrimSpace(known.Message + "\nTimers of A: last known value kept since 2025-03-01T10:00:00Z")
		assert.Equal(t, kept, r.get(A), "the operator has just started, and may restart again")

		r.apply(known)
		assert.Equal(t, 5*time.Minute, r.apply(blind).RequeueAfter, "a known value starts the period again")
		r.step(24 * time.Hour).apply(blind)
		r.is(A, "Unknown/ObservationFailed")
	}
}

func TestInconclusiveReasonKeepsTheCause(t *testing.T) {
	quota := A.False(reasons.QuotaExceeded, "Service web (uid 1): quota")
	pending := func(message string) metav1.Condition { return A.False(reasons.LoadBalancerPending, message) }
	tests := map[string]struct {
		stored, observed metav1.Condition
		generation       int64
		want             string
	}{
		"events expired":    {quota, pending("Service web (uid 1): nothing"), 1, "False/QuotaExceeded"},
		"no object named":   {quota, pending("nothing"), 1, "False/QuotaExceeded"},
		"recreated":         {quota, pending("Service web (uid 2): nothing"), 1, "False/LoadBalancerPending"},
		"created at last":   {A.False(reasons.ServiceNotFound, "no Service"), pending("(uid 2)"), 1, "False/LoadBalancerPending"},
		"new generation":    {quota, pending("nothing"), 2, "False/LoadBalancerPending"},
		"newer evidence":    {quota, A.False(reasons.LoadBalancerProvisioning, ""), 1, "False/LoadBalancerProvisioning"},
		"address lost":      {up, pending("nothing"), 1, "False/LoadBalancerPending"},
		"an address at all": {quota, up, 1, "True/AsExpected"},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, policyOf(leaves(A)), stored(tt.stored, hourAgo, 1))
			r.Generation = tt.generation
			r.apply(tt.observed)
			r.is(A, tt.want)
		})
	}
}

func TestOnlyLeavesCanBeObserved(t *testing.T) {
	r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: conditions.Ready, From: []conditions.Type{A, B}}))
	for want, c := range map[string]metav1.Condition{
		`"C": it is not a leaf`:  C.FromError(nil),
		`"B": it is not a leaf`:  B.FromError(nil),
		`"": it is not a leaf`:   {},
		"it is a roll-up":        conditions.Ready.FromError(nil),
		`A with status "maybe":`: {Type: "A", Status: "maybe"},
	} {
		result, err := r.merger.Apply(r.Widget, up, c)
		assert.ErrorContains(t, err, want)
		assert.Zero(t, result)
		assert.Empty(t, r.Status.Conditions)
	}
}

func TestRetiredTypesGoAndForeignOnesStay(t *testing.T) {
	const sync, old conditions.Negative = "SyncDegraded", "OldSyncDegraded"
	foreign := stored(conditions.Positive("other.example.com/Checked").FromError(nil), hourAgo, 0)
	policy := policyOf(leaves(sync), merge.Rollup{Type: conditions.Degraded})
	policy.Retired = []string{string(old)}
	r := newRig(t, policy, stored(old.FromError(errDown), hourAgo, 1), stored(sync.FromError(nil), hourAgo, 1), foreign)
	r.apply()
	assert.Equal(t, []metav1.Condition{stored(sync.FromError(nil), hourAgo, 1), foreign, stored(conditions.Degraded.FromError(nil), start, 1)}, r.Status.Conditions)
}

func TestForeignEntriesAreRepairedOnlyWithAChange(t *testing.T) {
	r := newRig(t, policyOf(leaves(A)),
		metav1.Condition{Type: "Archiving", Status: "True", Reason: "Log shipping works"},
		stored(metav1.Condition{Type: "Installed", Status: "True"}, hourAgo, -1),
		metav1.Condition{Type: "Installed", Status: "False"},
		metav1.Condition{Type: "odd type", Status: "maybe"},
		metav1.Condition{},
		stored(up, hourAgo, 1))
	assert.False(t, r.apply(up).Changed)
	r.apply(down)
	require.Empty(t, validation.ValidateConditions(r.Status.Conditions, nil))
	assert.Equal(t, []metav1.Condition{
		stored(metav1.Condition{Type: "Archiving", Status: "True", Reason: "LogShippingWorks"}, start, 0),
		stored(metav1.Condition{Type: "Installed", Status: "True", Reason: "Unspecified"}, hourAgo, 0),
		stored(metav1.Condition{Type: "OddType", Status: "Unknown", Reason: "Unspecified"}, start, 0),
		stored(down, start, 1),
	}, r.Status.Conditions)
}

func TestVolatileTextIsNoChange(t *testing.T) {
	r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: conditions.Ready}))
	r.apply(A.False("R", "3 of 7 ready for 5m3s, request id: 1a"))
	assert.False(t, r.apply(A.False("R", "3 of 7 ready for 5m8s, request id: 2b")).Changed)
	assert.True(t, r.apply(A.False("R", "4 of 7 ready for 5m8s, request id: 2b")).Changed)
	assert.Equal(t, "A: 4 of 7 ready for 5m8s, request id: 2b", r.get(conditions.Ready).Message)
}

func TestNothingLoops(t *testing.T) {
	churns := map[string]func(i int) metav1.Condition{
		"message": func(i int) metav1.Condition { return A.False("R", fmt.Sprint("attempt ", i)) },
		"reason":  func(i int) metav1.Condition { return A.False(reasons.Reason(fmt.Sprint("R", i)), "") },
		"class":   func(i int) metav1.Condition { return []metav1.Condition{down, A.False(reasons.Pending, "")}[i%2] },
		"status":  func(i int) metav1.Condition { return []metav1.Condition{down, up}[i%2] },
		"unknown": func(i int) metav1.Condition { return []metav1.Condition{down, A.Unknown("R", "")}[i%2] },
	}
	for name, churn := range churns {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: conditions.Ready}))
			writes, last := 0, merge.Result{}
			for i := range 1000 {
				if last = r.step(10 * time.Millisecond).apply(churn(i)); last.Changed {
					writes++
				}
			}
			assert.LessOrEqual(t, writes, 11)
			require.Positive(t, last.RequeueAfter)
			r.step(last.RequeueAfter).apply(churn(999))
			assert.Equal(t, churn(999), stored(r.get(A), time.Time{}, 0), "the last observation is written in the end")

			r.apply(A.False(reasons.InvalidSpec, "size is 7"))
			r.is(conditions.Ready, "False/InvalidSpec")
		})
	}
}

func TestGenerations(t *testing.T) {
	t.Run("a retry does not replace a newer observation", func(t *testing.T) {
		r := newRig(t, policyOf(leaves(A, B)), stored(up, hourAgo, 5))
		r.Generation = 5
		_, err := r.merger.ApplyAsOf(r.Widget, 4, down, B.FromError(nil))
		require.NoError(t, err)
		assert.Equal(t, []metav1.Condition{stored(up, hourAgo, 5), stored(B.FromError(nil), start, 4)}, r.Status.Conditions)
	})
	t.Run("after a restore", func(t *testing.T) {
		r := newRig(t, policyOf(leaves(A, B)), stored(up, hourAgo, 7), stored(B.FromError(nil), hourAgo, 7))
		r.apply(down)
		assert.Equal(t, []metav1.Condition{stored(down, start, 1), stored(B.FromError(nil), hourAgo, 0)}, r.Status.Conditions)
	})
}

func TestKeep(t *testing.T) {
	host, list, labels, count := "a", []string{"a"}, map[string]string{"a": "b"}, ptr.To(1)
	assert.Equal(t, []bool{false, false, false, false}, []bool{
		merge.Keep(&host, ""), merge.KeepSlice(&list, nil), merge.KeepMap(&labels, map[string]string{}), merge.KeepPointer(&count, nil)})
	assert.Equal(t, []bool{false, false, false, false}, []bool{
		merge.Keep(&host, "a"), merge.KeepSlice(&list, []string{"a"}), merge.KeepMap(&labels, map[string]string{"a": "b"}), merge.KeepPointer(&count, ptr.To(1))})
	assert.Equal(t, []bool{true, true, true, true}, []bool{
		merge.Keep(&host, "c"), merge.KeepSlice(&list, []string{"c"}), merge.KeepMap(&labels, map[string]string{"c": "d"}), merge.KeepPointer(&count, ptr.To(0))})
	assert.Equal(t, []any{"c", []string{"c"}, map[string]string{"c": "d"}, 0}, []any{host, list, labels, *count})

	seen := ptr.To(metav1.NewTime(start))
	assert.False(t, merge.KeepPointer(&seen, ptr.To(metav1.NewTime(start.In(time.FixedZone("", 3600))))))
	type private struct{ n int }
	hidden := []private{{1}}
	assert.True(t, merge.KeepSlice(&hidden, []private{{2}}))
}
