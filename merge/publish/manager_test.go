package publish_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
)

type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Widget `json:"items"`
}

func (l *WidgetList) DeepCopyObject() runtime.Object {
	c := *l
	c.Items = make([]Widget, len(l.Items))
	for i := range l.Items {
		c.Items[i] = *l.Items[i].copy()
	}
	return &c
}

// managed is a controller of Widgets under a running manager. Its own writes do not
// wake it and its queue retries an error only after a day, so any other pass is one that End asked for.
type managed struct {
	status *publish.Publisher[*Widget]
	body   func(context.Context, *widgetPass) error
	// withoutSource leaves the Publisher's Source out. defaultQueue leaves controller-runtime its own queue, on the real clock.
	withoutSource, defaultQueue bool

	passes atomic.Int64
}

func (f *fixture) run(m *managed) {
	scheme := f.clientFor(f.server.Config).Scheme()
	scheme.AddKnownTypeWithName(f.kind.GroupVersion().WithKind("WidgetList"), &WidgetList{})
	mgr, err := ctrl.NewManager(f.server.Config, ctrl.Options{
		Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"},
		Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{f.namespace: {}}},
	})
	require.NoError(f, err)

	options := controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](24*time.Hour, 24*time.Hour)}
	if !m.defaultQueue {
		options.NewQueue = func(_ string, limiter workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			return &countingQueue{workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[reconcile.Request]{Clock: f.clock}), &m.passes}
		}
	}
	b := ctrl.NewControllerManagedBy(mgr).Named(f.namespace).WithOptions(options).For(&Widget{}, builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	if !m.withoutSource {
		b = b.WatchesRawSource(m.status.Source())
	}
	require.NoError(f, b.Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		w := &Widget{}
		if err := mgr.GetClient().Get(ctx, req.NamespacedName, w); err != nil {
			return reconcile.Result{}, err
		}
		return inPass(ctx, m.status, w, func(pass *widgetPass) error { return m.body(ctx, pass) })
	})))

	stopped := make(chan error)
	go func() { stopped <- mgr.Start(f.Context()) }()
	f.Cleanup(func() { assert.NoError(f, <-stopped) })
}

// countingQueue counts a pass once its requeue is booked, so that a test can then move the clock.
type countingQueue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
	passes *atomic.Int64
}

func (q *countingQueue) Done(req reconcile.Request) {
	q.TypedRateLimitingInterface.Done(req)
	q.passes.Add(1)
}

func (f *fixture) awaitPass(m *managed, n int64) {
	f.Helper()
	require.Eventually(f, func() bool { return m.passes.Load() >= n }, time.Minute, 5*time.Millisecond, "pass %d", n)
	require.Equal(f, n, m.passes.Load())
}

// queueHeartbeat is a step of the clock that a work queue is sure to notice, whenever it set its timer.
const queueHeartbeat = 10 * time.Second

