package merge_test

import (
	"fmt"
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

var (
	pending = A.False(reasons.Pending, "soon")
	blind   = A.Unknown(reasons.ObservationFailed, "could not look")
	damped  = []merge.Rollup{{Type: available, Grace: time.Minute}, {Type: progressing}, {Type: degraded, Grace: 2 * time.Minute, Recovery: time.Minute}}
)

// withAndWithoutRestarts runs a story twice. The second time, the Merger is new wherever the story calls restart.
func withAndWithoutRestarts(t *testing.T, policy merge.Policy, story func(r *rig, restart func())) {
	t.Run("one process", func(t *testing.T) { story(newRig(t, policy), func() {}) })
	t.Run("restarts", func(t *testing.T) {
		r := newRig(t, policy)
		story(r, r.restart)
	})
}

func TestWaitingDoesNotUseUpTheGrace(t *testing.T) {
	withAndWithoutRestarts(t, policyOf(leaves(A), merge.ReadyRollups(5*time.Minute)...), func(r *rig, restart func()) {
		r.apply(pending)
		assert.Equal(r, 5*time.Minute, r.step(time.Hour).apply(down).RequeueAfter)
		restart()
		r.step(5*time.Minute - time.Second).apply(down)
		r.is(conditions.Stalled, "False/AsExpected")
		r.step(time.Second).apply(down)
		r.is(conditions.Stalled, "True/ReconcileError")
	})
}

func TestFailingDoesNotUseUpTheDeadline(t *testing.T) {
	withAndWithoutRestarts(t, policyOf([]merge.Leaf{{Type: A, Deadline: 10 * time.Minute}}, damped...), func(r *rig, restart func()) {
		r.apply(down)
		r.step(time.Hour).apply(down)
		r.apply(pending)
		r.step(time.Minute).apply(pending)
		r.is(degraded, "False/AsExpected")
		restart()
		assert.Equal(r, 8*time.Minute, r.step(time.Minute).apply(pending).RequeueAfter)
	})
}

func TestDeadlineAddsUpWaitingAndGivesNoSecondGrace(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A, Deadline: 90 * time.Second}}, damped...))
	r.apply(pending)
	r.step(time.Minute).apply(down)
	r.step(20 * time.Second).apply(pending)
	assert.Equal(t, 10*time.Second, r.step(20*time.Second).apply(blind).RequeueAfter)
	r.step(10 * time.Second).apply(pending)
	r.is(degraded, "True/Pending")
}

func TestUnknownEndsNoFailure(t *testing.T) {
	policy := policyOf([]merge.Leaf{{Type: A, Deadline: time.Hour, KeepLastKnown: time.Minute}}, damped...)
	withAndWithoutRestarts(t, policy, func(r *rig, restart func()) {
		r.apply(down)
		r.step(2 * time.Minute).apply(down)
		r.apply(blind)
		for range 100 {
			r.step(time.Minute).apply(blind)
			r.is(degraded, "True/ReconcileError")
			restart()
		}
		assert.Equal(r, "A: could not look (last seen failing)", r.get(degraded).Message)
		r.is(progressing, "False/AsExpected")
	})
}

func TestUnknownBlockerHidesNoFailure(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A}, {Type: B, BlockedBy: []conditions.Type{A}}}, damped...))
	failing := B.FromError(errDown)
	r.apply(pending, failing)
	r.step(time.Hour).apply(blind, failing)
	r.is(degraded, "False/AsExpected") // The hour in which A explained the failure does not count.
	r.step(2*time.Minute).apply(blind, failing)
	r.is(degraded, "True/ReconcileError")
}

func TestOutageGoesOnWhenABlockerTakesOver(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A}, {Type: B, BlockedBy: []conditions.Type{A}}}, damped...))
	r.apply(up, B.FromError(nil))
	r.step(time.Hour).apply(up, B.False(reasons.Pending, "soon"))
	assert.Equal(t, 20*time.Second, r.step(40*time.Second).apply(down, B.FromError(errDown)).RequeueAfter)
	r.step(20*time.Second).apply(down, B.FromError(errDown))
	r.is(available, "False/ReconcileError")
}

