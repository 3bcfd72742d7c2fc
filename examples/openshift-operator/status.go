package main

import (
	"time"

	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/conditions/openshift/librarygo"
	"github.com/condkit/condkit/merge"
)

// The checks. None may end in Available, Progressing or Degraded, or the status controller would read it as it is.
const (
	Serving           conditions.Positive = "WebServing"
	LoadBalancerReady conditions.Positive = "WebLoadBalancerReady"
	RouteAdmitted     conditions.Positive = "WebRouteAdmitted"
	Responding        conditions.Positive = "WebResponding"
	RolledOut         conditions.Positive = "WebRolledOut"
)

// policy gives WebAvailable, WebProgressing and WebDegraded.
func policy(c clock.PassiveClock) merge.Policy {
	p := librarygo.Policy("Web", openshift.Leaves{
		Available: []merge.Leaf{
			{Type: Serving},
			{Type: LoadBalancerReady},
			{Type: RouteAdmitted, BlockedBy: []conditions.Type{LoadBalancerReady}},
			// No watch reports a probe, a pod's fault or a load balancer's event.
			{Type: Responding, BlockedBy: []conditions.Type{Serving}, Recheck: 30 * time.Second},
		},
		Progressing: []merge.Leaf{{Type: RolledOut}},
	})
	p.Clock = c
	return p
}
