package controller_test

import (
	"io"
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/examples/operator/controller"
	"github.com/condkit/condkit/internal/test/testenv"
)

func TestSiteSaysWhyItIsDown(t *testing.T) {
	c := newCluster(t, shared.Get(t, crds(t)...))
	c.startOperator()
	c.createSite("web")
	c.await("web", "Available=False/LoadBalancerPending", "Progressing=True/LoadBalancerPending", "APIHealthy=Unknown/Blocked")

	svc := &corev1.Service{}
	require.NoError(t, c.Client.Get(t.Context(), c.key("web"), svc))
	require.NoError(t, c.Client.Create(t.Context(), &corev1.Event{
		ObjectMeta:     c.meta("web.1"),
		InvolvedObject: corev1.ObjectReference{Kind: "Service", Namespace: c.namespace, Name: "web", UID: svc.UID},
		Type:           "Warning", Reason: "SyncLoadBalancerFailed", Message: "TooManyLoadBalancers: Exceeded quota",
	}))
	site := c.await("web", "Available=False/QuotaExceeded")
	assert.Contains(t, condition(site, conditions.Available).Message, "TooManyLoadBalancers")

	c.setIngress("web", "127.0.0.1")
	c.await("web", "Available=True/AsExpected")

	c.after(5 * time.Minute)
	require.NoError(t, c.Client.Delete(t.Context(), svc))
	site = c.await("web", "LoadBalancerReady=False/LoadBalancerPending", "RouteAdmitted=True/AsExpected", "Available=True/AsExpected")
	assert.Equal(t, "127.0.0.1", site.Status.Host)
	route := &routev1.Route{}
	require.NoError(t, c.Client.Get(t.Context(), c.key("web"), route))
	assert.Equal(t, "127.0.0.1", route.Status.Ingress[0].RouterCanonicalHostname)

	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		events := &corev1.EventList{}
		require.NoError(collect, c.Client.List(t.Context(), events, client.InNamespace(c.namespace)))
		var notes []string
		for _, e := range events.Items {
			notes = append(notes, e.Type+" "+e.Message)
		}
		assert.Contains(collect, notes, "Normal Available is True")
	}, patience, poll)
}

func TestRefusedChildReachesTheStatus(t *testing.T) {
	c := newCluster(t, shared.Get(t, crds(t)...))
	c.startOperator()
	c.createSite("dots.suit.no.service")
	site := c.await("dots.suit.no.service", "Available=False/Invalid")
	assert.Contains(t, condition(site, conditions.Available).Message, "metadata.name")
}

func TestKubectlWaitsAndPrints(t *testing.T) {
	path := testenv.Binary(t, "kubectl")
	c := newCluster(t, shared.Get(t, crds(t)...))
	kubectl := func(args ...string) (string, error) {
		k := c.ControlPlane.KubeCtl() //nolint:staticcheck // the administrator's kubectl is what is wanted
		k.Path = path
		stdout, _, err := k.Run(append(args, "--namespace", c.namespace, "--cache-dir", t.TempDir())...)
		out, _ := io.ReadAll(stdout)
		return string(out), err
	}
	c.startOperator()
	c.createSite("web")
	c.await("web", "Available=False/LoadBalancerPending")
	_, err := kubectl("wait", "site/web", "--for=condition=Available", "--timeout=0")
	require.Error(t, err)

	c.setIngress("web", "127.0.0.1")
	out, err := kubectl("wait", "site/web", "--for=condition=Available", "--timeout=60s")
	require.NoError(t, err)
	assert.Contains(t, out, "condition met")
	out, err = kubectl("get", "sites")
	require.NoError(t, err)
	assert.Regexp(t, `HOST +AVAILABLE +PROGRESSING +DEGRADED +REASON +AGE\nweb +127.0.0.1 +True +False +False +AsExpected`, out)
}

func TestIdleOperatorMakesNoRequest(t *testing.T) {
	c := newCluster(t, shared.Get(t, crds(t)...))
	c.startOperator()
	c.availableSite()
	c.fullPass()
	c.settle()

	before := c.requests()
	for range 20 {
		c.after(3 * time.Minute)
		c.fullPass()
	}
	c.settle()
	assert.Equal(t, before, c.requests())
}

func TestRestartRestartsNoTimer(t *testing.T) {
	c := newCluster(t, shared.Get(t, crds(t)...))
	stop := c.startOperator()
	c.availableSite()

	c.clock.Step(10 * time.Minute)
	failedAt := c.clock.Now()
	c.etcdDown.Store(true)
	c.after(0)
	before := c.await("web", "APIHealthy=False/HealthCheckFailed", "Available=True/AsExpected")

	stop()
	c.clock.Step(45 * time.Second)
	written := c.statusWrites.Load()
	stop = c.startOperator()
	c.fullPass()
	assert.Equal(t, before.Status, c.await("web").Status)
	assert.Equal(t, written, c.statusWrites.Load())

	c.after(15 * time.Second)
	c.await("web", "Available=False/HealthCheckFailed", "Degraded=False/AsExpected")

	stop()
	c.clock.Step(59 * time.Second)
	c.startOperator()
	c.fullPass()
	c.await("web", "Degraded=False/AsExpected")
	c.after(time.Second)
	site := c.await("web", "Degraded=True/HealthCheckFailed")
	assert.WithinDuration(t, failedAt, condition(site, controller.APIHealthy).LastTransitionTime.Time, 0)
	assert.WithinDuration(t, failedAt.Add(2*time.Minute), condition(site, conditions.Degraded).LastTransitionTime.Time, 0)
}

func TestDeletedSiteLosesItsMetrics(t *testing.T) {
	c := newCluster(t, shared.Get(t, crds(t)...))
	c.startOperator()
	site := c.availableSite()
	hasSeries := func() bool {
		families, err := c.registry.Gather()
		assert.NoError(t, err)
		for _, family := range families {
			for _, series := range family.GetMetric() {
				for _, label := range series.GetLabel() {
					if label.GetValue() == site.Name {
						return true
					}
				}
			}
		}
		return false
	}
	require.Eventually(t, hasSeries, patience, poll)
	require.NoError(t, c.Client.Delete(t.Context(), &v1.Site{ObjectMeta: c.meta(site.Name)}))
	require.Eventually(t, func() bool { return !hasSeries() }, patience, poll)
}
