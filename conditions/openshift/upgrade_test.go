package openshift_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/merge"
)

var kiosk = map[string]string{"app": "kiosk"}

// A moment is how a workload of three pods looks.
type moment struct{ created, updated, available int32 }

// kinds make a workload. rolling says that its controller knows of a roll-out.
var kinds = map[string]func(m moment, rolling bool) metav1.Object{
	"Deployment": func(m moment, rolling bool) metav1.Object {
		reason := map[bool]string{true: "ReplicaSetUpdated", false: "NewReplicaSetAvailable"}[rolling]
		return &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Name: "kiosk", Generation: 2},
			Spec:       appsv1.DeploymentSpec{Replicas: ptr.To[int32](3), Selector: &metav1.LabelSelector{MatchLabels: kiosk}},
			Status: appsv1.DeploymentStatus{
				ObservedGeneration: 2, Replicas: m.created, UpdatedReplicas: m.updated, AvailableReplicas: m.available,
				Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: "True", Reason: reason}},
			},
		}
	},
	"StatefulSet": func(m moment, rolling bool) metav1.Object {
		return &appsv1.StatefulSet{
			ObjectMeta: metav1.ObjectMeta{Name: "kiosk", Generation: 2},
			Spec:       appsv1.StatefulSetSpec{Replicas: ptr.To[int32](3), Selector: &metav1.LabelSelector{MatchLabels: kiosk}},
			Status: appsv1.StatefulSetStatus{
				ObservedGeneration: 2, Replicas: m.created, UpdatedReplicas: m.updated, AvailableReplicas: m.available,
				CurrentRevision: map[bool]string{true: "a", false: "b"}[rolling], UpdateRevision: "b",
			},
		}
	},
	"DaemonSet": func(m moment, _ bool) metav1.Object {
		return &appsv1.DaemonSet{
			ObjectMeta: metav1.ObjectMeta{Name: "kiosk", Generation: 2},
			Spec:       appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: kiosk}},
			Status: appsv1.DaemonSetStatus{
				ObservedGeneration: 2, DesiredNumberScheduled: 3, CurrentNumberScheduled: m.created, UpdatedNumberScheduled: m.updated, NumberAvailable: m.available,
			},
		}
	},
}

var (
	homeless = corev1.PodStatus{Phase: "Pending", Conditions: []corev1.PodCondition{{Type: "PodScheduled", Status: "False", Reason: "Unschedulable", Message: "no room"}}}
	crashing = corev1.PodStatus{Phase: "Running", ContainerStatuses: []corev1.ContainerStatus{{Name: "web", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}}}}
)

func podsOf(statuses ...corev1.PodStatus) (pods []corev1.Pod) {
	for i, status := range statuses {
		pods = append(pods, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("kiosk-", i), Labels: kiosk}, Status: status})
	}
	return pods
}

// upgrading is a ClusterOperator under the ready policy, which notes its transitions.
type upgrading struct {
	*testing.T
	clock       *clocktesting.FakeClock
	merger      *merge.Merger
	co          configv1.ClusterOperator
	transitions []string
}

const rolledOut conditions.Positive = "RolledOut"

func newUpgrading(t *testing.T) *upgrading {
	u := &upgrading{T: t, clock: clocktesting.NewFakeClock(start)}
	policy := openshift.Policy(openshift.Leaves{Available: []merge.Leaf{{Type: conditions.Ready, Optional: true}}, Progressing: []merge.Leaf{{Type: rolledOut}}})
	policy.Clock = u.clock
	var err error
	u.merger, err = merge.New(policy)
	require.NoError(t, err)
	u.hold(time.Hour, nil)
	u.transitions = nil
	return u
}

func (u *upgrading) hold(d time.Duration, rollout error) {
	for _, step := range []time.Duration{0, d} {
		u.clock.Step(step)
		result, err := u.merger.Apply(&u.co, rolledOut.FromError(rollout))
		require.NoError(u, err)
		for _, t := range result.Transitions {
			if t.Type != rolledOut {
				u.transitions = append(u.transitions, t.To.Type+"="+string(t.To.Status))
			}
		}
	}
}

