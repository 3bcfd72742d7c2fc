package main

import (
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/reasons"
)

// kiosk stands for the operator's own, whose conditions the status controller reads.
type kiosk struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            operatorv1.OperatorStatus `json:"status"`
}

func TestPolicyThroughAnUpgrade(t *testing.T) {
	tl := conditionstest.NewTimeline(t, policy(nil), &kiosk{})
	hold := func(d time.Duration, rollout error) {
		tl.Observe(Serving.FromError(nil), Responding.FromError(nil), LoadBalancerReady.FromError(nil), RouteAdmitted.FromError(nil), RolledOut.FromError(rollout))
		tl.Advance(d)
	}
	hold(time.Hour, nil)

	tl.Note("The new version rolls out. Its last pod starts.")
	hold(2*time.Minute, reasons.RollingOut.Errorf("1 of 3 updated"))
	hold(time.Minute, reasons.PodsStarting.Errorf("2 of 3 pods available"))
	hold(10*time.Minute, nil)

	tl.Note("A node is drained and reboots. The operator is on it too.")
	hold(time.Minute, reasons.Unschedulable.Errorf("one pod has no node"))
	tl.Restart(time.Minute)
	tl.Advance(4 * time.Minute)
	hold(10*time.Minute, nil)

	tl.Note("The next node never comes back.")
	hold(21*time.Minute, reasons.Unschedulable.Errorf("one pod has no node"))
	tl.Golden("testdata/upgrade.timeline", conditionstest.GoldenOptions{})
}
