package lbstatus

import "github.com/condkit/condkit/reasons"

var metalLB = provider{
	errors: patterns{
		// It prints the address that an empty pool gives as <nil>.
		reasons.AddressUnavailable: {
			"no available IPs", "no suitable pool for", `["<nil>"] is not allowed in config`,
			`"<nil>" is not allowed in config`,
		},
		reasons.AddressConflict: {
			"can't change sharing key", "address also in use", "is already in use on", "does not allow sharing",
			"does not match existing sharing key",
		},
		reasons.LoadBalancerMisconfigured: {"is not allowed in config", "unknown pool"},
	},
	wording: patterns{
		reasons.LoadBalancerMisconfigured: {
			"not compatible for ip assignment", "not compatible with requested address pool",
			"does not match the ipFamily", "has the same family", "more than two addresses",
			"invalid spec.loadBalancerIP", "service can not have both", "Failed to allocate IP ... invalid",
		},
	},
	events: map[string]role{
		"IPAllocated":            {kind: success},
		"nodeAssigned":           {kind: success, scope: announcement},
		"announceFailed":         {kind: failure, scope: announcement},
		"ClearAssignment":        {kind: failure}, // sent as Normal
		"LoadBalancerFailed":     misconfigured,
		"nolbIPsIPFamily":        misconfigured,
		"noclusterIPsIPFamily":   misconfigured,
		"not enough clusterips":  misconfigured,
		"AdditionalAssignFailed": {kind: advisory},
		"deprecatedAnnotation":   {kind: advisory},
	},
}

var cilium = provider{
	conditions: map[string]reasons.Reason{
		"no_pool":                                reasons.AddressUnavailable,
		"out_of_ips":                             reasons.AddressUnavailable,
		"pool_selector_mismatch":                 reasons.LoadBalancerMisconfigured,
		"already_allocated":                      reasons.AddressConflict,
		"already_allocated_incompatible_service": reasons.AddressConflict,
	},
}

var k3s = provider{
	events: map[string]role{
		"AppliedDaemonSet": {kind: progress},
		"DeletedDaemonSet": {kind: progress},
	},
}

var kubeVIP = provider{
	errors: patterns{
		reasons.AddressUnavailable: {
			"no addresses available in", "no address available", "no address pools could be found",
			"could not find suitable pool",
		},
	},
	wording: patterns{
		reasons.LoadBalancerMisconfigured: {
			"pool is not specified", "does not have both IPv4 and IPv6 pools", "no config for",
			"no ... config for namespace", "config exists",
		},
	},
	events: map[string]role{"LoadBalancerDeleted": {kind: success}},
}
