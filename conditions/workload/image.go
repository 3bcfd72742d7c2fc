package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/reasons"
)

const pullFailed = "Failed to pull image "

// pullWrapper matches what the kubelet puts before the runtime's error. The
// back-off, the failed pull and the event each wrap the same error differently.
var pullWrapper = regexp.MustCompile(`^(?:(?:Back-off pulling|Failed to pull) image "[^"]*"(?:: |$))?(?:ErrImagePull: )?`)

// pullKinds are the runtime's errors that the kubelet rewords in a status, but not in an event.
var pullKinds = map[string]string{
	"RegistryUnavailable":       "the registry is unavailable",
	"SignatureValidationFailed": "the signature validation failed",
}

func (c container) image() string { return cmp.Or(c.spec.Image, c.Image) }

func (c container) cannotPull() bool {
	if c.State.Waiting == nil {
		return false
	}
	switch reason := c.State.Waiting.Reason; reason {
	case "ErrImagePull", "ImagePullBackOff":
		return true
	case "ContainerCreating", "PodInitializing": // a kubelet that restarts forgets the failure until its next try
		return c.failedPull() != nil
	default:
		return pullKinds[reason] != ""
	}
}

// failedPull returns the event of the last pull of the container's image, if that failed.
func (c container) failedPull() *corev1.Event {
	events := c.events()
	failures := events.withPrefix(pullFailed + `"` + c.image())
	return failures.after(events.withReason("Pulled").newest()).newest()
}

// pullFault has one reason for the whole cycle of failing and backing off.
func (c container) pullFault() fault {
	why := cmp.Or(c.pullError(), c.pod.survey.pullFails[c.image()])
	return fault{reasons.ImagePullBackOff, because(fmt.Sprintf("%s cannot pull image %q", c.title(), c.image()), why)}
}

// pullError returns the runtime's error. Before Kubernetes 1.32 only an event holds it during the back-off.
func (c container) pullError() string {
	if why := c.pod.quote(unwrapPull(c.State.Waiting.Message)); why != "" {
		return why
	}
	if e := c.failedPull(); e != nil {
		return c.pod.quote(unwrapPull(said(e)))
	}
	return ""
}

// notePullFailures records why images cannot be pulled, for the replicas that do not say so themselves.
func (p *pod) notePullFailures() {
	for c := range p.containers() {
		if c.cannotPull() {
			p.survey.pullFails[c.image()] = max(p.survey.pullFails[c.image()], c.pullError())
		}
	}
}

func unwrapPull(message string) string {
	message = message[len(pullWrapper.FindString(message)):]
	for name, words := range pullKinds {
		if _, rest, ok := strings.Cut(message, " because "+words); ok {
			return words + rest
		}
		if rest, ok := strings.CutPrefix(message, name); ok {
			return words + rest
		}
	}
	return message
}
