package refusal

// NoAWSCredentials is how the AWS SDK says that it has found none.
const NoAWSCredentials = "no EC2 IMDS role found"

// givingUp holds the words of clients that give up by themselves: before a request, or after a wait.
var givingUp = gather(table{
	Throttled: {"rate: Wait(n=", "retry quota exceeded"}, // golang.org/x/time/rate, which client-go uses, and the AWS SDK
	Timeout: {
		"timed out waiting", "timed out while waiting", "timeout waiting", "timeout while waiting",
		"exceeded max wait time",
	},
})

// statusNames are the codes that stand for an HTTP status, in an error that has no status.
var statusNames = table{
	Unauthorized: {"unauthorized"},
	Forbidden:    {"forbidden"},
	Conflict:     {"conflict"},
	Timeout:      {"timeout"},
	ServerError:  {"*servererror", "internalerror", "*unavailable"},
	Invalid:      {"badrequest", "invalid*"},
}

var saysExists = []string{
	"already exist*", "already_exists", "already own*", "already in use", "already taken", "already been taken",
	"duplicate key",
}

var kubernetes = table{
	WebhookFailed: {"failed calling webhook", "conversion webhook for"},
	Throttled:     {"Too many requests", "rate: Wait(n="},
	QuotaExceeded: {"exceeded quota"},
	PolicyDenied:  {"denied the request", "ValidatingAdmissionPolicy ... denied request"},
	Conflict:      {"the object has been modified"},
}

// network holds the texts of Go's net, net/http and crypto packages.
var network = table{
	DNSLookupFailed:    {"no such host", "server misbehaving", "dial tcp: lookup"},
	CertificateInvalid: {"x509:", "tls: bad certificate", "tls: certificate required", "tls: expired certificate"},
	TLSHandshakeFailed: {"does not look like a TLS handshake", "tls: handshake failure", "HTTP response to HTTPS client"},
	ConnectionRefused:  {"connection refused"},
	Timeout: {
		"i/o timeout", "deadline exceeded", "timed out", "timeout waiting", "handshake timeout", "Client.Timeout",
	},
	Unreachable: {"no route to host", "network is unreachable", "connection reset by peer"},
}

var grpc = table{
	Throttled:          {"rate limit exceeded"},
	QuotaExceeded:      {"Quota exceeded", "database space exceeded"},
	Unauthorized:       {"UNAUTHENTICATED"},
	Forbidden:          {"PERMISSION_DENIED"},
	DNSLookupFailed:    {"name resolver error"},
	TLSHandshakeFailed: {"authentication handshake failed: tls:"},
	Timeout:            {"DEADLINE_EXCEEDED"},
	Unreachable:        {"connection error: desc", "error reading from server"},
}

var aws = table{
	Throttled: {
		"Throttling", "ThrottlingException", "RequestLimitExceeded", "Rate exceeded", "TooManyRequestsException",
		"*ThrottledException", "ProvisionedThroughputExceededException", "BandwidthLimitExceeded", "SlowDown",
		"PriorRequestNotComplete", "retry quota exceeded",
	},
	QuotaExceeded: {"TooMany*", "*LimitExceeded", "*LimitExceededException", "*QuotaExceededException", "*QuotaExceededFault"},
	PolicyDenied:  {"explicit deny in a service control policy", "no service control policy allows"},
	Unauthorized: {
		"AuthFailure", "InvalidClientTokenId", "InvalidAccessKeyId", "ExpiredToken*", "SignatureDoesNotMatch",
		"InvalidSignatureException",
		"UnrecognizedClientException", "NoCredentialProviders", "InvalidIdentityToken", "RequestExpired", NoAWSCredentials,
		"InvalidToken", "TokenRefreshRequired", "IncompleteSignature*", "RequestTimeTooSkewed",
	},
	Forbidden: {
		"AccessDenied*", "UnauthorizedOperation", "not authorized to perform", "OptInRequired",
		"does not support creating load balancers",
	},
	AlreadyExists: {"*AlreadyExists*", "BucketAlreadyOwnedByYou", "ResourceExistsException", "Duplicate*"},
	NotFound:      {"*NotFound*", "NoSuch*", "*NonExistent*"},
	Conflict:      {"ConcurrentModification*", "ConflictException", "OperationAborted", "*InProgressException"},
	Timeout:       {"RequestTimeout*"},
	Unreachable:   {"send request failed"},
	ServerError:   {"InternalFailure", "ServiceUnavailable*"},
	// The last two come with status 409, but no retry mends them.
	Invalid: {"Validation*", "InvalidParameter*", "BucketNotEmpty", "DeleteConflict"},
}

var azure = table{
	Throttled:     {"TooManyRequests", "*Throttled", "rate limited", "rate limit reached"},
	QuotaExceeded: {"*LimitReached", "*QuotaExceeded", "exceeding approved ... quota"},
	PolicyDenied:  {"RequestDisallowedByPolicy", "ScopeLocked"},
	Unauthorized: {
		"AADSTS*", "*AuthenticationToken", "InvalidAuthenticationTokenTenant", "AuthenticationFailed", "invalid_client",
	},
	Forbidden:     {"*AuthorizationFailed", "MissingSubscriptionRegistration", "ReadOnlyDisabledSubscription"},
	AlreadyExists: {"*AlreadyTaken"},
	Conflict:      {"AnotherOperationInProgress", "*DueToAnotherOperation", "PreconditionFailed"},
	Timeout:       {"GatewayTimeout", "OperationTimedOut"},
	ServerError:   {"InternalServerError"},
	// These come with status 409, but no retry mends them.
	Invalid: {"SkuNotAvailable", "OperationNotAllowed", "PropertyChangeNotAllowed"},
}

var google = table{
	Throttled: {
		"*RateLimitExceeded", "RATE_LIMIT_EXCEEDED", "RESOURCE_OPERATION_RATE_EXCEEDED", "quota metric ... per minute",
	},
	QuotaExceeded: {"QUOTA_EXCEEDED", "Quota '"},
	PolicyDenied:  {"Constraint constraints/", "denied by ... org policy", "vpcServiceControls"},
	Unauthorized:  {"invalid_grant", "authError"},
	Forbidden:     {"insufficientPermissions", "accessNotConfigured", "ACCESS_TOKEN_SCOPE_INSUFFICIENT", "Required 'compute."},
	Conflict:      {"resourceNotReady", "conditionNotMet"},
	ServerError:   {"backendError"},
}
