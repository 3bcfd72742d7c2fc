package controller

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/condkit/condkit/conditions"
	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/lbstatus/routestatus"
	"github.com/condkit/condkit/merge"
)

// The conditions that the operator observes.
const (
	LoadBalancerReady conditions.Positive = "LoadBalancerReady"
	RouteAdmitted     conditions.Positive = "RouteAdmitted"
	APIHealthy        conditions.Positive = "APIHealthy"
)

// Policy declares a Site's conditions. A nil clock is the real one.
func Policy(c clock.PassiveClock) merge.Policy {
	needsAddress := []conditions.Type{LoadBalancerReady}
	return merge.Policy{
		Leaves: []merge.Leaf{
			{Type: LoadBalancerReady, Deadline: 10 * time.Minute},
			{Type: RouteAdmitted, Deadline: 5 * time.Minute, BlockedBy: needsAddress},
			{Type: APIHealthy, Recheck: 30 * time.Second, KeepLastKnown: 5 * time.Minute, BlockedBy: needsAddress},
		},
		Rollups: []merge.Rollup{
			{Type: conditions.Available, Grace: time.Minute},
			{Type: conditions.Progressing},
			{Type: conditions.Degraded, Grace: 2 * time.Minute, Recovery: time.Minute},
		},
		Clock: c,
	}
}

func (r *reconciler) publishStatus(ctx context.Context, site *v1.Site, c children) (ctrl.Result, error) {
	observed := []metav1.Condition{
		LoadBalancerReady.FromError(cmp.Or(c.serviceErr, lbstatus.Collector{Events: r.eventsOf(c.service)}.Check(ctx, c.service))),
		RouteAdmitted.FromError(cmp.Or(c.routeErr, routestatus.Check(c.route))),
	}
	address := lbstatus.Address(c.service)
	if address != "" {
		url := healthz.URL(address, int(site.Spec.Port), "/healthz")
		observed = append(observed, APIHealthy.FromError(healthz.Check(ctx, r.http, url)))
	}
	result, err := r.sites.Publish(ctx, site, observed, func(s *v1.Site) { merge.Keep(&s.Status.Host, address) })
	return ctrl.Result{RequeueAfter: result.RequeueAfter}, err
}
