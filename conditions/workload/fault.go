package workload

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/volatile"
	"github.com/condkit/condkit/reasons"
)

// Bounds on a message.
const (
	maxListed = 5
	maxRead   = 8 << 10 // how much of a foreign text is looked at
	maxQuote  = 1500    // and how much is shown
)

// fault is why a pod or a claim is not ready. The zero value is none. Its
// message names no pod, so that replicas that fail alike have equal faults.
type fault struct {
	reason  reasons.Reason
	message string
}

func (f fault) found() bool { return f.reason != "" }

// failing distinguishes a fault that needs attention from a wait.
func (f fault) failing() bool { return f.found() && f.reason != reasons.Pending }

// because adds a detail to a message, if there is one.
func because(message, detail string) string {
	if detail == "" {
		return message
	}
	return message + ": " + detail
}

var (
	// The runtime's errors reach the kubelet through gRPC, and only some of its reports keep this prefix.
	rpcPrefix = regexp.MustCompile(`rpc error: code = \w+ desc = `)
	// A container or a sandbox gets a new id on every try. An image's digest looks the same, and must stay.
	runtimeID = regexp.MustCompile(`(sha256[:/])?[0-9a-f]{64}`)
)

// quote makes one line of foreign text, without what differs from one try to the next.
func quote(s string) string {
	s = redact.Line(s, maxRead)
	if strings.Contains(s, "rpc error: ") {
		s = rpcPrefix.ReplaceAllString(s, "")
	}
	s = runtimeID.ReplaceAllStringFunc(s, func(id string) string {
		if strings.HasPrefix(id, "sha256") {
			return id
		}
		return "<id>"
	})
	return redact.Bounded(volatile.Stable(s), maxQuote)
}

// anonymous takes a pod's own name, UID and addresses out of s.
func anonymous(pod *corev1.Pod, s string) string {
	// A UID or a name without a hyphen is no replica's, and could be an ordinary word of the text.
	if strings.Contains(string(pod.UID), "-") {
		s = replaceWord(s, string(pod.UID), "<uid>")
	}
	if strings.Contains(pod.Name, "-") {
		s = replaceWord(s, pod.Name, "<pod>")
	}
	s = replaceWord(s, pod.Status.PodIP, "<pod IP>")
	for _, ip := range pod.Status.PodIPs {
		s = replaceWord(s, ip.IP, "<pod IP>")
	}
	return s
}

// replaceWord replaces word wherever it is not part of a longer name or address.
func replaceWord(s, word, with string) string {
	if word == "" || !strings.Contains(s, word) {
		return s
	}
	const inName = "abcdefghijklmnopqrstuvwxyz0123456789-"
	parts := strings.Split(s, word)
	var b strings.Builder
	b.WriteString(parts[0])
	for i, after := range parts[1:] {
		before := parts[i]
		joinedLeft := before != "" && strings.IndexByte(inName, before[len(before)-1]) >= 0
		joinedRight := after != "" && strings.IndexByte(inName, after[0]) >= 0
		if joinedLeft || joinedRight {
			b.WriteString(word)
		} else {
			b.WriteString(with)
		}
		b.WriteString(after)
	}
	return b.String()
}
