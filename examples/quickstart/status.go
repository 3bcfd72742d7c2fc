package main

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/lbstatus/routestatus"
	"github.com/condkit/condkit/merge"
)

// This file is the part that an operator would write. The others simulate and print.

// Site is an API server behind a load balancer and a Route.
type Site struct {
	metav1.ObjectMeta `json:"metadata"`

	Status struct {
		Host       string             `json:"host"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// The conditions that are observed.
const (
	LoadBalancerReady conditions.Positive = "LoadBalancerReady"
	RouteAdmitted     conditions.Positive = "RouteAdmitted"
	APIHealthy        conditions.Positive = "APIHealthy"
)

func newMerger(c clock.PassiveClock) (*merge.Merger, error) {
	needsAddress := []conditions.Type{LoadBalancerReady}
	return merge.New(merge.Policy{
		Leaves: []merge.Leaf{
			{Type: LoadBalancerReady, Deadline: 10 * time.Minute},
			{Type: RouteAdmitted, Deadline: 5 * time.Minute, BlockedBy: needsAddress},
			{Type: APIHealthy, Recheck: 30 * time.Second, BlockedBy: needsAddress},
		},
		Rollups: []merge.Rollup{
			{Type: conditions.Available, Grace: time.Minute},
			{Type: conditions.Progressing},
			{Type: conditions.Degraded, Grace: 2 * time.Minute, Recovery: time.Minute},
		},
		Clock: c,
	})
}

// reconcile is one pass: observe, then merge with what is stored. Write the status if the result is Changed.
func reconcile(ctx context.Context, merger *merge.Merger, site *Site, w *world) (merge.Result, error) {
	address := lbstatus.Address(w.service)
	hostChanged := merge.Keep(&site.Status.Host, address)
	routestatus.Admit(w.route, routestatus.Admission{RouterName: "router", CanonicalHostname: address, Now: w.Now()})

	observed := []metav1.Condition{
		LoadBalancerReady.FromError(lbstatus.Check(w.service, w.events)),
		RouteAdmitted.FromError(routestatus.Check(w.route)),
	}
	if address != "" {
		observed = append(observed, APIHealthy.FromError(healthz.Check(ctx, w.client, healthz.URL(address, 6443, "/healthz"))))
	}
	result, err := merger.Apply(site, observed...)
	result.Changed = result.Changed || hostChanged
	return result, err
}
