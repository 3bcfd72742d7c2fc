package lbstatus

import (
	"cmp"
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
	advisory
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

// roles lists the exceptions: any other Warning is a failure, and any other Normal event unrelated.
var roles = map[string]role{
	// k8s.io/cloud-provider, with the names that it once used
	"EnsuringLoadBalancer":     {kind: progress},
	"CreatingLoadBalancer":     {kind: progress},
	"DeletingLoadBalancer":     {kind: progress},
	"EnsuredLoadBalancer":      {kind: success},
	"CreatedLoadBalancer":      {kind: success},
	"DeletedLoadBalancer":      {kind: success},
	"UpdatedLoadBalancer":      {kind: success, scope: backends},
	"UpdateLoadBalancerFailed": {kind: failure, scope: backends},
	"LoadBalancerUpdateFailed": {kind: failure, scope: backends},
	"UnAvailableLoadBalancer":  {kind: advisory, scope: backends},

	// AWS load balancer controller
	"SuccessfullyReconciled": {kind: success},

	// Azure
	"LoadBalancerBackendPoolUpdated":      {kind: success, scope: backends},
	"LoadBalancerBackendPoolUpdateFailed": {kind: failure, scope: backends},
	"ServiceGatewayConfigurationRejected": misconfigured,
	"IgnoredPIPTagKeys":                   {kind: advisory},

	// GCP; ingress-nginx says Sync too
	"ADD":                        {kind: progress},
	"Sync":                       {kind: progress},
	"SyncLoadBalancerSuccessful": {kind: success},
	"UnsupportedConfiguration":   misconfigured,
	"ConflictingConfiguration":   misconfigured,
	"AllowlistingRequired":       {kind: failure, reason: reasons.PolicyDenied},
	"ILBOptionsIgnored":          {kind: advisory},
	"XPN":                        {kind: advisory},

	// OpenStack
	"LoadBalancerForcedInternal":              {kind: advisory},
	"LoadBalancerExternalNetworkSearchFailed": {kind: advisory},
	"LoadBalancerSourceRangesIgnored":         {kind: advisory},
	"LoadBalancerAvailabilityZonesIgnored":    {kind: advisory},
	"LoadBalancerFloatingIPSkipped":           {kind: advisory},
	"LoadBalancerRename":                      {kind: advisory},
	"LoadBalancerLbMethodUnknown":             {kind: advisory},
	"LoadBalancerMetricListenerIgnored":       {kind: advisory},

	// MetalLB, which reports some failures as Normal
	"IPAllocated":            {kind: success},
	"nodeAssigned":           {kind: success, scope: announcement},
	"announceFailed":         {kind: failure, scope: announcement},
	"ClearAssignment":        {kind: failure},
	"AdditionalAssignFailed": {kind: failure},
	"nolbIPsIPFamily":        misconfigured,
	"noclusterIPsIPFamily":   misconfigured,
	"not enough clusterips":  misconfigured,
	"deprecatedAnnotation":   {kind: advisory},

	// k3s
	"AppliedDaemonSet": {kind: progress},
	"DeletedDaemonSet": {kind: progress},

	// Controllers that watch Services for other ends
	"FailedToCreateEndpoint":       {kind: unrelated},
	"FailedToUpdateEndpoint":       {kind: unrelated},
	"FailedToUpdateEndpointSlices": {kind: unrelated},
	"OwnerRefInvalidNamespace":     {kind: unrelated},
	"FailedToListPods":             {kind: unrelated},
	"TopologyAwareHintsDisabled":   {kind: unrelated},
}

// bystanders begin the names of components whose warnings are not about the load balancer.
var bystanders = []string{
	"endpoint-", "garbage-collector", "ipallocator-repair", "portallocator-repair", "cert-manager", "external-dns", "kyverno", "gatekeeper",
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