func TestTimeBehindABlockerJoinsNoOutages(t *testing.T) {
	leaves := []merge.Leaf{{Type: A, Deadline: 30 * time.Second}, {Type: B, BlockedBy: []conditions.Type{A}}, {Type: C}}
	r := newRig(t, policyOf(leaves, merge.Rollup{Type: progressing, Grace: time.Minute}))
	r.apply(pending, C.FromError(nil))
	r.step(time.Hour).apply(up, B.FromError(nil), C.False(reasons.Pending, "soon"))
	r.is(progressing, "False/AsExpected")
}

func TestNewGenerationAtTheDeadlineHasNotMissedIt(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A, Deadline: 10 * time.Minute}, {Type: B}}, damped[2]))
	r.apply(up, B.False(reasons.InvalidSpec, "size is 7"))
	r.step(time.Second).apply(pending, B.FromError(nil))
	r.Generation++
	r.step(10*time.Minute).apply(pending, B.FromError(nil))
	r.is(degraded, "False/AsExpected")
}

func TestNewGenerationStartsAfresh(t *testing.T) {
	policy := policyOf([]merge.Leaf{{Type: A, Deadline: 10 * time.Minute}}, merge.ReadyRollups(5*time.Minute)...)
	for name, before := range map[string]metav1.Condition{"terminal": A.False(reasons.InvalidSpec, "x"), "failing": down, "overdue": pending} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutRestarts(t, policy, func(r *rig, restart func()) {
				r.apply(before)
				r.step(time.Hour).apply(before)
				restart()
				r.Generation++
				assert.Equal(r, 10*time.Minute, r.step(time.Second).apply(pending).RequeueAfter)
				restart()
				assert.Equal(r, 9*time.Minute, r.step(time.Minute).apply(pending).RequeueAfter)
				r.apply(down)
				r.is(conditions.Stalled, "False/AsExpected")
			})
		})
	}
}

func TestInputThatFirstFailsUnderANewSpecIsNotForgiven(t *testing.T) {
	r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: degraded, From: []conditions.Type{A, theirs}, Grace: time.Minute}))
	r.Status.Conditions = []metav1.Condition{stored(theirs.FromError(nil), start, 0)}
	r.apply(up)
	theySay := func(c metav1.Condition) {
		r.Status.Conditions[0] = stored(c, r.clock.Now(), 0)
		r.apply(up)
	}
	r.Generation++
	theySay(theirs.FromError(errDown))
	r.step(50 * time.Second)
	theySay(theirs.False(reasons.Pending, "soon"))
	r.step(time.Second)
	theySay(theirs.FromError(errDown))
	r.step(10 * time.Second).apply(up)
	r.is(degraded, "True/ReconcileError")
}

func TestFixedSpecIsNotStalledByALeafThatItHasNotReached(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A}, {Type: B, BlockedBy: []conditions.Type{A}}}, merge.ReadyRollups(time.Minute)...))
	r.apply(up, B.False(reasons.InvalidSpec, "size is 7"))
	r.Generation++
	r.step(time.Hour).apply(pending)
	r.is(conditions.Stalled, "False/AsExpected")
}

func TestCauseOfThisGenerationOutranksAnOlderOne(t *testing.T) {
	r := newRig(t, policyOf(leaves(A, B), trio...))
	r.apply(up, B.False(reasons.InvalidSpec, "size is 7"))
	r.Generation++
	r.apply(pending)
	r.is(available, "False/Pending")
	assert.Equal(t, "A: soon\nB: size is 7", r.get(available).Message)
	assert.Equal(t, []int64{2, 1}, []int64{r.get(available).ObservedGeneration, r.get(degraded).ObservedGeneration})
}

