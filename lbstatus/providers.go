package lbstatus

import "github.com/condkit/condkit/reasons"

// provider is what one load balancer controller says, as read in its source.
// docs/load-balancers.md names each source and its version. The error codes
// that the AWS, Azure and Google APIs give to any client are in internal/refusal.
//
// To add an error, put it in its provider's table and a sample in the tests.
type provider struct {
	// errors name a cause for certain.
	errors patterns
	// wording counts only if nothing else names a cause, because it often names just the step that failed.
	wording patterns
	// events lists the exceptions: any other Warning is a failure, and any other Normal event unrelated.
	events map[string]role
	// conditions translates the reasons of its conditions on a Service.
	conditions map[string]reasons.Reason
}

// patterns holds codes and phrases by reason, in the form that refusal.Find takes.
type patterns map[reasons.Reason][]string

// A message does not say which provider sent it, so all tables apply to every message.
var providers = []provider{
	common, awsCloudProvider, awsController, azure, gcp,
	openStack, hetzner, digitalOcean, oci, ibm,
	metalLB, cilium, k3s, kubeVIP,
}

// common is k8s.io/cloud-provider, which most providers are built on, and the wording that they share.
var common = provider{
	errors: patterns{
		reasons.LoadBalancerPortsError: {"LoadBalancerMixedProtocolNotSupported", "mixed protocol is not supported"},
		reasons.LoadBalancerProvisioning: {
			"not yet active", "not active yet", "not ready yet", "not yet ready", "still provisioning", "still being provisioned", "still being created",
		},
	},
	wording: patterns{
		reasons.Forbidden: {"is forbidden", "permission denied"},
		reasons.LoadBalancerMisconfigured: {
			"failed to parse", "error parsing", "unable to parse", "could not parse", "invalid syntax", "invalid value", "is not valid", "is not a valid",
			"annotation", "unsupported", "not supported", "only supported", "supported only", "only supports", "only ... supported",
			"must be", "must match", "can only be", "cannot be specified", "cannot specify", "cannot be set", "cannot be empty", "can not be changed",
			"providerID", "provider ID", "missing prefix", // a node that another provider has registered, or none
		},
	},
	events: map[string]role{
		"EnsuringLoadBalancer":     {kind: progress},
		"DeletingLoadBalancer":     {kind: progress},
		"EnsuredLoadBalancer":      {kind: success},
		"DeletedLoadBalancer":      {kind: success},
		"UpdatedLoadBalancer":      {kind: success, scope: backends},
		"UpdateLoadBalancerFailed": {kind: failure, scope: backends},
		"UnAvailableLoadBalancer":  {kind: shortage, scope: backends},

		// The names that it once used
		"CreatingLoadBalancer":     {kind: progress},
		"CreatedLoadBalancer":      {kind: success},
		"LoadBalancerUpdateFailed": {kind: failure, scope: backends},

		// Controllers that watch Services for other ends
		"FailedToCreateEndpoint":       {kind: unrelated},
		"FailedToUpdateEndpoint":       {kind: unrelated},
		"FailedToUpdateEndpointSlices": {kind: unrelated},
		"OwnerRefInvalidNamespace":     {kind: unrelated},
		"FailedToListPods":             {kind: unrelated},
		"TopologyAwareHintsDisabled":   {kind: unrelated},
	},
}
