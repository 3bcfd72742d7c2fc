// Package controller gives each Site a Service and a Route, and reports on both and on the API server behind them.
package controller

import (
	"context"
	"net/http"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
)

// +kubebuilder:rbac:groups=demo.example.com,resources=sites,verbs=get;list;watch
// +kubebuilder:rbac:groups=demo.example.com,resources=sites/status,verbs=patch
// +kubebuilder:rbac:groups=demo.example.com,resources=sites/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=events,verbs=list;watch;create;patch
// +kubebuilder:rbac:groups=route.openshift.io,resources=routes,verbs=get;list;watch;create;update;patch
// +kubebuilder:rbac:groups=route.openshift.io,resources=routes/status,verbs=patch

// Reconciler reconciles Sites.
type Reconciler struct {
	client client.Client
	http   *http.Client
	sites  *publish.Publisher[*v1.Site]
	routes *publish.Publisher[*routev1.Route]
}

// NewReconciler returns a Reconciler that probes Sites with probes, and writes their status with the options o.
// A nil clock is the real one.
func NewReconciler(c client.Client, clk clock.PassiveClock, probes *http.Client, o publish.Options) (*Reconciler, error) {
	merger, err := merge.New(Policy(clk))
	if err != nil {
		return nil, err
	}
	o.FieldManager, o.ErrorsTo = fieldManager, Reconciled
	return &Reconciler{
		client: c,
		http:   probes,
		sites:  publish.New[*v1.Site](c, merger, o),
		routes: publish.New[*routev1.Route](c, nil, publish.Options{FieldManager: fieldManager, Reader: o.Reader}),
	}, nil
}

// Source wakes the controller when a grace period or a deadline ends, even while Reconcile returns errors.
func (r *Reconciler) Source() source.Source { return r.sites.Source() }

// Reconcile brings up one Site, and reports on it.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (result ctrl.Result, err error) {
	site := &v1.Site{}
	err = r.client.Get(ctx, req.NamespacedName, site)
	if apierrors.IsNotFound(err) {
		r.sites.Forget(req.NamespacedName)
		return result, nil
	}
	if err != nil || site.DeletionTimestamp != nil {
		return result, err
	}

	pass := r.sites.Begin(site)
	defer pass.End(ctx, &result, &err)

	svc, err := r.ensureService(ctx, site)
	if err != nil {
		return result, err // End puts it into the Reconciled condition
	}
	pass.Step(LoadBalancerReady, lbstatus.Collector{Events: r.eventsOf(svc)}.Check(ctx, svc))

	address := lbstatus.Address(svc)
	merge.Keep(&site.Status.Host, address)
	pass.Step(RouteAdmitted, r.ensureRoute(ctx, site, address))
	if address != "" {
		pass.Step(APIHealthy, healthz.Check(ctx, r.http, healthz.URL(address, int(site.Spec.Port), "/healthz")))
	}
	return result, nil
}

// eventsOf reads the cache that the event watch fills, so a check costs no request.
func (r *Reconciler) eventsOf(svc *corev1.Service) lbstatus.ListFunc {
	return func(ctx context.Context, into *corev1.EventList, _ metav1.ListOptions) error {
		return r.client.List(ctx, into, client.InNamespace(svc.Namespace), client.MatchingFields{byUID: string(svc.UID)})
	}
}
