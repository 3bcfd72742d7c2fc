package reasons

import "slices"

// Reasons for any condition. [Vocabulary.Lookup] describes each.
const (
	AsExpected        Reason = "AsExpected"
	NotYetObserved    Reason = "NotYetObserved"
	ObservationFailed Reason = "ObservationFailed"
	Canceled          Reason = "Canceled"
	Blocked           Reason = "Blocked"
	Stale             Reason = "Stale"
	Pending           Reason = "Pending"
	Deleting          Reason = "Deleting"
	Paused            Reason = "Paused"
	ReconcileError    Reason = "ReconcileError"
	Unspecified       Reason = "Unspecified"
	InvalidSpec       Reason = "InvalidSpec"
	TerminalError     Reason = "TerminalError"
)

// Reasons that [Of] finds in API, SDK, network and TLS errors. [Vocabulary.Lookup] describes each.
const (
	NotFound           Reason = "NotFound"
	AlreadyExists      Reason = "AlreadyExists"
	Conflict           Reason = "Conflict"
	LastingConflict    Reason = "LastingConflict"
	Invalid            Reason = "Invalid"
	Unauthorized       Reason = "Unauthorized"
	Forbidden          Reason = "Forbidden"
	PolicyDenied       Reason = "PolicyDenied"
	QuotaExceeded      Reason = "QuotaExceeded"
	Throttled          Reason = "Throttled"
	ServerError        Reason = "ServerError"
	WebhookFailed      Reason = "WebhookFailed"
	Timeout            Reason = "Timeout"
	DNSLookupFailed    Reason = "DNSLookupFailed"
	ConnectionRefused  Reason = "ConnectionRefused"
	Unreachable        Reason = "Unreachable"
	CertificateInvalid Reason = "CertificateInvalid"
	TLSHandshakeFailed Reason = "TLSHandshakeFailed"

	NamespaceTerminating Reason = "NamespaceTerminating"
)

// Reasons for health endpoints. [Vocabulary.Lookup] describes each.
const (
	HealthCheckFailed      Reason = "HealthCheckFailed"
	HealthEndpointNotFound Reason = "HealthEndpointNotFound"
	HealthReportInvalid    Reason = "HealthReportInvalid"
)

// Reasons for load balancers. [Vocabulary.Lookup] describes each.
const (
	LoadBalancerPending        Reason = "LoadBalancerPending"
	LoadBalancerProvisioning   Reason = "LoadBalancerProvisioning"
	LoadBalancerAddressMissing Reason = "LoadBalancerAddressMissing"
	ServiceNotFound            Reason = "ServiceNotFound"
	WrongServiceType           Reason = "WrongServiceType"
	SyncLoadBalancerFailed     Reason = "SyncLoadBalancerFailed"
	LoadBalancerPortsError     Reason = "LoadBalancerPortsError"
	LoadBalancerMisconfigured  Reason = "LoadBalancerMisconfigured"
	AddressUnavailable         Reason = "AddressUnavailable"
	AddressConflict            Reason = "AddressConflict"
)

// Reasons for Routes. [Vocabulary.Lookup] describes each.
const (
	RoutePending         Reason = "RoutePending"
	RouteHostnameMissing Reason = "RouteHostnameMissing"
	RouteRejected        Reason = "RouteRejected"
	HostAlreadyClaimed   Reason = "HostAlreadyClaimed"
)

