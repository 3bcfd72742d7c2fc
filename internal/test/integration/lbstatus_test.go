package integration_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

func collectWithClientGo(ctx context.Context, clientset kubernetes.Interface, svc *corev1.Service) error {
	err := lbstatus.Collector{Events: clientset.CoreV1().Events(svc.Namespace)}.Check(ctx, svc)
	return err
}

func collectWithControllerRuntime(ctx context.Context, reader client.Reader, svc *corev1.Service) error {
	events := lbstatus.ListFunc(func(ctx context.Context, into *corev1.EventList, o metav1.ListOptions) error {
		return reader.List(ctx, into, &client.ListOptions{Namespace: svc.Namespace, Raw: &o})
	})
	err := lbstatus.Collector{Events: events}.Check(ctx, svc)
	return err
}

func TestRealServiceIsDiagnosedFromRealEvents(t *testing.T) {
	server := testenv.Start(t)
	ctx, c, ns := t.Context(), server.Client, server.Namespace(t)
	clientset := kubernetes.NewForConfigOrDie(server.Config)

	var svc *corev1.Service
	createService := func() {
		svc = &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "web"},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 443}}},
		}
		require.NoError(t, c.Create(ctx, svc))
	}
	about := func() corev1.ObjectReference {
		return corev1.ObjectReference{APIVersion: "v1", Kind: "Service", Namespace: ns, Name: svc.Name, UID: svc.UID}
	}
	at := func(seconds int) time.Time { return svc.CreationTimestamp.Add(time.Duration(seconds) * time.Second) }
	oldStyle := func(when time.Time, kind, reason, message string) {
		require.NoError(t, c.Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: ns, GenerateName: "web."},
			InvolvedObject: about(), Source: corev1.EventSource{Component: "service-controller"},
			Type: kind, Reason: reason, Message: message, LastTimestamp: metav1.NewTime(when), Count: 1,
		}))
	}
	// diagnose requires that every way to read the events gives the same answer.
	diagnose := func(want reasons.Reason) error {
		t.Helper()
		require.NoError(t, c.Get(ctx, client.ObjectKeyFromObject(svc), svc))
		newAPI := &eventsv1.EventList{}
		require.NoError(t, c.List(ctx, newAPI, client.InNamespace(ns)))
		err := lbstatus.Check(svc, lbstatus.CoreEvents(newAPI.Items))
		require.Equal(t, want, reasons.Of(err), "%v", err)
		require.Equal(t, err, collectWithClientGo(ctx, clientset, svc))
		require.Equal(t, err, collectWithControllerRuntime(ctx, c, svc))
		return err
	}

	const ready conditions.Positive = "LoadBalancerReady"
	merger, err := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: ready}}})
	require.NoError(t, err)
	var stored []metav1.Condition
	store := func(observed error) reasons.Reason {
		_, err := merge.ApplyList(merger, &stored, merge.Subject{Key: "owner", Generation: 1}, ready.FromError(observed))
		require.NoError(t, err)
		return reasons.Reason(stored[0].Reason)
	}

	createService()
	assert.ErrorContains(t, diagnose(reasons.LoadBalancerPending), svc.CreationTimestamp.UTC().Format(time.RFC3339))
	oldStyle(at(1), "Normal", "EnsuringLoadBalancer", "Ensuring load balancer")
	assert.ErrorContains(t, diagnose(reasons.LoadBalancerProvisioning), "Ensuring load balancer")
	oldStyle(at(60), "Warning", "SyncLoadBalancerFailed", "TooManyLoadBalancers: Exceeded quota")
	assert.ErrorContains(t, diagnose(reasons.QuotaExceeded), "TooManyLoadBalancers")

	// A series that began before the quota failure and was last seen after it.
	require.NoError(t, c.Create(ctx, &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "web.series"},
		Regarding:  about(), ReportingController: "example.com/lb", ReportingInstance: "lb-0", Action: "Deploy",
		Type: "Warning", Reason: "FailedDeployModel", Note: "AccessDenied: not authorized to perform: ec2:CreateTags",
		EventTime: metav1.NewMicroTime(at(2)), Series: &eventsv1.EventSeries{Count: 2, LastObservedTime: metav1.NewMicroTime(at(120))},
	}))
	denied := diagnose(reasons.Forbidden)
	assert.Regexp(t, "ec2:CreateTags.*TooManyLoadBalancers", denied.Error())
	assert.Equal(t, reasons.Forbidden, store(denied))

	// The cause outlasts a reader that may not list events, and the events themselves.
	stranger, err := server.AddUser(envtest.User{Name: "stranger"}, server.Config)
	require.NoError(t, err)
	unlisted := collectWithClientGo(ctx, kubernetes.NewForConfigOrDie(stranger.Config()), svc)
	assert.Equal(t, reasons.LoadBalancerPending, reasons.Of(unlisted))
	assert.True(t, apierrors.IsForbidden(unlisted), unlisted)
	assert.Equal(t, reasons.Forbidden, store(unlisted))
	require.NoError(t, c.DeleteAllOf(ctx, &corev1.Event{}, client.InNamespace(ns)))
	assert.Equal(t, reasons.Forbidden, store(diagnose(reasons.LoadBalancerPending)))
	assert.Equal(t, denied.Error(), stored[0].Message)

	// A new Service of the same name inherits neither the stored cause nor the events.
	oldStyle(at(180), "Warning", "SyncLoadBalancerFailed", "TooManyLoadBalancers: Exceeded quota")
	require.NoError(t, c.Delete(ctx, svc))
	createService()
	assert.Equal(t, reasons.LoadBalancerPending, store(diagnose(reasons.LoadBalancerPending)))

	// What the Service itself showed does not outlast it.
	svc.Status.Conditions = []metav1.Condition{{Type: "cilium.io/IPAMRequestSatisfied", Status: "False", Reason: "no_pool"}}
	require.NoError(t, c.Status().Update(ctx, svc))
	assert.Equal(t, reasons.AddressUnavailable, store(diagnose(reasons.AddressUnavailable)))
	svc.Status.Conditions = nil
	require.NoError(t, c.Status().Update(ctx, svc))
	assert.Equal(t, reasons.LoadBalancerPending, store(diagnose(reasons.LoadBalancerPending)))

	svc.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{}}
	require.NoError(t, c.Status().Update(ctx, svc))
	assert.ErrorContains(t, diagnose(reasons.LoadBalancerAddressMissing), "no host name or IP")
	svc.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{}, {Hostname: "lb.example.com"}}
	require.NoError(t, c.Status().Update(ctx, svc))
	assert.NoError(t, diagnose(reasons.AsExpected))
	assert.Equal(t, "lb.example.com", lbstatus.Address(svc))

	svc.Finalizers = []string{"service.kubernetes.io/load-balancer-cleanup"}
	require.NoError(t, c.Update(ctx, svc))
	require.NoError(t, c.Delete(ctx, svc))
	assert.ErrorContains(t, diagnose(reasons.Deleting), "load-balancer-cleanup")
}
