// Package refusal says why a server refused a request, from its HTTP status,
// its error code or its words.
package refusal

import (
	"net/http"
)

// Cause is the name of a standard reason, or empty if none is known.
// It is a type of its own because package reasons imports this one.
type Cause string

// The causes. Package reasons describes each.
const (
	NotFound           Cause = "NotFound"
	AlreadyExists      Cause = "AlreadyExists"
	Conflict           Cause = "Conflict"
	Invalid            Cause = "Invalid"
	Unauthorized       Cause = "Unauthorized"
	Forbidden          Cause = "Forbidden"
	PolicyDenied       Cause = "PolicyDenied"
	QuotaExceeded      Cause = "QuotaExceeded"
	Throttled          Cause = "Throttled"
	ServerError        Cause = "ServerError"
	WebhookFailed      Cause = "WebhookFailed"
	Timeout            Cause = "Timeout"
	DNSLookupFailed    Cause = "DNSLookupFailed"
	ConnectionRefused  Cause = "ConnectionRefused"
	Unreachable        Cause = "Unreachable"
	CertificateInvalid Cause = "CertificateInvalid"
	TLSHandshakeFailed Cause = "TLSHandshakeFailed"

	Deleting             Cause = "Deleting"
	NamespaceTerminating Cause = "NamespaceTerminating"
)

// AboutRequest reports whether c faults only what was asked for, and says
// nothing of the caller or the server. What it means depends on the request.
func (c Cause) AboutRequest() bool {
	return c == NotFound || c == AlreadyExists || c == Conflict || c == Invalid
}

// OfStatus returns the cause that an HTTP status gives. A status below 400 gives none.
func OfStatus(status int) Cause {
	switch status {
	case http.StatusUnauthorized, http.StatusProxyAuthRequired:
		return Unauthorized
	case http.StatusForbidden:
		return Forbidden
	case http.StatusNotFound:
		return NotFound
	case http.StatusConflict, http.StatusGone:
		return Conflict
	case http.StatusTooManyRequests:
		return Throttled
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return Timeout
	}
	switch {
	case status >= http.StatusInternalServerError:
		return ServerError
	case status >= http.StatusBadRequest:
		return Invalid
	default:
		return ""
	}
}
