package main

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/reasons"
)

func TestTimelines(t *testing.T) {
	ingress, auth := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "ingress"}}, &configv1.ClusterOperator{}
	upstream := conditionstest.NewTimeline(t, ingressPolicy(), ingress)
	upstream.LintEachWrite(lint.Warning, lint.Options{})
	dependent := conditionstest.NewTimeline(t, authenticationPolicy(), auth)
	dependent.LintEachWrite(lint.Warning, lint.Options{})

	c := newCluster()
	for i, want := range []struct {
		status metav1.ConditionStatus
		reason reasons.Reason
	}{
		{metav1.ConditionTrue, reasons.AsExpected},
		{metav1.ConditionFalse, reasons.Unschedulable},
		{metav1.ConditionFalse, reasons.Unschedulable},
		{metav1.ConditionTrue, reasons.AsExpected},
	} {
		upstream.Note(story[i].title)
		dependent.Note(story[i].title)
		story[i].change(c)
		upstream.Observe(observeIngress(c))
		for _, step := range []time.Duration{time.Minute, 9 * time.Minute} {
			dependent.Observe(observeAuthentication(ingress, nil))
			upstream.Advance(step)
			dependent.Advance(step)
		}
		conditionstest.HasCondition(t, ingress, conditions.Available, want.status, want.reason)
		conditionstest.HasCondition(t, auth, conditions.Available, want.status, want.reason)
	}
	upstream.Golden("testdata/ingress.timeline", conditionstest.GoldenOptions{})
	dependent.Golden("testdata/authentication.timeline", conditionstest.GoldenOptions{})
}

func TestACordonUnderAPlacedRouterIsNoAlarm(t *testing.T) {
	c := newCluster()
	c.nodes[0].Spec.Unschedulable, c.nodes[1].Spec.Unschedulable = true, true
	conditionstest.HasCondition(t, []metav1.Condition{observeIngress(c)}, routerPlaced, metav1.ConditionFalse, reasons.Unschedulable)
	c.pods = []corev1.Pod{{Spec: corev1.PodSpec{NodeName: "infra-1"}}}
	conditionstest.HasCondition(t, []metav1.Condition{observeIngress(c)}, routerPlaced, metav1.ConditionTrue, reasons.AsExpected)
}
