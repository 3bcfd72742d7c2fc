package healthz

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/diagnose/refusal"
	"github.com/condkit/condkit/reasons"
)

// kubectlError matches the API server's reason as kubectl prints it.
var kubectlError = regexp.MustCompile(`Error from server \((\w+)\)|\((Unauthorized)\)`)

// wellSentence matches the answers of Prometheus and its kin.
var wellSentence = regexp.MustCompile(`^\w+(?: \w+)? is (?:Healthy|Ready)\.$`)

// parseOther reads an answer that holds no list of checks.
func parseOther(s string) Report {
	if outcomeOfWord(strings.Trim(s, `"`)) == Passed || wellSentence.MatchString(s) {
		return Report{Outcome: Passed}
	}
	if detail, ok := strings.CutPrefix(s, "internal server error:"); ok { // from /readyz/<check>
		return Report{Outcome: Failed, text: strings.TrimSpace(detail)}
	}
	if report, ok := parseKubeProxy(s); ok {
		return report
	}
	var status metav1.Status // which may lack its kind
	if err := json.Unmarshal([]byte(s), &status); err == nil && status.Status == metav1.StatusFailure {
		return Report{
			text:    cmp.Or(status.Message, string(status.Reason), s),
			refusal: reasonFor(refusal.OfStatus(int(status.Code))),
		}
	}
	var answer map[string]any
	if err := json.Unmarshal([]byte(s), &answer); err == nil {
		if report, ok := parseJSON(answer); ok {
			return report
		}
	}
	// Pasted JSON may follow a prompt or stand in a fence. As in a log, only a failure counts there.
	if i := strings.Index(s, "\n{"); i >= 0 && s[0] != '<' {
		err := json.NewDecoder(strings.NewReader(s[i:])).Decode(&answer)
		if report, _ := parseJSON(answer); err == nil && report.Outcome == Failed {
			return report
		}
	}
	return Report{text: s, refusal: reasonFor(refusalIn(s))}
}

// refusalIn recognises the errors that kubectl and Go's HTTP server give in place of a report.
func refusalIn(s string) refusal.Cause {
	if match := kubectlError.FindStringSubmatch(s); match != nil {
		return refusal.OfAPIStatus(metav1.Status{Reason: metav1.StatusReason(cmp.Or(match[1], match[2]))})
	}
	switch {
	case strings.Contains(s, "404 page not found"):
		return refusal.OfStatus(http.StatusNotFound)
	case strings.Contains(s, "HTTP request to an HTTPS server"):
		return refusal.TLSHandshakeFailed
	default:
		return ""
	}
}

// reasonFor says what a refusal means for a probe, or returns "" if it names no cause.
func reasonFor(cause refusal.Cause) reasons.Reason {
	switch {
	case cause == refusal.NotFound:
		return reasons.HealthEndpointNotFound
	case cause.AboutRequest():
		return ""
	default:
		return reasons.Reason(cause)
	}
}
