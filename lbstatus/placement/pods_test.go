package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/lbstatus/placement"
	"github.com/condkit/condkit/reasons"
)

func refused(name, message string) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message},
		}},
	}
}

const (
	three      = "0/3 nodes are available: "
	preemption = " preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.."
	ports      = "1 node(s) didn't have free ports for the requested pod ports"
)

var wordings = []struct {
	said, want string
	reason     reasons.Reason
}{
	{three + "3 node(s) had taints that the pod didn't tolerate.", "0 of 3 nodes fit: 3 with an untolerated taint", reasons.Unschedulable},
	{three + "3 node(s) had taint {example.com/gpu: }, that the pod didn't tolerate.", "0 of 3 nodes fit: 3 with an untolerated taint (example.com/gpu)", reasons.Unschedulable},
	{three + "3 node(s) had untolerated taint {example.com/gpu: }." + preemption, "0 of 3 nodes fit: 3 with an untolerated taint (example.com/gpu)", reasons.Unschedulable},
	{three + "3 node(s) had untolerated taint(s).", "0 of 3 nodes fit: 3 with an untolerated taint", reasons.Unschedulable},
	{
		three + "1 node(s) had untolerated taint {b: 1}, 1 node(s) had untolerated taint {a: }, 1 node(s) had untolerated taint {node.kubernetes.io/not-ready: }.",
		"0 of 3 nodes fit: 1 not ready, 2 with an untolerated taint (a, b)", reasons.Unschedulable,
	},
	{
		"0/5 nodes are available: 2 node(s) didn't match Pod's node affinity/selector, 3 node(s) were unschedulable.",
		"0 of 5 nodes fit: 3 cordoned, 2 not matching the node selector or affinity", reasons.Unschedulable,
	},
	{
		three + "3 Insufficient memory, 2 Insufficient example.com/gpu. no new claims to deallocate," + preemption,
		"0 of 3 nodes fit: 2 Insufficient example.com/gpu, 3 Insufficient memory", reasons.Unschedulable,
	},
	{three + `persistentvolumeclaim "data" not found.` + preemption, `0 of 3 nodes fit: persistentvolumeclaim "data" not found`, reasons.Unschedulable},
	{"0/1 nodes are available: " + ports + ".", "0 of 1 nodes fit: 1 with the host ports in use", reasons.HostPortConflict},
	{
		three + ports + ", 2 node(s) didn't satisfy plugin(s) [NodeAffinity]." + preemption,
		"0 of 3 nodes fit: 2 not matching the node selector or affinity, 1 with the host ports in use", reasons.HostPortConflict,
	},
	{three + ports + ", 2 Insufficient cpu.", "0 of 3 nodes fit: 1 with the host ports in use, 2 Insufficient cpu", reasons.Unschedulable},
	{"no nodes available to schedule pods", "no nodes available to schedule pods", reasons.Unschedulable},
	{"queue is 100%s\nfull", "queue is 100%s full", reasons.Unschedulable},
	{"", "Unschedulable", reasons.Unschedulable},
}

func TestCheckPodsReadsEachWording(t *testing.T) {
	for _, w := range wordings {
		err := placement.CheckPods([]corev1.Pod{refused("p", w.said)})
		assert.EqualError(t, err, "1 pod has no node: p: "+w.want)
		assert.Equal(t, w.reason, reasons.Of(err), w.said)
	}
}

func TestCheckPodsGroupsByCause(t *testing.T) {
	pods := []corev1.Pod{
		refused("c", three+"3 Insufficient cpu."),
		refused("b", three+"3 node(s) had taints that the pod didn't tolerate."),
		refused("a", "0/4 nodes are available: 4 node(s) had untolerated taint(s)."),
	}
	const want = "3 pods have no node: a, b: 0 of 4 nodes fit: 4 with an untolerated taint; c: 0 of 3 nodes fit: 3 Insufficient cpu"
	assert.EqualError(t, placement.CheckPods(pods), want)
	slices.Reverse(pods)
	assert.EqualError(t, placement.CheckPods(pods), want)
}

func TestCheckPodsSkipsPodsThatWantNoNode(t *testing.T) {
	pods := []corev1.Pod{refused("bound", ""), refused("deleted", ""), refused("failed", ""), {}}
	pods[0].Spec.NodeName = "a"
	pods[1].DeletionTimestamp = &metav1.Time{}
	pods[2].Status.Phase = corev1.PodFailed
	assert.NoError(t, placement.CheckPods(pods))
	assert.NoError(t, placement.CheckPods(nil))
}

func TestGatedPodsOnlyWait(t *testing.T) {
	gated := refused("a", "Scheduling is blocked due to non-empty scheduling gates")
	gated.Status.Conditions[0].Reason = corev1.PodReasonSchedulingGated
	assert.Equal(t, reasons.Pending, reasons.Of(placement.CheckPods([]corev1.Pod{gated})))
	assert.Equal(t, reasons.Unschedulable, reasons.Of(placement.CheckPods([]corev1.Pod{gated, refused("b", "")})))
}

func TestNotEveryRefusalAsksForANode(t *testing.T) {
	broken := refused("a", "binding rejected: connection refused")
	broken.Status.Conditions[0].Reason = corev1.PodReasonSchedulerError
	preempting := refused("a", three+"3 Insufficient cpu.")
	preempting.Status.NominatedNodeName = "n1"
	ephemeral := refused("a", three+`waiting for ephemeral volume controller to create the persistentvolumeclaim "a-scratch".`)
	for _, tt := range []struct {
		pod    corev1.Pod
		reason reasons.Reason
		want   string
	}{
		{broken, reasons.SchedulerError, "binding rejected: connection refused"},
		{preempting, reasons.Pending, "waiting to be bound to its nominated node"},
		{ephemeral, reasons.Pending, "waiting for the claim of an ephemeral volume"},
	} {
		err := placement.CheckPods([]corev1.Pod{tt.pod})
		assert.EqualError(t, err, "1 pod has no node: a: "+tt.want)
		assert.Equal(t, tt.reason, reasons.Of(err))
	}
}

func TestCheckPodsBoundsItsMessage(t *testing.T) {
	var pods []corev1.Pod
	for i := range 1000 {
		pods = append(pods, refused(fmt.Sprint("p", i), fmt.Sprint("cause ", i%100, strings.Repeat(" long", 200))))
	}
	err := placement.CheckPods(pods)
	require.ErrorContains(t, err, "1000 pods have no node")
	assert.ErrorContains(t, err, "and 95 more causes")
	assert.Less(t, len(err.Error()), 4000)
}

func FuzzSchedulerMessage(f *testing.F) {
	for i, w := range wordings {
		f.Add(w.said, wordings[(i+1)%len(wordings)].said)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		a, b := refused("a", first), refused("b", second)
		err := placement.CheckPods([]corev1.Pod{a, b})
		require.Error(t, err, "no wording makes a refusal healthy")
		require.Contains(t, []reasons.Reason{reasons.Unschedulable, reasons.HostPortConflict, reasons.Pending}, reasons.Of(err))
		require.True(t, utf8.ValidString(err.Error()))
		require.Less(t, len(err.Error()), 16<<10)
		require.EqualError(t, placement.CheckPods([]corev1.Pod{b, a}), err.Error())
	})
}
