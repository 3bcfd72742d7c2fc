package controller_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/lint"
	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/examples/operator/controller"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/reasons"
)

// The policy alone needs no server, and hours pass in an instant.
func TestPolicyOnALoadBalancerThatNeverComes(t *testing.T) {
	web := metav1.ObjectMeta{Namespace: "demo", Name: "web", UID: "1", Generation: 1}
	svc := &corev1.Service{ObjectMeta: web, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}}
	site := &v1.Site{ObjectMeta: web}
	tl := conditionstest.NewTimeline(t, controller.Policy(nil), site)
	tl.LintEachWrite(lint.Warning, lint.Options{})
	observe := func(events ...corev1.Event) {
		tl.Observe(controller.Reconciled.FromError(nil), controller.LoadBalancerReady.FromError(lbstatus.Check(svc, events)))
	}

	tl.Note("Waiting has a deadline, and a restart does not move it.")
	observe()
	tl.Advance(5 * time.Minute)
	tl.Restart(time.Minute)
	tl.Advance(5 * time.Minute)
	conditionstest.HasCondition(t, site, conditions.Degraded, metav1.ConditionTrue, reasons.LoadBalancerPending)

	tl.Note("The cloud says why, and that outlasts its event.")
	observe(corev1.Event{
		InvolvedObject: corev1.ObjectReference{UID: svc.UID},
		Type:           "Warning", Reason: "SyncLoadBalancerFailed", Message: "TooManyLoadBalancers: Exceeded quota",
	})
	tl.Advance(time.Hour)
	observe()
	conditionstest.HasCondition(t, site, conditions.Degraded, metav1.ConditionTrue, reasons.QuotaExceeded)

	tl.Note("A new Service starts with a clean record.")
	svc.UID = "2"
	observe()
	conditionstest.HasCondition(t, site, controller.LoadBalancerReady, metav1.ConditionFalse, reasons.LoadBalancerPending)

	tl.Golden("testdata/never-comes.timeline", conditionstest.GoldenOptions{})
}

func TestStoredStatusOfAnAvailableSite(t *testing.T) {
	c := newCluster(t, shared.Get(t, crds(t)...))
	c.startOperator()
	site := c.availableSite()

	conditionstest.Golden(t, "testdata/available.yaml", site, conditionstest.GoldenOptions{})
	conditionstest.PassesLint(t, site, lint.Warning, lint.Options{Now: c.clock.Now()})
	conditionstest.Converges(t, func() (v1.SiteStatus, error) {
		c.after(time.Minute)
		c.fullPass()
		return c.await("web").Status, nil
	})
}
