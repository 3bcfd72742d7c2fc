package lbstatus_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/reasons"
)

func listOf(events []corev1.Event) lbstatus.ListFunc {
	return func(_ context.Context, into *corev1.EventList, _ metav1.ListOptions) error {
		into.Items = events
		return nil
	}
}

func TestCollectorListsOnlyWithoutAnAddress(t *testing.T) {
	var selectors []string
	c := lbstatus.Collector{Events: lbstatus.ListFunc(func(_ context.Context, _ *corev1.EventList, o metav1.ListOptions) error {
		selectors = append(selectors, o.FieldSelector)
		return nil
	})}
	require.NoError(t, c.Check(t.Context(), service(corev1.LoadBalancerIngress{IP: "192.0.2.20"})))
	require.Error(t, c.Check(t.Context(), nil))
	require.Error(t, c.Check(t.Context(), &corev1.Service{}))
	assert.Empty(t, selectors)

	require.Error(t, c.Check(t.Context(), service()))
	require.Error(t, c.CheckIngress(t.Context(), &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}))
	assert.Equal(t, []string{"involvedObject.uid=u1", "involvedObject.name=shop"}, selectors)
}

func TestFailedListingStillReportsTheService(t *testing.T) {
	refusal := reasons.Forbidden.Errorf("events is forbidden")
	c := lbstatus.Collector{Events: lbstatus.ListFunc(func(context.Context, *corev1.EventList, metav1.ListOptions) error { return refusal })}
	err := c.Check(t.Context(), service())
	requireDiagnosis(t, err, reasons.LoadBalancerPending, marked+"; its events could not be listed: events is forbidden")
	assert.True(t, errors.Is(err, refusal))
	assert.Equal(t, reasons.LoadBalancerAddressMissing, reasons.Of(c.Check(t.Context(), service(corev1.LoadBalancerIngress{}))))
}

func TestPodsWithoutANode(t *testing.T) {
	const noPorts = "0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports."
	pod := func(name, message string, labels map[string]string) corev1.Pod {
		return corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: "False", Message: message}}},
		}
	}
	of := func(namespace string) map[string]string {
		return map[string]string{"svccontroller.k3s.cattle.io/svcname": "web", "svccontroller.k3s.cattle.io/svcnamespace": namespace}
	}
	check := func(pods ...corev1.Pod) error { return lbstatus.Collector{Pods: pods}.Check(t.Context(), service()) }

	requireDiagnosis(t, check(pod("svclb-web-fghij", noPorts+" preemption: 0/1 nodes", nil), pod("svclb-web-abcde", noPorts, nil)),
		reasons.HostPortConflict, plain+"; no node for pod svclb-web-abcde and 1 more: "+noPorts)
	requireDiagnosis(t, check(pod("lb", "untolerated taint", of("demo"))), reasons.Unschedulable, plain+"; no node for pod lb: untolerated taint")
	requireDiagnosis(t, check(pod("svclb-web-2-abcde", noPorts, nil), pod("svclb-web-abcde", noPorts, of("other")), pod("web-abcde", noPorts, nil)),
		reasons.LoadBalancerPending, silent)
}

func TestExcludedNodesAreAHint(t *testing.T) {
	excluded := corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelNodeExcludeBalancers: ""}}}
	check := func(nodes ...corev1.Node) error {
		return lbstatus.Collector{Nodes: nodes}.Check(t.Context(), service())
	}
	requireDiagnosis(t, check(excluded, excluded), reasons.LoadBalancerPending,
		silent+"; every node has the label node.kubernetes.io/exclude-from-external-load-balancers")
	requireDiagnosis(t, check(excluded, corev1.Node{}), reasons.LoadBalancerPending, silent)
}

func TestCallersCodesComeFirst(t *testing.T) {
	c := lbstatus.Collector{
		Events: listOf([]corev1.Event{warning(1, "Failed", "AccessDenied: account suspended")}),
		Codes:  map[string]reasons.Reason{"Account Suspended": "BillingProblem", "account": "Other", "": "Empty"},
	}
	assert.Equal(t, reasons.Reason("BillingProblem"), reasons.Of(c.Check(t.Context(), service())))
}

func TestCoreEventsKeepTheirTimes(t *testing.T) {
	about := corev1.ObjectReference{UID: "u1"}
	events := lbstatus.CoreEvents([]eventsv1.Event{
		{Regarding: about, Type: "Warning", Reason: "A", Note: "a", EventTime: metav1.MicroTime(after(20))},
		{Regarding: about, Type: "Warning", Reason: "B", Note: "b", DeprecatedLastTimestamp: after(30)},
		{Regarding: about, Type: "Warning", Reason: "C", Note: "c", EventTime: metav1.MicroTime(after(10)),
			Series: &eventsv1.EventSeries{Count: 2, LastObservedTime: metav1.MicroTime(after(40))}},
	})
	assert.EqualError(t, lbstatus.Check(service(), events), marked+"; C: c; B: b; A: a")
}