func TestEightStepsRideOutOneConflict(t *testing.T) {
	for name, returnsError := range map[string]bool{"the reconciler stops": false, "the reconciler returns the error": true} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, mapList)
			policy := merge.Policy{Leaves: []merge.Leaf{{Type: Reconciled}}, Rollups: merge.ReadyRollups(0)}
			var steps []conditions.Type
			var children []*corev1.ConfigMap
			for i := range 8 {
				step := conditions.Positive(fmt.Sprintf("Step%dDone", i))
				policy.Leaves = append(policy.Leaves, merge.Leaf{Type: step, BlockedBy: slices.Clone(steps)})
				child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: fmt.Sprint("child-", i)}}
				require.NoError(t, f.admin.Create(t.Context(), child))
				steps, children = append(steps, step), append(children, child)
			}
			var conflicts atomic.Int64
			m := &managed{status: publish.New[*Widget](f.client, f.merger(policy), publish.Options{ErrorsTo: Reconciled, Recorder: f})}
			m.body = func(ctx context.Context, pass *widgetPass) error {
				for i, step := range steps {
					err := f.admin.Update(ctx, children[i])
					if apierrors.IsConflict(err) {
						conflicts.Add(1)
						children[i].ResourceVersion = ""
					}
					switch {
					case pass.Step(step, err):
					case returnsError:
						return fmt.Errorf("step %d: %w", i, err)
					default:
						return nil
					}
				}
				return nil
			}
			f.create()
			f.run(m)
			f.awaitPass(m, 1)
			before := f.live().Status.Conditions
			require.True(t, conditions.IsHealthy(before, conditions.Ready))
			require.Len(t, f.events, len(before))

			theirs := children[3].DeepCopy()
			theirs.Data = map[string]string{"changed": "by another"}
			require.NoError(t, f.admin.Update(t.Context(), theirs))
			f.clock.Step(time.Hour)
			f.changeSpec()
			f.awaitPass(m, 2)
			assert.Equal(t, summary(before), summary(f.live().Status.Conditions))
			assert.EqualValues(t, 1, f.live().Status.ObservedGeneration, "five steps have not seen the new spec")

			f.clock.Step(queueHeartbeat)
			f.awaitPass(m, 3)
			for i := range before {
				before[i].ObservedGeneration = 2
			}
			assert.Equal(t, before, f.live().Status.Conditions)
			assert.EqualValues(t, 2, f.live().Status.ObservedGeneration)
			assert.Len(t, f.events, len(before))
			assert.EqualValues(t, 1, conflicts.Load())
		})
	}
}

func degradedAfter(grace time.Duration) merge.Policy {
	return merge.Policy{Leaves: []merge.Leaf{{Type: Reconciled}}, Rollups: []merge.Rollup{{Type: conditions.Degraded, Grace: grace}}}
}

func (f *fixture) alwaysFailing(m *merge.Merger) *managed {
	f.create()
	return &managed{
		status: publish.New[*Widget](f.client, m, publish.Options{ErrorsTo: Reconciled}),
		body:   func(context.Context, *widgetPass) error { return errDown },
	}
}

func (f *fixture) isDegraded() bool {
	return find(f.live(), conditions.Degraded).Status == metav1.ConditionTrue
}

func TestGraceEndsOnTimeWhileReconcileFails(t *testing.T) {
	const grace = 58 * time.Minute

	t.Run("with the Source", func(t *testing.T) {
		f := setUp(t, mapList)
		m := f.alwaysFailing(f.merger(degradedAfter(grace)))
		f.run(m)
		f.awaitPass(m, 1)
		// The retries slow down to one in five minutes, so the next is due two minutes after the grace.
		for i := range int64(11) {
			f.clock.Step(5 * time.Minute)
			f.awaitPass(m, 2+i)
		}
		require.False(t, f.isDegraded())
		f.clock.SetTime(start.Add(grace))
		f.awaitPass(m, 13)
		assert.True(t, f.isDegraded())
		assert.WithinDuration(t, start.Add(grace), find(f.live(), conditions.Degraded).LastTransitionTime.Time, 0)
	})

	t.Run("without it the grace outlasts its end", func(t *testing.T) {
		f := setUp(t, mapList)
		m := f.alwaysFailing(f.merger(degradedAfter(grace)))
		m.withoutSource = true
		f.run(m)
		f.awaitPass(m, 1)
		f.clock.Step(2 * grace)
		assert.Never(t, func() bool { return m.passes.Load() > 1 }, 200*time.Millisecond, 10*time.Millisecond)
		f.clock.Step(24 * time.Hour)
		f.awaitPass(m, 2)
		assert.True(t, f.isDegraded())
	})

	// Newer versions of controller-runtime have a queue of their own, which takes no clock.
	t.Run("on controller-runtime's own queue", func(t *testing.T) {
		f := setUp(t, mapList)
		merger, err := merge.New(degradedAfter(2 * time.Second))
		require.NoError(t, err)
		m := f.alwaysFailing(merger)
		m.defaultQueue = true
		f.run(m)
		assert.Eventually(t, f.isDegraded, time.Minute, 50*time.Millisecond)
	})
}
