package placement_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/lbstatus/placement"
	"github.com/condkit/condkit/reasons"
)

func ExampleCheck() {
	pod := &corev1.PodSpec{NodeSelector: map[string]string{"pool": "infra"}}
	nodes := []corev1.Node{
		{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"pool": "infra"}}, Spec: corev1.NodeSpec{Unschedulable: true}},
		{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"pool": "compute"}}},
	}

	err := placement.Check(pod, nodes)
	fmt.Println(reasons.Of(err))
	fmt.Println(err)
	// Output:
	// Unschedulable
	// 0 of 2 nodes fit: 1 cordoned, 1 not matching the node selector or affinity; the node selector is pool=infra
}

func ExampleCheckPods() {
	pods := []corev1.Pod{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "svclb-web-abcde"},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
			Message: "0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports.",
		}}},
	}}

	err := placement.CheckPods(pods)
	fmt.Println(reasons.Of(err))
	fmt.Println(err)
	// Output:
	// HostPortConflict
	// 1 pod has no node: kube-system/svclb-web-abcde: 0 of 1 nodes fit: 1 with the host ports in use
}
