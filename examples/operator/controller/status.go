package controller

import (
	"time"

	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
)

// The conditions that the operator observes.
const (
	LoadBalancerReady conditions.Positive = "LoadBalancerReady"
	RouteAdmitted     conditions.Positive = "RouteAdmitted"
	APIHealthy        conditions.Positive = "APIHealthy"
	// Reconciled takes the error that Reconcile returns.
	Reconciled conditions.Positive = "Reconciled"
)

// Policy declares a Site's conditions. A nil clock is the real one.
func Policy(c clock.PassiveClock) merge.Policy {
	needsAddress := []conditions.Type{LoadBalancerReady}
	return merge.Policy{
		Leaves: []merge.Leaf{
			{Type: LoadBalancerReady, Deadline: 10 * time.Minute},
			{Type: RouteAdmitted, Deadline: 5 * time.Minute, BlockedBy: needsAddress},
			{Type: APIHealthy, Recheck: 30 * time.Second, KeepLastKnown: 5 * time.Minute, BlockedBy: needsAddress},
			{Type: Reconciled},
		},
		Rollups: []merge.Rollup{
			{Type: conditions.Available, Grace: time.Minute},
			{Type: conditions.Progressing},
			{Type: conditions.Degraded, Grace: 2 * time.Minute, Recovery: time.Minute},
		},
		Clock: c,
	}
}