func TestInputsThatAreBadInTurnAreOneOutage(t *testing.T) {
	r := newRig(t, policyOf(leaves(A, B, C), merge.Rollup{Type: degraded, Grace: time.Minute, GraceFor: map[conditions.Type]time.Duration{B: 100 * time.Second}}))
	r.apply(down, B.FromError(nil), C.FromError(nil))
	r.step(40*time.Second).apply(up, B.FromError(errDown))
	assert.Equal(t, 20*time.Second, r.step(40*time.Second).apply(B.FromError(nil), C.FromError(errDown)).RequeueAfter)
	r.step(20 * time.Second).apply()
	r.is(degraded, "True/ReconcileError")
}

func TestRestampedInputKeepsItsFirstTime(t *testing.T) {
	r := newRig(t, merge.Policy{Rollups: []merge.Rollup{{Type: degraded, From: []conditions.Type{A}, Grace: time.Minute, Recovery: time.Minute}}}, up)
	for c, want := range []string{"True/ReconcileError", "False/AsExpected"} {
		for range 3 {
			r.Status.Conditions[0] = stored([]metav1.Condition{down, up}[c], r.step(30*time.Second).clock.Now(), 0)
			r.apply()
		}
		r.is(degraded, want)
	}
}

func TestClockThatStepsBackRaisesAndDelaysNothing(t *testing.T) {
	for _, back := range []time.Duration{100 * time.Millisecond, time.Minute, 1000 * time.Hour} {
		r := newRig(t, policyOf(leaves(A), damped...))
		r.apply(up)
		r.step(time.Hour).apply(down)
		r.step(3 * time.Second).apply(up)
		r.step(-back).apply(up)
		r.is(available, "True/AsExpected")

		r.step(time.Hour).apply(down)
		r.step(time.Minute).apply(down)
		assert.InDelta(t, time.Minute, r.step(-back).apply(down).RequeueAfter, float64(time.Second))
	}
}

func TestTimersOutlastLatePassesAndOtherObjects(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A, KeepLastKnown: 5 * time.Minute}}))
	r.apply(up)
	r.apply(blind)
	for range 60 {
		_, err := r.step(time.Minute).merger.Apply(&Widget{}, up)
		require.NoError(t, err)
	}
	r.apply(blind)
	r.is(A, "Unknown/ObservationFailed")
}

func TestRestartKeepsAnAlarmForFlapping(t *testing.T) {
	for restartAt := 30; restartAt < 35; restartAt++ {
		r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: available, Grace: time.Minute}))
		for i := range 60 {
			if i == restartAt {
				r.restart()
			}
			r.step(10 * time.Second).apply([]metav1.Condition{up, down}[min(i%5, 1)])
			if i >= 20 {
				r.is(available, "False/ReconcileError")
			}
		}
	}
}

func TestPauseStopsGraceAndDeadline(t *testing.T) {
	policy := policyOf([]merge.Leaf{{Type: A, Deadline: 10 * time.Minute}, {Type: B}, {Type: conditions.Paused}}, damped[1:]...)
	policy.PausedBy = conditions.Paused
	paused, running := conditions.Paused.True(reasons.Paused, ""), conditions.Paused.False(reasons.AsExpected, "")
	withAndWithoutRestarts(t, policy, func(r *rig, restart func()) {
		r.apply(pending, B.FromError(errDown), running)
		assert.Zero(r, r.step(time.Minute).apply(paused).RequeueAfter)
		restart()
		r.step(time.Hour).apply(paused)
		assert.Equal(r, time.Minute, r.step(time.Hour).apply(running).RequeueAfter)
		r.is(degraded, "False/AsExpected")
		assert.Equal(r, 9*time.Minute, r.apply(B.FromError(nil)).RequeueAfter)
	})
}

