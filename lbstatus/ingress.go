package lbstatus

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/condkit/condkit/reasons"
)

// CheckIngress is [Check] for an Ingress.
func CheckIngress(ing *networkingv1.Ingress, events []corev1.Event) error {
	return Collector{}.ingress(ing, given(events))
}

// IngressAddress is [Address] for an Ingress.
func IngressAddress(ing *networkingv1.Ingress) string {
	if ing == nil {
		return ""
	}
	for _, entry := range ing.Status.LoadBalancer.Ingress {
		if a := address(entry.Hostname, entry.IP); a != "" {
			return a
		}
	}
	return ""
}

func (c Collector) ingress(ing *networkingv1.Ingress, events eventSource) error {
	if ing == nil {
		return reasons.NotFound.Errorf("the Ingress does not exist")
	}
	b := balancer{kind: "Ingress", meta: &ing.ObjectMeta, codes: c.Codes}
	b.entries, b.addressed = len(ing.Status.LoadBalancer.Ingress), IngressAddress(ing) != ""
	for _, entry := range ing.Status.LoadBalancer.Ingress {
		for _, p := range entry.Ports {
			b.addPort(p.Port, p.Protocol, p.Error)
		}
	}
	if !b.addressed {
		b.hints = ingressHints(ing)
	}
	return b.diagnose(events)
}
