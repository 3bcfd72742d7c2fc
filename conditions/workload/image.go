package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/diagnose/event"
	"github.com/condkit/condkit/internal/message/redact"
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

// image returns the image that the container waits for. The kubelet reports
// the failed pull of an image volume on the containers that mount it.
func (c container) image() string {
	images := []string{cmp.Or(c.spec.Image, c.Image)}
	for i := range c.pod.Spec.Volumes {
		v := &c.pod.Spec.Volumes[i]
		if v.Image != nil && slices.ContainsFunc(c.spec.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name }) {
			images = append(images, v.Image.Reference)
		}
	}
	if len(images) == 1 {
		return images[0]
	}
	reports := []string{c.State.Waiting.Message}
	if e := c.events().withPrefix(pullFailed).newest(); e != nil {
		reports = append(reports, e.Message)
	}
	for _, report := range reports {
		if i := slices.IndexFunc(images, func(image string) bool { return replaceWord(report, image, "") != report }); i >= 0 {
			return images[i]
		}
	}
	return images[0]
}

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

// pullFailure is what is known of why an image cannot be pulled.
type pullFailure struct{ why, missingSecrets string }

// pullFault has one reason for the whole cycle of failing and backing off.
func (c container) pullFault() fault {
	shared := c.pod.survey.pullFails[c.image()]
	message := because(fmt.Sprintf("%s cannot pull image %q", c.title(), c.image()), cmp.Or(c.pullError(), shared.why))
	if shared.missingSecrets != "" {
		message += "; the kubelet cannot find pull secret " + shared.missingSecrets
	}
	return fault{reasons.ImagePullBackOff, message}
}

// missingPullSecrets reads "Unable to retrieve some image pull secrets (a, b); ...", unless pulls
// have long gone on without it.
func (c container) missingPullSecrets() string {
	events := c.pod.events.withReason("FailedToRetrieveImagePullSecret")
	if pull := c.failedPull(); pull != nil {
		events = events.since(event.LastSeen(pull).Add(-settled))
	}
	e := events.newest()
	if e == nil {
		return ""
	}
	_, names, _ := strings.Cut(messageOf(e), "(")
	names, _, _ = strings.Cut(names, ")")
	return redact.Line(names, maxQuote)
}

// pullError returns the runtime's error. Before Kubernetes 1.32 only an event holds it during the back-off.
func (c container) pullError() string {
	if why := c.pod.quote(unwrapPull(c.State.Waiting.Message)); why != "" {
		return why
	}
	if e := c.failedPull(); e != nil {
		return c.pod.quote(unwrapPull(messageOf(e)))
	}
	return ""
}

// notePullFailures records why images cannot be pulled, for the replicas that do not say so themselves.
func (p *pod) notePullFailures() {
	for c := range p.containers() {
		if c.cannotPull() {
			known := p.survey.pullFails[c.image()]
			p.survey.pullFails[c.image()] = pullFailure{
				max(known.why, c.pullError()), max(known.missingSecrets, c.missingPullSecrets()),
			}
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
