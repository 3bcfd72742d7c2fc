package lbstatus

import "github.com/condkit/condkit/reasons"

// awsCloudProvider also holds the codes of the ELB and EC2 APIs, which both AWS controllers pass on.
var awsCloudProvider = provider{
	errors: patterns{
		reasons.AddressUnavailable: {
			"InsufficientFreeAddressesInSubnet", "Not enough IP space", "free IP addresses",
			"InsufficientAddressCapacity",
		},
		reasons.AddressConflict: {
			"Resource.AlreadyAssociated", "InvalidIPAddress.InUse", "allocation IDs are not available for use",
		},
		reasons.LoadBalancerMisconfigured: {
			"InvalidSubnet*", "InvalidSecurityGroup*", "InvalidGroup.NotFound", "InvalidConfigurationRequest",
			"InvalidParameter*", "InvalidScheme", "ValidationError", "CertificateNotFound", "SubnetNotFound",
			"AllocationIdNotFound", "InvalidAllocationID.NotFound", "UnsupportedProtocol", "DuplicateLoadBalancerName",
			"DuplicateTargetGroupName", "SSLPolicyNotFound", "AvailabilityZoneNotSupported", "IncompatibleProtocols",
			"TargetGroupNotFound", "TrustStoreNotFound", "UnsupportedCertificate",
		},
	},
	wording: patterns{
		reasons.LoadBalancerPortsError: {"Protocol ... not supported by LoadBalancer"},
		reasons.LoadBalancerMisconfigured: {
			"suitable subnets", "empty subnet slice", "expected to find ... subnets", "could not locate routing table",
			"Must have same number of", "Multiple tagged security groups", "Multiple untagged security groups",
			"security group ... not found", "tag belonging to another cluster", "failed to find ClusterID",
			"Found multiple cluster tags", "clusterID tags did not match", "load balancer with no ports",
			"Invalid backend protocol", "Invalid health check port", "HealthCheck validation errors",
			"health check parameters are invalid", "invalid attribute value", "attribute value is empty",
			"can't be disabled for UDP ports",
		},
	},
}

// awsController is the AWS load balancer controller.
var awsController = provider{
	errors: patterns{
		// It counts the full subnets even when there are none.
		reasons.LoadBalancerMisconfigured: {"0 have insufficient available IP addresses"},
		reasons.LoadBalancerProvisioning:  {"monitor provisioning state for load balancer"},
	},
	wording: patterns{
		reasons.AddressUnavailable: {"have insufficient available IP addresses"},
		reasons.LoadBalancerMisconfigured: {
			"auto-discover subnets", "unable to resolve at least", "unable to discover at least",
			"couldn't find all subnets", "subnet ID not found", "subnet with Name tag", "subnets count less than",
			"subnets in multiple locales", "multiple subnets in same", "associated IPv6 CIDR block",
			"address configured for subnet", "couldn't find all security groups", "backendSG feature is required",
			"no certificate found", "couldn't find WAFv2 WebACL", "Unable to find web acl", "TargetGroup port is empty",
			"unallocated NodePort", "named healthCheckPort", "unable to find port ... on service",
			"cannot be longer than", "invalid ingress class", "invalid ingress group",
			"multiple default IngressClasses", "multiple ingress defined default backend",
			"shouldn't contain wildcards", "for SSLRedirect port", "listen-ports configuration",
			"Failed build model ... conflicting", "Failed build model ... missing",
			"Failed build model ... unknown scheme", "unknown lbScheme", "invalid load balancer scheme",
			"unknown IPAddressType", "unknown targetType", "unknown action type", "unknown authType",
			"invalid port number", "invalid key to set the capacity", "can be specified", "can't both be configured",
			"is a required field", "does not support ... for port", "can only merge two ports", "protocols can't match",
			"deletion_protection is enabled", "requested ... but found", "references unknown parameters",
			"must specify exactly one", "must consist of", "invalid ... listener port",
			"invalid ... settings on Ingress", "invalid CIDR", "trustStore is required",
		},
	},
	events: map[string]role{
		"SuccessfullyReconciled":  {kind: success},
		"ConflictingIngressClass": {kind: advisory},
	},
}
