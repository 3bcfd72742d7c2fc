package placement_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/lbstatus/placement"
	"github.com/condkit/condkit/reasons"
)

func node(pool string, taints ...corev1.Taint) corev1.Node {
	return corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: pool, Labels: map[string]string{"pool": pool}},
		Spec:       corev1.NodeSpec{Taints: taints},
	}
}

func cordon(n corev1.Node) corev1.Node {
	n.Spec.Unschedulable = true
	return n
}

func noSchedule(key string) corev1.Taint {
	return corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
}

func requiring(op corev1.NodeSelectorOperator, values ...string) *corev1.PodSpec {
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "pool", Operator: op, Values: values}}}
	return &corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
	}}}
}

func TestCheck(t *testing.T) {
	anywhere := &corev1.PodSpec{}
	onInfra := &corev1.PodSpec{NodeSelector: map[string]string{"pool": "infra"}}
	tolerating := func(t corev1.Toleration) *corev1.PodSpec { return &corev1.PodSpec{Tolerations: []corev1.Toleration{t}} }
	notYetTainted := node("a")
	notYetTainted.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse}}

	for name, tc := range map[string]struct {
		pod   *corev1.PodSpec
		nodes []corev1.Node
		want  string
	}{
		"custom pools are no fault":  {onInfra, []corev1.Node{node("compute"), node("infra")}, ""},
		"a tolerated cordon":         {tolerating(corev1.Toleration{Operator: corev1.TolerationOpExists}), []corev1.Node{cordon(node("a"))}, ""},
		"a preference":               {anywhere, []corev1.Node{node("a", corev1.Taint{Key: "k", Effect: corev1.TaintEffectPreferNoSchedule})}, ""},
		"a default toleration":       {anywhere, []corev1.Node{node("a", corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute})}, ""},
		"readiness is read by taint": {anywhere, []corev1.Node{notYetTainted}, ""},
		"a named node":               {&corev1.PodSpec{NodeName: "a"}, []corev1.Node{cordon(node("a"))}, ""},
		"a numeric toleration": {
			tolerating(corev1.Toleration{Key: "k", Operator: "Gt", Value: "1"}),
			[]corev1.Node{node("a", corev1.Taint{Key: "k", Value: "2", Effect: corev1.TaintEffectNoSchedule})}, "",
		},
		"no nodes": {anywhere, nil, "there are no nodes"},
		"affinity": {
			requiring(corev1.NodeSelectorOpNotIn, "a", "b"), []corev1.Node{node("a"), node("b")},
			"0 of 2 nodes fit: 2 not matching the node selector or affinity",
		},
		"every cause": {
			onInfra,
			[]corev1.Node{
				node("compute"), cordon(node("infra", noSchedule("k"))),
				node("infra", noSchedule("z"), noSchedule("gpu")), node("master", noSchedule("master")),
				node("infra", noSchedule("a"), noSchedule(corev1.TaintNodeUnreachable)),
			},
			"0 of 5 nodes fit: 1 cordoned, 1 not ready, 2 with an untolerated taint (gpu, master), " +
				"1 not matching the node selector or affinity; the node selector is pool=infra",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 { // the second time in reverse order
				err := placement.Check(tc.pod, tc.nodes)
				if tc.want == "" {
					require.NoError(t, err)
					return
				}
				require.EqualError(t, err, tc.want)
				assert.Equal(t, reasons.Unschedulable, reasons.Of(err))
				slices.Reverse(tc.nodes)
				for _, n := range tc.nodes {
					slices.Reverse(n.Spec.Taints)
				}
			}
		})
	}
}

func TestCheckExplainsBadInput(t *testing.T) {
	assert.Equal(t, reasons.ObservationFailed, reasons.Of(placement.Check(nil, []corev1.Node{node("a")})))
	err := placement.Check(requiring("Near", "a"), []corev1.Node{node("a")})
	assert.ErrorContains(t, err, "the node affinity is invalid")
	assert.ErrorContains(t, err, "Near")
}

func TestCheckLeavesThePodAlone(t *testing.T) {
	spare := make([]corev1.Toleration, 4)
	require.NoError(t, placement.Check(&corev1.PodSpec{Tolerations: spare[:0]}, []corev1.Node{node("a")}))
	assert.Equal(t, make([]corev1.Toleration, 4), spare)
}

func manyNodes(n int) (nodes []corev1.Node) {
	for i := range n / 2 {
		nodes = append(nodes, node("compute"), node("infra", noSchedule(fmt.Sprint("tenant-", i))))
	}
	return nodes
}

func TestCheckBoundsItsMessage(t *testing.T) {
	err := placement.Check(requiring(corev1.NodeSelectorOpIn, "infra"), manyNodes(5000))
	require.ErrorContains(t, err, "and 2495 more), 2500 not matching")
	assert.Less(t, len(err.Error()), 300)
}

func BenchmarkScaleCheck(b *testing.B) {
	pod := requiring(corev1.NodeSelectorOpIn, "infra")
	for _, n := range []int{500, 5000} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			nodes := manyNodes(n)
			b.ReportAllocs()
			for b.Loop() {
				if placement.Check(pod, nodes) == nil {
					b.Fatal("a node fits")
				}
			}
		})
	}
}
