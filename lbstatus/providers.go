package lbstatus

import "github.com/condkit/condkit/reasons"

// provider is what one load balancer controller says, as read in its source.
// The error codes that the AWS, Azure and Google APIs give to any client are in internal/diagnose/refusal.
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
//
// Which reason each text gets is model-labelled.
// Only k8s.io/cloud-provider's controller runs in a test, with a fake cloud.
// The texts were read in these repositories on GitHub:
//
//	kubernetes/cloud-provider-aws                       63ec440c   2026-07-07
//	kubernetes-sigs/aws-load-balancer-controller        225f44568  2026-08-17, after v3.5.0
//	kubernetes-sigs/cloud-provider-azure                7b31c76ce  2026-08-19
//	kubernetes/cloud-provider-gcp                       4e2453124  2026-08-19, after v36.0.0
//	kubernetes/ingress-gce                              acbcf5d66  2026-08-21, after v1.41.0
//	kubernetes/cloud-provider-openstack                 c453fb7c9  2026-07-15
//	hetznercloud/hcloud-cloud-controller-manager        6485324f   2026-08-19, after v1.35.0
//	hetznercloud/hcloud-go                              0a53309    for the API's codes
//	digitalocean/digitalocean-cloud-controller-manager  70d527e38  2026-08-19, after v0.1.68
//	oracle/oci-cloud-controller-manager                 v1.35.0    2026-06-17
//	IBM-Cloud/cloud-provider-ibm                        568c208    2024-10-23, for VPC
//	metallb/metallb                                     7938d3f89  2026-07-19
//	kube-vip/kube-vip-cloud-provider                    d3522c6    2026-02-19, after v0.0.12
//	cilium/cilium                                       0267401    operator/pkg/lbipam/lbipam.go
//	k3s-io/k3s                                          0821db5    pkg/cloudprovider/servicelb.go
//
// IBM's controller for classic clusters is not in its repository, so its two errors about addresses come from IBM's
// documentation. The clouds' APIs have no public source, so most of their codes and texts could not be checked.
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
			"not yet active", "not active yet", "not ready yet", "not yet ready", "still provisioning",
			"still being provisioned", "still being created",
		},
	},
	wording: patterns{
		reasons.Forbidden: {"is forbidden", "permission denied"},
		reasons.LoadBalancerMisconfigured: {
			"failed to parse", "error parsing", "unable to parse", "could not parse", "invalid syntax", "invalid value",
			"is not valid", "is not a valid", "annotation", "unsupported", "not supported", "only supported",
			"supported only", "only supports", "only ... supported", "must be", "must match", "can only be",
			"cannot be specified", "cannot specify", "cannot be set", "cannot be empty", "can not be changed",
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
