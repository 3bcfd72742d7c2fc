package lbstatus

import (
	"cmp"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/reasons"
)

// role is what an event's reason says about provisioning.
type role struct {
	kind   kind
	scope  scope
	reason reasons.Reason // of a failure whose text names no cause
}

type kind int

const (
	unrelated kind = iota
	progress
	success
	failure
	advisory // the controller warns, and goes on
	shortage // advisory while the load balancer is being created, and a failure once it has worked
)

// scope is the part of the work that an event is about. A success mends
// failures in its own scope; one for the whole mends all.
type scope int

const (
	whole scope = iota
	backends
	announcement
	scopes
)

var misconfigured = role{kind: failure, reason: reasons.LoadBalancerMisconfigured}

// roles holds the events of all providers.
var roles = merged(func(p provider) map[string]role { return p.events })

func merged[V any](table func(provider) map[string]V) map[string]V {
	all := map[string]V{}
	for _, p := range providers {
		maps.Copy(all, table(p))
	}
	return all
}

// bystanders begin the names of components whose warnings are not about the load balancer.
var bystanders = []string{
	"endpoint-", "garbage-collector", "ipallocator-repair", "portallocator-repair", "cert-manager", "external-dns",
	"kyverno", "gatekeeper",
}

func roleOf(e *corev1.Event) role {
	r, known := roles[e.Reason]
	if e.Type != corev1.EventTypeWarning {
		return r
	}
	// GCP and Azure send a step's name as a Warning when the step fails.
	if known && r.kind != progress && r.kind != success {
		return r
	}
	source := cmp.Or(e.Source.Component, e.ReportingController)
	for _, prefix := range bystanders {
		if strings.HasPrefix(source, prefix) {
			return role{}
		}
	}
	return role{kind: failure, scope: r.scope}
}
