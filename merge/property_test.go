package merge_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// TestMain seeds the generated tests. The flags -rapid.seed and -rapid.checks explore further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true", "rapid.shrinktime": "3s"} {
		if err := flag.Set(name, value); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
	}
	m.Run()
}

// play runs random passes, clock steps, spec changes and restarts on all the rigs, and calls each with every pass.
func play(t *rapid.T, each func(observed []metav1.Condition), rigs ...*rig) {
	for range rapid.IntRange(1, 25).Draw(t, "passes") {
		step := pick(t, "step", 0, 300*time.Millisecond, 5*time.Second, 20*time.Second, 50*time.Second, 5*time.Minute)
		event := pick(t, "event", "", "", "", "", "", "", "restart", "spec")
		for _, r := range rigs {
			switch r.step(step); event {
			case "restart":
				r.restart()
			case "spec":
				r.Generation++
			}
		}
		each(drawPass(t, rigs[0].policy, true))
	}
}

// That a merge can be repeated, and that a second one changes nothing, rig.apply checks in every test.
func TestResultIsValidAndKeepsForeignEntries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keeper := stored(metav1.Condition{Type: "Keeper", Status: "False", Reason: "R", Message: "token=theirs"}, hourAgo, 9)
		r := newRig(t, drawPolicy(t), slices.Concat([]metav1.Condition{keeper}, drawStored(t))...)
		play(t, func(observed []metav1.Condition) {
			if r.apply(observed...).Changed {
				require.Empty(t, validation.ValidateConditions(r.Status.Conditions, nil))
			}
			require.Equal(t, keeper, r.Status.Conditions[0])
		}, r)
	})
}

func TestOrderOfObservationsAndTheStructDoNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := drawPolicy(t)
		plain, other := newRig(t, policy), newRig(t, policy)
		var list []embedding
		play(t, func(observed []metav1.Condition) {
			marked := len(list)
			// rig.apply would repeat the merge, which resets the rate limit's back-off in only one of the two Mergers.
			want, err := plain.merger.Apply(plain.Widget, observed...)
			require.NoError(t, err)
			got, err := merge.ApplyList(other.merger, &list, merge.Subject{Generation: other.Generation},
				rapid.Permutation(observed).Draw(t, "order")...)
			require.NoError(t, err)
			require.Equal(t, want, got)
			for i := range list {
				require.Equal(t, plain.Status.Conditions[i], list[i].Condition)
				require.True(t, i >= marked || list[i].Extra == list[i].Type, "an extra field was lost")
				list[i].Extra = list[i].Type
			}
		}, plain, other)
	})
}

func TestRequeueAfterIsTheNextChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t, drawPolicy(t))
		play(t, func(observed []metav1.Condition) {
			wait := r.apply(observed...).RequeueAfter
			for range rapid.IntRange(0, 3).Draw(t, "requeues") {
				if wait == 0 {
					require.False(t, r.step(time.Hour).apply(observed...).Changed, "a change that no requeue announced")
					return
				}
				require.Equal(t, merge.Result{RequeueAfter: 1}, r.step(wait-1).apply(observed...), "just before the requeue: %v", r.Status.Conditions)
				result := r.step(1).apply(observed...)
				require.True(t, result.Changed, "a requeue for nothing: %v", r.Status.Conditions)
				wait = result.RequeueAfter
			}
		}, r)
	})
}

func statuses(r *rig) (list []string) {
	for _, c := range r.Status.Conditions {
		list = append(list, c.Type+"="+string(c.Status))
	}
	return list
}

