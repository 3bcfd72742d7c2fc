package merge_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/merge"
)

// drawOperator draws one leaf with a deadline, under Available, Progressing and Degraded.
func drawOperator(t *rapid.T) (r *rig, leaf merge.Leaf, grace time.Duration) {
	leaf = merge.Leaf{Type: A, Deadline: pick(t, "deadline", 3*time.Minute, 10*time.Minute), KeepLastKnown: period(t, "keep")}
	grace = pick(t, "grace", time.Minute, 2*time.Minute, 5*time.Minute)
	r = newRig(t, policyOf([]merge.Leaf{leaf}, merge.Rollup{Type: available, Grace: time.Minute}, merge.Rollup{Type: progressing},
		merge.Rollup{Type: degraded, Grace: grace, Recovery: period(t, "recovery")}))
	r.apply(up)
	return r, leaf, grace
}

// upset may restart the operator, change the spec or step the clock back. It reports whether the timers may start again.
func upset(t *rapid.T, r *rig, oneIn int) bool {
	switch rapid.IntRange(0, 3*oneIn).Draw(t, "upset") {
	case oneIn:
		r.restart()
		return true
	case oneIn + 1:
		r.Generation++
		return true
	case oneIn + 2:
		r.step(-pick(t, "step back", 100*time.Millisecond, 3*time.Second, time.Hour))
	}
	return false
}

func TestLeafThatIsNeverHealthyAlwaysDegrades(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, leaf, grace := drawOperator(t)
		// Failing for less than half of the time leaves half of it for waiting.
		limit := leaf.KeepLastKnown + 2*leaf.Deadline + 2*grace
		pace := pick(t, "pace", 3*time.Second, 20*time.Second, 4*time.Minute, time.Hour)
		mix := rapid.SliceOfN(rapid.SampledFrom([]metav1.Condition{pending, down, blind}), 1, 12).Draw(t, "mix")
		var sinceUpset time.Duration
		for pass := 0; ; pass++ {
			result, err := r.merger.Apply(r.Widget, mix[pass%len(mix)])
			require.NoError(t, err)
			if r.get(degraded).Status == metav1.ConditionTrue {
				return
			}
			require.Less(t, sinceUpset, limit, "%v", r.Status.Conditions)

			step := pace
			if result.RequeueAfter > 0 {
				step = min(step, result.RequeueAfter)
			}
			r.step(step)
			if sinceUpset += step; pass < 20 && upset(t, r, 4) {
				sinceUpset = 0
			}
		}
	})
}

func TestLeafWithinItsDeadlineAndWithRareShortFailuresNeverDegrades(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, leaf, grace := drawOperator(t)
		hold := func(c metav1.Condition, d time.Duration) {
			for step := d / time.Duration(rapid.IntRange(1, 3).Draw(t, "passes")); d > 0; d -= step {
				r.apply(c)
				r.is(degraded, "False/AsExpected")
				upset(t, r, 3)
				r.step(step)
			}
		}
		for range rapid.IntRange(1, 3).Draw(t, "roll-outs") {
			// Each roll-out has one failure at most, which Unknown may prolong.
			part, failure := leaf.Deadline/6, min(grace, leaf.Deadline)/6
			hold(pick(t, "at first", pending, blind, up), part)
			hold(pending, part)
			if rapid.Bool().Draw(t, "fails") {
				hold(down, failure)
				hold(pick(t, "then", down, blind, pending), failure)
			}
			hold(pending, part)
			hold(pick(t, "at last", pending, blind, up), part/2)
			hold(up, 2*grace)
		}
	})
}
