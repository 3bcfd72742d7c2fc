// Package incidents_test replays, through the public packages alone, a hosted
// control plane whose status said only "not healthy" and flapped on every pass.
// The other incidents are tested beside their programs under examples/.
package incidents_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/lbstatus/routestatus"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const (
	loadBalancerReady conditions.Positive = "LoadBalancerReady"
	routeAdmitted     conditions.Positive = "RouteAdmitted"
	apiHealthy        conditions.Positive = "APIHealthy"

	writerAnnotation = "hypershift.openshift.io/route-status-writer"
	address          = "lb.example.com"
)

var policy = merge.Policy{
	Leaves: []merge.Leaf{
		{Type: loadBalancerReady, Deadline: 10 * time.Minute},
		{Type: routeAdmitted, Deadline: 10 * time.Minute},
		{Type: apiHealthy, Recheck: 30 * time.Second, BlockedBy: []conditions.Type{routeAdmitted}},
	},
	Rollups: []merge.Rollup{
		{Type: conditions.Available, Grace: time.Minute},
		{Type: conditions.Degraded, Grace: 2 * time.Minute, Recovery: time.Minute},
	},
}

type controlPlane struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions []metav1.Condition `json:"conditions"`
		Host       string             `json:"host,omitempty"`
	} `json:"status"`
}

// world is a control plane, what it depends on, and its operator's timeline.
type world struct {
	*conditionstest.Timeline
	t       *testing.T
	plane   controlPlane
	service corev1.Service
	events  []corev1.Event
	route   routev1.Route
	api     *httptest.Server
	answer  atomic.Pointer[http.HandlerFunc]
}

func newWorld(t *testing.T) *world {
	w := &world{t: t}
	w.Timeline = conditionstest.NewTimeline(t, policy, &w.plane)
	w.LintEachWrite(lint.Warning, lint.Options{})

	meta := metav1.ObjectMeta{Namespace: "hosted", Name: "api", UID: "u1", CreationTimestamp: metav1.NewTime(w.Now())}
	w.service = corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}}
	w.route = routev1.Route{ObjectMeta: meta, Spec: routev1.RouteSpec{Host: "api.example.com"}}
	w.serve(healthy)
	w.api = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { (*w.answer.Load())(rw, r) }))
	t.Cleanup(w.api.Close)
	return w
}

func (w *world) serve(answer http.HandlerFunc) { w.answer.Store(&answer) }

func healthy(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, "[+]ping ok\n[+]etcd ok\nhealthz check passed\n")
}

func withoutEtcd(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "[+]ping ok\n[-]etcd failed: reason withheld\n[-]informer-sync failed: reason withheld\nhealthz check failed", http.StatusInternalServerError)
}

func (w *world) reconcile(m *merge.Merger) (merge.Result, error) {
	routeErr := routestatus.Check(&w.route)
	observed := []metav1.Condition{
		loadBalancerReady.FromError(lbstatus.Check(&w.service, w.events)),
		routeAdmitted.FromError(routeErr),
	}
	if routeErr == nil {
		observed = append(observed, apiHealthy.FromError(healthz.Check(w.t.Context(), w.api.Client(), w.api.URL+"/healthz")))
	}
	merge.Keep(&w.plane.Status.Host, lbstatus.Address(&w.service))
	return m.Apply(&w.plane, observed...)
}

// play lets the operator see what has changed, and lets five minutes pass.
func (w *world) play(title string) {
	w.Note(title)
	w.Reconcile(w.reconcile)
	w.Advance(5 * time.Minute)
}

// admit is either of the two controllers that write the Route's status under one router name.
func (w *world) admit(writer string) (changed bool) {
	return routestatus.Admit(&w.route, routestatus.Admission{
		RouterName: "router", CanonicalHostname: lbstatus.Address(&w.service), Now: w.Now(),
		Writer: writer, WriterAnnotation: writerAnnotation,
	})
}

// routeStatusBy writes the Route's status as a controller that does not use Admit.
func (w *world) routeStatusBy(writer string, c routev1.RouteIngressCondition) {
	c.Type = routev1.RouteAdmitted
	w.route.Annotations = map[string]string{writerAnnotation: writer}
	w.route.Status.Ingress = []routev1.RouteIngress{{RouterName: "router", Host: w.route.Spec.Host, Conditions: []routev1.RouteIngressCondition{c}}}
}

// report leaves the Service with one event.
func (w *world) report(kind, reason, message string) {
	w.events = []corev1.Event{{
		InvolvedObject: corev1.ObjectReference{Kind: "Service", Namespace: "hosted", Name: "api", UID: "u1"},
		Type:           kind, Reason: reason, Message: message, LastTimestamp: metav1.NewTime(w.Now()),
	}}
}

