// Package cloudprovider_test runs the example operator beside Kubernetes' own service controller.
package cloudprovider_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/controllers/service"
	"k8s.io/cloud-provider/fake"
	"k8s.io/component-base/featuregate"
	controllermetrics "k8s.io/component-base/metrics/prometheus/controllers"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/examples/operator/controller"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/lbstatus/routestatus"
)

const patience, poll = time.Minute, 20 * time.Millisecond

// cloud is a provider whose answer the test chooses.
type cloud struct {
	fake.Cloud
	ingress  atomic.Pointer[[]corev1.LoadBalancerIngress] // nil while the quota is used up
	refusals atomic.Int64
}

func (c *cloud) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return c, true }

func (c *cloud) EnsureLoadBalancer(context.Context, string, *corev1.Service, []*corev1.Node) (*corev1.LoadBalancerStatus, error) {
	if ingress := c.ingress.Load(); ingress != nil {
		return &corev1.LoadBalancerStatus{Ingress: *ingress}, nil
	}
	return nil, fmt.Errorf("TooManyLoadBalancers: Exceeded quota of account 000000000000\n\tstatus code: 400, request id: %08d-1111-4111-8111-111111111111",
		c.refusals.Add(1))
}

func runServiceController(t *testing.T, running *sync.WaitGroup, config *rest.Config, provider *cloud) {
	clientset := kubernetes.NewForConfigOrDie(config)
	factory := informers.NewSharedInformerFactory(clientset, 0)
	c, err := service.New(provider, clientset, factory.Core().V1().Services(), factory.Core().V1().Nodes(), "test", featuregate.NewFeatureGate())
	require.NoError(t, err)
	factory.Start(t.Context().Done())
	running.Go(func() { c.Run(t.Context(), 1, controllermetrics.NewControllerManagerMetrics("test")) })
}

