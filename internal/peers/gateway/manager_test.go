package gateway_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

const Accepted, ResolvedRefs conditions.Positive = "Accepted", "ResolvedRefs"

var parentPolicy = merge.Policy{Leaves: []merge.Leaf{
	{Type: Accepted, HealthyReason: "Accepted"},
	{Type: ResolvedRefs, HealthyReason: "ResolvedRefs", KeepLastKnown: time.Minute},
}}

// RouteReconciler serves the Gateways whose names start with its own.
type RouteReconciler struct {
	client.Client
	name   gatewayv1.GatewayController
	status *publish.Publisher[*gatewayv1.HTTPRoute]
}

func (r *RouteReconciler) SetupWithManager(mgr ctrl.Manager, name string) error {
	merger, err := merge.New(parentPolicy)
	if err != nil {
		return err
	}
	r.status = publish.New[*gatewayv1.HTTPRoute](mgr.GetClient(), nil, publish.Options{Nested: merger, ControllerName: string(r.name)})
	return ctrl.NewControllerManagedBy(mgr).Named(name).For(&gatewayv1.HTTPRoute{}).WatchesRawSource(r.status.Source()).Complete(r)
}

func (r *RouteReconciler) Reconcile(ctx context.Context, req ctrl.Request) (result ctrl.Result, err error) {
	route := &gatewayv1.HTTPRoute{}
	if err := r.Get(ctx, req.NamespacedName, route); err != nil {
		return result, client.IgnoreNotFound(err)
	}
	pass := r.status.Begin(route)
	defer pass.End(ctx, &result, &err)

	route.Status.Parents = nil
	for _, parent := range r.ownParents(route) {
		route.Status.Parents = append(route.Status.Parents, gatewayv1.RouteParentStatus{
			ParentRef:      parent,
			ControllerName: r.name,
			Conditions:     []metav1.Condition{Accepted.FromError(r.attach(route, parent)), ResolvedRefs.FromError(r.resolve(route))},
		})
	}
	return result, nil
}

func (r *RouteReconciler) ownParents(route *gatewayv1.HTTPRoute) []gatewayv1.ParentReference {
	return slices.DeleteFunc(slices.Clone(route.Spec.ParentRefs), func(parent gatewayv1.ParentReference) bool {
		return !strings.HasPrefix("example.com/"+string(parent.Name), string(r.name))
	})
}

func (*RouteReconciler) attach(_ *gatewayv1.HTTPRoute, parent gatewayv1.ParentReference) error {
	if strings.HasSuffix(string(parent.Name), "-closed") {
		return reasons.Reason(gatewayv1.RouteReasonNotAllowedByListeners).Errorf("no listener takes routes from this namespace")
	}
	return nil
}

func (*RouteReconciler) resolve(*gatewayv1.HTTPRoute) error { return nil }

// run starts a controller under a manager of its own, as another process would.
func (f *fixture) run(name gatewayv1.GatewayController) *RouteReconciler {
	mgr, err := ctrl.NewManager(f.config, ctrl.Options{
		Scheme: f.client.Scheme(), Metrics: metricsserver.Options{BindAddress: "0"},
		Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{f.namespace: {}}},
	})
	require.NoError(f, err)
	r := &RouteReconciler{Client: mgr.GetClient(), name: name}
	require.NoError(f, r.SetupWithManager(mgr, f.namespace+string(name)))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(f.Context()) }()
	f.Cleanup(func() { assert.NoError(f, <-stopped) })
	return r
}

func TestTwoControllersShareARoute(t *testing.T) {
	const rounds = 30
	f := setUp(t)
	f.attach("ours", "theirs")
	controllers := []*RouteReconciler{f.run(ours), f.run(theirs)}
	await := func(parents ...gatewayv1.ObjectName) {
		var want []string
		for _, name := range parents {
			controller, _, _ := strings.Cut(string(name), "-")
			accepted := "True/Accepted"
			if strings.HasSuffix(string(name), "-closed") {
				accepted = "False/NotAllowedByListeners"
			}
			want = append(want, fmt.Sprintf("%s %s: Accepted=%s@%d ResolvedRefs=True/ResolvedRefs@%[4]d", controller, name, accepted, f.route().Generation))
		}
		require.EventuallyWithT(t, func(t *assert.CollectT) { assert.ElementsMatch(t, want, f.parents()) }, time.Minute, 10*time.Millisecond)
	}
	await("ours", "theirs")

	// Every state that the server ever holds must have both controllers' lasting entries, with their first times.
	first := f.route()
	watcher, err := client.NewWithWatch(f.config, client.Options{Scheme: f.client.Scheme()})
	require.NoError(t, err)
	history, err := watcher.Watch(t.Context(), &gatewayv1.HTTPRouteList{}, &client.ListOptions{Namespace: f.namespace, Raw: &metav1.ListOptions{ResourceVersion: first.ResourceVersion}})
	require.NoError(t, err)
	defer history.Stop()

	// Each change of the spec sets both controllers off at once.
	for i := range rounds {
		parents := []gatewayv1.ObjectName{"ours", "theirs", gatewayv1.ObjectName(fmt.Sprint("ours-", i)), gatewayv1.ObjectName(fmt.Sprint("theirs-", i, "-closed"))}
		f.attach(parents...)
		await(parents...)
	}
	f.attach("ours", "theirs")
	await("ours", "theirs")

	states, last := 0, f.route().ResourceVersion
	for event := range history.ResultChan() {
		route := event.Object.(*gatewayv1.HTTPRoute)
		for i, want := range first.Status.Parents {
			got := route.Status.Parents[i]
			require.Equal(t, want.ParentRef, got.ParentRef)
			require.Equal(t, want.Conditions[0].LastTransitionTime, got.Conditions[0].LastTransitionTime)
		}
		if states++; route.ResourceVersion == last {
			break
		}
	}
	assert.Equal(t, 3*(rounds+1), states, "each spec is followed by one stored write of each controller")
	t.Logf("%d requests for %d stored writes", f.writes.Load(), 2*(rounds+2))

	// Passes that find nothing new send nothing.
	f.writes.Store(0)
	for _, r := range controllers {
		_, err := r.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(first)})
		require.NoError(t, err)
	}
	assert.Zero(t, f.writes.Load())
}
