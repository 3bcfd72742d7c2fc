package merge_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const (
	available   = conditions.Available
	degraded    = conditions.Degraded
	progressing = conditions.Progressing
)

var trio = []merge.Rollup{{Type: available}, {Type: progressing}, {Type: degraded}}

func TestRollupsByPolarity(t *testing.T) {
	waiting, blind := B.False(reasons.Pending, "soon"), B.Unknown("CannotCreate", "cannot create StatefulSet")
	tests := []struct {
		observed []metav1.Condition
		want     [3]string
		message  string
	}{
		{[]metav1.Condition{up, B.FromError(nil)}, [3]string{"True/AsExpected", "False/AsExpected", "False/AsExpected"}, ""},
		{[]metav1.Condition{up}, [3]string{"Unknown/NotYetObserved", "True/NotYetObserved", "False/AsExpected"}, "B: not observed yet"},
		{[]metav1.Condition{up, blind}, [3]string{"Unknown/CannotCreate", "True/CannotCreate", "False/AsExpected"}, "B: cannot create StatefulSet"},
		{[]metav1.Condition{up, waiting}, [3]string{"False/Pending", "True/Pending", "False/AsExpected"}, "B: soon"},
		{[]metav1.Condition{waiting, down}, [3]string{"False/ReconcileError", "True/Pending", "True/ReconcileError"}, "A: down\nB: soon"},
		{[]metav1.Condition{B.False("Tie", ""), down}, [3]string{"False/ReconcileError", "False/AsExpected", "True/ReconcileError"}, "A: down\nB: Tie"},
		{[]metav1.Condition{down, B.False(reasons.InvalidSpec, "x")}, [3]string{"False/InvalidSpec", "False/AsExpected", "True/InvalidSpec"}, "B: x\nA: down"},
		{[]metav1.Condition{up, B.False(reasons.AsExpected, "x")}, [3]string{"False/Unspecified", "False/AsExpected", "True/Unspecified"}, "B: x"},
	}
	for _, tt := range tests {
		// Neither Upgradeable nor a neutral leaf is an input by default.
		r := newRig(t, policyOf(leaves(A, B, conditions.Upgradeable, conditions.Reconciling), trio...))
		r.apply(tt.observed...)
		for i, rollup := range trio {
			r.is(rollup.Type, tt.want[i])
		}
		assert.Equal(t, tt.message, r.get(available).Message)
	}
}

func TestGraceRunsFromTheStoredTime(t *testing.T) {
	r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: degraded, Grace: time.Minute}))
	r.apply(A.False("R", "1 failure"))
	r.step(30 * time.Second).apply(A.False("R", "2 failures"))
	r.restart()
	assert.Equal(t, time.Second, r.step(29*time.Second).apply(A.False("R", "3 failures")).RequeueAfter)
	r.is(degraded, "False/AsExpected")
	assert.Equal(t, "Pending, within the grace period: A: 3 failures", r.get(degraded).Message)
	r.step(2 * time.Second).apply(A.False("R", "4 failures"))
	r.is(degraded, "True/R")
	assert.Equal(t, start, r.get(A).LastTransitionTime.Time)
}

func TestGraceHidesNoRealTrouble(t *testing.T) {
	policy := policyOf(leaves(A, B), merge.Rollup{Type: available, Grace: time.Minute})
	healthy := func(t *testing.T) *rig {
		r := newRig(t, policy)
		r.apply(up, B.FromError(nil))
		return r
	}
	t.Run("a short failure is held, at its generation", func(t *testing.T) {
		r := healthy(t)
		r.Generation = 2
		r.apply(down, B.FromError(nil))
		assert.Equal(t, 30*time.Second, r.step(30*time.Second).apply(down).RequeueAfter)
		r.is(available, "True/AsExpected")
		assert.EqualValues(t, 1, r.get(available).ObservedGeneration)
	})
	t.Run("a terminal reason skips it", func(t *testing.T) {
		r := healthy(t)
		r.apply(A.False(reasons.InvalidSpec, ""))
		r.is(available, "False/InvalidSpec")
	})
	t.Run("brief recoveries do not renew it", func(t *testing.T) {
		r := healthy(t)
		for cycle := range 12 {
			r.apply(down)
			r.step(50 * time.Second).apply(up)
			if cycle > 0 {
				r.is(available, "False/ReconcileError")
			}
			r.step(2 * time.Second)
		}
	})
	t.Run("there is no good value to hold", func(t *testing.T) {
		r := newRig(t, policy)
		r.apply(down, B.FromError(nil))
		r.is(available, "False/ReconcileError")
		r.apply(up, B.False("Fresh", ""))
		r.is(available, "False/Fresh")
	})
	t.Run("pending and then failed is one outage", func(t *testing.T) {
		r := newRig(t, policy)
		r.apply(A.False(reasons.Pending, ""), B.FromError(nil))
		r.step(time.Minute).apply(down)
		r.step(time.Minute).apply(up)
		r.is(available, "True/AsExpected")
	})
}

