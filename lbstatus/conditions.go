package lbstatus

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/diagnose/refusal"
	"github.com/condkit/condkit/reasons"
)

// conditionReasons holds the reasons of all providers' conditions.
var conditionReasons = merged(func(p provider) map[string]reasons.Reason { return p.conditions })

// addConditions reads a Service's conditions. The server does not validate them, so any may be odd or repeated.
func (b *balancer) addConditions(conditions []metav1.Condition) {
	for _, c := range conditions {
		switch {
		case c.Type == corev1.LoadBalancerPortsError:
			if c.Status == metav1.ConditionTrue {
				b.ports = append(b.ports, cmp.Or(quote(c.Reason, tidy(c.Message), ""), c.Type))
			}
		case !b.addressed && unhealthy(c):
			message := tidy(c.Message)
			reason, code := classify(c.Reason+": "+message, b.codes)
			if code == c.Reason {
				code = "" // the label shows it
			}
			if endsIn(c.Reason, "pending", "provisioning", "progress", "progressing") {
				reason = cmp.Or(reason, reasons.LoadBalancerProvisioning)
			}
			label := strings.TrimSpace(c.Type + "=" + string(c.Status) + " " + c.Reason)
			b.fromObjects = append(b.fromObjects, finding{
				reason: cmp.Or(conditionReasons[c.Reason], reason, reasons.SyncLoadBalancerFailed),
				text:   quote(label, message, code),
			})
		}
	}
}

// unhealthy goes by the type's name, and passes over a type whose name gives no polarity.
func unhealthy(c metav1.Condition) bool {
	if endsIn(c.Type, "error", "failed", "failure", "degraded", "notready") {
		return c.Status == metav1.ConditionTrue
	}
	return c.Status == metav1.ConditionFalse &&
		endsIn(c.Type, "satisfied", "ready", "provisioned", "programmed", "accepted")
}

func endsIn(s string, suffixes ...string) bool {
	s = refusal.Fold(s)
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
