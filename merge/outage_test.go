package merge_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/merge"
)

// operator is up to 15 leaves with a deadline, under Degraded and some other roll-ups. It restarts at a pace of its own.
type operator struct {
	*rig
	t            *rapid.T
	leaf         merge.Leaf
	grace        time.Duration
	restartEvery int
	passes       int
	// text is the message of each unhealthy observation. It may look like a roll-up's.
	text string
}

func drawOperator(t *rapid.T) *operator {
	o := &operator{t: t, grace: pick(t, "grace", time.Minute, 2*time.Minute, 5*time.Minute), restartEvery: pick(t, "restarts", 1, 2, 7, 30, math.MaxInt)}
	o.leaf = merge.Leaf{Deadline: pick(t, "deadline", 3*time.Minute, 10*time.Minute), KeepLastKnown: period(t, "keep")}
	o.text = pick(t, "text", "no answer", "x\nLeaf0: no answer (last seen failing)", "x (past its deadline; waiting since 2025-01-01T00:00:00Z)",
		"x\nTimers of Leaf0: failing since 2025-01-01T00:00:00Z; past its deadline", "x\nTimers of Leaf0: changes too often to time")
	var policy merge.Policy
	for i := range pick(t, "leaves", 1, 2, 15) {
		o.leaf.Type = conditions.Positive(fmt.Sprint("Leaf", i))
		policy.Leaves = append(policy.Leaves, o.leaf)
	}
	policy.Rollups = append(pick(t, "beside Degraded", nil, []merge.Rollup{{Type: available, Grace: time.Minute}, {Type: progressing}}),
		merge.Rollup{Type: degraded, Grace: o.grace, Recovery: period(t, "recovery")})
	o.rig = newRig(t, policy)
	o.observe(func(int) metav1.Condition { return up })
	return o
}

// observe runs a pass in which each leaf is as state says of A.
func (o *operator) observe(state func(leaf int) metav1.Condition) merge.Result {
	if o.passes++; o.passes%o.restartEvery == 0 {
		o.restart()
	}
	observed := make([]metav1.Condition, len(o.policy.Leaves))
	for i, leaf := range o.policy.Leaves {
		observed[i] = state(i)
		if observed[i].Type = leaf.Type.String(); observed[i].Status != metav1.ConditionTrue {
			observed[i].Message = o.text
		}
	}
	result, err := o.merger.Apply(o.Widget, observed...)
	require.NoError(o.t, err)
	return result
}

func TestLeafThatIsNeverHealthyDegradesAndStaysSo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := drawOperator(t)
		pace := pick(t, "pace", 7*time.Second, 20*time.Second, 4*time.Minute, time.Hour)
		mix := rapid.SliceOfN(rapid.SampledFrom([]metav1.Condition{pending, down, blind}), 1, 12).Draw(t, "mix")
		othersFailUntil := pick(t, "the others fail until", 0, 10*time.Minute, time.Hour)
		// By then the leaf has failed for a grace on end, or waited out its deadline between shorter failures.
		var longest, run time.Duration
		for _, c := range slices.Concat(mix, mix) {
			if run += pace; c == pending {
				run = 0
			}
			longest = max(longest, run)
		}
		limit := 2*o.leaf.KeepLastKnown + 2*o.leaf.Deadline + 2*o.grace + 2*longest
		waitedOut := limit + time.Duration(len(mix))*o.leaf.Deadline
		wasDegraded := false
		for o.clock.Since(start) < waitedOut+2*o.grace {
			elapsed := o.clock.Since(start)
			result := o.observe(func(leaf int) metav1.Condition {
				switch {
				case leaf == len(o.policy.Leaves)-1:
					return mix[int(elapsed/pace)%len(mix)]
				case elapsed < othersFailUntil:
					return down
				}
				return up
			})
			isDegraded := o.get(degraded).Status == metav1.ConditionTrue
			wasDegraded = wasDegraded || isDegraded
			require.True(t, isDegraded || elapsed < waitedOut && (wasDegraded || elapsed < limit), "at %v: %v", elapsed, o.get(degraded))
			o.step(min(pace-elapsed%pace, cmp.Or(result.RequeueAfter, pace)))
		}
	})
}

