package reconciletest_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
	"github.com/condkit/condkit/merge"
)

const SecretReady conditions.Positive = "SecretReady"

func newMerger(c clock.PassiveClock) *merge.Merger {
	m, err := merge.New(merge.Policy{
		Leaves:  []merge.Leaf{{Type: SecretReady}},
		Rollups: []merge.Rollup{{Type: conditions.Degraded, Grace: grace}},
		Clock:   c,
	})
	utilruntime.Must(err)
	return m
}

// applier uses a Merger without a Publisher.
type applier struct {
	client.Client
	merger *merge.Merger
}

func (r *applier) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	shop := &Shop{}
	if err := r.Get(ctx, req.NamespacedName, shop); err != nil {
		return reconcile.Result{}, err
	}
	missing := r.Get(ctx, webKey, &corev1.Secret{})
	merged, err := r.merger.Apply(shop, SecretReady.FromError(missing))
	if missing != nil && merged.RequeueAfter == 0 {
		merged.RequeueAfter = time.Minute
	}
	return reconcile.Result{RequeueAfter: merged.RequeueAfter}, errors.Join(err, r.Status().Update(ctx, shop))
}

func TestMergerOnTheSimulatedClockPasses(t *testing.T) {
	t.Parallel()
	reconciletest.Audit(
		t,
		setupOf(func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler { return &applier{c, newMerger(clk)} }),
	)
}

func TestWallClockIsNoticed(t *testing.T) {
	t.Parallel()
	for name, newReconciler := range map[string]func(client.Client) reconcile.Reconciler{
		"in a field": func(c client.Client) reconcile.Reconciler { return &applier{c, newMerger(nil)} },
		"in a wrapped reconciler": func(c client.Client) reconcile.Reconciler {
			return struct{ reconcile.Reconciler }{&applier{c, newMerger(nil)}}
		},
		"in a closure": func(c client.Client) reconcile.Reconciler {
			return reconcile.Func((&applier{c, newMerger(nil)}).Reconcile)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := setupOf(func(c client.Client, _ clock.PassiveClock) reconcile.Reconciler { return newReconciler(c) })
			_, checks := audit(t, s)
			assert.Equal(t, []string{"UsesSimulatedClock"}, checks)

			spied := &spy{}
			s.Others = nil
			reconciletest.NewTimeline(spied, s).Advance(time.Hour)
			require.Len(t, spied.failures, 1)
			assert.Contains(t, spied.failures[0], "merge.Policy.Clock")
		})
	}
}

// Its timers are dropped, so only the Merger itself can tell.
func TestMergerInAnExportedFieldIsAskedForItsClock(t *testing.T) {
	t.Parallel()
	type exported struct {
		reconcile.Func
		Merger *merge.Merger
	}
	for _, onWallClock := range []bool{true, false} {
		spied := &spy{}
		reconciletest.NewTimeline(spied, setupOf(func(_ client.Client, clk clock.PassiveClock) reconcile.Reconciler {
			if onWallClock {
				clk = nil
			}
			idle := func(context.Context, reconcile.Request) (reconcile.Result, error) { return reconcile.Result{}, nil }
			return &exported{idle, newMerger(clk)}
		})).Reconcile()
		assert.Equal(t, onWallClock, len(spied.failures) == 1, "%s", spied.failures)
	}
}

func TestJitterIsNoWallClockTimer(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	tl := reconciletest.NewTimeline(t, handWritten(func(o *outcome) {
		o.result.RequeueAfter = time.Minute + time.Duration(random.Int64N(int64(6*time.Second)))
	}))
	tl.Advance(3 * time.Hour)
	assert.Greater(t, len(tl.String()), 150*len("requeue: no write"))
}