func TestRestartCostsAtMostOnePeriod(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := drawPolicy(t)
		steady, restarted := newRig(t, policy), newRig(t, policy)
		var last []metav1.Condition
		var wait time.Duration
		latest := map[string]metav1.Condition{}
		play(t, func(observed []metav1.Condition) {
			last = observed
			for _, c := range observed {
				latest[c.Type] = c
			}
			steady.apply(observed...)
			wait = restarted.apply(observed...).RequeueAfter
		}, steady, restarted)

		before := restarted.copy()
		restarted.restart()
		restarted.apply(last...)
		for i, c := range before.Status.Conditions {
			if after := restarted.Status.Conditions[i]; after.Status == c.Status {
				require.Equal(t, c.LastTransitionTime, after.LastTransitionTime)
			} else if i >= len(policy.Leaves) && slices.Equal(before.Status.Conditions[:len(policy.Leaves)], restarted.Status.Conditions[:len(policy.Leaves)]) {
				rollup := policy.Rollups[i-len(policy.Leaves)].Type
				wasAboutToEnd := wait > 0 && wait < time.Second // Times are stored in whole seconds.
				require.True(t, rollup == progressing || wasAboutToEnd || after.Status != rollup.HealthyStatus(), "a restart took back %s: %s", c.Type, c.Message)
			}
		}
		// What was held back or kept in memory alone is lost, so from here on each leaf is observed as it last was.
		last = slices.Collect(maps.Values(latest))
		// The longest chain of timers: last known, deadline, grace, recovery.
		for range (2 + 4 + 2 + 2) * 4 {
			steady.step(15 * time.Second).apply(last...)
			restarted.step(15 * time.Second).apply(last...)
		}
		require.Equal(t, statuses(steady), statuses(restarted))
	})
}

func TestNoObservationsMakeUnboundedWrites(t *testing.T) {
	testenv.Slow(t)
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t, drawPolicy(t))
		cycle := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) []metav1.Condition { return drawPass(t, r.policy, true) }), 2, 5).Draw(t, "cycle")
		late := 0
		for i := range 300 {
			result, err := r.step(time.Millisecond).merger.Apply(r.Widget, cycle[i%len(cycle)]...)
			require.NoError(t, err)
			if result.Changed && i >= 200 {
				late++
			}
		}
		require.Zero(t, late, "still writing after 200 passes in a fifth of a second")
	})
}

// A pattern that matches nothing turns off the shortcut for steady passes.
func TestSteadyPassGivesWhatAFullMergeGives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := drawPolicy(t)
		policy.Leaves[0].Optional, policy.Leaves[0].HealthyReason = rapid.Bool().Draw(t, "optional"), pick[reasons.Reason](t, "own reason", "", "Fine")
		thorough, list := policy, drawStored(t)
		thorough.Patterns.Secrets = []*regexp.Regexp{regexp.MustCompile(`\b\B`)}
		quick, full := newRig(t, policy, list...), newRig(t, thorough, slices.Clone(list)...)
		play(t, func(observed []metav1.Condition) {
			if pick(t, "all healthy", true, true, false) {
				observed = nil
				for _, leaf := range policy.Leaves {
					observed = append(observed, metav1.Condition{
						Type: leaf.Type.String(), Status: leaf.Type.HealthyStatus(), Reason: pick(t, "reason", "AsExpected", "AsExpected", "Synced"), Message: pick(t, "message", "", "", "fine", "password=hunter2", "x\nTimers of Leaf0: past its deadline"),
					})
				}
			}
			if len(observed) > 0 && pick(t, "an earlier writer has stored it as it is", false, false, true) {
				for _, r := range []*rig{quick, full} {
					if c := meta.FindStatusCondition(r.Status.Conditions, observed[0].Type); c != nil {
						c.Message = observed[0].Message
					}
				}
			}
			require.Equal(t, full.apply(observed...), quick.apply(observed...))
			require.Equal(t, full.Status, quick.Status)
		}, quick, full)
	})
}

func TestRecoveryThatWasHeldBackOutlastsAFailedWrite(t *testing.T) {
	r := newRig(t, merge.Policy{Leaves: []merge.Leaf{{Type: A}}})
	for range 5 {
		r.apply(down)
		r.apply(up)
	}
	require.Equal(t, metav1.ConditionFalse, r.get(A).Status)
	r.step(time.Minute).apply() // It also merges into the unwritten object again.
	require.Equal(t, metav1.ConditionTrue, r.get(A).Status)
}