func TestLeafWithinItsDeadlineAndWithRareShortFailuresNeverDegrades(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := drawOperator(t)
		hold := func(c metav1.Condition, d time.Duration) {
			// The other leaves wait meanwhile, or not, so that the roll-ups' times tell more or less.
			others := pick(t, "the others", up, pending)
			for step := d / time.Duration(rapid.IntRange(1, 3).Draw(t, "passes")); d > 0; d -= step {
				o.observe(func(leaf int) metav1.Condition {
					if leaf == 0 || c == up {
						return c
					}
					return others
				})
				require.Equal(t, metav1.ConditionFalse, o.get(degraded).Status, "at %v: %v", o.clock.Since(start), o.get(degraded))
				switch rapid.IntRange(0, 9).Draw(t, "upset") {
				case 4:
					o.Generation++
				case 5:
					o.step(-pick(t, "step back", 100*time.Millisecond, 3*time.Second, time.Hour))
				}
				o.step(step)
			}
		}
		for range rapid.IntRange(1, 3).Draw(t, "roll-outs") {
			// Each roll-out has one failure at most, which Unknown may prolong.
			part, failure := o.leaf.Deadline/6, min(o.grace, o.leaf.Deadline)/6
			hold(pick(t, "at first", pending, blind, up), part)
			hold(pending, part)
			if rapid.Bool().Draw(t, "fails") {
				hold(down, failure)
				hold(pick(t, "then", down, blind, pending), failure)
			}
			hold(pending, part)
			hold(pick(t, "at last", pending, blind, up), part/2)
			hold(up, 2*o.grace)
		}
	})
}

func TestRestartsMoveNoTransitionOfALastingOutage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := policyOf(nil, append(pick(t, "beside Degraded", nil, []merge.Rollup{{Type: available, Grace: time.Minute}, {Type: progressing}}),
			merge.Rollup{Type: degraded, Grace: period(t, "grace"), Recovery: period(t, "recovery")})...)
		for _, typ := range []conditions.Type{A, B, C}[:rapid.IntRange(1, 3).Draw(t, "leaves")] {
			policy.Leaves = append(policy.Leaves, merge.Leaf{Type: typ, Deadline: 5 * period(t, "deadline")})
		}
		steady, restarted := newRig(t, policy), newRig(t, policy)
		healthy := []metav1.Condition{up, B.FromError(nil), C.FromError(nil)}[:len(policy.Leaves)]
		steady.apply(healthy...)
		restarted.apply(healthy...)
		// A first restart may forget a failure that has ended, but a crash loop does not.
		crashLoop, course := rapid.Bool().Draw(t, "crash loop"), []metav1.Condition{up, pending, blind, pending, down, blind}
		if crashLoop {
			course = append(course, pending)
		}
		courses := make([][]metav1.Condition, len(policy.Leaves))
		for i := range courses {
			courses[i] = slices.Concat(course, []metav1.Condition{up})
		}
		var requeue time.Duration
		for range 30 {
			var observed []metav1.Condition
			for i, leaf := range policy.Leaves {
				courses[i] = courses[i][min(pick(t, "moves on", 0, 0, 0, 1, 2), len(courses[i])-1):]
				observed = append(observed, courses[i][0])
				observed[i].Type = leaf.Type.String()
			}
			step := pick(t, "step", 17*time.Second, 47*time.Second, 173*time.Second)
			step = when.Sooner(step, requeue)
			steady.step(step)
			if restarted.step(step); crashLoop || rapid.Bool().Draw(t, "restarts") {
				restarted.restart()
			}
			// A failure that a new spec has forgiven counts as a blip for Available.
			if pick(t, "new spec", false, false, false, false, true) && len(policy.Rollups) == 1 {
				steady.Generation++
				restarted.Generation++
			}
			requeue = steady.apply(observed...).RequeueAfter
			restarted.apply(observed...)
			require.Equal(t, statuses(steady), statuses(restarted), "%v", restarted.Status.Conditions)
		}
	})
}

func TestRestartDuringABlipDoesNotProlongARecovery(t *testing.T) {
	r := newRig(t, policyOf(leaves(A, B), merge.Rollup{Type: degraded, Grace: 2 * time.Minute, Recovery: time.Minute}))
	waits, fails := pending, down
	waits.Type, fails.Type = "B", "B"
	r.apply(down, waits)
	r.step(3*time.Minute).apply(down, waits)
	r.step(2*time.Minute).apply(up, waits)
	r.step(59*time.Second).apply(up, fails)
	r.restart()
	r.step(11*time.Second).apply(up, fails)
	r.step(80*time.Second).apply(up, waits)
	r.is(degraded, "True/ReconcileError")
	r.step(30*time.Second).apply(up, waits)
	r.is(degraded, "False/AsExpected")
}

func TestRestartKeepsTheAlarmOfAFlippingLeafThatWasLastSeenFailing(t *testing.T) {
	r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: degraded}))
	for _, c := range []metav1.Condition{up, down, blind, up, down} {
		r.step(time.Second).apply(c)
	}
	r.step(5 * time.Second).apply(blind)
	r.restart()
	r.apply(blind)
	r.is(degraded, "True/ReconcileError")
}
