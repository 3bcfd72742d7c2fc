package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/lbstatus/routestatus"
	"github.com/condkit/condkit/reasons"
)

// evidence is what the input says about load balancers, beside the objects themselves.
type evidence struct {
	events map[[2]string][]corev1.Event // by the namespace and name of their subject
	pods   []corev1.Pod
}

func isEvent(object map[string]any) bool {
	return object["involvedObject"] != nil || object["regarding"] != nil
}

// is reports whether object has the kind, in the given API version or in none.
func is(object map[string]any, kind, apiVersion string) bool {
	return field(object, "kind") == kind && (field(object, "apiVersion") == apiVersion || object["apiVersion"] == nil)
}

func gather(inputs []input, fail func(error)) evidence {
	e := evidence{events: map[[2]string][]corev1.Event{}}
	for _, in := range inputs {
		switch {
		case isEvent(in.object):
			event, err := as[corev1.Event](in.object)
			if in.object["regarding"] != nil {
				var modern eventsv1.Event
				modern, err = as[eventsv1.Event](in.object)
				event = lbstatus.CoreEvents([]eventsv1.Event{modern})[0]
			}
			if err != nil {
				fail(fmt.Errorf("%s: %s: not a valid Event: %w", in.file, in.place, err))
				continue
			}
			key := [2]string{event.InvolvedObject.Namespace, event.InvolvedObject.Name}
			e.events[key] = append(e.events[key], event)
		case is(in.object, "Pod", "v1") && strings.HasPrefix(field(in.object, "metadata", "name"), "svclb-"):
			if pod, err := as[corev1.Pod](in.object); err == nil { // an odd pod has a report of its own
				e.pods = append(e.pods, pod)
			}
		}
	}
	return e
}

func (e evidence) about(meta metav1.ObjectMeta) []corev1.Event {
	return e.events[[2]string{meta.Namespace, meta.Name}]
}

// addNetworking diagnoses the kinds whose conditions do not tell the story.
func (r *report) addNetworking(object map[string]any, e evidence) {
	switch {
	case is(object, "Service", "v1") && field(object, "spec", "type") == string(corev1.ServiceTypeLoadBalancer):
		check(r, object, func(svc *corev1.Service) error {
			list := func(_ context.Context, into *corev1.EventList, _ metav1.ListOptions) error {
				into.Items = e.about(svc.ObjectMeta)
				return nil
			}
			return lbstatus.Collector{Events: lbstatus.ListFunc(list), Pods: e.pods}.Check(context.Background(), svc)
		})
	case is(object, "Ingress", "networking.k8s.io/v1"):
		check(r, object, func(ing *networkingv1.Ingress) error { return lbstatus.CheckIngress(ing, e.about(ing.ObjectMeta)) })
	case is(object, "Route", "route.openshift.io/v1"):
		check(r, object, routestatus.Check)
	}
}

// check runs a diagnosis, which stands in for the conditions that it has weighed.
func check[T any](r *report, object map[string]any, diagnosis func(*T) error) {
	typed, err := as[T](object)
	if err != nil {
		r.settle(lint.Cause{
			Health: lint.Unknown, Reason: reasons.ObservationFailed,
			Message: harmless(fmt.Sprintf("cannot be diagnosed as a %s: %v", r.Kind, err)),
			Action:  "Mend the field, or get the object from the cluster again.",
		})
		return
	}
	weighed := func(c lint.Cause) bool {
		return c.Type == string(routev1.RouteAdmitted) || c.Type == corev1.LoadBalancerPortsError || strings.HasPrefix(c.Type, "cilium.io/")
	}
	if err = diagnosis(&typed); err == nil {
		for i, c := range r.Causes {
			if weighed(c) { // one router is enough, but another's refusal is worth knowing
				r.Causes[i].Health = lint.Healthy
			}
		}
		r.settle()
		return
	}
	cause := causeOf(err)
	if i := slices.IndexFunc(r.Causes, weighed); i >= 0 {
		cause.Since = r.Causes[i].Since
	}
	r.Causes = slices.DeleteFunc(r.Causes, func(c lint.Cause) bool { return weighed(c) || c.Reason == cause.Reason })
	r.settle(cause)
}
