// Package placement says why pods have no node.
//
// [CheckPods] reports the scheduler's own verdict, and is the one to prefer
// where pods exist. [Check] predicts from a pod's spec and the nodes, and never
// guesses at node roles.
package placement

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/condkit/condkit/internal/diagnose/scheduler"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/reasons"
)

// Bounds on a message.
const (
	maxListed = 5
	maxQuote  = 400
)

// Check returns an Unschedulable error if no node can take pod, and says how
// many nodes fell to each cause: a cordon, not being ready, another taint, or
// the pod's node selector and required node affinity. As in the scheduler, a
// node counts under the first cause that applies, and its readiness is read
// from its taints. A pod that names its node bypasses the scheduler, and passes.
//
// Nil does not promise a node: resources, host ports, volumes, pod affinity and
// topology spread are not modelled. [CheckPods] reports those.
func Check(pod *corev1.PodSpec, nodes []corev1.Node) error {
	switch {
	case pod == nil:
		return reasons.ObservationFailed.Errorf("there is no pod spec to check")
	case pod.NodeName != "":
		return nil
	case len(nodes) == 0:
		return reasons.Unschedulable.Errorf("there are no nodes")
	}
	f := filter{
		tolerations: withDefaults(pod.Tolerations),
		affinity:    nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *pod}),
	}
	v := scheduler.Verdict{Nodes: len(nodes)}
	for i := range nodes {
		c, taint := f.reject(&nodes[i])
		if c == "" {
			return nil
		}
		v.Add(c, 1, taint)
	}
	message := v.String()
	if v.Has(scheduler.Mismatched) && len(pod.NodeSelector) > 0 {
		var pairs []string
		for key, value := range pod.NodeSelector {
			pairs = append(pairs, key+"="+value)
		}
		message += "; the node selector is " + redact.List(pairs, maxListed)
	}
	if f.invalid != nil {
		message += "; the node affinity is invalid: " + redact.Line(f.invalid.Error(), maxQuote)
	}
	return reasons.Unschedulable.Errorf("%s", message)
}

type filter struct {
	tolerations []corev1.Toleration
	affinity    nodeaffinity.RequiredNodeAffinity
	invalid     error // why some affinity term can match no node
}

// reject returns why node cannot take the pod, or "". It keeps the order of the scheduler's filters.
func (f *filter) reject(node *corev1.Node) (c scheduler.Cause, taintKey string) {
	if node.Spec.Unschedulable && !f.tolerates(&corev1.Taint{Key: corev1.TaintNodeUnschedulable,
		Effect: corev1.TaintEffectNoSchedule}) {
		return scheduler.Cordoned, ""
	}
	for i := range node.Spec.Taints {
		taint := &node.Spec.Taints[i]
		repels := taint.Effect == corev1.TaintEffectNoSchedule || taint.Effect == corev1.TaintEffectNoExecute
		if !repels || f.tolerates(taint) {
			continue
		}
		if scheduler.CauseOfTaint(taint.Key) == scheduler.NotReady {
			return scheduler.NotReady, ""
		}
		if c == "" || taint.Key < taintKey { // the same key in any order
			c, taintKey = scheduler.Tainted, taint.Key
		}
	}
	if c != "" {
		return c, taintKey
	}
	matches, err := f.affinity.Match(node)
	if matches {
		return "", ""
	}
	if err != nil {
		f.invalid = err
	}
	return scheduler.Mismatched, ""
}

func (f *filter) tolerates(taint *corev1.Taint) bool {
	return slices.ContainsFunc(f.tolerations, func(t corev1.Toleration) bool { return tolerates(t, taint) })
}

// tolerates is the scheduler's rule. Kubernetes' own helper for it has no signature that fits every supported version.
func tolerates(t corev1.Toleration, taint *corev1.Taint) bool {
	otherEffect := t.Effect != "" && t.Effect != taint.Effect
	otherKey := t.Key != "" && t.Key != taint.Key
	if otherEffect || otherKey {
		return false
	}
	switch t.Operator {
	case "", corev1.TolerationOpEqual:
		return t.Value == taint.Value
	case corev1.TolerationOpExists:
		return true
	case "Lt": // A cluster that does not compare numbers refuses such pods, so these are always honoured.
		return less(taint.Value, t.Value)
	case "Gt":
		return less(t.Value, taint.Value)
	}
	return false
}

// less reports whether a and b are plain decimal integers, and a is the smaller.
func less(a, b string) bool {
	x, _ := strconv.ParseInt(a, 10, 64)
	y, _ := strconv.ParseInt(b, 10, 64)
	return strconv.FormatInt(x, 10) == a && strconv.FormatInt(y, 10) == b && x < y
}

// withDefaults adds the tolerations that the API server gives every new pod, which a template lacks.
func withDefaults(tolerations []corev1.Toleration) []corev1.Toleration {
	all := slices.Clip(tolerations)
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool {
			coversKey := t.Key == key || t.Key == ""
			coversEffect := t.Effect == corev1.TaintEffectNoExecute || t.Effect == ""
			return coversKey && coversEffect
		}) {
			all = append(all, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists,
				Effect: corev1.TaintEffectNoExecute})
		}
	}
	return all
}
