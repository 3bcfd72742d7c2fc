package peers

import (
	"context"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	flux "github.com/fluxcd/pkg/runtime/conditions"
	fluxpatch "github.com/fluxcd/pkg/runtime/patch"
	"github.com/go-logr/logr"
	operatorv1 "github.com/openshift/api/operator/v1"
	applyoperatorv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	"github.com/openshift/library-go/pkg/operator/genericoperatorclient"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"
	capi "sigs.k8s.io/cluster-api/util/conditions"
	capipatch "sigs.k8s.io/cluster-api/util/patch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
)

var server testenv.Shared

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	server.Main(m)
}

// cluster is a fresh Widget and a fresh Console of the same name on the real API server.
// library-go writes to the Console, because it needs an OpenShift operator resource.
type cluster struct {
	name     string
	admin    client.Client // not counted
	client   client.Client
	operator v1helpers.OperatorClient
	clock    *clocktesting.FakePassiveClock

	requests, writes atomic.Int64
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newCluster(tb testing.TB) *cluster {
	tb.Helper()
	ctx := tb.Context()
	api, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", "github.com/openshift/api/operator/v1").Output()
	require.NoError(tb, err)
	consoles := filepath.Join(strings.TrimSpace(string(api)), "zz_generated.crd-manifests", "0000_50_console_01_consoles.crd.yaml")
	s := server.Get(tb, "testdata/widgets.yaml", consoles)

	scheme := addWidget(runtime.NewScheme())
	require.NoError(tb, operatorv1.Install(scheme))
	c := &cluster{clock: clocktesting.NewFakePassiveClock(longAgo.Time)}
	c.admin, err = client.New(s.Config, client.Options{Scheme: scheme})
	require.NoError(tb, err)
	w := &Widget{ObjectMeta: metav1.ObjectMeta{GenerateName: "peer-"}}
	require.NoError(tb, c.admin.Create(ctx, w))
	c.name = w.Name
	console := &operatorv1.Console{ObjectMeta: metav1.ObjectMeta{Name: c.name}}
	console.Spec.ManagementState = operatorv1.Managed
	require.NoError(tb, c.admin.Create(ctx, console))

	counted := rest.CopyConfig(s.Config)
	counted.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			// Discovery and informers do not name the object.
			if strings.Contains(r.URL.Path, c.name) {
				c.requests.Add(1)
				if r.Method != http.MethodGet {
					c.writes.Add(1)
				}
			}
			return next.RoundTrip(r)
		})
	})
	c.client, err = client.New(counted, client.Options{Scheme: scheme})
	require.NoError(tb, err)

	operator, informers, err := genericoperatorclient.NewClusterScopedOperatorClientWithConfigName(clock.RealClock{}, counted,
		operatorv1.GroupVersion.WithResource("consoles"), operatorv1.GroupVersion.WithKind("Console"), c.name, nil, extractConsoleStatus)
	require.NoError(tb, err)
	c.operator = operator
	informers.Start(ctx.Done())
	informers.WaitForCacheSync(ctx.Done())
	return c
}

func extractConsoleStatus(obj *unstructured.Unstructured, manager string) (*applyoperatorv1.OperatorStatusApplyConfiguration, error) {
	var console operatorv1.Console
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &console); err != nil {
		return nil, err
	}
	owned, err := applyoperatorv1.ExtractConsoleStatus(&console, manager)
	if err != nil || owned.Status == nil {
		return nil, err
	}
	return &owned.Status.OperatorStatusApplyConfiguration, nil
}

// read returns the Widget as an up-to-date cache would, and all that is stored on it and on the Console.
// It waits until library-go's cache is up to date too.
func (c *cluster) read(tb testing.TB) (*Widget, map[fact]bool) {
	tb.Helper()
	w, console, stored := &Widget{}, &operatorv1.Console{}, map[fact]bool{}
	require.NoError(tb, c.admin.Get(tb.Context(), client.ObjectKey{Name: c.name}, w))
	require.NoError(tb, c.admin.Get(tb.Context(), client.ObjectKey{Name: c.name}, console))
	require.Eventually(tb, func() bool {
		_, _, version, err := c.operator.GetOperatorState()
		return err == nil && version == console.ResourceVersion
	}, time.Minute, time.Millisecond)
	for _, c := range w.Status.Conditions {
		stored[fact{c.Type, c.Status, c.Reason, c.Message}] = true
	}
	for _, c := range console.Status.Conditions {
		stored[fact{c.Type, metav1.ConditionStatus(c.Status), c.Reason, c.Message}] = true
	}
	return w, stored
}

// write stores facts and status.readyReplicas, given a copy of the cached object.
type write func(ctx context.Context, w *Widget, facts []fact, replicas int32) error

