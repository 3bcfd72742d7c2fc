package healthz

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/condkit/condkit/reasons"
)

// refusals recognises errors that servers and kubectl give in place of a report.
var refusals = []struct {
	phrase string
	reason reasons.Reason
}{
	{"(Unauthorized)", reasons.Unauthorized},
	{"Error from server (Forbidden)", reasons.Forbidden},
	{"Error from server (NotFound)", reasons.HealthEndpointNotFound},
	{"Error from server (Timeout)", reasons.Timeout},
	{"404 page not found", reasons.HealthEndpointNotFound},
	{"HTTP request to an HTTPS server", reasons.TLSHandshakeFailed},
}

// parseOther reads an answer that holds no list of checks.
func parseOther(s string) Report {
	if strings.EqualFold(s, "ok") {
		return Report{Outcome: Passed}
	}
	if detail, ok := strings.CutPrefix(s, "internal server error:"); ok { // from /readyz/<check>
		return Report{Outcome: Failed, said: strings.TrimSpace(detail)}
	}
	var answer struct {
		Health  any // etcd's /health, where it is a string
		Reason  string
		Status  string // a metav1.Status, which may lack its kind
		Message string
		Code    int
	}
	if json.Unmarshal([]byte(s), &answer) == nil {
		switch {
		case answer.Health == "true" || answer.Health == true:
			return Report{Outcome: Passed}
		case answer.Health == "false" || answer.Health == false:
			return Report{Outcome: Failed, said: answer.Reason}
		case answer.Status == "Failure":
			return Report{said: cmp.Or(answer.Message, answer.Reason, s), refusal: reasonForCode(answer.Code)}
		}
	}
	for _, r := range refusals {
		if strings.Contains(s, r.phrase) {
			return Report{said: s, refusal: r.reason}
		}
	}
	return Report{said: s}
}

// reasonForCode returns "" for an HTTP status that names no cause.
func reasonForCode(code int) reasons.Reason {
	switch code {
	case http.StatusUnauthorized:
		return reasons.Unauthorized
	case http.StatusForbidden:
		return reasons.Forbidden
	case http.StatusNotFound:
		return reasons.HealthEndpointNotFound
	case http.StatusTooManyRequests:
		return reasons.Throttled
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return reasons.Timeout
	}
	if code >= http.StatusInternalServerError {
		return reasons.ServerError
	}
	return ""
}
