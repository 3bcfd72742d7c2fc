// Package scheduler reads kube-scheduler's verdict on the pods that it could not place.
package scheduler

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/message/volatile"
	"github.com/condkit/condkit/reasons"
)

// Group is the pods that have no node for the same causes.
type Group struct {
	Reason reasons.Reason
	// Message gives the causes in words that are the same for every release of
	// the scheduler. Verbatim is what the scheduler wrote.
	Message, Verbatim string
	Pods              []*corev1.Pod

	key   string
	nodes int
}

var precedence = []reasons.Reason{reasons.HostPortConflict, reasons.Unschedulable, reasons.SchedulerError, reasons.Pending}

// Unplaced groups the pods that the scheduler has looked at and that still want
// a node. The worst and then the largest group comes first.
func Unplaced(pods []*corev1.Pod) []*Group {
	byCause := map[string]*Group{}
	byReport := map[report]*Group{} // replicas share a message, which is then parsed once
	for _, pod := range pods {
		r, ok := reportOn(pod)
		if !ok {
			continue
		}
		g := byReport[r]
		if g == nil {
			g = join(byCause, r.group())
			byReport[r] = g
		}
		g.Pods = append(g.Pods, pod)
	}
	return slices.SortedFunc(maps.Values(byCause), func(a, b *Group) int {
		return cmp.Or(slices.Index(precedence, a.Reason)-slices.Index(precedence, b.Reason),
			len(b.Pods)-len(a.Pods), cmp.Compare(a.key, b.key))
	})
}

// report is what the scheduler wrote on a pod.
type report struct {
	reason, message string
	nominated       bool
}

func reportOn(pod *corev1.Pod) (report, bool) {
	if pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil ||
		pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return report{}, false
	}
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return report{c.Reason, c.Message, pod.Status.NominatedNodeName != ""}, true
		}
	}
	return report{}, false
}

func (r report) group() *Group {
	worded := func(reason reasons.Reason, message string) *Group {
		return &Group{
			Reason: reason, Message: message, Verbatim: r.message,
			key: "text " + string(reason) + volatile.Stable(message),
		}
	}
	asWritten := func(reason reasons.Reason) *Group {
		return worded(reason, cmp.Or(quote(r.message), quote(r.reason), "the scheduler gave no reason"))
	}
	switch {
	case r.reason == corev1.PodReasonSchedulingGated:
		return worded(reasons.Pending, "held by scheduling gates")
	case r.reason == corev1.PodReasonSchedulerError:
		return asWritten(reasons.SchedulerError)
	case r.nominated:
		// From Kubernetes 1.35 a pod that waits for its volumes is nominated too, and not only one
		// that preempts others.
		return worded(reasons.Pending, "waiting to be bound to its nominated node")
	case strings.Contains(r.message, "waiting for ephemeral volume controller"):
		return worded(reasons.Pending, "waiting for the claim of an ephemeral volume")
	}
	v, ok := parseVerdict(r.message)
	switch {
	case !ok && strings.Contains(r.message, "free ports"):
		return asWritten(reasons.HostPortConflict)
	case !ok:
		return asWritten(reasons.Unschedulable)
	}
	g := &Group{
		Reason: reasons.Unschedulable, Message: v.String(), Verbatim: r.message, key: "causes " + v.list(false),
		nodes: v.Nodes,
	}
	if v.onlyPorts() {
		g.key, g.Reason = "ports "+g.key, reasons.HostPortConflict
	}
	return g
}

// join returns the group for g's causes. Pods judged at different times differ
// in their counts; the verdict that saw the most nodes speaks for all.
func join(groups map[string]*Group, g *Group) *Group {
	held := groups[g.key]
	if held == nil {
		groups[g.key] = g
		return g
	}
	if cmp.Or(g.nodes-held.nodes, cmp.Compare(g.Message, held.Message), cmp.Compare(g.Verbatim, held.Verbatim)) > 0 {
		held.nodes, held.Message, held.Verbatim = g.nodes, g.Message, g.Verbatim
	}
	return held
}
