package conditions_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/reasons"
)

func exampleNode(name string, ready corev1.ConditionStatus, reason, message string) corev1.Node {
	return corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, Reason: reason, Message: message}},
	}}
}

func exampleDeployment(updated, available int32) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 2},
		Spec:       appsv1.DeploymentSpec{Replicas: ptr.To(int32(3))},
		Status:     appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 3, UpdatedReplicas: updated, AvailableReplicas: available},
	}
}

func ExampleAggregate() {
	nodes := corev1.NodeList{Items: []corev1.Node{
		exampleNode("a", "True", "KubeletReady", ""),
		exampleNode("b", "False", "KubeletNotReady", "no network plugin"),
		exampleNode("c", "False", "KubeletNotReady", "no network plugin"),
	}}

	const NodesReady conditions.Positive = "NodesReady"
	c := conditions.Aggregate(NodesReady, nodes.Items, conditions.Ready, conditions.AggregateOptions{})
	fmt.Println(c.Status, c.Reason)
	fmt.Println(c.Message)
	// Output:
	// False KubeletNotReady
	// 1 of 3 ready; 2 failing: b, c (KubeletNotReady: no network plugin)
}

func ExampleAggregateErrors() {
	const Provisioned conditions.Positive = "Provisioned"
	c := conditions.AggregateErrors(Provisioned, map[string]error{
		"ingress":  nil,
		"registry": reasons.NotFound.Errorf("no root credentials"),
		"storage":  reasons.Pending.Errorf("role requested"),
	}, conditions.AggregateOptions{Label: "provisioned"})
	fmt.Println(c.Message)
	// Output:
	// 1 of 3 provisioned; 1 failing: registry (NotFound: no root credentials); 1 waiting: storage (Pending: role requested)
}

func ExampleMirror() {
	get := func() (corev1.Node, error) {
		return exampleNode("b", "False", "KubeletNotReady", "no network plugin"), nil
	}

	const HostDegraded conditions.Negative = "HostDegraded"
	node, err := get()
	c := conditions.Mirror(HostDegraded, &node, conditions.Ready, err)
	fmt.Println(c.Status, c.Reason)
	fmt.Println(c.Message)
	// Output:
	// True KubeletNotReady
	// Node b reports Ready=False: no network plugin
}

func ExampleMirrorWith() {
	var cache *corev1.Pod // not created, because the spec asks for none

	const CacheReady conditions.Positive = "CacheReady"
	c := conditions.MirrorWith(CacheReady, cache, conditions.Ready, nil, conditions.MirrorOptions{
		IfNotFound: reasons.AsExpected.Errorf("the shop runs without a cache"),
		IfDeleting: reasons.Deleting.Errorf("the cache is being removed"),
		Verbatim:   true,
	})
	fmt.Println(c.Status, c.Message)
	// Output: True the shop runs without a cache
}

func ExampleCheckRollout() {
	for _, d := range []*appsv1.Deployment{exampleDeployment(1, 3), exampleDeployment(3, 2), exampleDeployment(3, 0)} {
		err := conditions.CheckRollout(d)
		fmt.Printf("%s: %v\n", reasons.Of(err), err)
	}
	// Output:
	// RollingOut: Deployment shop/web is rolling out: 3 of 3 pods available, 1 of 3 updated, 2 still to remove
	// WorkloadUnavailable: Deployment shop/web is short of pods: 2 of 3 pods available
	// NoPodsAvailable: Deployment shop/web is unavailable: 0 of 3 pods available
}

func ExampleCheckAvailable() {
	deployment := exampleDeployment(1, 2)

	const WebAvailable, WebRolledOut conditions.Positive = "WebAvailable", "WebRolledOut"
	observed := []metav1.Condition{
		WebAvailable.FromError(conditions.CheckAvailable(deployment)),
		WebRolledOut.FromError(conditions.CheckRollout(deployment)),
	}
	for _, c := range observed {
		fmt.Println(c.Type, c.Status, c.Reason)
	}
	// Output:
	// WebAvailable True AsExpected
	// WebRolledOut False RollingOut
}
