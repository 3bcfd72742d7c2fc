package lbstatus

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

// maxShown is how many findings of one kind a message quotes.
const maxShown = 3

// balancer is what a Service and an Ingress have in common.
type balancer struct {
	kind        string
	meta        *metav1.ObjectMeta
	codes       map[string]reasons.Reason
	entries     int
	addressed   bool
	ports       []string  // ports that are not served
	fromObjects []finding // unlike events they do not expire
	hints       []string  // guesses, for when no failure is known
}

// finding is one piece of evidence, ready to quote.
type finding struct {
	reason reasons.Reason
	text   string
	bare   bool // a time-out that does not say what went wrong
}

func (b *balancer) name() string {
	return b.kind + " " + text.Qualified(b.meta.Namespace, b.meta.Name)
}

func (b *balancer) addPort(port int32, protocol corev1.Protocol, failure *string) {
	if failure != nil && strings.TrimSpace(*failure) != "" {
		b.ports = append(b.ports, fmt.Sprintf("%d/%s (%s)", port, cmp.Or(protocol, corev1.ProtocolTCP), tidy(*failure)))
	}
}

func (b *balancer) diagnose(source eventSource) error {
	deleting := b.meta.DeletionTimestamp != nil
	if b.addressed && !deleting && len(b.ports) == 0 {
		return nil
	}
	events, listErr := source.get(b)
	h := b.read(events)

	var reason reasons.Reason
	var parts []string
	switch {
	case deleting:
		reason, parts = reasons.Deleting, append([]string{b.deletion()}, texts(h.failures)...)
	case len(b.ports) > 0:
		const maxPorts = 10
		reason, parts = reasons.LoadBalancerPortsError,
			[]string{b.name() + " cannot serve some ports: " + redact.List(b.ports, maxPorts)}
		if !b.addressed {
			parts = append(append(parts, "it "+b.lack()), texts(h.failures)...)
		}
	default:
		reason, parts = b.whyNoAddress(h, listErr == nil)
	}
	message := strings.Join(parts, "; ")
	if listErr != nil {
		return reason.Errorf("%s; its events could not be listed: %w", message, listErr)
	}
	return reason.Errorf("%s", message)
}

// whyNoAddress weighs the evidence. The UID mark goes on inconclusive
// messages and on causes that only events know: the merger then keeps such a
// cause after its events expire, but not for a new object of the same name.
func (b *balancer) whyNoAddress(h history, listed bool) (reasons.Reason, []string) {
	plain := b.name() + " " + b.lack()
	marked := b.name() + " " + text.UIDMark(string(b.meta.UID)) + " " + b.lack()

	waiting := func(f finding) bool { return f.reason == reasons.LoadBalancerProvisioning }
	slices.SortFunc(b.fromObjects, func(x, y finding) int {
		return cmp.Or(vagueness(x.reason)-vagueness(y.reason), strings.Compare(x.text, y.text))
	})
	b.fromObjects = slices.Compact(b.fromObjects)
	shown := b.fromObjects[:min(len(b.fromObjects), maxShown)]
	evidence := append(texts(shown), texts(h.failures)...)
	if h.more {
		evidence = append(evidence, "older warnings left out")
	}
	switch {
	case len(shown) > 0 && !waiting(shown[0]):
		return shown[0].reason, append([]string{plain}, evidence...)
	case len(h.failures) > 0 && !waiting(h.failures[0]):
		return h.failures[0].reason, append([]string{marked}, evidence...)
	}

	// A controller announces every retry, and those events can outlast the failure's or crowd them out as spam.
	lead := plain
	if len(evidence) == 0 && !h.succeeded && (h.retried || h.progress == "") {
		lead = marked
	}
	if len(evidence) == 0 && h.progress != "" {
		evidence = []string{h.progress}
	}
	reason := reasons.LoadBalancerProvisioning
	switch {
	case b.entries > 0:
		reason = reasons.LoadBalancerAddressMissing
	case len(evidence) == 0:
		reason = reasons.LoadBalancerPending
		if listed && len(h.advice) == 0 {
			evidence = []string{"no controller has reported on it, so it may still be provisioning"}
		}
	}
	return reason, slices.Concat([]string{lead}, evidence, texts(h.advice), b.hints)
}

// vagueness ranks a named cause before an unknown error, and that before a wait.
func vagueness(r reasons.Reason) int {
	switch r {
	case reasons.LoadBalancerProvisioning:
		return 2
	case reasons.SyncLoadBalancerFailed:
		return 1
	default:
		return 0
	}
}

func (b *balancer) lack() string {
	switch created := b.meta.CreationTimestamp; {
	case b.entries == 1:
		return "has an ingress entry with no host name or IP"
	case b.entries > 1:
		return fmt.Sprintf("has %d ingress entries with no host name or IP", b.entries)
	case created.IsZero():
		return "has no ingress entries"
	default:
		return "has no ingress entries (created " + created.UTC().Format(time.RFC3339) + ")"
	}
}

func (b *balancer) deletion() string {
	message := b.name() + " is being deleted (since " + b.meta.DeletionTimestamp.UTC().Format(time.RFC3339) + ")"
	if len(b.meta.Finalizers) > 0 {
		message += ", held by " + redact.List(b.meta.Finalizers, maxShown)
	}
	return message
}

func texts(findings []finding) []string {
	out := make([]string, len(findings))
	for i, f := range findings {
		out[i] = f.text
	}
	return out
}