var standard = index([]Entry{
	{AsExpected, Healthy, false, "Nothing is wrong.", "Nothing."},
	{NotYetObserved, Unobserved, false, "The controller has not looked at this yet.", "Wait. If it lasts, check that the controller runs."},
	{ObservationFailed, Unobserved, false, "The controller tried to look and could not.", "Check the controller's access to what the message names."},
	{Canceled, Unobserved, false, "The check was canceled before it had an answer.", "Nothing, if the controller was shutting down."},
	{Blocked, Unobserved, false, "This was not checked, because something it needs is unhealthy.", "Mend the condition that the message names."},
	{Stale, Unobserved, false, "The last report is about an older generation of the object.", "Wait. If it lasts, check that object's controller."},
	{Pending, Waiting, false, "Work is under way.", "Wait."},
	{Deleting, Waiting, false, "The object, or its CRD, is being deleted.", "Wait. If it lasts, look at its finalizers."},
	{Paused, Waiting, false, "Reconciliation was paused on purpose.", "Resume it when you are ready."},
	{ReconcileError, Failing, false, "An error of no known kind occurred.", "Read the message and the controller's log."},
	{Unspecified, Failing, false, "The condition's writer gave no reason.", "Read the message."},
	{InvalidSpec, Terminal, false, "The spec cannot work as it is written.", "Correct the field that the message names."},
	{TerminalError, Terminal, false, "The controller has given up, because no retry can mend the error.", "Mend what the message names, then change the object to have it tried again."},

	{NotFound, Failing, false, "Something that is needed does not exist.", "Create it, or correct the reference to it."},
	{AlreadyExists, Failing, false, "Something else already has the name.", "Remove or adopt it, or choose another name."},
	{Conflict, Waiting, false, "Another writer changed the object first.", "Wait for the retry. If it lasts, look for two controllers that fight."},
	{LastingConflict, Failing, false, "Conflicts have gone on for over a minute.", "Look for another controller, field manager or operation that holds the same thing."},
	{Invalid, Failing, false, "The server refused a request as invalid.", "Correct the field that the message names."},
	{Unauthorized, Failing, false, "The server did not accept the credentials.", "Renew or correct the credentials."},
	{Forbidden, Failing, false, "The credentials lack a permission.", "Grant the permission that the message names."},
	{PolicyDenied, Failing, false, "A policy or an admission webhook refuses the request.", "Request what the message says is allowed, or ask for an exemption."},
	{NamespaceTerminating, Waiting, false, "The namespace is being deleted.", "Wait until it is gone, or use another."},
	{QuotaExceeded, Failing, false, "A quota is used up.", "Raise the quota, or free what counts against it."},
	{Throttled, Failing, false, "The server is limiting the rate of requests.", "Wait. If it lasts, find what sends so many."},
	{ServerError, Failing, false, "The server failed or is unavailable.", "Check the health of the server that the message names."},
	{WebhookFailed, Failing, false, "An admission or conversion webhook does not work.", "Check the webhook's Service, pods and certificate."},
	{Timeout, Failing, false, "No answer came in time.", "Check the target's load and the network path to it."},
	{DNSLookupFailed, Failing, false, "A host name did not resolve.", "Check the name, its record and the resolver."},
	{ConnectionRefused, Failing, false, "Nothing listens at the address.", "Check that the target runs, and the port."},
	{Unreachable, Failing, false, "The connection could not be made, or broke.", "Check routes, firewalls and proxies on the way."},
	{CertificateInvalid, Failing, false, "A certificate is expired, untrusted or for another name.", "Renew the certificate, or correct the CA bundle or the name."},
	{TLSHandshakeFailed, Failing, false, "The two sides could not agree on TLS.", "Check the scheme, the port and the TLS settings."},

	{HealthCheckFailed, Failing, false, "The endpoint reports failing checks.", "Look at the checks that the message names."},
	{HealthEndpointNotFound, Failing, false, "The server has no such health endpoint.", "Correct the path; not every server has /readyz and /livez."},
	{HealthReportInvalid, Failing, false, "The answer is empty, cut short, too large or no health report.", "Check that the URL leads to the health endpoint and not to a proxy."},

	{LoadBalancerPending, Waiting, true, "The load balancer has no address, and nothing says why.", "Wait. If it lasts, check that a load balancer controller serves this object."},
	{LoadBalancerProvisioning, Waiting, true, "A controller is creating the load balancer.", "Wait."},
	{LoadBalancerAddressMissing, Waiting, true, "The status has an ingress entry with no host name or IP.", "Wait. If it lasts, read the load balancer controller's log."},
	{ServiceNotFound, Failing, false, "The Service does not exist.", "Create it, or check the controller that should."},
	{WrongServiceType, Failing, false, "The Service is not of type LoadBalancer.", "Set spec.type to LoadBalancer."},
	{SyncLoadBalancerFailed, Failing, false, "The load balancer's controller reports an error of no known kind.", "Read the provider's error in the message."},
	{LoadBalancerPortsError, Failing, false, "The load balancer cannot serve some of the ports.", "Change the ports or protocols that the message names."},
	{LoadBalancerMisconfigured, Failing, false, "The provider refuses the settings or the network that they name.", "Correct the annotation, subnet, pool or node that the message names."},
	{AddressUnavailable, Failing, false, "No address is available for the load balancer.", "Check that an address pool or subnet matches and has room."},
	{AddressConflict, Failing, false, "The requested address is in use elsewhere.", "Ask for another address, or make the sharing settings agree."},

	{RoutePending, Waiting, false, "No router has reported on the Route.", "Wait. If it lasts, check that a router's selectors match the Route."},
	{RouteHostnameMissing, Waiting, false, "A router admitted the Route but gave no canonical host name.", "Check the router's load balancer, and the writer that the message names."},
	{RouteRejected, Failing, false, "A router refused the Route.", "Read the router's reason in the message."},
	{HostAlreadyClaimed, Failing, false, "An older Route has the same host.", "Change the host, or remove the older Route."},
}, workloadEntries)

func index(groups ...[]Entry) map[Reason]Entry {
	table := map[Reason]Entry{}
	for _, e := range slices.Concat(groups...) {
		table[e.Reason] = e
	}
	return table
}
