package main

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/lbstatus/placement"
	"github.com/condkit/condkit/merge"
)

const (
	routerPlaced     conditions.Positive = "RouterPlaced"
	ingressAvailable conditions.Positive = "IngressAvailable"
)

func policy(leaf conditions.Type, grace time.Duration) merge.Policy {
	return merge.Policy{
		Leaves: []merge.Leaf{{Type: leaf}},
		Rollups: []merge.Rollup{
			{Type: conditions.Available, Grace: grace},
			{Type: conditions.Progressing},
			{Type: conditions.Degraded, Grace: grace},
		},
	}
}

func ingressPolicy() merge.Policy { return policy(routerPlaced, time.Minute) }

// Ingress has had its grace, so authentication adds none.
func authenticationPolicy() merge.Policy { return policy(ingressAvailable, 0) }

// cluster is what the ingress operator would read from its cache.
type cluster struct {
	router corev1.PodSpec // the template of the router's Deployment
	pods   []corev1.Pod
	nodes  []corev1.Node
}

// observeIngress belongs to ingress, which owns the router and knows what it asks for.
func observeIngress(c *cluster) metav1.Condition {
	// One placed router serves, even on a node that has since been cordoned.
	if slices.ContainsFunc(c.pods, func(p corev1.Pod) bool { return p.Spec.NodeName != "" }) {
		return routerPlaced.FromError(nil)
	}
	// The scheduler's verdict comes first: it also weighs resources, ports and volumes.
	if err := placement.CheckPods(c.pods); err != nil {
		return routerPlaced.FromError(err)
	}
	return routerPlaced.FromError(placement.Check(&c.router, c.nodes))
}

// observeAuthentication never looks at a node. It names ingress and passes on its reason.
func observeAuthentication(ingress *configv1.ClusterOperator, getErr error) metav1.Condition {
	return conditions.Mirror(ingressAvailable, ingress, conditions.Available, getErr)
}
