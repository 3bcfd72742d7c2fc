package controller

import (
	"context"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/lbstatus/routestatus"
)

func (r *Reconciler) ensureService(ctx context.Context, site *v1.Site) (*corev1.Service, error) {
	svc := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	return svc, r.ensure(ctx, site, svc, func() {
		svc.Spec.Type = corev1.ServiceTypeLoadBalancer
		svc.Spec.Selector = map[string]string{"app": site.Name}
		if len(svc.Spec.Ports) != 1 || svc.Spec.Ports[0].Port != site.Spec.Port {
			svc.Spec.Ports = []corev1.ServicePort{{Port: site.Spec.Port}}
		}
	})
}

// ensureRoute returns nil once the Route is admitted, and otherwise why it is not.
func (r *Reconciler) ensureRoute(ctx context.Context, site *v1.Site, address string) error {
	route := &routev1.Route{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	if err := r.ensure(ctx, site, route, func() { route.Spec.To.Kind, route.Spec.To.Name = "Service", site.Name }); err != nil {
		return err
	}
	// The load balancer is the Route's router, so the operator admits the Route itself.
	// While there is no address this changes nothing, and the known host name stays.
	admission := routestatus.Admission{RouterName: "router", CanonicalHostname: address, Writer: fieldManager}
	if _, err := r.routes.Publish(ctx, route, nil, func(route *routev1.Route) { routestatus.Admit(route, admission) }); err != nil {
		return err
	}
	return routestatus.Check(route)
}

func (r *Reconciler) ensure(ctx context.Context, site *v1.Site, child client.Object, mutate func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, r.client, child, func() error {
		mutate()
		return controllerutil.SetControllerReference(site, child, r.client.Scheme())
	})
	return err
}