func TestGraceForOneInput(t *testing.T) {
	const sync, storage conditions.Negative = "SyncDegraded", "StorageDegraded"
	r := newRig(t, policyOf(leaves(sync, storage),
		merge.Rollup{Type: degraded, Grace: 3 * time.Second, GraceFor: map[conditions.Type]time.Duration{storage: 5 * time.Minute}}))
	r.apply(sync.FromError(errDown), storage.FromError(nil))
	r.step(50*time.Millisecond).apply(sync.FromError(nil), storage.True("DiskFull", "full"))
	r.step(4 * time.Minute).apply()
	r.is(degraded, "False/AsExpected")
	r.step(2 * time.Minute).apply()
	r.is(degraded, "True/DiskFull")
	assert.Equal(t, "StorageDegraded: full", r.get(degraded).Message)
}

func TestDeadlineAndRecheck(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A, Deadline: 10 * time.Minute, Recheck: 7 * time.Minute}}, trio...))
	assert.Equal(t, 7*time.Minute, r.apply(pending).RequeueAfter)
	r.restart()
	assert.Equal(t, 3*time.Minute, r.step(7*time.Minute).apply(pending).RequeueAfter)
	r.step(3 * time.Minute).apply(pending)
	r.is(progressing, "False/AsExpected")
	r.is(degraded, "True/Pending")
	assert.Equal(t, "A: soon (past its deadline; waiting since 2025-03-01T10:00:00Z)", r.get(degraded).Message)
}

func TestRecovery(t *testing.T) {
	for _, restart := range []bool{false, true} {
		r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: degraded, Grace: 2 * time.Minute, Recovery: time.Minute}))
		r.apply(down)
		r.step(10 * time.Minute).apply(down)
		assert.Equal(t, time.Minute, r.apply(up).RequeueAfter)
		if restart {
			r.restart()
		}
		assert.Equal(t, time.Second, r.step(59*time.Second).apply(up).RequeueAfter)
		r.is(degraded, "True/ReconcileError")
		assert.Equal(t, "Recovering from: A: down", r.get(degraded).Message)
		assert.Zero(t, r.step(time.Second).apply(up).RequeueAfter)
		r.is(degraded, "False/AsExpected")
	}
}

// degradedShare probes for an hour and returns the share of probes after which Degraded was True.
func degradedShare(t *testing.T, every time.Duration, fails func(probe int) bool) float64 {
	r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: degraded, Grace: 2 * time.Minute, Recovery: time.Minute}))
	probes, bad := int(time.Hour/every), 0
	for probe := range probes {
		if fails(probe) {
			r.apply(down)
		} else {
			r.apply(up)
		}
		if r.step(every).get(degraded).Status == metav1.ConditionTrue {
			bad++
		}
	}
	return float64(bad) / float64(probes)
}

func TestFlappingOverAnHour(t *testing.T) {
	testenv.Slow(t)
	const probe = 10 * time.Second
	assert.Zero(t, degradedShare(t, probe, func(i int) bool { return i%10 == 0 }))
	cycle, worst := degradedShare(t, probe, func(i int) bool { return i%5 != 0 }), 1.0
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		assert.Zero(t, degradedShare(t, probe, func(int) bool { return random.IntN(10) == 0 }), "seed %d", seed)
		worst = min(worst, degradedShare(t, probe, func(int) bool { return random.IntN(5) != 0 }))
	}
	t.Logf("failing 4 in 5 is Degraded %.1f%% of the time in a cycle, and at least %.1f%% at random", 100*cycle, 100*worst)
	assert.GreaterOrEqual(t, min(cycle, worst), 0.9)
	assert.GreaterOrEqual(t, degradedShare(t, time.Second, func(i int) bool { return i%5 != 0 }), 0.9)
}

