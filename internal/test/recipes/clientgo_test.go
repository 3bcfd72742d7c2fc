package recipes

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

func updateStatus(ctx context.Context, services corev1client.ServiceInterface, merger *merge.Merger, cached *corev1.Service, observed ...metav1.Condition) (result merge.Result, err error) {
	service := cached.DeepCopy()
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		if service == nil {
			result = merge.Result{}
			if service, err = services.Get(ctx, cached.Name, metav1.GetOptions{}); err != nil || service.UID != cached.UID {
				return err
			}
		}
		if result, err = merger.ApplyAsOf(service, cached.Generation, observed...); err != nil || !result.Changed {
			return err
		}
		_, err = services.UpdateStatus(ctx, service, metav1.UpdateOptions{})
		service = nil // A retry reads it from the server.
		return err
	})
	return result, err
}

func TestPlainClientGo(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	core, err := corev1client.NewForConfig(f.server.Config)
	require.NoError(t, err)
	services := core.Services(f.meta.Namespace)
	create := func() *corev1.Service {
		service, err := services.Create(ctx, &corev1.Service{ObjectMeta: f.meta, Spec: corev1.ServiceSpec{ClusterIP: "None"}}, metav1.CreateOptions{})
		require.NoError(t, err)
		return service
	}
	live := func() *corev1.Service {
		service, err := services.Get(ctx, f.meta.Name, metav1.GetOptions{})
		require.NoError(t, err)
		return service
	}
	merger := f.merger(merge.Policy{Leaves: []merge.Leaf{{Type: DatabaseReady}}, Rollups: merge.ReadyRollups(time.Minute)})
	sync := func(cached *corev1.Service, problem error) merge.Result {
		result, err := updateStatus(ctx, services, merger, cached, DatabaseReady.FromError(problem))
		require.NoError(t, err)
		return result
	}

	stale := create()
	theirs := live()
	conditions.Set(&theirs.Status.Conditions, conditions.Positive("Theirs").FromError(nil))
	_, err = services.UpdateStatus(ctx, theirs, metav1.UpdateOptions{})
	require.NoError(t, err)
	assert.Len(t, sync(stale, nil).Transitions, 4)
	assert.Equal(t, "DatabaseReady Ready Theirs (AsExpected)", says(live().Status.Conditions))
	assert.Empty(t, stale.Status.Conditions, "the cache's object is not changed")

	version := live().ResourceVersion
	assert.Zero(t, sync(live(), nil))
	assert.Equal(t, version, live().ResourceVersion)

	f.clock.Step(sync(live(), reasons.Timeout.Errorf("no answer")).RequeueAfter)
	sync(live(), reasons.Timeout.Errorf("no answer"))
	assert.Equal(t, "Stalled Theirs (Timeout)", says(live().Status.Conditions))

	require.NoError(t, services.Delete(ctx, f.meta.Name, metav1.DeleteOptions{}))
	create()
	assert.Zero(t, sync(stale, nil))
	assert.Empty(t, live().Status.Conditions, "another object of the same name was not observed")
}
