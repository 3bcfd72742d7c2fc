package engine

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

// podWaitingSince returns from when the deadline counts, if that is for each pod on its own and c is a wait for pods.
func podWaitingSince(p *Policy, r *Request, entries []entry, e *entry, c *metav1.Condition) time.Time {
	if !e.DeadlinePerPod || !grade.IsWaitForPods(reasons.Reason(c.Reason)) {
		return time.Time{}
	}
	if e.observed != nil && !r.ByHelper[e.Name] && !e.observed.LastTransitionTime.IsZero() {
		return e.observed.LastTransitionTime.Time
	}
	// Nothing says which pods these are. A DaemonSet can be short of as many for hours, each on another node.
	hasMoved := !p.Patterns.Same(c.Message, e.was.Message) && !anyOf(entries, e.Readers, e.isBlamedBy)
	isDown := strings.Contains(c.Message, ": 0 of ")
	if hasMoved || c.Reason == string(reasons.PodsStarting) && !isDown {
		return r.Now
	}
	return time.Time{}
}

// isBlamedBy reports whether a stored roll-up such as Degraded is raised, and names e as a cause.
func (e *entry) isBlamedBy(reader *entry) bool {
	_, isCause := reader.storedCause(e)
	return isCause && reader.Polarity == grade.Negative && reader.isRaised(&reader.was)
}

// hasProgressed reports whether a roll-out has updated another pod since the leaf was stored.
func hasProgressed(e *entry, c *metav1.Condition) bool {
	isRollout := e.DeadlinePerPod && c.Reason == string(reasons.RollingOut) && e.was.Reason == c.Reason
	return isRollout && updatedIn(c.Message) > updatedIn(e.was.Message)
}

var updatedPods = regexp.MustCompile(`(\d+) of \d+ updated`)

// updatedIn reads the count from the message of a workload's check.
func updatedIn(message string) (n int) {
	if match := updatedPods.FindStringSubmatch(message); match != nil {
		n, _ = strconv.Atoi(match[1])
	}
	return n
}