// Another writer's condition has no brake, so it can flip more often than a history holds periods.
func TestForeignInputCountsHoweverFastItFlips(t *testing.T) {
	for badOfTen, want := range map[int]metav1.ConditionStatus{3: "False", 7: "True"} {
		r := newRig(t, merge.Policy{Rollups: []merge.Rollup{{Type: degraded, From: []conditions.Type{A}, Grace: time.Minute}}})
		writes := 0
		for i := range 6000 {
			input := up
			if i%10 < badOfTen {
				input = down
			}
			result, err := merge.ApplyList(r.step(100*time.Millisecond).merger, &r.Status.Conditions, merge.Subject{Inputs: []metav1.Condition{input}})
			require.NoError(t, err)
			if result.Changed {
				writes++
			}
		}
		assert.Len(t, r.Status.Conditions, 1, "inputs are not written")
		assert.Equal(t, want, r.get(degraded).Status)
		assert.Less(t, writes, 50)
	}
}

func TestForeignInputWithAUselessTime(t *testing.T) {
	for _, since := range []time.Time{{}, time.Unix(0, 0), start.Add(30 * time.Second), start.AddDate(900, 0, 0)} {
		r := newRig(t, merge.Policy{Rollups: []merge.Rollup{{Type: degraded, From: []conditions.Type{A}, Grace: time.Minute}}}, stored(down, since, 0))
		assert.Equal(t, time.Minute, r.apply().RequeueAfter, since)
		assert.Equal(t, 20*time.Second, r.step(40*time.Second).apply().RequeueAfter, since)
		r.step(20 * time.Second).apply()
		r.is(degraded, "True/ReconcileError")
	}
}

func TestRollupClaimsNoNewerGenerationThanItsInputs(t *testing.T) {
	r := newRig(t, policyOf(leaves(A, B), merge.Rollup{Type: available}))
	r.apply(up, B.FromError(nil))
	r.Generation = 2
	r.apply(up)
	assert.EqualValues(t, 1, r.get(available).ObservedGeneration)
	r.apply(B.FromError(nil))
	assert.EqualValues(t, 2, r.get(available).ObservedGeneration)
}

func TestRootCauseHidesItsEchoes(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{
		{Type: C, BlockedBy: []conditions.Type{B}, Deadline: time.Minute}, {Type: B, BlockedBy: []conditions.Type{A}}, {Type: A},
	}, trio...))
	r.apply(A.False(reasons.Pending, "no address"), B.FromError(errDown))
	r.step(time.Hour).apply()
	r.is(B, "False/ReconcileError")
	r.is(C, "Unknown/Blocked")
	r.is(degraded, "False/AsExpected")
	assert.Equal(t, "not checked, because A is unhealthy", r.get(C).Message)
	assert.Equal(t, "A: no address", r.get(available).Message)

	assert.Equal(t, time.Minute, r.apply(up, B.FromError(nil)).RequeueAfter, "the deadline runs from now")
	r.is(C, "Unknown/NotYetObserved")
	r.is(degraded, "False/AsExpected")
}

func TestBlipOfABlockerHidesNoOlderFailure(t *testing.T) {
	for _, skipped := range []bool{false, true} {
		r := newRig(t, policyOf([]merge.Leaf{{Type: A}, {Type: B, BlockedBy: []conditions.Type{A}}},
			merge.Rollup{Type: degraded, Grace: 2 * time.Minute, Recovery: time.Minute}))
		for i := range 100 {
			observed := []metav1.Condition{up, B.FromError(errDown)}
			if i%10 == 9 {
				if observed[0] = A.Unknown("R", ""); skipped {
					observed = observed[:1]
				}
			}
			if r.step(10 * time.Second).apply(observed...); i > 13 {
				r.is(degraded, "True/ReconcileError")
			}
		}
	}
}

// A clean-up does not look at what the set-up needed, and a deletion raises the generation.
func TestBlockerFromAnOlderGenerationHidesNoFailure(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A}, {Type: B, BlockedBy: []conditions.Type{A}}}, merge.Rollup{Type: degraded}))
	failing := B.False(reasons.Timeout, "no answer")
	r.apply(A.False(reasons.NotFound, "no secret"), failing)
	r.is(degraded, "True/NotFound")
	r.Generation++
	r.step(time.Hour).apply(failing)
	r.is(degraded, "True/Timeout")
	r.restart()
	r.step(time.Hour).apply(failing)
	r.is(degraded, "True/Timeout")
}

