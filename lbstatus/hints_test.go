package lbstatus_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/reasons"
)

func TestExcludeLabelIsReadAsABool(t *testing.T) {
	for value, excluded := range map[string]bool{"False": false, "0": false, "false": false, "True": true, "": true, "no": true} {
		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelNodeExcludeBalancers: value}}}
		err := lbstatus.Collector{Nodes: []corev1.Node{node}}.Check(t.Context(), service())
		assert.Equal(t, excluded, strings.Contains(err.Error(), "every node"), value)
	}
}

func TestExternalTypeNeedsATargetType(t *testing.T) {
	const prefix = "service.beta.kubernetes.io/aws-load-balancer-"
	for target, ignored := range map[string]bool{"": true, "alb": true, "ip": false, "instance": false} {
		svc := service()
		svc.Annotations = map[string]string{prefix + "type": "external", prefix + "nlb-target-type": target}
		assert.Equal(t, ignored, strings.Contains(lbstatus.Check(svc, nil).Error(), "nlb-target-type"), target)
	}
}

func TestSchedulersVerdictHasTheReasonsOfPlacement(t *testing.T) {
	const ports = "0/2 nodes are available: 1 node(s) didn't have free ports for the requested pod ports, "
	for want, said := range map[reasons.Reason]corev1.PodCondition{
		reasons.HostPortConflict: {Reason: "Unschedulable", Message: ports + "1 node(s) were unschedulable."},
		reasons.Unschedulable:    {Reason: "Unschedulable", Message: ports + "1 Insufficient cpu."},
		reasons.SchedulerError:   {Reason: "SchedulerError", Message: "binding rejected"},
	} {
		said.Type, said.Status = corev1.PodScheduled, corev1.ConditionFalse
		pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "svclb-web-abcde"}, Status: corev1.PodStatus{Conditions: []corev1.PodCondition{said}}}
		assert.Equal(t, want, reasons.Of(lbstatus.Collector{Pods: []corev1.Pod{pod}}.Check(t.Context(), service())))
	}
}
