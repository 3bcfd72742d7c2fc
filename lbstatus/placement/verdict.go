package placement

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/text"
)

// Bounds on a message.
const (
	maxListed = 5
	maxCauses = 10
	maxQuote  = 400
)

// cause is why a node cannot take a pod, worded to follow a count.
// Any other than these is the scheduler's own text.
type cause string

const (
	cordoned   cause = "cordoned"
	notReady   cause = "not ready"
	tainted    cause = "with an untolerated taint"
	mismatched cause = "not matching the node selector or affinity"
	portsTaken cause = "with the host ports in use"
)

// known is in the order in which the scheduler filters.
var known = []cause{cordoned, notReady, tainted, mismatched, portsTaken}

func causeOfTaint(key string) cause {
	if key == corev1.TaintNodeNotReady || key == corev1.TaintNodeUnreachable {
		return notReady
	}
	return tainted
}

// verdict counts the nodes that fell to each cause. The scheduler may count a
// node under several causes, or under none, so the counts need not add up.
type verdict struct {
	nodes  int
	counts map[cause]int
	taints map[string]bool
}

func (v *verdict) add(c cause, nodes int, taintKey string) {
	if v.counts == nil {
		v.counts, v.taints = map[cause]int{}, map[string]bool{}
	}
	v.counts[c] += nodes
	if c == tainted && taintKey != "" {
		v.taints[taintKey] = true
	}
}

func (v *verdict) String() string {
	return fmt.Sprintf("0 of %d nodes fit: %s", v.nodes, v.list(true))
}

// list names the causes; without their counts it is a key to group by.
func (v *verdict) list(withCounts bool) string {
	causes := slices.DeleteFunc(slices.Clone(known), func(c cause) bool { _, ok := v.counts[c]; return !ok })
	for _, c := range slices.Sorted(maps.Keys(v.counts)) {
		if !slices.Contains(known, c) {
			causes = append(causes, c)
		}
	}
	var parts []string
	for _, c := range causes[:min(len(causes), maxCauses)] {
		part := string(c)
		if withCounts && v.counts[c] > 0 {
			part = strconv.Itoa(v.counts[c]) + " " + part
		}
		if c == tainted && len(v.taints) > 0 {
			part += " (" + text.List(slices.Collect(maps.Keys(v.taints)), maxListed) + ")"
		}
		parts = append(parts, part)
	}
	if more := len(causes) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more causes", more))
	}
	return strings.Join(parts, ", ")
}

// onlyPorts reports whether host ports are all that keeps the pod off the nodes that it may use.
func (v *verdict) onlyPorts() bool {
	for c := range v.counts {
		if !slices.Contains(known, c) {
			return false
		}
	}
	return v.counts[portsTaken] > 0
}

func quote(s string) string { return text.Bounded(text.OneLine(s), maxQuote) }
