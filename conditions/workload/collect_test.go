package workload_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/internal/test/testenv"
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

func TestCollectorAsksOnlyForTheEventsThatItNeeds(t *testing.T) {
	server := testenv.Start(t)
	namespace := server.Namespace(t)
	var asked []string
	read := 0
	workloads := workload.FromReader(interceptor.NewClient(server.Client, interceptor.Funcs{
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			err := c.List(ctx, list, opts...)
			if events, ok := list.(*corev1.EventList); ok {
				_, name, _ := strings.Cut((&client.ListOptions{}).ApplyOptions(opts).Raw.FieldSelector, "name=")
				asked, read = append(asked, name), read+len(events.Items)
			}
			return err
		},
	}))
	create := func(app, name string, edits ...edit) {
		p := pod(name, edits...)
		p.ObjectMeta = metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": app}}
		status := p.Status
		require.NoError(t, server.Client.Create(t.Context(), &p))
		p.Status = status
		require.NoError(t, server.Client.Status().Update(t.Context(), &p))
	}
	report := func(kind, name, reason, message string) {
		require.NoError(t, server.Client.Create(t.Context(), &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, GenerateName: "e-"},
			InvolvedObject: corev1.ObjectReference{Kind: kind, Namespace: namespace, Name: name}, Reason: reason, Message: message,
		}))
	}
	check := func(app string) error {
		d := deployment(20, 1)
		d.Namespace, d.Spec.Selector.MatchLabels["app"], asked, read = namespace, app, nil, 0
		return workloads.Check(t.Context(), d)
	}
	for i := range 12 {
		crashing, mounting, waiting := fmt.Sprintf("web-%02d", i), fmt.Sprintf("mount-%02d", i), fmt.Sprintf("db-%02d", i)
		create("web", crashing, backingOff(exited(1, "")))
		create("mount", mounting)
		report("Pod", mounting, "FailedMount", noSecret)
		create("db", waiting, unplaced("Unschedulable", "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."), func(p *corev1.Pod) {
			p.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-" + p.Name},
			}}}
		})
		report("PersistentVolumeClaim", "data-"+waiting, "Provisioning", "")
	}
	create("web", "web-well", isReady)
	create("web", "web-stuck")
	report("Pod", "web-stuck", "FailedMount", noSecret)
	report("Service", "web-stuck", "Other", "")

	assert.ErrorContains(t, check("web"), "web-stuck (FailedMount: ")
	assert.Equal(t, []string{"web-stuck", "web-00", "web-01", "web-02", "web-03", "web-04", "web-05", "web-06"}, asked)
	assert.Equal(t, 1, read)

	assert.Regexp(t, `^FailedMount: .* 8 failing: .*; more may be failing`, say(check("mount")))

	assert.Equal(t, reasons.PodsStarting, reasons.Of(check("db")), "claims that were not asked about are no fault")
	report("PersistentVolumeClaim", "data-db-00", "ProvisioningFailed", "disk quota")
	assert.ErrorContains(t, check("db"), "disk quota")
}

func TestCollectorAsksOnceIfTheReaderIgnoresSelectors(t *testing.T) {
	a, b, failure := pod("web-a"), pod("web-b"), eventOf("Pod", "web-b", 1, "FailedMount", noSecret)
	failure.ObjectMeta = meta("failure")
	lists := 0
	workloads := workload.FromReader(fake.NewClientBuilder().WithObjects(&a, &b, &failure).WithInterceptorFuncs(interceptor.Funcs{
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			lists++
			return c.List(ctx, list, opts...)
		},
	}).Build())
	assert.Equal(t, reasons.FailedMount, reasons.Of(workloads.Check(t.Context(), deployment(2, 0))))
	assert.Equal(t, 2, lists)
}