func TestInputThatFailsDuringAPauseUsesNoGrace(t *testing.T) {
	policy := policyOf(leaves(conditions.Paused), merge.Rollup{Type: degraded, From: []conditions.Type{A}, Grace: time.Minute})
	policy.PausedBy = conditions.Paused
	r := newRig(t, policy, stored(down, start, 0))
	r.apply(conditions.Paused.True(reasons.Paused, ""))
	r.Status.Conditions[0] = stored(up, r.step(time.Second).clock.Now(), 0)
	r.apply()
	r.Status.Conditions[0] = stored(down, r.step(time.Second).clock.Now(), 0)
	assert.Equal(t, time.Minute, r.step(time.Hour).apply(conditions.Paused.False(reasons.AsExpected, "")).RequeueAfter)
}

func TestRestartInASecondPauseRaisesNothing(t *testing.T) {
	policy := policyOf([]merge.Leaf{{Type: A, Deadline: 10 * time.Minute}, {Type: conditions.Paused}}, damped[1:]...)
	policy.PausedBy = conditions.Paused
	paused, running := conditions.Paused.True(reasons.Paused, ""), conditions.Paused.False(reasons.AsExpected, "")
	for _, c := range []metav1.Condition{pending, down} {
		r := newRig(t, policy)
		r.apply(c, paused)
		r.step(time.Hour).apply(running)
		r.step(time.Second).apply(paused)
		r.restart()
		r.step(time.Hour).apply(paused)
		r.is(degraded, "False/AsExpected")
	}
}

func TestTextThatIsNewOnEveryPassIsWrittenEverLessOften(t *testing.T) {
	testenv.Slow(t)
	for _, pace := range []time.Duration{time.Second, 10 * time.Second, time.Minute} {
		r := newRig(t, policyOf(leaves(A), damped...))
		r.apply(up)
		var inAnHour, inADay int
		for i := range int(24 * time.Hour / pace) {
			result, err := r.merger.Apply(r.Widget, A.False(reasons.Timeout, fmt.Sprint("attempt ", i)))
			require.NoError(t, err)
			if result.Changed {
				inADay++
			}
			if r.clock.Since(start) < time.Hour {
				inAnHour = inADay
			} else if result.RequeueAfter > 0 && r.get(A).Message == fmt.Sprint("attempt ", i-1) {
				require.Equal(t, 10*time.Minute-pace, result.RequeueAfter)
			}
			r.step(pace)
		}
		t.Logf("a pass every %v: %d writes in the first hour, %d in a day", pace, inAnHour, inADay)
		assert.LessOrEqual(t, inAnHour, 15)
		assert.LessOrEqual(t, inADay, 160)

		r.apply(A.False(reasons.Timeout, "it holds still"))
		r.step(30 * time.Second).apply(A.False(reasons.Timeout, "it holds still"))
		assert.Equal(t, "it holds still", r.get(A).Message)
	}
}

func TestProgressShowsWithinThirtySeconds(t *testing.T) {
	r := newRig(t, policyOf(leaves(A)))
	for i := range 100 {
		c := A.False(reasons.Pending, fmt.Sprint(i, " of 100"))
		assert.LessOrEqual(t, r.step(7*time.Second).apply(c).RequeueAfter, 30*time.Second)
		assert.LessOrEqual(t, r.step(time.Second).apply(c).RequeueAfter, 30*time.Second)
	}
}

func TestTheExampleInTheManual(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A, Deadline: 10 * time.Minute, KeepLastKnown: 5 * time.Minute}}, damped...))
	for _, row := range []struct {
		at       string
		observed metav1.Condition
		want     string
	}{
		{"0m", pending, "False True False"}, {"3m", up, "True False False"}, {"20m", down, "True False False"},
		{"20m20s", up, "True False False"}, {"40m", down, "True False False"}, {"41m", down, "False False False"},
		{"42m", down, "False False True"}, {"50m", up, "True False True"}, {"51m", up, "True False False"},
	} {
		at, err := time.ParseDuration(row.at)
		require.NoError(t, err)
		r.clock.SetTime(start.Add(at))
		r.apply(row.observed)
		assert.Equal(t, row.want, fmt.Sprint(r.get(available).Status, " ", r.get(progressing).Status, " ", r.get(degraded).Status), row.at)
	}
}