func TestRecoveryIntoWaitingSurvivesARestart(t *testing.T) {
	r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: degraded, Recovery: time.Minute}))
	r.apply(down)
	r.step(time.Hour).apply(A.False(reasons.Pending, ""))
	r.restart()
	assert.Equal(t, 59*time.Second, r.step(time.Second).apply().RequeueAfter)
	r.is(degraded, "True/ReconcileError")
}

func TestPrunedGenerationLeavesTheBrakesOn(t *testing.T) {
	r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: available, From: []conditions.Type{A, B}}), stored(B.False("R", "request id: 1a"), hourAgo, 0))
	r.apply(up)
	r.Status.Conditions[0].Message = "request id: 2b"
	for i := range r.Status.Conditions {
		r.Status.Conditions[i].ObservedGeneration = 0
	}
	r.apply(up)
	assert.Equal(t, "B: request id: 1a", r.get(available).Message)
}

func TestReadyRollups(t *testing.T) {
	r := newRig(t, policyOf(leaves(A, B), merge.ReadyRollups(time.Minute)...))
	r.apply(down)
	r.is(conditions.Reconciling, "True/NotYetObserved")
	r.is(conditions.Stalled, "False/AsExpected")
	r.Generation = 2
	r.apply(A.False(reasons.InvalidSpec, "no such size"))
	r.is(conditions.Ready, "False/InvalidSpec")
	r.is(conditions.Reconciling, "False/AsExpected")
	r.is(conditions.Stalled, "True/InvalidSpec")
	for _, rollup := range merge.ReadyRollups(0) {
		assert.EqualValues(t, 2, r.get(rollup.Type).ObservedGeneration, "else kstatus would read InProgress")
	}
}

func TestManyCausesAreBounded(t *testing.T) {
	policy := policyOf(nil, merge.Rollup{Type: available})
	var observed []metav1.Condition
	for i := range 400 {
		child := conditions.Positive(fmt.Sprint("Child", i))
		policy.Leaves = append(policy.Leaves, merge.Leaf{Type: child})
		observed = append(observed, child.False(reasons.Reason(fmt.Sprint("Reason", i)), strings.Repeat("é", 20000)))
	}
	r := newRig(t, policy)
	r.apply(observed...)
	r.is(available, "False/Reason0")
	assert.Less(t, len(r.get(available).Message), 11000)
	assert.True(t, strings.HasSuffix(r.get(available).Message, "é... [truncated]\nand 390 more"))
}

func TestPoliciesThatMakeNoSense(t *testing.T) {
	from := func(types ...conditions.Type) []conditions.Type { return types }
	for want, policy := range map[string]merge.Policy{
		"declares nothing":           {},
		"Leaves[0]: a type is nil":   policyOf(leaves(nil)),
		"no legal condition type":    policyOf(leaves(conditions.Positive("two words"))),
		"A is declared twice":        policyOf(leaves(A), merge.Rollup{Type: conditions.Negative("A")}),
		"Deadline is -1ns":           policyOf([]merge.Leaf{{Type: A, Deadline: -1}}),
		"Recovery is -1ns":           policyOf(leaves(A), merge.Rollup{Type: B, Recovery: -1}),
		"GraceFor A is -1ns":         policyOf(leaves(A), merge.Rollup{Type: B, GraceFor: map[conditions.Type]time.Duration{A: -1}}),
		"it has no inputs":           policyOf(nil, merge.Rollup{Type: B}),
		"A is in From twice":         policyOf(leaves(A), merge.Rollup{Type: B, From: from(A, A)}),
		"conditions.Negative here":   policyOf(leaves(A), merge.Rollup{Type: B, From: from(conditions.Negative("A"))}),
		"GraceFor names C":           policyOf(leaves(A), merge.Rollup{Type: B, GraceFor: map[conditions.Type]time.Duration{C: 1}}),
		"B depends on itself: B → C": policyOf(nil, merge.Rollup{Type: B, From: from(C)}, merge.Rollup{Type: C, From: from(B)}),
		"A depends on itself":        policyOf([]merge.Leaf{{Type: A, BlockedBy: from(A)}}),
		"BlockedBy: B is not a leaf": policyOf([]merge.Leaf{{Type: A, BlockedBy: from(B)}}),
		"only a neutral roll-up":     policyOf(leaves(A), merge.Rollup{Type: B, Unless: C}),
		"Unless: A is not a roll-up": policyOf(leaves(A), merge.Rollup{Type: progressing, Unless: A}),
		"A is retired":               {Leaves: leaves(A), Retired: []string{"A"}},
	} {
		_, err := merge.New(policy)
		assert.ErrorContains(t, err, want)
	}
}
