package refusal

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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

// apiCauses are the types of status cause that say more than the reason beside them.
var apiCauses = map[metav1.CauseType]Cause{
	"NamespaceTerminating": NamespaceTerminating,
	"DisruptionBudget":     PolicyDenied,
}

// apiSentences are the words of the API server and its admission plugins, most of which answer 403 whatever is wrong.
// A sentence can quote a webhook's or a user's text, so the one that starts first counts.
var apiSentences = []struct {
	cause   Cause
	pattern string
}{
	{WebhookFailed, `failed calling (?:admission )?webhook|conversion webhook for |admission webhook "[^"]*" attempted to modify`},
	{PolicyDenied, `admission webhook "[^"]*" denied the request|[Pp]olicy ['"].*?['"] denied request|admission request denied by policy|image policy webhook backend denied`},
	{PolicyDenied, `violates PodSecurity|unable to validate against any (?:security context constraint|pod security policy)|would violate the pod's disruption budget`},
	// A LimitRange, and a quota that wants requests or limits set. Nothing is used up.
	{PolicyDenied, `(?:minimum|maximum) \S+ usage per \w+ is |max limit to request ratio per |failed quota: `},
	{PolicyDenied, `pod node label selector (?:labels )?conflicts? with its |this namespace may not be deleted`},
	{QuotaExceeded, `exceeded quota|insufficient quota to `},
	{NamespaceTerminating, `unable to create new content in namespace \S+ because it is being terminated`},
	{Deleting, `not allowed while custom resource definition is terminating`},
	{NotFound, `error looking up service account \S+ serviceaccount "[^"]*" not found|no PriorityClass with name |pod rejected: RuntimeClass "[^"]*" not found`},
	{Invalid, `etcdserver: request is too large|trying to send message larger than max|failed to create typed patch object|only dynamically provisioned pvc can be resized`},
	{ServerError, `not yet ready to handle request|status unknown for quota: `},
	{Forbidden, `User "[^"]*" cannot \w+ (?:resource|path) |is attempting to grant RBAC permissions`},
	// What follows is the user's own value.
	{"", `(?:Invalid|Unsupported|Duplicate) value: `},
}

var apiSentence = sync.OnceValue(func() *regexp.Regexp {
	var groups []string
	for _, s := range apiSentences {
		groups = append(groups, "("+s.pattern+")")
	}
	return regexp.MustCompile(strings.Join(groups, "|"))
})

// OfAPIStatus returns the cause in an answer of the Kubernetes API server: by
// its list of causes, else by its words, else by its reason and status.
func OfAPIStatus(s metav1.Status) Cause {
	stated := cmp.Or(apiReasons[s.Reason], OfStatus(int(s.Code)))
	if s.Code == http.StatusConflict {
		return stated // clients take every 409 for a lost race or a name in use, whoever worded it
	}
	if s.Details != nil {
		for _, c := range s.Details.Causes {
			if cause := apiCauses[c.Type]; cause != "" {
				return cause
			}
		}
	}
	return cmp.Or(OfAPISentence(s.Message), stated)
}

// OfAPIMessage returns the cause in the text of such an answer, which is all that an event or a condition keeps.
func OfAPIMessage(message string) Cause {
	cause := OfAPISentence(message)
	if cause == "" && strings.Contains(message, "is forbidden") {
		return Forbidden
	}
	return cause
}

// OfAPISentence returns the cause in any text that quotes one of the API server's own sentences.
func OfAPISentence(s string) Cause {
	match := apiSentence().FindStringSubmatchIndex(head(s))
	for i, sentence := range apiSentences {
		if match != nil && match[2*(i+1)] >= 0 {
			return sentence.cause
		}
	}
	return ""
}
