package refusal

import (
	"cmp"
	"net/http"
	"strings"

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
var apiSentences = gather(table{
	WebhookFailed: {
		"failed calling webhook", "failed calling admission webhook", "conversion webhook for",
		`admission webhook " ... " attempted to modify`,
	},
	PolicyDenied: {
		`admission webhook " ... " denied the request`, "*policy ' ... ' denied request",
		`policy " ... " denied request`, "admission request denied by policy",
		"image policy webhook backend denied", "violates PodSecurity", "unable to validate against any",
		"would violate the pod's disruption budget", "pod node label selector", "this namespace may not be deleted",
		// A LimitRange, and a quota that wants requests or limits set. Nothing is used up.
		"usage per Container is", "usage per Pod is", "usage per PersistentVolumeClaim is",
		"max limit to request ratio per", "failed quota:",
	},
	QuotaExceeded:        {"exceeded quota", "insufficient quota to"},
	NamespaceTerminating: {"unable to create new content in namespace ... because it is being terminated"},
	Deleting:             {"not allowed while custom resource definition is terminating"},
	NotFound: {
		"error looking up service account ... not found", "no PriorityClass with name",
		"pod rejected: RuntimeClass ... not found",
	},
	Invalid: {
		"etcdserver: request is too large", "trying to send message larger than max", "failed to create typed patch object",
		"only dynamically provisioned pvc can be resized",
	},
	ServerError: {"not yet ready to handle request", "status unknown for quota:"},
	Forbidden: {
		`User " ... " cannot ... in API group`, `User " ... " cannot ... path "`,
		"is attempting to grant RBAC permissions",
	},
	// What follows these is the user's own value.
	"": {"Invalid value:", "Unsupported value:", "Duplicate value:"},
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
// A sentence can itself quote a webhook's or a user's text, so the one that starts first counts.
func OfAPISentence(s string) (cause Cause) {
	s = Fold(head(s))
	start, end := len(s), len(s)
	for c, sentences := range apiSentences {
		for _, sentence := range sentences {
			if from, to := Find(s, sentence); from < to && cmp.Or(from-start, to-end) < 0 {
				cause, start, end = c, from, to
			}
		}
	}
	return cause
}
