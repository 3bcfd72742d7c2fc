package lbstatus_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/reasons"
)

func ExampleCheck() {
	svc := service()
	events := []corev1.Event{
		warning(5, "SyncLoadBalancerFailed", "TooManyLoadBalancers: Exceeded quota of account 000000000000"),
		normal(10, "EnsuringLoadBalancer", "Ensuring load balancer"),
	}

	const LoadBalancerReady conditions.Positive = "LoadBalancerReady"
	c := LoadBalancerReady.FromError(lbstatus.Check(svc, events))
	fmt.Println(c.Status, c.Reason)
	fmt.Println(c.Message)
	// Output:
	// False QuotaExceeded
	// Service demo/web (uid u1) has no ingress entries (created 2025-03-01T10:00:00Z); SyncLoadBalancerFailed: TooManyLoadBalancers: Exceeded quota of account 000000000000
}

func ExampleAddress() {
	svc := service(corev1.LoadBalancerIngress{}, corev1.LoadBalancerIngress{Hostname: "lb.example.com"})
	fmt.Println(lbstatus.Address(svc))
	// Output: lb.example.com
}

func ExampleCheckIngress() {
	ing := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "shop", UID: "u1"}}
	ing.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{}}
	fmt.Println(lbstatus.CheckIngress(ing, nil))

	ing.Status.LoadBalancer.Ingress[0].IP = "192.0.2.20"
	fmt.Println(lbstatus.CheckIngress(ing, nil), lbstatus.IngressAddress(ing))
	// Output:
	// Ingress demo/shop (uid u1) has an ingress entry with no host name or IP; it names no ingress class
	// <nil> 192.0.2.20
}

func ExampleCollector() {
	ctx, svc := context.Background(), service()
	events := listOf([]corev1.Event{warning(5, "SyncLoadBalancerFailed", "error 4017: out of credit")})

	collector := lbstatus.Collector{
		Events: events,
		Codes:  map[string]reasons.Reason{"out of credit": reasons.QuotaExceeded},
	}
	err := collector.Check(ctx, svc)
	fmt.Println(reasons.Of(err))
	// Output: QuotaExceeded
}

func ExampleCoreEvents() {
	svc := service()
	list := eventsv1.EventList{Items: []eventsv1.Event{{
		Regarding: corev1.ObjectReference{UID: svc.UID},
		Type:      "Warning", Reason: "AllocationFailed", Note: "no available IPs",
	}}}
	fmt.Println(reasons.Of(lbstatus.Check(svc, lbstatus.CoreEvents(list.Items))))
	// Output: AddressUnavailable
}

func ExampleCollector_CheckIngress() {
	ing := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "shop", UID: "u2"}}
	events := lbstatus.ListFunc(func(_ context.Context, into *corev1.EventList, _ metav1.ListOptions) error {
		into.Items = []corev1.Event{{
			InvolvedObject: corev1.ObjectReference{UID: ing.UID},
			Type:           "Warning", Reason: "FailedDeployModel", Message: "AccessDenied: not authorized to create a load balancer",
		}}
		return nil
	})

	err := lbstatus.Collector{Events: events}.CheckIngress(context.Background(), ing)
	fmt.Println(reasons.Of(err))
	// Output: Forbidden
}