func TestOperatorExplainsAnOutage(t *testing.T) {
	server := testenv.Start(t, append(testenv.OpenShiftCRDs(t), "../../../examples/operator/config/crd")...)
	require.NoError(t, v1.AddToScheme(server.Scheme))
	ctx, c := t.Context(), server.Client
	name := metav1.ObjectMeta{Namespace: server.Namespace(t), Name: "web"}
	key := client.ObjectKey{Namespace: name.Namespace, Name: name.Name}

	var etcdDown atomic.Bool
	health := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if etcdDown.Load() {
			http.Error(w, "[+]ping ok\n[-]etcd failed: reason withheld\nhealthz check failed", http.StatusInternalServerError)
			return
		}
		fmt.Fprintln(w, "[+]ping ok\n[+]etcd ok\nhealthz check passed")
	}))
	t.Cleanup(health.Close)

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	clock := clocktesting.NewFakeClock(time.Now())
	options := controller.Options{Registry: prometheus.NewRegistry(), HTTP: health.Client(), Clock: clock}
	options.Manager.Metrics.BindAddress = "0"
	options.Manager.Controller.SkipNameValidation = new(true)
	mgr, err := controller.NewManager(ctx, server.Config, options)
	require.NoError(t, err)
	running.Go(func() { assert.NoError(t, mgr.Start(ctx)) })

	// touch wakes obj's controller, whose work queue waits on the real clock.
	touches := 0
	touch := func(obj client.Object) {
		touches++
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"touched":"%d"}}}`, touches)
		require.NoError(t, c.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch)))
	}
	after := func(d time.Duration) {
		clock.Step(d)
		touch(&v1.Site{ObjectMeta: name})
	}
	provider := &cloud{}
	answer := func(entry corev1.LoadBalancerIngress) {
		provider.ingress.Store(&[]corev1.LoadBalancerIngress{entry})
		touch(&corev1.Service{ObjectMeta: name})
	}
	var site *v1.Site
	await := func(want ...string) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			site = &v1.Site{}
			require.NoError(t, c.Get(ctx, key, site))
			var have []string
			for _, c := range site.Status.Conditions {
				have = append(have, fmt.Sprintf("%s=%s/%s", c.Type, c.Status, c.Reason))
			}
			assert.Subset(t, have, want, "%+v", site.Status)
		}, patience, poll)
	}
	condition := func(kind string) metav1.Condition { return *meta.FindStatusCondition(site.Status.Conditions, kind) }

	t.Log("pending: no controller serves the Service yet")
	require.NoError(t, c.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}))
	require.NoError(t, c.Create(ctx, &v1.Site{ObjectMeta: name, Spec: v1.SiteSpec{Port: int32(health.Listener.Addr().(*net.TCPAddr).Port)}}))
	await("Available=False/LoadBalancerPending", "Progressing=True/LoadBalancerPending", "Degraded=False/AsExpected")

	t.Log("the quota is used up")
	runServiceController(t, &running, server.Config, provider)
	await("LoadBalancerReady=False/QuotaExceeded", "Available=False/QuotaExceeded")
	assert.Contains(t, condition("Available").Message, "SyncLoadBalancerFailed: Error syncing load balancer: failed to ensure load balancer: TooManyLoadBalancers")

	t.Log("retries, each with a new request id, write nothing")
	version := site.ResourceVersion
	for want := 2; want <= 5; want++ {
		touch(&corev1.Service{ObjectMeta: name})
		require.Eventually(t, func() bool {
			events := &corev1.EventList{}
			return c.List(ctx, events, client.MatchingFields{"reason": "SyncLoadBalancerFailed"}) == nil && len(events.Items) >= want
		}, patience, poll)
	}
	await()
	assert.Equal(t, version, site.ResourceVersion)
	after(2 * time.Minute)
	await("Degraded=True/QuotaExceeded")

	t.Log("ready")
	answer(corev1.LoadBalancerIngress{IP: "127.0.0.1"})
	await("Available=True/AsExpected", "RouteAdmitted=True/AsExpected", "APIHealthy=True/AsExpected")
	availableSince := condition("Available").LastTransitionTime
	after(5 * time.Minute)
	await("Degraded=False/AsExpected")

	t.Log("the address is lost, and the host name kept")
	answer(corev1.LoadBalancerIngress{})
	await("LoadBalancerReady=False/LoadBalancerAddressMissing", "RouteAdmitted=True/AsExpected", "Available=True/AsExpected")
	assert.Equal(t, "127.0.0.1", site.Status.Host)
	route := &routev1.Route{}
	require.NoError(t, c.Get(ctx, key, route))
	assert.Equal(t, "127.0.0.1", route.Status.Ingress[0].RouterCanonicalHostname)
	assert.Equal(t, "site-operator", route.Annotations[routestatus.DefaultWriterAnnotation])
	clock.Step(20 * time.Second)
	answer(corev1.LoadBalancerIngress{IP: "127.0.0.1"})
	await("LoadBalancerReady=True/AsExpected")

	t.Log("a blip is absorbed")
	clock.Step(5 * time.Minute)
	etcdDown.Store(true)
	after(0)
	await("APIHealthy=False/HealthCheckFailed")
	clock.Step(30 * time.Second)
	etcdDown.Store(false)
	after(0)
	await("APIHealthy=True/AsExpected", "Available=True/AsExpected", "Degraded=False/AsExpected")
	assert.Equal(t, availableSince, condition("Available").LastTransitionTime)

	t.Log("etcd fails until Degraded")
	clock.Step(5 * time.Minute)
	etcdDown.Store(true)
	after(0)
	await("APIHealthy=False/HealthCheckFailed", "Available=True/AsExpected")
	after(time.Minute)
	await("Available=False/HealthCheckFailed", "Degraded=False/AsExpected")
	after(time.Minute)
	await("Degraded=True/HealthCheckFailed")
	assert.Contains(t, condition("Degraded").Message, "etcd")

	t.Log("recovery")
	etcdDown.Store(false)
	after(0)
	await("Available=True/AsExpected", "Degraded=True/HealthCheckFailed")
	after(time.Minute)
	await("Degraded=False/AsExpected")
}
