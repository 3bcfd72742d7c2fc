// Package refusal says why a server refused a request, from its HTTP status,
// its error code or its words.
package refusal

import (
	"cmp"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
)

// AboutRequest reports whether c faults only what was asked for, and says
// nothing of the caller or the server. What it means depends on the request.
func (c Cause) AboutRequest() bool {
	return c == NotFound || c == AlreadyExists || c == Conflict || c == Invalid
}

// OfStatus returns the cause that an HTTP status gives. A status below 400 gives none.
func OfStatus(status int) Cause {
	switch status {
	case http.StatusUnauthorized:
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

var apiReasons = map[metav1.StatusReason]Cause{
	metav1.StatusReasonNotFound:           NotFound,
	metav1.StatusReasonAlreadyExists:      AlreadyExists,
	metav1.StatusReasonConflict:           Conflict,
	metav1.StatusReasonExpired:            Conflict,
	metav1.StatusReasonInvalid:            Invalid,
	metav1.StatusReasonBadRequest:         Invalid,
	metav1.StatusReasonUnauthorized:       Unauthorized,
	metav1.StatusReasonForbidden:          Forbidden,
	metav1.StatusReasonTooManyRequests:    Throttled,
	metav1.StatusReasonTimeout:            Timeout,
	metav1.StatusReasonServerTimeout:      Timeout,
	metav1.StatusReasonInternalError:      ServerError,
	metav1.StatusReasonServiceUnavailable: ServerError,
}

// OfAPIStatus returns the cause in an answer of the Kubernetes API server.
func OfAPIStatus(s metav1.Status) Cause {
	cause := cmp.Or(apiReasons[s.Reason], OfStatus(int(s.Code)))
	// The server has no reason of its own for a broken webhook, and sends a full quota as Forbidden.
	if said := OfAPIMessage(s.Message); said == WebhookFailed || cause == Forbidden {
		return cmp.Or(said, cause)
	}
	return cause
}

// OfAPIMessage returns the cause in the text of such an answer, which is all that an event or a condition keeps.
func OfAPIMessage(message string) Cause {
	switch {
	case strings.Contains(message, webhookFailed):
		return WebhookFailed
	case strings.Contains(message, exceededQuota):
		return QuotaExceeded
	case strings.Contains(message, "is forbidden"):
		return Forbidden
	default:
		return ""
	}
}