func (w *world) provision() {
	w.service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: address}}
}

func (w *world) wants(t conditions.Type, status metav1.ConditionStatus, reason reasons.Reason, inMessage string) {
	w.t.Helper()
	conditionstest.HasCondition(w.t, &w.plane, t, status, reason)
	c, _ := conditions.Find(w.plane.Status.Conditions, t)
	assert.Contains(w.t, c.Message, inMessage)
}

func (w *world) golden(path string) {
	w.t.Helper()
	w.Golden(path, conditionstest.GoldenOptions{Rewrite: strings.NewReplacer(w.api.Listener.Addr().String(), "api.example.com").Replace})
}

func TestEachFaultOnTheWayUpIsNamed(t *testing.T) {
	w := newWorld(t)
	w.route.Annotations = map[string]string{writerAnnotation: "hcp-router"}
	w.play("Nothing has been provisioned.")
	w.wants(loadBalancerReady, metav1.ConditionFalse, reasons.LoadBalancerPending, "2025-01-01T00:00:00Z")
	w.wants(routeAdmitted, metav1.ConditionFalse, reasons.RoutePending, "hcp-router")

	w.report(corev1.EventTypeWarning, "SyncLoadBalancerFailed",
		"Error syncing load balancer: failed to ensure load balancer: TooManyLoadBalancers: Exceeded quota of account 000000000000")
	w.play("The cloud refuses.")
	w.events = nil
	w.play("The event expires, and its cause is kept.")
	w.wants(conditions.Degraded, metav1.ConditionTrue, reasons.QuotaExceeded, "TooManyLoadBalancers")

	w.service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{}}
	w.routeStatusBy("shared-ingress", routev1.RouteIngressCondition{Status: corev1.ConditionTrue})
	w.play("The load balancer has an empty entry, and an old controller admits the Route with that.")
	w.wants(loadBalancerReady, metav1.ConditionFalse, reasons.QuotaExceeded, "TooManyLoadBalancers")
	w.wants(routeAdmitted, metav1.ConditionFalse, reasons.RouteHostnameMissing, "shared-ingress")

	w.report(corev1.EventTypeNormal, "EnsuredLoadBalancer", "Ensured load balancer")
	w.play("The cloud reports success, and the entry stays empty.")
	w.wants(loadBalancerReady, metav1.ConditionFalse, reasons.LoadBalancerAddressMissing, "no host name or IP")

	w.provision()
	w.routeStatusBy("hcp-router", routev1.RouteIngressCondition{Status: corev1.ConditionFalse, Reason: "HostAlreadyClaimed", Message: "route other is older"})
	w.play("The load balancer has its address, and the other controller rejects the Route.")
	w.wants(routeAdmitted, metav1.ConditionFalse, reasons.HostAlreadyClaimed, "hcp-router")

	w.admit("hcp-router")
	w.serve(withoutEtcd)
	w.play("The Route is admitted, and the API server's checks fail.")
	w.wants(conditions.Available, metav1.ConditionFalse, reasons.HealthCheckFailed, "etcd")

	w.serve(healthy)
	w.play("They pass.")
	w.wants(conditions.Available, metav1.ConditionTrue, reasons.AsExpected, "")
	w.wants(conditions.Degraded, metav1.ConditionFalse, reasons.AsExpected, "")
	w.golden("testdata/opaque-endpoint.timeline")
}

func TestALostAddressBlanksNothing(t *testing.T) {
	w := newWorld(t)
	w.provision()
	w.admit("hcp-router")
	w.play("All is well.")

	w.Note("The load balancer loses its address for 40 seconds, while both controllers keep reconciling the Route.")
	w.service.Status.LoadBalancer.Ingress = nil
	for range 2 {
		for _, writer := range []string{"shared-ingress", "hcp-router"} {
			assert.False(t, w.admit(writer))
			w.Reconcile(w.reconcile)
			w.Advance(10 * time.Second)
			w.wants(conditions.Available, metav1.ConditionTrue, "", "LoadBalancerReady")
		}
	}
	assert.Equal(t, address, w.route.Status.Ingress[0].RouterCanonicalHostname)
	assert.Equal(t, address, w.plane.Status.Host)
	assert.Equal(t, "hcp-router", routestatus.LastWriter(&w.route, writerAnnotation))

	w.provision()
	w.play("It is back.")
	w.golden("testdata/lost-address.timeline")
}

// The error's wording is the operating system's, so this one has no golden file.
func TestAFailedRequestNamesTheEndpoint(t *testing.T) {
	w := newWorld(t)
	w.provision()
	w.admit("hcp-router")
	w.serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	w.play("The API server drops each connection.")
	w.wants(conditions.Degraded, metav1.ConditionTrue, reasons.Unreachable, w.api.URL+"/healthz")
}
