package lbstatus

import "github.com/condkit/condkit/reasons"

var azure = provider{
	errors: patterns{
		reasons.AddressUnavailable: {"SubnetIsFull", "*OutOfIpAddresses*"},
		reasons.QuotaExceeded: {
			"exceeded maximum rule limit", "exceeds the maximum number of", "priority exhausted",
			"priorities are exhausted",
		},
		reasons.AddressConflict: {
			"PrivateIPAddressInUse", "PrivateIPAddressIsAllocated", "PublicIPAddressInUse",
			"PublicIPReferencedByMultipleIPConfigs", "is trying to consume the port", "consuming the DNS label",
			"already has ... private link service",
		},
		reasons.LoadBalancerPortsError: {"SCTP is only supported", "only TCP, UDP and SCTP"},
		reasons.LoadBalancerMisconfigured: {
			"InvalidResourceReference", "PrivateIPAddressNotInSubnet", "PrivateIPAddressInReservedRange", "ResourceGroupNotFound",
			"PublicIPAndLBSkuDoNotMatch", "DnsRecordInUse", "InvalidDomainNameLabel",
		},
		reasons.LoadBalancerProvisioning: {"ReferencedResourceNotProvisioned ... is in Updating state"},
	},
	wording: patterns{
		reasons.Unauthorized: {"Failed to refresh the Token", "Refresh request failed"},
		reasons.LoadBalancerMisconfigured: {
			"user supplied IP Address", "cannot find public IP", "failed to find PIP", "failed to get subnet",
			"failed to get private link service subnet", "securityGroupName is not configured", "nsg ... not found",
			"pip( ... ) not found", "port ... not found in service", "invalid service.Spec.LoadBalancerSourceRanges",
			"conflicting load balancer configuration", "AllowServicePlacement", "no configuration named",
			"cannot migrate from load balancer", "specifies an IP that resides on", "must use backend pool type",
			"total probe should be less than", "the minimum value of", "number of private link service ipConfig",
			"cannot change existing private link service", "unable to find load balancer for selected VM sets",
		},
	},
	events: map[string]role{
		"LoadBalancerBackendPoolUpdated":      {kind: success, scope: backends},
		"LoadBalancerBackendPoolUpdateFailed": {kind: failure, scope: backends},

		"ServiceGatewayConfigurationRejected": misconfigured,
		"UnsupportedInternalLoadBalancer":     misconfigured,
		"UnsupportedSessionAffinity":          misconfigured,
		"UnsupportedLoadBalancerIP":           misconfigured,
		"UnsupportedDualStack":                misconfigured,
		"UnsupportedNamedTargetPort":          misconfigured,
		"UnsupportedBackendPortCollision":     misconfigured,
		"UnsupportedProtocol":                 misconfigured,
		"InvalidIdleTimeout":                  misconfigured,

		"IgnoredPIPTagKeys":               {kind: advisory},
		"InvalidSourceRanges":             {kind: advisory},
		"InvalidAllowedIPRanges":          {kind: advisory},
		"IPRangeFamilyMismatch":           {kind: advisory},
		"ConflictConfiguration":           {kind: advisory},
		"FailedToFindLoadBalancerForNode": {kind: advisory},
		"DeletingFrontendIPConfiguration": {kind: advisory},
	},
}
