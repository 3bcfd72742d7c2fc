package controller

import (
	"context"
	"net/http"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/merge/metrics"
	"github.com/condkit/condkit/merge/publish"
)

const (
	fieldManager = "site-operator"
	byUID        = "involvedObject.uid"
)

// Options configure the operator.
type Options struct {
	// Manager is passed on, with its Scheme and Cache.ByObject replaced.
	Manager ctrl.Options
	// Registry gets the condition metrics. It is required.
	Registry prometheus.Registerer
	// HTTP probes the Sites. Nil means http.DefaultClient.
	HTTP *http.Client
	// Clock times grace periods and deadlines. Nil means the real one.
	Clock clock.PassiveClock
}

// NewManager returns a manager that is ready to start.
func NewManager(ctx context.Context, config *rest.Config, o Options) (ctrl.Manager, error) {
	o.Manager.Scheme = runtime.NewScheme()
	types := runtime.NewSchemeBuilder(corev1.AddToScheme, routev1.Install, v1.AddToScheme)
	if err := types.AddToScheme(o.Manager.Scheme); err != nil {
		return nil, err
	}
	o.Manager.Cache.ByObject = map[client.Object]cache.ByObject{
		&corev1.Event{}: {Field: fields.OneTermEqualSelector("involvedObject.kind", "Service")},
	}
	mgr, err := ctrl.NewManager(config, o.Manager)
	if err != nil {
		return nil, err
	}
	return mgr, addController(ctx, mgr, o)
}

func addController(ctx context.Context, mgr ctrl.Manager, o Options) error {
	observer, err := metrics.New(o.Registry, metrics.Options{})
	if err != nil {
		return err
	}
	r, err := NewReconciler(mgr.GetClient(), o.Clock, o.HTTP, publish.Options{
		Reader:         mgr.GetAPIReader(),
		LegacyRecorder: mgr.GetEventRecorderFor(fieldManager),
		Observer:       observer,
	})
	if err != nil {
		return err
	}
	err = mgr.GetFieldIndexer().IndexField(ctx, &corev1.Event{}, byUID, func(e client.Object) []string {
		return []string{string(e.(*corev1.Event).InvolvedObject.UID)}
	})
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1.Site{}).
		Owns(&corev1.Service{}).
		Owns(&routev1.Route{}).
		// A cloud's refusal changes nothing in the Service; only an event reports it.
		Watches(&corev1.Event{}, handler.EnqueueRequestsFromMapFunc(siteOfEvent)).
		WatchesRawSource(r.Source()).
		// A probe can take seconds, and must not hold up the other Sites.
		WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
		Complete(r)
}

func siteOfEvent(_ context.Context, e client.Object) []ctrl.Request {
	service := e.(*corev1.Event).InvolvedObject
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: service.Namespace, Name: service.Name}}}
}
