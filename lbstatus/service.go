// Package lbstatus says why a load balancer has no address.
//
// [Check] and [CheckIngress] judge an object and events that the caller has.
// A [Collector] lists the events itself, and only when they are needed.
// No check reads a clock: how long a wait may last is the merge policy's Deadline.
//
// An address ends the check. Without one, the object's conditions go before its events, which expire. Each event has a
// role (roles.go): progress, success, failure or advice. Only a success ends a failure, because a controller announces
// every retry. The newest failure gives the reason, which is looked up in its text (classify.go, providers.go).
// A bare time-out gives way to an earlier failure that says more.
// Events are ordered by their senders' clocks, in whole seconds, and a failure outlasts a success of the same second.
//
// Say that SyncLoadBalancerFailed reports "TooManyLoadBalancers" at 10:00, and EnsuringLoadBalancer follows at 10:01.
// The reason is QuotaExceeded. If the failure's event expires, the reason is an inconclusive one. Both messages
// bear the Service's UID, so a Merger keeps the stored cause for this Service, and not for a new one of the same name.
package lbstatus

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/reasons"
)

// Check returns nil when svc has an address and serves all its ports, and else
// an error that carries the reason. A nil svc is a Service that does not exist.
// Events may come in any order, and those about other objects are ignored.
func Check(svc *corev1.Service, events []corev1.Event) error {
	return Collector{}.service(svc, given(events))
}

// Address returns the host name, or else the IP, of the first ingress entry that has one.
// It returns "" when there is none.
func Address(svc *corev1.Service) string {
	if svc == nil {
		return ""
	}
	for _, entry := range svc.Status.LoadBalancer.Ingress {
		if a := address(entry.Hostname, entry.IP); a != "" {
			return a
		}
	}
	return ""
}

func (c Collector) service(svc *corev1.Service, events eventSource) error {
	if svc == nil {
		return reasons.ServiceNotFound.Errorf("the Service does not exist")
	}
	b := balancer{kind: "Service", meta: &svc.ObjectMeta, codes: c.Codes}
	if svc.DeletionTimestamp == nil && svc.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return reasons.WrongServiceType.Errorf("%s has type %s, not LoadBalancer",
			b.name(), cmp.Or(svc.Spec.Type, corev1.ServiceTypeClusterIP))
	}
	b.entries, b.addressed = len(svc.Status.LoadBalancer.Ingress), Address(svc) != ""
	for _, entry := range svc.Status.LoadBalancer.Ingress {
		for _, p := range entry.Ports {
			b.addPort(p.Port, p.Protocol, p.Error)
		}
	}
	b.addConditions(svc.Status.Conditions)
	if !b.addressed {
		b.addPods(c.Pods)
		b.hints = serviceHints(svc, c.Nodes)
	}
	return b.diagnose(events)
}

// address skips the all-zero IPs, which the API accepts and nobody can reach.
func address(hostname, ip string) string {
	if ip == "0.0.0.0" || ip == "::" {
		return hostname
	}
	return cmp.Or(hostname, ip)
}
