// Package gateway_test publishes nested conditions on Gateway API's own types and CRDs.
package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
)

const ours, theirs = "example.com/ours", "example.com/theirs"

var (
	server testenv.Shared
	start  = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)

	moduleDir = sync.OnceValues(func() ([]byte, error) {
		return exec.CommandContext(context.Background(), "go", "list", "-f", "{{.Module.Dir}}", "sigs.k8s.io/gateway-api/apis/v1").Output()
	})
)

func TestMain(m *testing.M) { server.Main(m) }

// fixture is one namespace, with a client whose writes are counted.
type fixture struct {
	*testing.T
	config    *rest.Config
	namespace string
	clock     *clocktesting.FakeClock
	// admin is for setting up and looking; client is for the code under test.
	admin, client client.Client
	writes        atomic.Int64

	mu     sync.Mutex
	events []string
}

func setUp(t *testing.T) *fixture {
	dir, err := moduleDir()
	require.NoError(t, err)
	var crds []string
	for _, resource := range []string{"httproutes", "gateways", "backendtlspolicies"} {
		crds = append(crds, filepath.Join(strings.TrimSpace(string(dir)), "config/crd/standard/gateway.networking.k8s.io_"+resource+".yaml"))
	}
	s := server.Get(t, crds...)
	f := &fixture{T: t, config: rest.CopyConfig(s.Config), namespace: s.Namespace(t), clock: clocktesting.NewFakeClock(start)}
	f.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return counting{next, &f.writes} })

	scheme := runtime.NewScheme()
	require.NoError(t, gatewayv1.Install(scheme))
	f.admin, err = client.New(s.Config, client.Options{Scheme: scheme})
	require.NoError(t, err)
	f.client, err = client.New(f.config, client.Options{Scheme: scheme})
	require.NoError(t, err)
	return f
}

type counting struct {
	next   http.RoundTripper
	writes *atomic.Int64
}

func (c counting) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		c.writes.Add(1)
	}
	return c.next.RoundTrip(r)
}

// Eventf makes the fixture an event recorder.
func (f *fixture) Eventf(_, _ runtime.Object, severity, reason, _, note string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.events = append(f.events, severity+" "+reason+" "+fmt.Sprintf(note, args...))
}

func (f *fixture) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.namespace, Name: "web"}
}

func live[T client.Object](f *fixture, obj T) T {
	require.NoError(f, f.admin.Get(f.Context(), client.ObjectKey{Namespace: f.namespace, Name: "web"}, obj))
	return obj
}

func (f *fixture) route() *gatewayv1.HTTPRoute { return live(f, &gatewayv1.HTTPRoute{}) }

// attach gives the route these parents, and creates it if need be.
func (f *fixture) attach(parents ...gatewayv1.ObjectName) {
	route := &gatewayv1.HTTPRoute{ObjectMeta: f.meta()}
	require.NoError(f, client.IgnoreAlreadyExists(f.admin.Create(f.Context(), route.DeepCopy())))
	patch := client.MergeFrom(live(f, route).DeepCopy())
	route.Spec.ParentRefs = nil
	for _, name := range parents {
		route.Spec.ParentRefs = append(route.Spec.ParentRefs, gatewayv1.ParentReference{Name: name})
	}
	require.NoError(f, f.admin.Patch(f.Context(), route, patch))
}

func (f *fixture) merger(p merge.Policy) *merge.Merger {
	p.Clock = f.clock
	m, err := merge.New(p)
	require.NoError(f, err)
	return m
}

// pass runs body between Begin and End, and returns the pass's RequeueAfter.
func pass[T client.Object](f *fixture, p *publish.Publisher[T], obj T, body func(T)) time.Duration {
	f.Helper()
	var result ctrl.Result
	var err error
	started := p.Begin(obj)
	body(obj)
	started.End(f.Context(), &result, &err)
	require.NoError(f, err)
	return result.RequeueAfter
}

func entry(controller gatewayv1.GatewayController, parent gatewayv1.ObjectName, list ...metav1.Condition) gatewayv1.RouteParentStatus {
	return gatewayv1.RouteParentStatus{ControllerName: controller, ParentRef: gatewayv1.ParentReference{Name: parent}, Conditions: list}
}

// setParents returns a pass's body that builds status.parents from scratch.
func setParents(entries ...gatewayv1.RouteParentStatus) func(*gatewayv1.HTTPRoute) {
	return func(route *gatewayv1.HTTPRoute) { route.Status.Parents = entries }
}

// says prints conditions as "Type=Status/Reason@generation".
func says(list []metav1.Condition) string {
	var words []string
	for _, c := range list {
		words = append(words, fmt.Sprintf("%s=%s/%s@%d", c.Type, c.Status, c.Reason, c.ObservedGeneration))
	}
	return strings.Join(words, " ")
}

func (f *fixture) parents() (lines []string) {
	for _, p := range f.route().Status.Parents {
		lines = append(lines, fmt.Sprintf("%s %s: %s", filepath.Base(string(p.ControllerName)), p.ParentRef.Name, says(p.Conditions)))
	}
	return lines
}
