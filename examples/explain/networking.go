package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/lbstatus/routestatus"
	"github.com/condkit/condkit/reasons"
)

// addNetworking diagnoses the kinds whose conditions do not tell the story.
func (r *report) addNetworking(object map[string]any, e evidence) {
	switch {
	case is(object, "Service", "v1") && field(object, "spec", "type") == string(corev1.ServiceTypeLoadBalancer):
		check(r, object, func(svc *corev1.Service) error {
			list := func(_ context.Context, into *corev1.EventList, _ metav1.ListOptions) error {
				into.Items = e.events[key{svc.Namespace, svc.Name}]
				return nil
			}
			collector := lbstatus.Collector{Events: lbstatus.ListFunc(list), Pods: copies(e.svclb[svc.Name])}
			return collector.Check(context.Background(), svc)
		})
	case is(object, "Ingress", "networking.k8s.io/v1"):
		check(r, object, func(ing *networkingv1.Ingress) error {
			return lbstatus.CheckIngress(ing, e.events[key{ing.Namespace, ing.Name}])
		})
	case is(object, "Route", "route.openshift.io/v1"):
		check(r, object, routestatus.Check)
	}
}

// check runs a diagnosis, which stands in for the conditions that it has weighed.
func check[T any](r *report, object map[string]any, diagnosis func(*T) error) {
	var typed T
	err := lint.Convert(object, &typed)
	if err != nil {
		r.addCauses(lint.Cause{
			Health: lint.Unknown, Reason: reasons.ObservationFailed,
			Message: sanitize(fmt.Sprintf("cannot be diagnosed as a %s: %v", r.Kind, err)),
			Action:  "Mend the field, or get the object from the cluster again.",
		})
		return
	}
	weighed := func(c lint.Cause) bool {
		return c.Type == string(routev1.RouteAdmitted) || c.Type == corev1.LoadBalancerPortsError ||
			strings.HasPrefix(c.Type, "cilium.io/")
	}
	err = diagnosis(&typed)
	if err == nil {
		for i, c := range r.Causes {
			if weighed(c) { // one router is enough, but another's refusal is worth knowing
				r.Causes[i].Health = lint.Healthy
			}
		}
		r.addCauses()
		return
	}
	cause := causeOf(err)
	if i := slices.IndexFunc(r.Causes, weighed); i >= 0 {
		cause.Since = r.Causes[i].Since
	}
	r.Causes = slices.DeleteFunc(r.Causes, func(c lint.Cause) bool { return weighed(c) || c.Reason == cause.Reason })
	r.addCauses(cause)
}