func TestNormalUpgradeIsProgressingOnceAndNeverDegraded(t *testing.T) {
	for kind, look := range kinds {
		for name, check := range map[string]func(metav1.Object, []corev1.Pod) error{
			"CheckRollout":   func(w metav1.Object, _ []corev1.Pod) error { return conditions.CheckRollout(w) },
			"workload.Check": func(w metav1.Object, pods []corev1.Pod) error { return workload.Check(w, pods, nil) },
		} {
			t.Run(kind+"/"+name, func(t *testing.T) {
				u := newUpgrading(t)
				for updated := range int32(3) {
					u.hold(5*time.Second, check(look(moment{2, updated, 2}, true), nil))
					u.hold(time.Minute, check(look(moment{3, updated + 1, 2}, true), podsOf(homeless)))
					u.hold(time.Minute, check(look(moment{3, updated + 1, 2}, true), podsOf(corev1.PodStatus{})))
				}
				assert.Equal(t, []string{"Progressing=True"}, u.transitions)
				for range 3 { // The nodes reboot.
					u.hold(time.Minute, check(look(moment{3, 3, 3}, false), nil))
					u.hold(time.Second, check(look(moment{2, 2, 2}, false), nil))
					u.hold(6*time.Minute, check(look(moment{3, 3, 2}, false), podsOf(homeless)))
					u.hold(time.Minute, check(look(moment{3, 3, 2}, false), podsOf(corev1.PodStatus{})))
				}
				assert.Equal(t, []string{"Progressing=True", "Progressing=False"}, u.transitions)
			})
		}
	}
}

func TestFailingRolloutIsProgressingUntilDegradedTakesOver(t *testing.T) {
	u, rolling := newUpgrading(t), kinds["Deployment"](moment{3, 1, 1}, true)
	u.hold(time.Minute, workload.Check(rolling, nil, nil))
	failure := workload.Check(rolling, podsOf(homeless, homeless, crashing), nil)
	u.hold(119*time.Second, failure)
	assert.Equal(t, []string{"Progressing=True"}, u.transitions)
	u.hold(time.Second, failure)
	assert.Equal(t, []string{"Progressing=True", "Progressing=False", "Degraded=True"}, u.transitions)
	assert.Contains(t, says(&u.co, openshift.Degraded), "True CrashLoopBackOff")
}

func TestUnionFollowsAVersionAndAFailingRolloutThrough(t *testing.T) {
	clock, co := clocktesting.NewFakeClock(start), &configv1.ClusterOperator{}
	union, err := openshift.NewUnion(openshift.UnionOptions{Clock: clock})
	require.NoError(t, err)
	progressing := func(release, version string, rolling, failing bool) string {
		status := map[bool]operatorv1.ConditionStatus{true: "True", false: "False"}
		_, err := union.Apply(co, openshift.Report{Release: release, Versions: map[string]string{"operator": version}, Conditions: []operatorv1.OperatorCondition{
			{Type: "WebAvailable", Status: "True"}, {Type: "WebProgressing", Status: status[rolling]}, {Type: "WebDegraded", Status: status[failing]},
		}})
		require.NoError(t, err)
		clock.Step(time.Minute)
		return strings.Fields(says(co, openshift.Progressing))[0] + " " + co.Status.Versions[0].Version
	}
	assert.Equal(t, "False 1", progressing("1", "1", false, false))
	assert.Equal(t, "True 1", progressing("2", "", false, false), "no controller has begun yet")
	assert.Equal(t, "True 1", progressing("", "2", false, true), "a failure holds the version back")
	assert.Equal(t, "False 2", progressing("2", "2", false, false))

	clock.Step(time.Hour)
	assert.Equal(t, "True 2", progressing("2", "2", true, false))
	assert.Equal(t, "True 2", progressing("2", "2", false, true), "Degraded is within its grace")
	clock.Step(time.Minute)
	assert.Equal(t, "False 2", progressing("2", "2", false, true))
}

func TestUnionSaysWhatHoldsAVersionBack(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{})
	op.co.Status.Versions, op.report.Versions = []configv1.OperandVersion{{Name: "operator", Version: "1"}}, map[string]string{"operator": "2"}
	op.set("WebAvailable", "True", "", "")
	op.set("CertDegraded", "Unknown", "", "")
	op.sync()
	assert.Contains(t, op.says(openshift.Progressing), "operator is moving to version 2; held back by CertDegraded=Unknown")
}
