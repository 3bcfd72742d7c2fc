package merge_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

func TestStatusesOfEarlierReleasesAreTakenOver(t *testing.T) {
	policy := policyOf([]merge.Leaf{{Type: A, Deadline: 10 * time.Minute}}, merge.Rollup{Type: progressing}, merge.Rollup{Type: degraded, Grace: 2 * time.Minute, Recovery: time.Minute})
	// The leaf stays as it is. This is when Degraded then changes.
	changes := map[string][]time.Duration{
		"grace": {time.Minute}, "grace after a wait": {time.Minute}, "deadline": {4 * time.Minute}, "past the deadline": nil,
		"recovery": {30 * time.Second}, "recovery into a wait": {30 * time.Second, 9*time.Minute + 30*time.Second}, "unknown after a failure": nil,
	}
	// The first release had one clock for waiting and failing, and took Unknown for the end of a failure.
	inFirst := maps.Clone(changes)
	inFirst["grace after a wait"], inFirst["recovery into a wait"], inFirst["unknown after a failure"] = nil, nil, []time.Duration{2 * time.Minute, 9 * time.Minute}
	for release, changes := range map[string]map[string][]time.Duration{"first": inFirst, "second": changes} {
		data, err := os.ReadFile("testdata/stored-by-" + release + "-release.yaml")
		require.NoError(t, err)
		var stories map[string][]metav1.Condition
		require.NoError(t, yaml.UnmarshalStrict(data, &stories))
		require.Len(t, stories, len(changes))
		for name, list := range stories {
			t.Run(release+"/"+name, func(t *testing.T) {
				r := newRig(t, policy, list...)
				var got []time.Duration
				for leaf, was := list[0], r.get(degraded).Status; r.clock.Since(start) < 20*time.Minute; r.step(10 * time.Second) {
					if r.apply(leaf); r.get(degraded).Status != was {
						got, was = append(got, r.clock.Since(start)), r.get(degraded).Status
					}
				}
				assert.Equal(t, changes[name], got)
			})
		}
	}
}

func TestTimersAreWrittenOnlyWhereTheTimesDoNotTell(t *testing.T) {
	policy := policyOf([]merge.Leaf{{Type: A, Deadline: 10 * time.Minute}, {Type: B}}, merge.Rollup{Type: progressing}, merge.Rollup{Type: degraded, Grace: 2 * time.Minute})
	for want, other := range map[string]metav1.Condition{
		"Pending, within the grace period: A: down": B.FromError(nil),
		"Pending, within the grace period: A: down\nTimers of A: failing since 2025-03-01T10:06:00Z; has waited 6m0s": B.False(reasons.Pending, ""),
	} {
		r := newRig(t, policy)
		r.apply(pending, other)
		r.step(6*time.Minute).apply(down, other)
		assert.Equal(t, want, r.get(degraded).Message)
		r.restart()
		assert.Equal(t, merge.Result{RequeueAfter: time.Minute}, r.step(time.Minute).apply(down, other))
	}
}

func TestCausesTextIsNotReadAsOurOwn(t *testing.T) {
	withAndWithoutRestarts(t, policyOf(leaves(A, B), merge.Rollup{Type: degraded}), func(r *rig, restart func()) {
		child, unseen := A.False(reasons.Timeout, "C: no answer\nB: no answer (last seen failing)"), B.Unknown(reasons.ObservationFailed, "")
		r.apply(child, unseen)
		assert.Equal(r, "A: C: no answer\n  B: no answer (last seen failing).", r.get(degraded).Message)
		restart()
		r.step(time.Minute).apply(up, unseen)
		r.is(degraded, "False/AsExpected")
	})
}

func TestRestartKeepsTheEleventhCauseAndItsDeadline(t *testing.T) {
	var policy merge.Policy
	all := func(c metav1.Condition) (observed []metav1.Condition) {
		for _, leaf := range policy.Leaves {
			c.Type = leaf.Type.String()
			observed = append(observed, c)
		}
		return observed
	}
	for i := range 11 {
		policy.Leaves = append(policy.Leaves, merge.Leaf{Type: conditions.Positive(fmt.Sprint("L", i)), Deadline: time.Minute})
	}
	policy.Rollups = []merge.Rollup{{Type: degraded}}
	for want, story := range map[string][]metav1.Condition{"True/ReconcileError": {down, blind, blind}, "True/Pending": {pending, down, pending}} {
		withAndWithoutRestarts(t, policy, func(r *rig, restart func()) {
			r.apply(all(story[0])...)
			r.step(time.Minute).apply(all(story[1])...)
			restart()
			r.step(time.Second).apply(append(all(up)[:10], all(story[2])[10])...)
			r.is(degraded, want)
		})
	}
}

func TestFlappingCountsInACrashLoop(t *testing.T) {
	for failures, want := range map[int]metav1.ConditionStatus{8: "True", 1: "False"} {
		r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: degraded, Grace: 2 * time.Minute}))
		for i := range 200 {
			r.restart()
			if c := up; i%10 < failures {
				r.step(10 * time.Second).apply(down)
			} else {
				r.step(10 * time.Second).apply(c)
			}
			if i > 30 {
				require.Equal(t, want, r.get(degraded).Status, "pass %d", i)
			}
		}
		// Once the operator lives, the lines about timers go.
		for wait := r.apply(up).RequeueAfter; wait > 0; {
			wait = r.step(wait).apply(up).RequeueAfter
		}
		assert.Empty(t, r.get(degraded).Message)
	}
}

func TestTimersOutliveALimitOnMessages(t *testing.T) {
	long := A.False(reasons.Timeout, strings.Repeat("x", 2000))
	request := engine.Request{Limits: access.Limits{MaxMessage: 300}}
	r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: degraded, Grace: time.Minute}))
	pass := func(after time.Duration, c metav1.Condition) engine.Outcome {
		request.Now, request.Observed = r.step(after).clock.Now(), []metav1.Condition{c}
		outcome, err := engine.Of(r.merger).Merge(request)
		require.NoError(t, err)
		request.Stored = outcome.Change.Applied(request.Stored)
		return outcome
	}
	pass(0, pending)
	pass(time.Hour, long)
	assert.Len(t, request.Stored[1].Message, 300)
	r.restart()
	outcome := pass(time.Second, long)
	assert.True(t, outcome.Change.IsEmpty())
	assert.Equal(t, 59*time.Second, outcome.RequeueAfter)
}

func BenchmarkFirstMergeAfterARestart(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint("leaves=", n), func(b *testing.B) {
			policy := policyOf(nil, merge.ReadyRollups(time.Minute)...)
			var observed []metav1.Condition
			for i := range n {
				leaf := conditions.Positive(fmt.Sprint("L", i))
				policy.Leaves, observed = append(policy.Leaves, merge.Leaf{Type: leaf}), append(observed, leaf.FromError(errDown))
			}
			r := newRig(b, policy)
			r.apply(observed...)
			for b.Loop() {
				b.StopTimer()
				r.restart()
				b.StartTimer()
				_, err := r.merger.Apply(r.Widget, observed...)
				require.NoError(b, err)
			}
		})
	}
}

func TestRollupFromBeforeThePolicyRecoversFromItsInputsTime(t *testing.T) {
	r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: degraded, Recovery: time.Minute}),
		stored(up, start.Add(-20*time.Second), 1), stored(conditions.Degraded.True("Broken", "by hand"), hourAgo, 1))
	assert.Equal(t, 40*time.Second, r.apply(up).RequeueAfter)
	r.is(degraded, "True/Broken")
}