// writers are the ways to get conditions to the server. Each starts one controller, which owns the types of owned.
var writers = []struct {
	name  string
	start func(tb testing.TB, c *cluster, owned []fact) write
}{
	{"condkit", passWriter},
	{"condkit-publish", publishWriter},
	{"meta-update", updateWriter},
	{"meta-merge-patch", mergePatchWriter},
	{"library-go", libraryGoWriter},
	{"flux", fluxWriter},
	{"cluster-api", capiWriter},
}

func newPublisher(tb testing.TB, c *cluster, owned []fact) *publish.Publisher[*Widget] {
	merger := newMerger(tb, merge.Policy{Leaves: leaves(owned), Clock: c.clock})
	return publish.New[*Widget](c.client, merger, publish.Options{FieldManager: owned[0].name, Reader: c.client})
}

func passWriter(tb testing.TB, c *cluster, owned []fact) write {
	status := newPublisher(tb, c, owned)
	return func(ctx context.Context, w *Widget, facts []fact, replicas int32) (err error) {
		pass := status.Begin(w)
		defer pass.End(ctx, nil, &err)
		observed := make([]metav1.Condition, len(facts))
		build(observed, facts)
		pass.Observe(observed...)
		w.Status.ReadyReplicas = replicas
		return nil
	}
}

func publishWriter(tb testing.TB, c *cluster, owned []fact) write {
	status := newPublisher(tb, c, owned)
	return func(ctx context.Context, w *Widget, facts []fact, replicas int32) error {
		observed := make([]metav1.Condition, len(facts))
		build(observed, facts)
		var edits []func(*Widget)
		if replicas != w.Status.ReadyReplicas {
			edits = append(edits, func(w *Widget) { w.Status.ReadyReplicas = replicas })
		}
		_, err := status.Publish(ctx, w, observed, edits...)
		return err
	}
}

func setAll(w *Widget, facts []fact, replicas int32) (changed bool) {
	changed, w.Status.ReadyReplicas = w.Status.ReadyReplicas != replicas, replicas
	for _, f := range facts {
		changed = meta.SetStatusCondition(&w.Status.Conditions, f.condition()) || changed
	}
	return changed
}

func updateWriter(_ testing.TB, c *cluster, _ []fact) write {
	return func(ctx context.Context, w *Widget, facts []fact, replicas int32) error {
		return retry.RetryOnConflict(retry.DefaultRetry, func() error {
			current := w
			if w = nil; current == nil {
				current = &Widget{}
				if err := c.client.Get(ctx, client.ObjectKey{Name: c.name}, current); err != nil {
					return err
				}
			}
			if !setAll(current, facts, replicas) {
				return nil
			}
			return c.client.Status().Update(ctx, current)
		})
	}
}

func mergePatchWriter(_ testing.TB, c *cluster, _ []fact) write {
	return func(ctx context.Context, w *Widget, facts []fact, replicas int32) error {
		patch := client.MergeFrom(w.DeepCopy())
		if !setAll(w, facts, replicas) {
			return nil
		}
		return c.client.Status().Patch(ctx, w, patch)
	}
}

func libraryGoWriter(_ testing.TB, c *cluster, owned []fact) write {
	return func(ctx context.Context, _ *Widget, facts []fact, replicas int32) error {
		status := applyoperatorv1.OperatorStatus()
		for _, f := range facts {
			status.WithConditions(applyoperatorv1.OperatorCondition().
				WithType(f.name).WithStatus(operatorv1.ConditionStatus(f.status)).WithReason(f.reason).WithMessage(f.message))
		}
		if replicas > 0 {
			status.WithReadyReplicas(replicas)
		}
		return c.operator.ApplyOperatorStatus(ctx, owned[0].name, status)
	}
}

func fluxWriter(_ testing.TB, c *cluster, owned []fact) write {
	return func(ctx context.Context, w *Widget, facts []fact, replicas int32) error {
		helper, err := fluxpatch.NewHelper(w, c.client)
		if err != nil {
			return err
		}
		for _, f := range facts {
			flux.Set(w, new(f.condition()))
		}
		w.Status.ReadyReplicas = replicas
		return helper.Patch(ctx, w, fluxpatch.WithOwnedConditions{Conditions: names(owned)})
	}
}

func capiWriter(_ testing.TB, c *cluster, owned []fact) write {
	return func(ctx context.Context, w *Widget, facts []fact, replicas int32) error {
		helper, err := capipatch.NewHelper(w, c.client)
		if err != nil {
			return err
		}
		for _, f := range facts {
			capi.Set(w, f.condition())
		}
		w.Status.ReadyReplicas = replicas
		return helper.Patch(ctx, w, capipatch.WithOwnedConditions{Conditions: names(owned)})
	}
}
