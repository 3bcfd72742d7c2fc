package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var start = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)

// story is what happens, and when.
var story = []struct {
	at   time.Duration
	says string
	does func(*world)
}{
	{0, "A Site is created. Its load balancer is pending.", func(*world) {}},
	{30 * time.Second, "The cloud refuses: a quota is used up.", func(w *world) {
		w.emit(corev1.EventTypeWarning, "SyncLoadBalancerFailed", "TooManyLoadBalancers: Exceeded quota of account 000000000000")
	}},
	{90 * time.Second, "The quota is raised, and the load balancer gets an address.", (*world).provision},
	{4 * time.Minute, "The address drops out of the Service's status. The known host name is kept.", func(w *world) {
		w.service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{}}
	}},
	{4*time.Minute + 20*time.Second, "The address is back.", (*world).provision},
	{8 * time.Minute, "etcd has a blip.", func(w *world) { w.etcdDown.Store(true) }},
	{8*time.Minute + 30*time.Second, "The blip is over. Available and Degraded never changed status.", func(w *world) { w.etcdDown.Store(false) }},
	{14 * time.Minute, "etcd fails, and stays down.", func(w *world) { w.etcdDown.Store(true) }},
	{18 * time.Minute, "etcd recovers.", func(w *world) { w.etcdDown.Store(false) }},
}

const storyEnds = 20 * time.Minute

// world stands in for a cluster, its cloud and the clock. Only the health server is real.
type world struct {
	elapsed  time.Duration
	service  *corev1.Service
	events   []corev1.Event
	route    *routev1.Route
	etcdDown atomic.Bool
	server   *httptest.Server
	client   *http.Client
}

func newWorld() *world {
	meta := metav1.ObjectMeta{Namespace: "demo", Name: "web", UID: "7f3a", CreationTimestamp: metav1.NewTime(start)}
	w := &world{
		service: &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}},
		route:   &routev1.Route{ObjectMeta: meta, Spec: routev1.RouteSpec{Host: "web.example.com"}},
	}
	w.server = httptest.NewTLSServer(http.HandlerFunc(w.healthz))
	w.client = w.server.Client()
	// Every host name leads to the loopback server.
	w.client.Transport.(*http.Transport).DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, w.server.Listener.Addr().String())
	}
	return w
}

func (w *world) Now() time.Time                  { return start.Add(w.elapsed) }
func (w *world) Since(t time.Time) time.Duration { return w.Now().Sub(t) }

func (w *world) healthz(out http.ResponseWriter, _ *http.Request) {
	if w.etcdDown.Load() {
		http.Error(out, "[+]ping ok\n[-]etcd failed: reason withheld\nhealthz check failed", http.StatusInternalServerError)
		return
	}
	fmt.Fprintln(out, "[+]ping ok\n[+]etcd ok\nhealthz check passed")
}

func (w *world) provision() {
	w.emit(corev1.EventTypeNormal, "EnsuredLoadBalancer", "Ensured load balancer")
	w.service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: "lb.example.com"}}
}

func (w *world) emit(kind, reason, message string) {
	w.events = append(w.events, corev1.Event{
		InvolvedObject: corev1.ObjectReference{UID: w.service.UID},
		Type:           kind, Reason: reason, Message: message, LastTimestamp: metav1.NewTime(w.Now()),
	})
}