// nested is a policy whose Degraded reads its leaf only through Available.
func nested(leaf merge.Leaf, recovery time.Duration) merge.Policy {
	return policyOf([]merge.Leaf{leaf}, merge.Rollup{Type: available, Grace: time.Minute, Recovery: recovery},
		merge.Rollup{Type: degraded, From: []conditions.Type{available}, Grace: 2 * time.Minute})
}

func TestDeadlineReachesARollupOfARollup(t *testing.T) {
	for _, c := range []metav1.Condition{pending, blind} {
		withAndWithoutRestarts(t, nested(merge.Leaf{Type: A, Deadline: 10 * time.Minute}, 0), func(r *rig, restart func()) {
			r.apply(c)
			r.step(10 * time.Minute).apply(c)
			r.is(degraded, "True/"+c.Reason)
			restart()
			r.step(time.Minute).apply(c)
			assert.Equal(r, "Available: A: "+c.Message+" (past its deadline; waiting since 2025-03-01T10:00:00Z)", r.get(degraded).Message)
			r.Generation++
			r.apply(c)
			r.is(degraded, "False/AsExpected")
		})
	}
}

func TestUnknownEndsNoFailureInARollupOfARollup(t *testing.T) {
	withAndWithoutRestarts(t, nested(merge.Leaf{Type: A}, 0), func(r *rig, restart func()) {
		r.apply(up)
		r.apply(down)
		r.step(time.Second).apply(blind)
		r.step(time.Minute).apply(blind)
		for range 3 {
			r.step(2 * time.Minute).apply(blind)
			r.is(degraded, "True/ReconcileError")
			restart()
		}
	})
}

func TestOwnReasonDoesNotTurnAWaitingRollupIntoAFailingOne(t *testing.T) {
	withAndWithoutRestarts(t, nested(merge.Leaf{Type: A, UnhealthyReason: "NotUp"}, 5*time.Minute), func(r *rig, restart func()) {
		r.apply(pending)
		restart()
		r.step(time.Hour).apply(pending)
		r.step(time.Second).apply(down)
		r.is(degraded, "False/AsExpected")
		r.step(time.Second).apply(pending)
		r.step(time.Second).apply(up)
		r.step(4 * time.Minute).apply(up)
		r.is(available, "False/NotUp")
		r.is(degraded, "False/AsExpected")
	})
}

func TestFlappingLeafGivesItsOwnReason(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A, UnhealthyReason: "NotUp"}}, damped[0]))
	r.apply(up)
	for range 2 {
		r.step(time.Second).apply(down)
		r.step(40 * time.Second).apply(up)
	}
	r.is(available, "False/NotUp")
}

func TestRecoveryDoesNotPinAnOldFailureOnANewSpec(t *testing.T) {
	r := newRig(t, policyOf(leaves(A), damped...))
	r.apply(A.False(reasons.InvalidSpec, "size is 7"))
	r.Generation++
	r.step(time.Hour).apply(up)
	r.is(degraded, "True/InvalidSpec")
	assert.EqualValues(t, 1, r.get(degraded).ObservedGeneration)
	r.step(time.Minute).apply(up)
	assert.EqualValues(t, 2, r.get(degraded).ObservedGeneration)
}

func TestFailingInputThatGoesMissingKeepsItsAlarm(t *testing.T) {
	policy := merge.Policy{Rollups: []merge.Rollup{{Type: degraded, From: []conditions.Type{A}}}}
	withAndWithoutRestarts(t, policy, func(r *rig, restart func()) {
		r.Status.Conditions = []metav1.Condition{stored(down, start, 0)}
		r.apply()
		r.Status.Conditions = r.Status.Conditions[1:]
		for range 3 {
			r.step(time.Hour).apply()
			r.is(degraded, "True/ReconcileError")
			restart()
		}
	})
}

