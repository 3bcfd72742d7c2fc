package placement_test

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// generator draws nodes and pods from few keys and values, so that they often meet.
type generator struct{ *rand.Rand }

var taintKeys = []string{"gpu", "master", corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeUnschedulable}

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g generator) labels() map[string]string {
	labels := map[string]string{}
	for _, key := range []string{"pool", "zone"} {
		if !g.oneIn(3) {
			labels[key] = pick(g, "1", "2", "3")
		}
	}
	return labels
}

func (g generator) nodes() []corev1.Node {
	nodes := make([]corev1.Node, 1+g.IntN(5))
	for i := range nodes {
		n := &nodes[i]
		n.Name, n.Labels, n.Spec.Unschedulable = fmt.Sprint("node-", i), g.labels(), g.oneIn(5)
		for _, key := range taintKeys {
			if g.oneIn(4) {
				effect := pick(g, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)
				n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Value: pick(g, "", "x"), Effect: effect})
			}
		}
		ready := pick(g, corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionFalse, corev1.ConditionUnknown)
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
		n.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("100")}
	}
	return nodes
}

// pod also reports whether the pod selects by node name.
func (g generator) pod() (spec corev1.PodSpec, byName bool) {
	if g.oneIn(3) {
		spec.NodeSelector = g.labels()
	}
	for range g.IntN(4) {
		t := corev1.Toleration{Key: pick(g, taintKeys...), Effect: pick(g, "", corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)}
		switch {
		case g.oneIn(8):
			t.Key, t.Operator = "", corev1.TolerationOpExists
		case g.oneIn(2):
			t.Operator = corev1.TolerationOpExists
		default:
			t.Value = pick(g, "", "x")
		}
		spec.Tolerations = append(spec.Tolerations, t)
	}
	terms := make([]corev1.NodeSelectorTerm, g.IntN(3))
	for i := range terms {
		for range g.IntN(3) {
			terms[i].MatchExpressions = append(terms[i].MatchExpressions, g.requirement())
		}
		if g.oneIn(8) {
			byName = true
			terms[i].MatchFields = []corev1.NodeSelectorRequirement{{
				Key: "metadata.name", Operator: pick(g, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: []string{pick(g, "node-0", "node-2")},
			}}
		}
	}
	if len(terms) > 0 {
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms},
		}}
	}
	return spec, byName
}

func (g generator) requirement() corev1.NodeSelectorRequirement {
	r := corev1.NodeSelectorRequirement{Key: pick(g, "pool", "zone")}
	if g.oneIn(3) {
		r.Operator = pick(g, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)
		return r
	}
	r.Operator = pick(g, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt)
	r.Values = []string{pick(g, "1", "2", "3")}
	return r
}
