package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
)

// Bounds on a message.
const (
	maxListed = 5
	maxCauses = 10
	maxQuote  = 400
)

// Cause is why a node cannot take a pod, worded to follow a count.
// Any other than these is the scheduler's own text.
type Cause string

// The causes that are recognised in every wording.
const (
	Cordoned   Cause = "cordoned"
	NotReady   Cause = "not ready"
	Tainted    Cause = "with an untolerated taint"
	Mismatched Cause = "not matching the node selector or affinity"
	portsTaken Cause = "with the host ports in use"
)

// known is in the order in which the scheduler filters.
var known = []Cause{Cordoned, NotReady, Tainted, Mismatched, portsTaken}

// CauseOfTaint distinguishes the taints of a node that is not ready from all others.
func CauseOfTaint(key string) Cause {
	if key == corev1.TaintNodeNotReady || key == corev1.TaintNodeUnreachable {
		return NotReady
	}
	return Tainted
}

// Verdict counts the nodes that fell to each cause. The scheduler may count a
// node under several causes, or under none, so the counts need not add up.
type Verdict struct {
	Nodes  int
	counts map[Cause]int
	taints map[string]bool
}

// Has reports whether some node fell to c.
func (v *Verdict) Has(c Cause) bool { return v.counts[c] > 0 }

// Add counts nodes under c. The taint's key may be empty.
func (v *Verdict) Add(c Cause, nodes int, taintKey string) {
	if v.counts == nil {
		v.counts, v.taints = map[Cause]int{}, map[string]bool{}
	}
	v.counts[c] += nodes
	if c == Tainted && taintKey != "" {
		v.taints[taintKey] = true
	}
}

func (v *Verdict) String() string {
	return fmt.Sprintf("0 of %d nodes fit: %s", v.Nodes, v.list(true))
}

// list names the causes; without their counts it is a key to group by.
func (v *Verdict) list(withCounts bool) string {
	causes := slices.DeleteFunc(slices.Clone(known), func(c Cause) bool { _, ok := v.counts[c]; return !ok })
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
		if c == Tainted && len(v.taints) > 0 {
			part += " (" + redact.List(slices.Collect(maps.Keys(v.taints)), maxListed) + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(text.AndMore(parts, len(causes), "causes"), ", ")
}

// onlyPorts reports whether host ports are all that keeps the pod off the nodes that it may use.
func (v *Verdict) onlyPorts() bool {
	for c := range v.counts {
		if !slices.Contains(known, c) {
			return false
		}
	}
	return v.counts[portsTaken] > 0
}

func quote(s string) string { return redact.Line(s, maxQuote) }