func TestRateLimitDoesNotProlongShortFailures(t *testing.T) {
	for _, wait := range []time.Duration{20 * time.Second, time.Minute, 9 * time.Minute} {
		r := newRig(t, policyOf(leaves(A), damped...))
		for range 50 {
			// Each state is seen once, as by a controller that its own writes do not wake.
			_, err := r.step(wait).merger.Apply(r.Widget, down)
			require.NoError(t, err)
			_, err = r.step(time.Second).merger.Apply(r.Widget, pending)
			require.NoError(t, err)
			r.is(degraded, "False/AsExpected")
		}
		r.restart()
		r.step(time.Second).apply(down)
		r.is(degraded, "False/AsExpected")
	}
}

func TestTextsThatNeverHoldStillShareTheirWrites(t *testing.T) {
	r, writes := newRig(t, policyOf(leaves(A, B, C))), 0
	for i := range 8640 {
		var observed []metav1.Condition
		for k, leaf := range []conditions.Positive{A, B, C} { // Each begins at another time.
			observed = append(observed, leaf.False(reasons.Timeout, fmt.Sprint("attempt ", max(i-17*k, 0))))
		}
		result, err := r.step(10*time.Second).merger.Apply(r.Widget, observed...)
		require.NoError(t, err)
		if result.Changed {
			writes++
		}
	}
	assert.LessOrEqual(t, writes, 180, "each alone takes 150")
}

func TestLeafThatFailsAndWaitsInTurnQuietens(t *testing.T) {
	testenv.Slow(t)
	for _, rollups := range [][]merge.Rollup{merge.ReadyRollups(2 * time.Minute), damped} {
		for _, deadline := range []time.Duration{0, 10 * time.Minute} {
			for _, failures := range []int{1, 3, 5} { // in six passes
				r, writes := newRig(t, policyOf([]merge.Leaf{{Type: A, Deadline: deadline}}, rollups...)), 0
				for i := range 8640 {
					result, err := r.step(10*time.Second).merger.Apply(r.Widget, []metav1.Condition{down, pending}[min(i%6/failures, 1)])
					require.NoError(t, err)
					if result.Changed {
						writes++
					}
				}
				assert.LessOrEqual(t, writes, 320, "deadline %v, %d failures, %s", deadline, failures, rollups[0].Type)
			}
		}
	}
}

func TestRestartDoesNotLetABlockerHideAnOlderFailure(t *testing.T) {
	policy := policyOf([]merge.Leaf{{Type: A}, {Type: B, BlockedBy: []conditions.Type{A}}}, damped...)
	withAndWithoutRestarts(t, policy, func(r *rig, restart func()) {
		failing := B.FromError(errDown)
		r.apply(up, failing)
		r.step(time.Hour).apply(pending)
		r.step(time.Minute).apply(pending, failing) // B was skipped meanwhile, so it has a new transition time.
		restart()
		for range 2 {
			r.step(time.Minute).apply(pending, failing)
			r.is(degraded, "True/ReconcileError")
		}
	})
}

func TestRestartLetsABlockerGoOnHidingALaterFailure(t *testing.T) {
	policy := policyOf([]merge.Leaf{{Type: A}, {Type: B, BlockedBy: []conditions.Type{A}}}, damped...)
	withAndWithoutRestarts(t, policy, func(r *rig, restart func()) {
		r.apply(up, B.False(reasons.Pending, "soon"))
		r.step(time.Hour).apply(pending, B.FromError(errDown)) // B keeps its status, and so its transition time.
		restart()
		for range 5 {
			r.step(time.Minute).apply(pending, B.FromError(errDown))
			r.is(degraded, "False/AsExpected")
		}
	})
}

func TestRestartKeepsAnAlarmForLeavesThatFlapTogether(t *testing.T) {
	withAndWithoutRestarts(t, policyOf(leaves(A, B), damped[0]), func(r *rig, restart func()) {
		for range 3 {
			r.step(10*time.Second).apply(down, B.FromError(errDown))
			r.step(40*time.Second).apply(up, B.FromError(nil))
		}
		restart()
		r.step(time.Second).apply()
		r.is(available, "False/ReconcileError")
		r.step(2 * time.Minute).apply()
		r.is(available, "True/AsExpected")
	})
}
