package controller_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/examples/operator/controller"
	"github.com/condkit/condkit/internal/test/testenv"
)

const patience, poll = time.Minute, 20 * time.Millisecond

var shared testenv.Shared

func TestMain(m *testing.M) { shared.Main(m) }

func crds(t testing.TB) []string { return append(testenv.OpenShiftCRDs(t), "../config/crd") }

// cluster is one namespace of a real API server, a health server for its Sites, and the operator's clock.
type cluster struct {
	*testenv.Server
	t         testing.TB
	namespace string
	clock     *clocktesting.FakeClock
	health    *httptest.Server
	operator  *rest.Config
	registry  *prometheus.Registry

	etcdDown atomic.Bool
	// probes counts health checks; the others count the operator's requests to the API server.
	probes, reads, writes, statusWrites, eventWrites atomic.Int64
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newCluster(t testing.TB, server *testenv.Server) *cluster {
	require.NoError(t, v1.AddToScheme(server.Scheme))
	c := &cluster{Server: server, t: t, namespace: server.Namespace(t), clock: clocktesting.NewFakeClock(time.Now().Truncate(time.Second))}
	c.health = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		c.probes.Add(1)
		if c.etcdDown.Load() {
			http.Error(w, "[+]ping ok\n[-]etcd failed: reason withheld\nhealthz check failed", http.StatusInternalServerError)
			return
		}
		fmt.Fprintln(w, "[+]ping ok\n[+]etcd ok\nhealthz check passed")
	}))
	t.Cleanup(c.health.Close)

	c.operator = c.userWithGeneratedRole()
	c.operator.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			switch path := r.URL.Path; {
			case r.Method == http.MethodGet:
				c.reads.Add(1)
			case strings.Contains(path, "/events"):
				c.eventWrites.Add(1)
			case strings.Contains(path, "/sites/"):
				c.statusWrites.Add(1)
			default:
				c.writes.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	return c
}

// userWithGeneratedRole may do what config/rbac allows, in this namespace, and no more.
func (c *cluster) userWithGeneratedRole() *rest.Config {
	manifest, err := os.ReadFile("../config/rbac/role.yaml")
	require.NoError(c.t, err)
	role := &rbacv1.ClusterRole{}
	require.NoError(c.t, yaml.Unmarshal(manifest, role))
	require.NoError(c.t, client.IgnoreAlreadyExists(c.Client.Create(c.t.Context(), role)))
	require.NoError(c.t, c.Client.Create(c.t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: c.meta("operator"),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: c.namespace}},
	}))
	user, err := c.AddUser(envtest.User{Name: c.namespace}, &rest.Config{QPS: -1})
	require.NoError(c.t, err)
	return user.Config()
}

// startOperator starts a manager with nothing in memory.
func (c *cluster) startOperator() (stop func()) {
	c.registry = prometheus.NewRegistry()
	o := controller.Options{Registry: c.registry, HTTP: c.health.Client(), Clock: c.clock}
	o.Manager.Metrics.BindAddress = "0"
	o.Manager.Controller.SkipNameValidation = ptr.To(true)
	o.Manager.Cache.DefaultNamespaces = map[string]cache.Config{c.namespace: {}}
	ctx, cancel := context.WithCancel(c.t.Context())
	done := make(chan error, 1)
	mgr, err := controller.NewManager(ctx, c.operator, o)
	if err != nil {
		cancel()
		c.t.Fatal(err)
	}
	go func() { done <- mgr.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(c.t, <-done)
	})
	c.t.Cleanup(stop)
	return stop
}

func (c *cluster) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.namespace, Name: name}
}

func (c *cluster) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: c.namespace, Name: name}
}

func (c *cluster) createSite(name string) {
	port := int32(c.health.Listener.Addr().(*net.TCPAddr).Port)
	require.NoError(c.t, c.Client.Create(c.t.Context(), &v1.Site{ObjectMeta: c.meta(name), Spec: v1.SiteSpec{Port: port}}))
}

// setIngress plays the cloud. The address "" leaves an entry without one.
func (c *cluster) setIngress(name, ip string) {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"loadBalancer":{"ingress":[{"ip":%q}]}}}`, ip))
	require.NoError(c.t, c.Client.Status().Patch(c.t.Context(), &corev1.Service{ObjectMeta: c.meta(name)}, patch))
}

// after moves the operator's clock and wakes it, since its work queue waits on the real one.
func (c *cluster) after(d time.Duration) {
	c.clock.Step(d)
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{"woken":%q}}}`, c.clock.Now().String()))
	require.NoError(c.t, c.Client.Patch(c.t.Context(), &v1.Site{ObjectMeta: c.meta("web")}, patch))
}

// fullPass returns when a reconcile that began after the call has ended, as a later one's probe proves.
func (c *cluster) fullPass() {
	for range 3 {
		seen := c.probes.Load()
		c.after(time.Millisecond)
		require.Eventually(c.t, func() bool { return c.probes.Load() > seen }, patience, poll)
	}
}

// await returns the Site once it has each "Type=Status/Reason".
func (c *cluster) await(name string, want ...string) *v1.Site {
	c.t.Helper()
	var site *v1.Site
	require.EventuallyWithT(c.t, func(t *assert.CollectT) {
		site = &v1.Site{}
		require.NoError(t, c.Client.Get(c.t.Context(), c.key(name), site))
		var have []string
		for _, cond := range site.Status.Conditions {
			have = append(have, fmt.Sprintf("%s=%s/%s", cond.Type, cond.Status, cond.Reason))
		}
		assert.Subset(t, have, want, "%+v", site.Status)
	}, patience, poll)
	return site
}

// availableSite creates the Site "web" and brings it up.
func (c *cluster) availableSite() *v1.Site {
	c.createSite("web")
	c.await("web", "Available=False/LoadBalancerPending")
	c.setIngress("web", "127.0.0.1")
	return c.await("web", "Available=True/AsExpected", "Progressing=False/AsExpected")
}

// settle waits until the operator has been silent for a second, because events are sent in the background.
func (c *cluster) settle() {
	last := int64(-1)
	require.Eventually(c.t, func() bool {
		before := last
		last = c.requests()
		return last == before
	}, 5*patience, time.Second)
}

func (c *cluster) requests() int64 {
	return c.reads.Load() + c.writes.Load() + c.statusWrites.Load() + c.eventWrites.Load()
}

func condition(site *v1.Site, kind fmt.Stringer) *metav1.Condition {
	return meta.FindStatusCondition(site.Status.Conditions, kind.String())
}
