package lbstatus

import "github.com/condkit/condkit/reasons"

var openStack = provider{
	errors: patterns{
		reasons.AddressUnavailable: {
			"IpAddressGenerationFailure", "ExternalIpAddressExhausted", "No more IP addresses available",
		},
		reasons.QuotaExceeded: {"OverQuota", "Quota has been met", "already shared with ... Services"},
		reasons.Unauthorized:  {"Authentication failed", "requires authentication"},
		reasons.Forbidden:     {"PolicyNotAuthorized", "Policy does not allow", "disallowed by policy"},
		reasons.AddressConflict: {
			"IpAddressAlreadyAllocated", "IpAddressInUse", "floating IP ... is not available",
			"the listener port ... already exists",
		},
		reasons.LoadBalancerMisconfigured: {"NetworkNotFound", "ExternalGatewayForFloatingIPNotFound"},
		reasons.LoadBalancerProvisioning: {
			"PENDING_CREATE", "PENDING_UPDATE", "is immutable and cannot be updated", "informer is not yet initialized",
		},
	},
	wording: patterns{
		reasons.AddressUnavailable: {"no free subnet matching"},
		reasons.LoadBalancerMisconfigured: {
			"no subnet-id", "floating-network-id", "no subnet matching", "could not find subnets for network",
			"doesn't belong to the network", "invalid subnet regexp", "invalid loadbalancer class", "tlsContainerRef",
			"keymanager client is not", "cannot share a load balancer", "only owner Service can", "no ports provided",
			"no service ports provided", "IPv6 support is disabled",
		},
	},
	events: map[string]role{
		"LoadBalancerForcedInternal":              {kind: advisory},
		"LoadBalancerExternalNetworkSearchFailed": {kind: advisory},
		"LoadBalancerSourceRangesIgnored":         {kind: advisory},
		"LoadBalancerAvailabilityZonesIgnored":    {kind: advisory},
		"LoadBalancerFloatingIPSkipped":           {kind: advisory},
		"LoadBalancerRename":                      {kind: advisory},
		"LoadBalancerLbMethodUnknown":             {kind: advisory},
		"LoadBalancerMetricListenerIgnored":       {kind: advisory},
	},
}

// hetzner ends an API error with "(code)" or "(code, request id)". The bracket distinguishes a code from a common word.
var hetzner = provider{
	errors: patterns{
		reasons.AddressUnavailable: {"no_subnet_available"},
		reasons.QuotaExceeded:      {"resource_limit_exceeded"},
		reasons.Unauthorized:       {"(unauthorized"},
		reasons.Forbidden:          {"(forbidden", "token_readonly", "(protected", "resource_locked"},
		reasons.AddressConflict:    {"ip_not_available", "source_port_already_used"},
		reasons.LoadBalancerMisconfigured: {
			"invalid_input", "uniqueness_error", "unsupported_error", "invalid_load_balancer_type", "ip_not_owned",
			"cloud_resource_ip_not_allowed", "server_not_attached_to_network", "load_balancer_not_attached_to_network",
			"targets_without_use_private_ip", "missing_ipv4",
		},
	},
	wording: patterns{
		reasons.Timeout: {"(timeout"},
		reasons.ServerError: {
			"service_error", "server_error", "bad_gateway", "(maintenance", "resource_unavailable", "robot_unavailable",
		},
		reasons.LoadBalancerProvisioning: {"(locked", "(conflict"},
		reasons.LoadBalancerMisconfigured: {
			"neither ... nor ... set", "load balancer type not found", "missing network id",
			"no domains for managed certificate", "invalid ip address", "invalid:", "invalid fields",
		},
	},
	events: map[string]role{
		"LoadBalancerTypeUnconfigured":  {kind: advisory},
		"LoadBalancerTypeDeprecated":    {kind: advisory},
		"InternalIPNotConfigured":       {kind: advisory},
		"UnsupportedProtocolConfigured": {kind: advisory},
	},
}

var digitalOcean = provider{
	errors: patterns{
		reasons.QuotaExceeded:          {"reached your ... limit", "exceed your ... limit"},
		reasons.LoadBalancerPortsError: {"only TCP or UDP protocol is supported"},
		reasons.LoadBalancerProvisioning: {
			"is currently being created", "Load Balancer can't be updated while it processes previous actions",
		},
	},
	wording: patterns{
		reasons.LoadBalancerMisconfigured: {
			"network stack configuration error", "invalid LB size", "only one of LB size",
			"certificate with name ... not found", "certificate ID is required", "certificate id ... tls pass through",
			"TLS passthrough is not allowed", "health check port", "sticky session cookie",
			"cannot be shared but found", "nodes lack IPv6 addresses", "https:// ... : 422",
		},
	},
	events: map[string]role{"LoadBalancerConfigError": misconfigured},
}

var oci = provider{
	errors: patterns{
		reasons.Unauthorized:              {"NotAuthenticated"},
		reasons.Forbidden:                 {"*NotAuthorized", "*NotAuthorizedOrNotFound", "NotAuthorizedOrResourceAlreadyExists"},
		reasons.AddressConflict:           {"IP address provided is not available for use"},
		reasons.LoadBalancerPortsError:    {"do not support UDP"},
		reasons.LoadBalancerMisconfigured: {"MissingParameter"},
		reasons.LoadBalancerProvisioning: {
			"An operation for the service is already in progress", "will wait and retry",
			"backend node status is inconsistent", "NoEtagMatch", "IncorrectState", "NLB is in CREATING state",
			"NLB is in UPDATING state", "LB which is not in ACTIVE state", "lifeCycle state from Updating to Updating",
		},
	},
	wording: patterns{
		reasons.LoadBalancerMisconfigured: {
			"invalid number of Network Security Groups", "invalid service:", "reserved IP cannot be updated",
			"cannot convert LB shape", "does not have ... cidr", "not found in secret",
		},
	},
}

// ibm quotes a VPC load balancer's state as "operating/provisioning". Only the pending ones pass unaided.
var ibm = provider{
	errors: patterns{
		reasons.AddressUnavailable:     {"No cloud provider IPs are available"},
		reasons.AddressConflict:        {"Requested cloud provider IP ... is not available"},
		reasons.QuotaExceeded:          {"over_quota"},
		reasons.Unauthorized:           {"Provided API key could not be found"},
		reasons.Forbidden:              {"not_authorized"},
		reasons.LoadBalancerPortsError: {"Only TCP is supported"},
		reasons.LoadBalancerProvisioning: {
			"*/create_pending", "*/update_pending", "*/maintenance_pending", "LoadBalancer service is under maintenance",
		},
	},
	wording: patterns{
		reasons.LoadBalancerMisconfigured: {
			"Missing ... cloud configuration", "Invalid cloud configuration", "None of the configured VPC subnets",
			"resource groups match name", "NodePort allocation is required", "allocated under different account",
		},
	},
	events: map[string]role{"CloudVPCLoadBalancerNormalEvent": {kind: progress}},
}
