package workload_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/reasons"
)

func TestCollectorReadsOnlyWhileUnhealthy(t *testing.T) {
	crashing := pod("web-a", backingOff(exited(1, "")))
	var requests []string
	var eventsErr error
	workloads := workload.FromReader(fake.NewClientBuilder().WithObjects(&crashing).WithInterceptorFuncs(interceptor.Funcs{
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			o := (&client.ListOptions{}).ApplyOptions(opts)
			requests = append(requests, fmt.Sprintf("%T in %s with %q", list, o.Namespace, o.LabelSelector))
			if _, ok := list.(*corev1.EventList); ok && eventsErr != nil {
				return eventsErr
			}
			return c.List(ctx, list, opts...)
		},
	}).Build())

	assert.NoError(t, workloads.Check(t.Context(), deployment(1, 1)))
	assert.NoError(t, workloads.Check(t.Context(), claim("Bound")))
	assert.Empty(t, requests)

	assert.Equal(t, reasons.CrashLoopBackOff, reasons.Of(workloads.Check(t.Context(), deployment(1, 0))))
	assert.Equal(t, []string{`*v1.PodList in shop with "app=web"`, `*v1.EventList in shop with ""`}, requests)

	eventsErr = reasons.Timeout.Wrap(errors.New("no answer"))
	err := workloads.Check(t.Context(), deployment(1, 0))
	assert.Equal(t, reasons.CrashLoopBackOff, reasons.Of(err))
	assert.ErrorIs(t, err, eventsErr)
}

func TestCollectorFindsThePodsOfAJobWithoutASelector(t *testing.T) {
	own, other := pod("web-a", backingOff(exited(1, ""))), pod("other-a", backingOff(exited(1, "")))
	own.Labels["job-name"], other.Labels["job-name"] = "web", "other"
	workloads := workload.FromReader(fake.NewClientBuilder().WithObjects(&own, &other).Build())
	assert.ErrorContains(t, workloads.Check(t.Context(), &batchv1.Job{ObjectMeta: meta("web")}), "1 failing: web-a (")
}

func TestCollectorWithoutAClient(t *testing.T) {
	for _, c := range []workload.Collector{{}, workload.FromReader(client.Reader(nil))} {
		assert.Equal(t, reasons.NoPodsAvailable, reasons.Of(c.Check(t.Context(), deployment(1, 0))))
	}
}
