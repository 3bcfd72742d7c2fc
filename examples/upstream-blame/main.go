// Upstream-blame shows an ingress operator that says why no node can take its
// router, and an authentication operator that passes the cause on. status.go is
// the part to copy; this file simulates a cluster and a clock.
package main

import (
	"fmt"
	"log"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
)

// newCluster has custom pools. No node is labelled a worker or a master.
func newCluster() *cluster {
	c := &cluster{router: corev1.PodSpec{
		NodeSelector: map[string]string{"pool": "infra"},
		Tolerations:  []corev1.Toleration{{Key: "dedicated", Value: "infra"}},
	}}
	for _, pool := range []string{"infra", "infra", "compute", "compute", "compute"} {
		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"pool": pool}}}
		if pool == "infra" {
			node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Value: "infra", Effect: corev1.TaintEffectNoSchedule}}
		}
		c.nodes = append(c.nodes, node)
	}
	return c
}

var story = []struct {
	title  string
	change func(*cluster)
}{
	{"The pools are infra and compute, and the router fits.", func(*cluster) {}},
	{"One infra node is cordoned, and the other is not ready.", func(c *cluster) {
		c.nodes[0].Spec.Unschedulable = true
		c.nodes[1].Spec.Taints = append(c.nodes[1].Spec.Taints, corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule})
	}},
	{"The nodes are back, but the scheduler knows more.", func(c *cluster) {
		c.nodes = newCluster().nodes
		c.pods = []corev1.Pod{{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ingress", Name: "router-1"},
			Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
				Message: "0/5 nodes are available: 2 Insufficient memory, 3 node(s) didn't match Pod's node affinity/selector.",
			}}},
		}}
	}},
	{"The router has a node.", func(c *cluster) { c.pods[0].Spec.NodeName, c.pods[0].Status = "infra-1", corev1.PodStatus{} }},
}

func main() {
	clock := clocktesting.NewFakePassiveClock(time.Date(2025, time.March, 1, 9, 0, 0, 0, time.UTC))
	newOperator := func(name string, p merge.Policy) (*configv1.ClusterOperator, *merge.Merger) {
		p.Clock = clock
		return &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: name}}, must(merge.New(p))
	}
	ingress, ingressMerger := newOperator("ingress", ingressPolicy())
	auth, authMerger := newOperator("authentication", authenticationPolicy())

	c := newCluster()
	for _, scene := range story {
		fmt.Println(scene.title)
		scene.change(c)
		for range 2 { // at once, and when the grace is over
			must(ingressMerger.Apply(ingress, observeIngress(c)))
			must(authMerger.Apply(auth, observeAuthentication(ingress, nil)))
			clock.SetTime(clock.Now().Add(5 * time.Minute))
		}
		printAvailable(ingress)
		printAvailable(auth)
	}
}

func printAvailable(co *configv1.ClusterOperator) {
	for _, c := range co.Status.Conditions {
		if string(c.Type) != conditions.Available.String() {
			continue
		}
		fmt.Printf("  %s: Available=%s (%s)\n", co.Name, c.Status, c.Reason)
		if c.Message != "" {
			fmt.Println("   ", c.Message)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
