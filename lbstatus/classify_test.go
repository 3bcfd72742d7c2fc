package lbstatus_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/reasons"
)

const (
	azure      = syncFailed + "Retriable: false, RetryAfter: 0s, HTTPStatusCode: "
	gcp        = syncFailed + "failed to create forwarding rule for load balancer (a0000(demo/web)): googleapi: "
	awsSubnets = "Failed build model due to couldn't auto-discover subnets: unable to resolve at least one subnet. Evaluated 10 subnets: "
	metalLB    = `Failed to allocate IP for "demo/web": `
)

// samples are model-labelled. Each message must keep the words in keeps.
var samples = []struct {
	reason         reasons.Reason
	keeps, message string
}{
	// AWS cloud provider
	{reasons.LoadBalancerMisconfigured, "LoadBalancerIP", syncFailed + "LoadBalancerIP cannot be specified for AWS ELB"},
	{reasons.QuotaExceeded, "TooManyLoadBalancers", syncFailed + "TooManyLoadBalancers: Exceeded quota of account 000000000000\n\tstatus code: 400, request id: 11111111-1111-4111-8111-111111111111"},
	{reasons.QuotaExceeded, "RulesPer", syncFailed + "RulesPerSecurityGroupLimitExceeded: The maximum number of rules has been reached"},
	{reasons.LoadBalancerMisconfigured, "subnets", "Error creating load balancer (will retry): failed to ensure load balancer for service demo/web: could not find any suitable subnets for creating the ELB"},
	{reasons.LoadBalancerMisconfigured, "sg-1", syncFailed + "Multiple tagged security groups found for instance i-1; the tagged groups were sg-1 sg-2"},
	{reasons.LoadBalancerMisconfigured, "InvalidSubnetID", syncFailed + "InvalidSubnetID.NotFound: The subnet ID 'subnet-1' does not exist"},
	{reasons.AddressUnavailable, "subnet-1", syncFailed + "InvalidSubnet: Not enough IP space available in subnet-1. ELB requires at least 8 free IP addresses in each subnet."},
	{reasons.Throttled, "RequestLimitExceeded", syncFailed + "RequestLimitExceeded: Request limit exceeded.\n\tstatus code: 503"},
	{reasons.Throttled, "Rate", syncFailed + "operation error Elastic Load Balancing: DescribeTags, https response error StatusCode: 400, RequestID: AAAA1111, api error Throttling: Rate exceeded"},
	{reasons.Unauthorized, "ExpiredToken", syncFailed + "ExpiredTokenException: The security token included in the request is expired status code: 403"},
	{reasons.LoadBalancerPortsError, "mixed", syncFailed + "mixed protocol is not supported for LoadBalancer"},

	// AWS load balancer controller
	{reasons.Forbidden, "elasticloadbalancing:AddTags", "(combined from similar events): Failed deploy model due to AccessDenied: User: arn:aws:sts::000000000000:assumed-role/demo/1700000000000000000 is not authorized to perform: elasticloadbalancing:AddTags"},
	{reasons.Forbidden, "UnauthorizedOperation", "Failed build model due to couldn't auto-discover subnets: UnauthorizedOperation: You are not authorized"},
	{reasons.PolicyDenied, "control policy", "Failed deploy model due to AccessDenied: not authorized to perform: ec2:CreateTags with an explicit deny in a service control policy"},
	{reasons.DNSLookupFailed, "elb.example.com", `Failed build model due to RequestError: send request failed caused by: Post "https://elb.example.com/": dial tcp: lookup elb.example.com on 192.0.2.53:53: no such host`},
	{reasons.Timeout, "192.0.2.9:443", "Failed build model due to couldn't auto-discover subnets: RequestError: send request failed caused by: dial tcp 192.0.2.9:443: i/o timeout"},
	{reasons.ConnectionRefused, "192.0.2.9:443", "Failed deploy model due to dial tcp 192.0.2.9:443: connect: connection refused"},
	{reasons.WebhookFailed, "mtargetgroupbinding", `Failed deploy model due to Internal error occurred: failed calling webhook "mtargetgroupbinding.elbv2.k8s.aws": failed to call webhook: context deadline exceeded`},
	{reasons.LoadBalancerMisconfigured, "0 match", "Failed build model due to unable to resolve at least one subnet (0 match VPC and tags)"},
	{reasons.LoadBalancerMisconfigured, "2 are", awsSubnets + "2 are tagged for other clusters, and 0 have insufficient available IP addresses"},
	{reasons.AddressUnavailable, "10 have", awsSubnets + "0 are tagged for other clusters, and 10 have insufficient available IP addresses"},
	{reasons.LoadBalancerMisconfigured, "net1", "Failed build model due to couldn't find all subnets, missing names: [net1]"},
	{reasons.LoadBalancerMisconfigured, "scheme", "Failed build model due to conflicting scheme: map[internal:{} internet-facing:{}]"},
	{reasons.Forbidden, "account", "StatusCode: 400, OperationNotPermitted: This AWS account currently does not support creating load balancers."},

	// Azure
	{reasons.Throttled, "limit", syncFailed + "rate limit reached"},
	{reasons.LoadBalancerProvisioning, "Retryable", azure + `429, RawError: {"code":"RetryableErrorDueToAnotherOperation"}`},
	{reasons.AddressConflict, "port 80", syncFailed + "checkLoadBalancerResourcesConflicts: service port http is trying to consume the port 80"},
	{reasons.Unauthorized, "Refresh", syncFailed + "StatusCode=0 -- Original Error: adal: Refresh request failed. Status Code = '400'"},
	{reasons.QuotaExceeded, "rules", syncFailed + "exceeds the maximum number of rules (1001 > 1000)"},
	{reasons.Forbidden, "AuthorizationFailed", azure + `403, RawError: Retriable: false, RetryAfter: 0s, HTTPStatusCode: 403, RawError: {"error":{"code":"AuthorizationFailed","message":"client may not read the subnet"}}`},
	{reasons.Forbidden, "LinkedAuthorizationFailed", syncFailed + "PUT https://arm.example.com/lb\n---\nRESPONSE 403: 403 Forbidden\nERROR CODE: LinkedAuthorizationFailed\n---"},
	{reasons.PolicyDenied, "RequestDisallowedByPolicy", azure + `403, RawError: {"error":{"code":"RequestDisallowedByPolicy"}}`},
	{reasons.QuotaExceeded, "PublicIPCountLimitReached", azure + `400, RawError: {"error":{"code":"PublicIPCountLimitReached"}}`},
	{reasons.AddressUnavailable, "SubnetIsFull", azure + `400, RawError: {"error":{"code":"SubnetIsFull"}}`},
	{reasons.AddressConflict, "PrivateIPAddressInUse", azure + `400, RawError: {"error":{"code":"PrivateIPAddressInUse"}}`},
	{reasons.Unauthorized, "AADSTS7000222", azure + "0, RawError: AADSTS7000222: The provided client secret keys are expired"},
	{reasons.Throttled, "429", azure + "0, RawError: Retriable: true, HTTPStatusCode: 429, RawError: slow down"},
	{reasons.LoadBalancerMisconfigured, "192.0.2.7", syncFailed + "findMatchedPIPByLoadBalancerIP: user supplied IP Address 192.0.2.7 was not found in resource group demo"},
	{reasons.SyncLoadBalancerFailed, "Odd", azure + `409, RawError: {"error":{"code":"Odd"}}`},

	// GCP
	{reasons.PolicyDenied, "org policy", gcp + "Error 412: Operation denied by custom org policy, conditionNotMet"},
	{reasons.LoadBalancerProvisioning, "fingerprint", gcp + "Error 412: Invalid fingerprint., conditionNotMet"},
	{reasons.QuotaExceeded, "FORWARDING_RULES", gcp + "Error 403: Quota 'FORWARDING_RULES' exceeded. Limit: 15.0, quotaExceeded"},
	{reasons.Throttled, "per minute", gcp + "Error 403: Quota exceeded for quota metric 'Queries' and limit 'Queries per minute', rateLimitExceeded"},
	{reasons.Forbidden, "compute.firewalls.create", gcp + "Error 403: Required 'compute.firewalls.create' permission for 'projects/demo', forbidden"},
	{reasons.PolicyDenied, "restrictLoadBalancer", gcp + "Error 412: Constraint constraints/compute.restrictLoadBalancerCreationForTypes violated for projects/demo., conditionNotMet"},
	{reasons.ServerError, "502 with body: [HTML page]", gcp + "got HTTP response code 502 with body: <!DOCTYPE html>\n<html lang=en>" + strings.Repeat("<p>Too many requests</p>", 90)},
	{reasons.ServerError, "[HTML page] (will retry)", gcp + "got HTTP response code 503 with body: <HTML><p>oops</p></HTML> (will retry)"},
	{reasons.AddressUnavailable, "IP_SPACE_EXHAUSTED", gcp + "Error 400: IP_SPACE_EXHAUSTED_WITH_DETAILS - no room in 'subnetworks/a'"},
	{reasons.AddressConflict, "in-use", gcp + "Error 400: Invalid value for field 'resource.IPAddress': '192.0.2.7'. Specified IP address is in-use and would result in a conflict., invalid"},
	{reasons.LoadBalancerMisconfigured, "resource.ports", gcp + "Error 400: Invalid value for field 'resource.ports': at most 5, invalid"},

	// OpenStack
	{reasons.AddressConflict, "192.0.2.1", syncFailed + "floating IP 192.0.2.1 is not available"},
	{reasons.QuotaExceeded, "Load Balancer", syncFailed + `Expected HTTP response code [201 202] when accessing [POST https://lb.example.com/v2], but got 403 instead: {"faultstring": "Quota has been met for resources: Load Balancer"}`},
	{reasons.AddressUnavailable, "No more IP", syncFailed + `but got 409 instead: {"NeutronError": {"type": "IpAddressGenerationFailure", "message": "No more IP addresses available on network n1."}}`},
	{reasons.Forbidden, "Policy does not", syncFailed + `{"faultstring": "Policy does not allow this request to be performed."}`},
	{reasons.ServerError, "503", syncFailed + "Expected HTTP response code [200] when accessing [GET https://lb.example.com/v2], but got 503 instead"},
	{reasons.Timeout, "ACTIVE", syncFailed + "timeout waiting for the loadbalancer lb1 ACTIVE"},
	{reasons.LoadBalancerProvisioning, "PENDING_CREATE", syncFailed + "load balancer lb1 is not ACTIVE, current provisioning status: PENDING_CREATE"},
	{reasons.SyncLoadBalancerFailed, "ERROR", syncFailed + "load balancer lb1 is not ACTIVE, current provisioning status: ERROR"},

	// MetalLB
	{reasons.AddressUnavailable, "no available IPs", metalLB + "no available IPs"},
	{reasons.AddressUnavailable, "<nil>", metalLB + `["<nil>"] is not allowed in config for service`},
	{reasons.LoadBalancerMisconfigured, "192.0.2.7", metalLB + `["192.0.2.7"] is not allowed in config`},
	{reasons.LoadBalancerMisconfigured, "blue", metalLB + `unknown pool "blue"`},
	{reasons.AddressConflict, "demo/other", metalLB + `can't change sharing key for "demo/web", address also in use by demo/other`},

	// kube-vip
	{reasons.AddressUnavailable, "range", syncFailed + "no addresses available in [demo] range [192.0.2.1-192.0.2.2]"},
	{reasons.LoadBalancerMisconfigured, "pool", syncFailed + "could not discover address: pool is not specified"},
	{reasons.LoadBalancerProvisioning, "modified", syncFailed + `Operation cannot be fulfilled on services "web": the object has been modified; please try again`},

	// Hetzner
	{reasons.LoadBalancerMisconfigured, "network-zone", syncFailed + "hcops/LoadBalancerOps.Create: neither load-balancer.hetzner.cloud/location nor load-balancer.hetzner.cloud/network-zone set"},
	{reasons.QuotaExceeded, "limit exceeded", syncFailed + "hcops/LoadBalancerOps.Create: load balancer limit exceeded (resource_limit_exceeded)"},
	{reasons.Throttled, "3600", syncFailed + "limit of 3600 requests per hour reached (rate_limit_exceeded)"},
	{reasons.Unauthorized, "authenticate", syncFailed + "unable to authenticate (unauthorized)"},
	{reasons.Forbidden, "token", syncFailed + "the token may only read (token_readonly)"},
	{reasons.LoadBalancerProvisioning, "locked", syncFailed + "cannot perform operation because load_balancer is locked (locked)"},

	// DigitalOcean
	{reasons.LoadBalancerProvisioning, "being created", syncFailed + "load-balancer is currently being created"},
	{reasons.SyncLoadBalancerFailed, "errored", syncFailed + `load-balancer has unexpected status "errored"`},
	{reasons.Unauthorized, "authenticate", syncFailed + `GET https://api.example.com/v2/load_balancers: 401 (request "r1") Unable to authenticate you`},
	{reasons.QuotaExceeded, "limit", syncFailed + "POST https://api.example.com/v2/load_balancers: 429 You have reached your load balancer limit"},
	{reasons.LoadBalancerMisconfigured, "name", syncFailed + "POST https://api.example.com/v2/load_balancers: 422 the name is taken"},

	// OCI
	{reasons.LoadBalancerProvisioning, "Updating", syncFailed + "Http Status Code: 409. Message: Invalid State Transition of NLB lifeCycle state from Updating to Updating"},
	{reasons.LoadBalancerProvisioning, "in progress", syncFailed + "An operation for the service is already in progress."},
	{reasons.LoadBalancerProvisioning, "NoEtagMatch", syncFailed + "Status: 412; Code: NoEtagMatch; Message: the tag differs"},
	{reasons.LoadBalancerProvisioning, "CREATING", syncFailed + "NLB is in CREATING state, wait for NLB to move to ACTIVE"},
	{reasons.SyncLoadBalancerFailed, "DELETED", syncFailed + "NLB is in DELETED state, wait for NLB to move to ACTIVE"},
	{reasons.Forbidden, "NotAuthorizedOrNotFound", syncFailed + "Http Status Code: 404. Error Code: NotAuthorizedOrNotFound."},
	{reasons.QuotaExceeded, "LimitExceeded", syncFailed + "Http Status Code: 400. Error Code: LimitExceeded."},
	{reasons.LoadBalancerPortsError, "UDP", syncFailed + "invalid service: OCI load balancers do not support UDP"},

	// IBM
	{reasons.AddressUnavailable, "portable subnet", syncFailed + "No cloud provider IPs are available to fulfill the request. Add a portable subnet"},
	{reasons.AddressConflict, "192.0.2.1", syncFailed + "Requested cloud provider IP 192.0.2.1 is not available."},
	{reasons.LoadBalancerProvisioning, "busy", syncFailed + "LoadBalancer is busy: offline/create_pending"},
	{reasons.SyncLoadBalancerFailed, "busy", syncFailed + "LoadBalancer is busy: offline/failed"},
	{reasons.LoadBalancerMisconfigured, "subnets", syncFailed + "Failed ensuring LoadBalancer: None of the configured VPC subnets (a) were found"},

	// Wordings that providers share
	{reasons.AddressUnavailable, "ScaleSet", syncFailed + "RESPONSE 400: 400 Bad Request ERROR CODE: PublicIpPrefixOutOfIpAddressesForVMScaleSet"},
	{reasons.LoadBalancerMisconfigured, "node-a", syncFailed + "hcops/providerIDToServerID: missing prefix hcloud://: node-a"},
	{reasons.LoadBalancerMisconfigured, "node-a", syncFailed + "node node-a has no providerID"},
	{reasons.PolicyDenied, "no-nlb", "Failed deploy model due to ValidatingAdmissionPolicy 'no-nlb' with binding 'all' denied request: no"},

	// Names and numbers are no codes.
	{reasons.SyncLoadBalancerFailed, "throttling", `cannot sync "throttling/accessdenied-test" on port 403: idle timeout is 504`},
	{reasons.SyncLoadBalancerFailed, "4031", "status code: 4031"},
}

