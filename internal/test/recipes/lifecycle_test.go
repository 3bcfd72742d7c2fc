package recipes

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

const finalizer, pauseAnnotation = "example.com/database", "example.com/paused"

var policy = merge.Policy{
	Leaves: []merge.Leaf{
		{Type: DatabaseReady, Deadline: 10 * time.Minute},
		{Type: conditions.Paused, Optional: true},
	},
	Rollups:  merge.ReadyRollups(5 * time.Minute),
	PausedBy: conditions.Paused,
}

type ShopReconciler struct {
	status                         *publish.Publisher[*Shop]
	ensureDatabase, deleteDatabase func(context.Context, *Shop) error
}

func (r *ShopReconciler) reconcile(ctx context.Context, shop *Shop) (result reconcile.Result, err error) {
	pass := r.status.Begin(shop)
	defer pass.End(ctx, &result, &err)
	defer func() {
		if pass.Flush(ctx) == nil { // If it fails, End tries again and returns the error.
			shop.Status.Phase = phaseOf(shop)
		}
	}()

	if _, paused := shop.Annotations[pauseAnnotation]; paused {
		pass.Observe(conditions.Paused.True(reasons.Paused, "the annotation "+pauseAnnotation+" is set"))
		return result, nil
	}
	pass.Observe(conditions.Paused.Absent())

	if !shop.DeletionTimestamp.IsZero() {
		state := r.deleteDatabase(ctx, shop) // reasons.Deleting while it is under way
		if state == nil {
			controllerutil.RemoveFinalizer(shop, finalizer)
			state = reasons.Deleting.Errorf("the database is deleted")
		}
		pass.Step(DatabaseReady, state)
		return result, nil
	}
	if controllerutil.AddFinalizer(shop, finalizer) {
		if err := pass.Flush(ctx); err != nil {
			return result, client.IgnoreNotFound(err)
		}
	}
	pass.Step(DatabaseReady, r.ensureDatabase(ctx, shop))
	return result, nil
}

func phaseOf(shop *Shop) string {
	switch list := shop.Status.Conditions; {
	case !shop.DeletionTimestamp.IsZero():
		return "Deleting"
	case meta.IsStatusConditionTrue(list, "Stalled"):
		return "Failed"
	case conditions.IsHealthy(list, conditions.Ready):
		return "Running"
	default:
		return "Pending"
	}
}

func (f *fixture) live() *Shop {
	shop := &Shop{ObjectMeta: f.meta}
	require.NoError(f, f.client.Get(f.Context(), client.ObjectKeyFromObject(shop), shop))
	return shop
}

func (f *fixture) update(change func(*Shop)) {
	shop := f.live()
	change(shop)
	require.NoError(f, f.client.Update(f.Context(), shop))
}

// reconciler creates a Shop, and returns a function that runs one pass in which the database is as it is told.
func (f *fixture) reconciler() func(database error) time.Duration {
	require.NoError(f, f.client.Create(f.Context(), &Shop{ObjectMeta: f.meta}))
	r := &ShopReconciler{status: publish.New[*Shop](f.client, f.merger(policy), publish.Options{})}
	return func(database error) time.Duration {
		r.deleteDatabase = func(context.Context, *Shop) error { return database }
		r.ensureDatabase = func(context.Context, *Shop) error {
			assert.Contains(f, f.live().Finalizers, finalizer, "the finalizer is stored before there is a database")
			return database
		}
		result, err := r.reconcile(f.Context(), f.live())
		require.NoError(f, err)
		return result.RequeueAfter
	}
}

func (f *fixture) shows() string {
	shop := f.live()
	return shop.Status.Phase + ": " + says(shop.Status.Conditions)
}

var errStarting = reasons.Pending.Errorf("the database is starting")

func TestPauseStopsTheDeadline(t *testing.T) {
	f := setUp(t)
	sync := f.reconciler()
	assert.Equal(t, 10*time.Minute, sync(errStarting))
	f.clock.Step(4 * time.Minute)
	f.update(func(shop *Shop) { shop.Annotations = map[string]string{pauseAnnotation: ""} })
	assert.Zero(t, sync(nil))
	f.clock.Step(30 * time.Minute)
	assert.Zero(t, sync(nil))
	assert.Equal(t, "Pending: Paused Reconciling (Pending)", f.shows())

	f.update(func(shop *Shop) { shop.Annotations = nil })
	assert.Equal(t, 6*time.Minute, sync(errStarting))
	assert.Nil(t, meta.FindStatusCondition(f.live().Status.Conditions, "Paused"))
}

func TestDeletingObjectIsNotReady(t *testing.T) {
	f := setUp(t)
	sync := f.reconciler()
	sync(nil)
	f.update(func(shop *Shop) { controllerutil.AddFinalizer(shop, "example.com/theirs") })
	require.NoError(t, f.client.Delete(t.Context(), f.live()))

	assert.Equal(t, 10*time.Minute, sync(reasons.Deleting.Errorf("taking a last backup")))
	assert.Equal(t, "Deleting: Reconciling (Deleting)", f.shows())
	assert.Equal(t, time.Second, sync(reasons.Forbidden.Errorf("no right to delete it")))
	assert.Equal(t, "Deleting: (Forbidden)", f.shows())
	sync(nil)
	assert.Equal(t, "Deleting: Reconciling (Deleting)", f.shows())
	assert.Equal(t, []string{"example.com/theirs"}, f.live().Finalizers)
}

func TestLastFinalizerGoesWithoutAnError(t *testing.T) {
	f := setUp(t)
	sync := f.reconciler()
	sync(nil)
	shop := f.live()
	require.NoError(t, f.client.Delete(t.Context(), shop))
	sync(nil)
	assert.True(t, apierrors.IsNotFound(f.client.Get(t.Context(), client.ObjectKeyFromObject(shop), shop)))
}

func TestPhaseFollowsTheRollupsOfTheSamePass(t *testing.T) {
	f := setUp(t)
	sync := f.reconciler()
	sync(nil)
	assert.Equal(t, "Running: DatabaseReady Ready (AsExpected)", f.shows())
	version := f.live().ResourceVersion
	assert.Zero(t, sync(nil))
	assert.Equal(t, version, f.live().ResourceVersion)

	errDown := reasons.Timeout.Wrap(errors.New("no answer"))
	assert.Equal(t, time.Second, sync(errDown))
	assert.Equal(t, "Pending: (Timeout)", f.shows())
	f.clock.Step(5 * time.Minute)
	sync(errDown)
	assert.Equal(t, "Failed: Stalled (Timeout)", f.shows())
}
