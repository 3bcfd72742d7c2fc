// Package controller gives each Site a Service and a Route, and reports on both and on the API server behind them.
package controller

import (
	"context"
	"net/http"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/merge/publish"
)

// +kubebuilder:rbac:groups=demo.example.com,resources=sites,verbs=get;list;watch
// +kubebuilder:rbac:groups=demo.example.com,resources=sites/status,verbs=patch
// +kubebuilder:rbac:groups=demo.example.com,resources=sites/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=events,verbs=list;watch;create;patch
// +kubebuilder:rbac:groups=route.openshift.io,resources=routes,verbs=get;list;watch;create;update;patch
// +kubebuilder:rbac:groups=route.openshift.io,resources=routes/status,verbs=patch

type reconciler struct {
	client client.Client
	http   *http.Client
	sites  *publish.Publisher[*v1.Site]
	routes *publish.Publisher[*routev1.Route]
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	site := &v1.Site{}
	err := r.client.Get(ctx, req.NamespacedName, site)
	if apierrors.IsNotFound(err) {
		r.sites.Forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}
	if err != nil || site.DeletionTimestamp != nil {
		return ctrl.Result{}, err
	}

	c := r.ensureChildren(ctx, site)
	if cacheBehind(c.serviceErr) || cacheBehind(c.routeErr) {
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	// Any other error goes into the status, and the next recheck tries again.
	return r.publishStatus(ctx, site, c)
}

func cacheBehind(err error) bool { return apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) }

// eventsOf reads the cache that the event watch fills, so a check costs no request.
func (r *reconciler) eventsOf(svc *corev1.Service) lbstatus.ListFunc {
	return func(ctx context.Context, into *corev1.EventList, _ metav1.ListOptions) error {
		return r.client.List(ctx, into, client.InNamespace(svc.Namespace), client.MatchingFields{byUID: string(svc.UID)})
	}
}
