package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/reasons"
)

// CheckPods returns the scheduler's verdict on the pods that it could not
// place, with the pods that share their causes reported once. It returns nil if
// there are none; pods that are bound, finished, being deleted or not yet
// looked at do not count.
//
// The reason is HostPortConflict if only host ports keep some pod off its nodes,
// as when two k3s load balancers share a port. It is Pending if the pods only
// wait for scheduling gates, and else Unschedulable.
func CheckPods(pods []corev1.Pod) error {
	byCause := map[string]*group{}
	byMessage := map[[2]string]*group{} // replicas share a message, which is then parsed once
	unplaced := 0
	for i := range pods {
		c := refusal(&pods[i])
		if c == nil {
			continue
		}
		said := [2]string{c.Reason, c.Message}
		if byMessage[said] == nil {
			byMessage[said] = join(byCause, newGroup(c))
		}
		g := byMessage[said]
		g.pods = append(g.pods, strings.TrimPrefix(pods[i].Namespace+"/"+pods[i].Name, "/"))
		unplaced++
	}
	if unplaced == 0 {
		return nil
	}

	groups := slices.SortedFunc(maps.Values(byCause), func(a, b *group) int {
		return cmp.Or(slices.Index(precedence, a.reason)-slices.Index(precedence, b.reason),
			len(b.pods)-len(a.pods), cmp.Compare(a.key, b.key))
	})
	var parts []string
	for _, g := range groups[:min(len(groups), maxListed)] {
		parts = append(parts, text.List(g.pods, maxListed)+": "+g.message)
	}
	if more := len(groups) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more causes", more))
	}
	subject := "pods have"
	if unplaced == 1 {
		subject = "pod has"
	}
	return groups[0].reason.Errorf("%d %s no node: %s", unplaced, subject, strings.Join(parts, "; "))
}

var precedence = []reasons.Reason{reasons.HostPortConflict, reasons.Unschedulable, reasons.Pending}

// refusal returns the scheduler's condition on a pod that still wants a node.
func refusal(pod *corev1.Pod) *corev1.PodCondition {
	if pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil ||
		pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return c
		}
	}
	return nil
}

// group is the pods that share their causes.
type group struct {
	key     string
	reason  reasons.Reason
	nodes   int
	message string
	pods    []string
}

func newGroup(c *corev1.PodCondition) *group {
	if c.Reason == corev1.PodReasonSchedulingGated {
		return &group{key: "gated", reason: reasons.Pending, message: "held by scheduling gates"}
	}
	v, ok := parseVerdict(c.Message)
	if !ok {
		message := cmp.Or(quote(c.Message), quote(c.Reason), "the scheduler gave no reason")
		return &group{key: "text " + text.Stable(message), reason: reasons.Unschedulable, message: message}
	}
	g := &group{key: "causes " + v.list(false), reason: reasons.Unschedulable, nodes: v.nodes, message: v.String()}
	if v.onlyPorts() {
		g.key, g.reason = "ports "+g.key, reasons.HostPortConflict
	}
	return g
}

// join returns the group for g's causes. Pods judged at different times differ
// in their counts; the verdict that saw the most nodes speaks for all.
func join(groups map[string]*group, g *group) *group {
	held := groups[g.key]
	if held == nil {
		groups[g.key] = g
		return g
	}
	if cmp.Or(g.nodes-held.nodes, cmp.Compare(g.message, held.message)) > 0 {
		held.nodes, held.message = g.nodes, g.message
	}
	return held
}
