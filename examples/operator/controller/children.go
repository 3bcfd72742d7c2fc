package controller

import (
	"context"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/lbstatus/routestatus"
)

// children are a Site's Service and Route, each with the error that writing it gave.
type children struct {
	service              *corev1.Service
	route                *routev1.Route
	serviceErr, routeErr error
}

func (r *reconciler) ensureChildren(ctx context.Context, site *v1.Site) children {
	name := metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}
	svc, route := &corev1.Service{ObjectMeta: name}, &routev1.Route{ObjectMeta: name}
	c := children{service: svc, route: route}

	c.serviceErr = r.ensure(ctx, site, svc, func() {
		svc.Spec.Type = corev1.ServiceTypeLoadBalancer
		svc.Spec.Selector = map[string]string{"app": site.Name}
		if len(svc.Spec.Ports) != 1 || svc.Spec.Ports[0].Port != site.Spec.Port {
			svc.Spec.Ports = []corev1.ServicePort{{Port: site.Spec.Port}}
		}
	})
	c.routeErr = r.ensure(ctx, site, route, func() {
		route.Spec.To.Kind, route.Spec.To.Name = "Service", site.Name
	})
	if c.routeErr == nil {
		// The load balancer is the Route's router, so the operator admits the Route itself.
		// While there is no address this changes nothing, and the known host name stays.
		admission := routestatus.Admission{RouterName: "router", CanonicalHostname: lbstatus.Address(svc), Writer: fieldManager}
		_, c.routeErr = r.routes.Publish(ctx, route, nil, func(route *routev1.Route) { routestatus.Admit(route, admission) })
	}
	return c
}

func (r *reconciler) ensure(ctx context.Context, site *v1.Site, child client.Object, mutate func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, r.client, child, func() error {
		mutate()
		return controllerutil.SetControllerReference(site, child, r.client.Scheme())
	})
	return err
}