func TestProviderErrors(t *testing.T) {
	for _, s := range samples {
		err := lbstatus.Check(service(), []corev1.Event{
			warning(1, "SyncLoadBalancerFailed", s.message), normal(2, "EnsuringLoadBalancer", "Ensuring load balancer"),
		})
		assert.Equal(t, s.reason, reasons.Of(err), s.message)
		assert.ErrorContains(t, err, s.keeps)
		for _, noise := range []string{"combined from", "<p>", "\n", "11111111", "AAAA1111", "1700000000000000000"} {
			assert.NotContains(t, err.Error(), noise)
		}
	}
}

func FuzzCloudError(f *testing.F) {
	for _, s := range samples {
		f.Add("SyncLoadBalancerFailed", s.message, "Odd*")
	}
	f.Add("\xff", "İ<html>\x00</HTML>(uid u2) status code: ", "*")
	f.Fuzz(func(t *testing.T, eventReason, message, code string) {
		a, b := warning(1, eventReason, message), warning(1, "Failed", code)
		check := func(events ...corev1.Event) error {
			c := lbstatus.Collector{Events: listOf(events), Codes: map[string]reasons.Reason{code: reasons.Invalid}}
			return c.Check(t.Context(), service())
		}
		err := check(a, b)
		require.Error(t, err)
		entry, known := reasons.Vocabulary{}.Lookup(reasons.Of(err))
		require.True(t, known, entry.Reason)
		require.True(t, utf8.ValidString(err.Error()))
		require.NotContains(t, err.Error(), "\n")
		require.Less(t, len(err.Error()), 3000)
		if entry.Class == reasons.Failing {
			require.Equal(t, "u1", text.MarkedUID(err.Error()))
		}
		require.EqualError(t, check(b, a, b, a), err.Error(), "order and repeats")
	})
}
