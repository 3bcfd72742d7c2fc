package lbstatus

import "github.com/condkit/condkit/reasons"

// rule gives a reason to messages that hold one of its patterns or HTTP statuses.
type rule struct {
	reason   reasons.Reason
	patterns []string
	statuses []int
}

func match(reason reasons.Reason, patterns ...string) rule {
	for i, p := range patterns {
		patterns[i] = lower(p)
	}
	return rule{reason: reason, patterns: patterns}
}

func status(reason reasons.Reason, statuses ...int) rule {
	return rule{reason: reason, statuses: statuses}
}

// rules is tried from the top, and the first match wins. Providers' codes come
// before HTTP statuses, because GCP sends quota and throttling as 403; loose
// phrases come last, because they often only name the step that failed.
// To teach it an error, add the code here and a sample to the tests.
var rules = []rule{
	match(reasons.WebhookFailed, "failed calling webhook"),
	match(reasons.Throttled,
		"Throttling", "ThrottlingException", "RequestLimitExceeded", "Rate exceeded", "TooManyRequestsException", // AWS
		"TooManyRequests", "*Throttled", "rate limited", // Azure
		"*RateLimitExceeded", "RATE_LIMIT_EXCEEDED", "RESOURCE_OPERATION_RATE_EXCEEDED", // GCP
		"Too many requests", "rate limit exceeded", "retry quota exceeded"),
	match(reasons.AddressUnavailable,
		"InsufficientFreeAddressesInSubnet", "Not enough IP space", "free IP addresses", "InsufficientAddressCapacity", // AWS
		"SubnetIsFull", "PublicIpPrefixOutOfIpAddressesForVersion", // Azure
		"IP_SPACE_EXHAUSTED*", "IP space of", // GCP
		"IpAddressGenerationFailure", "ExternalIpAddressExhausted", "No more IP addresses available", // OpenStack
		"no available IPs", `["<nil>"] is not allowed in config`, `"<nil>" is not allowed in config`), // MetalLB, which prints an empty pool so
	match(reasons.QuotaExceeded,
		"TooMany*", "*LimitExceeded", "LimitExceededException", "ServiceQuotaExceededException", // AWS
		"*LimitReached", "*QuotaExceeded", // Azure
		"QUOTA_EXCEEDED", "Quota '", // GCP
		"OverQuota", "Quota has been met", // OpenStack
		"Quota exceeded", "exceeded quota"),
	match(reasons.PolicyDenied,
		"explicit deny in a service control policy", // AWS
		"RequestDisallowedByPolicy", "ScopeLocked",  // Azure
		"Constraint constraints/", "vpcServiceControls", // GCP
		"denied the request"),
	match(reasons.Unauthorized,
		"AuthFailure", "InvalidClientTokenId", "ExpiredToken*", "SignatureDoesNotMatch", "UnrecognizedClientException", // AWS
		"NoCredentialProviders", "InvalidIdentityToken", "no EC2 IMDS role found",
		"AADSTS*", "*AuthenticationToken", "InvalidAuthenticationTokenTenant", "AuthenticationFailed", "invalid_client", // Azure
		"invalid_grant", "authError", "UNAUTHENTICATED", // GCP
		"Authentication failed", "requires authentication"), // OpenStack
	match(reasons.Forbidden,
		"AccessDenied*", "UnauthorizedOperation", "not authorized to perform", // AWS
		"*AuthorizationFailed",                                                                      // Azure
		"PERMISSION_DENIED", "insufficientPermissions", "accessNotConfigured", "Required 'compute.", // GCP
		"PolicyNotAuthorized", "Policy does not allow", "disallowed by policy"), // OpenStack
	match(reasons.AddressConflict,
		"Resource.AlreadyAssociated", "InvalidIPAddress.InUse", "allocation IDs are not available for use", // AWS
		"PrivateIPAddressInUse", "PrivateIPAddressIsAllocated", "PublicIPAddressInUse", "PublicIPReferencedByMultipleIPConfigs", // Azure
		"IP_IN_USE_BY_ANOTHER_RESOURCE", "IP address is in-use", "is already being used by another resource", // GCP
		"IpAddressAlreadyAllocated", "IpAddressInUse", // OpenStack
		"can't change sharing key", "address also in use", "is already in use on"), // MetalLB
	match(reasons.LoadBalancerPortsError, "LoadBalancerMixedProtocolNotSupported", "mixed protocol is not supported"),
	match(reasons.LoadBalancerMisconfigured,
		"InvalidSubnet*", "InvalidSecurityGroup*", "InvalidGroup.NotFound", "InvalidConfigurationRequest", "InvalidParameter*", // AWS
		"InvalidScheme", "ValidationError", "CertificateNotFound", "SubnetNotFound", "AllocationIdNotFound", "UnsupportedProtocol",
		"DuplicateLoadBalancerName", "SSLPolicyNotFound",
		"InvalidResourceReference", "PrivateIPAddressNotInSubnet", "PrivateIPAddressInReservedRange", "ResourceGroupNotFound", // Azure
		"PublicIPAndLBSkuDoNotMatch", "DnsRecordInUse", "InvalidDomainNameLabel",
		"Invalid value for field",                                 // GCP
		"NetworkNotFound", "ExternalGatewayForFloatingIPNotFound", // OpenStack
		"is not allowed in config", "unknown pool"), // MetalLB

	match(reasons.DNSLookupFailed, "no such host", "server misbehaving", "dial tcp: lookup"),
	match(reasons.CertificateInvalid, "x509:"),
	match(reasons.ConnectionRefused, "connection refused"),
	match(reasons.Timeout, "i/o timeout", "deadline exceeded", "DEADLINE_EXCEEDED", "timed out", "timeout waiting",
		"handshake timeout", "Client.Timeout", "RequestTimeout*", "GatewayTimeout", "OperationTimedOut"),
	match(reasons.Unreachable, "no route to host", "network is unreachable", "connection reset by peer", "send request failed"),
	match(reasons.LoadBalancerProvisioning, // a provider's "still working" arrives as a failure
		"PENDING_CREATE", "PENDING_UPDATE", "AnotherOperationInProgress", "resourceNotReady",
		"not yet active", "not active yet", "not ready yet", "not yet ready", "still provisioning", "still being provisioned", "still being created"),

	status(reasons.Unauthorized, 401),
	status(reasons.Forbidden, 403),
	status(reasons.Throttled, 429),
	status(reasons.Timeout, 408, 504),
	status(reasons.ServerError, 500, 502, 503),

	match(reasons.ServerError, "InternalFailure", "InternalServerError", "ServiceUnavailable", "backendError"),
	match(reasons.Forbidden, "is forbidden", "permission denied"),
	match(reasons.LoadBalancerMisconfigured,
		"suitable subnets", "auto-discover subnets", "unable to resolve at least", "unable to discover at least",
		"Multiple tagged security groups", "Multiple untagged security groups", "no certificate found",
		"user supplied IP Address", "cannot find public IP", "failed to get subnet", "no subnet-id", "floating-network-id",
		"failed to parse", "error parsing", "invalid annotation", "unsupported", "not supported"),
}
