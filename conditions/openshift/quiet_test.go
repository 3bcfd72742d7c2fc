package openshift_test

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/conditions/workload"
)

func TestUnionHoldsAVersionBackForTwentyMinutesAtMost(t *testing.T) {
	for name, tt := range map[string]struct{ was, input, status string }{
		"a dead node":   {"1", "NodeProgressing", "True"},
		"a failure":     {"1", "CertDegraded", "True"},
		"an outage":     {"1", "WebAvailable", "False"},
		"the first one": {"", "WebAvailable", "False"},
	} {
		t.Run(name, func(t *testing.T) {
			op := newOperator(t, openshift.UnionOptions{})
			openshift.SetVersion(&op.co, "operator", tt.was, nil)
			op.set("WebAvailable", "True", "", "")
			op.set(tt.input, operatorv1.ConditionStatus(tt.status), "", "")
			op.report.Versions = map[string]string{"operator": "2"}
			op.sync()
			op.Step(19 * time.Minute)
			op.restart(openshift.UnionOptions{})
			assert.Equal(t, time.Minute, op.sync().RequeueAfter)
			assert.Error(t, openshift.CheckVersion(&op.co, "operator", "2"))
			op.Step(time.Minute)
			op.sync()
			assert.Equal(t, []configv1.OperandVersion{{Name: "operator", Version: "2"}}, op.co.Status.Versions)
		})
	}
}

func TestUnionForgetsTroubleAfterAHealthyMinute(t *testing.T) {
	byPattern := func(c operatorv1.OperatorCondition) time.Duration {
		if regexp.MustCompile(`^Node`).MatchString(c.Type) {
			return 5 * time.Minute
		}
		return time.Minute
	}
	for healthy, want := range map[time.Duration]time.Duration{time.Minute: time.Hour, 50 * time.Second: 350 * time.Second} {
		op := newOperator(t, openshift.UnionOptions{DegradedInertia: byPattern})
		assert.Equal(t, want, op.degradesAfter(func(elapsed time.Duration) {
			op.fails("NodeControllerDegraded", elapsed%(3*time.Minute+healthy) < 3*time.Minute)
		}))
	}
	op := newOperator(t, openshift.UnionOptions{DegradedInertia: byPattern})
	assert.Equal(t, time.Minute, op.degradesAfter(func(time.Duration) { op.fails("WebDegraded", true) }))
}

func TestUnionRecoversAmidBlips(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{})
	op.degradesAfter(func(time.Duration) { op.fails("WebDegraded", true) })
	op.fails("WebDegraded", false)
	for i := range 24 {
		op.fails("StaticResourcesDegraded", i%6 == 3)
		op.sync()
		assert.Equal(t, i < 18, op.isDegraded(), "after %d0 s", i)
		op.Step(10 * time.Second)
	}
}

// unready is a pod that has been so since then. Its node is away, or it just does not start.
func unready(name string, since time.Time, nodeIsAway bool) corev1.Pod {
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: "False", LastTransitionTime: metav1.NewTime(since)}
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: kiosk}, Status: corev1.PodStatus{Conditions: []corev1.PodCondition{ready}}}
	if nodeIsAway {
		pod.Status.Phase, pod.Status.Conditions = homeless.Phase, append(pod.Status.Conditions, homeless.Conditions...)
	}
	return pod
}

func TestNodesThatRebootInTurnDegradeNothingButAStuckPodDoes(t *testing.T) {
	for kind, look := range kinds {
		t.Run(kind+"/CheckRollout", func(t *testing.T) {
			u := newUpgrading(t)
			for turn := range int32(30) {
				u.hold(6*time.Minute, conditions.CheckRollout(look(moment{3, 3, 1 + turn%2}, false)))
			}
			assert.Empty(t, u.transitions)
			u.hold(time.Hour, conditions.CheckRollout(look(moment{3, 3, 2}, false)))
			assert.Equal(t, kind == "DaemonSet", len(u.transitions) == 0, "only a DaemonSet's count says nothing")
		})
		for _, nodeIsAway := range []bool{false, true} {
			t.Run(fmt.Sprint(kind, "/workload.Check/", nodeIsAway), func(t *testing.T) {
				u := newUpgrading(t)
				reboot := func(turns int, stuck ...corev1.Pod) {
					for turn := range turns {
						pods := append(stuck, unready(fmt.Sprint("kiosk-", turn), u.clock.Now(), nodeIsAway)) //nolint:gocritic // stuck has no room
						u.hold(6*time.Minute, workload.Check(look(moment{3, 3, 3 - int32(len(pods))}, false), pods, nil))
					}
				}
				reboot(30)
				stuck := unready("kiosk-stuck", u.clock.Now(), nodeIsAway)
				reboot(3, stuck)
				assert.Empty(t, u.transitions)
				reboot(1, stuck)
				assert.Equal(t, []string{"Degraded=True"}, u.transitions)
				reboot(1)
				assert.Equal(t, []string{"Degraded=True", "Degraded=False"}, u.transitions)
			})
		}
	}
}

func TestRolloutThatMovesOnDegradesNothingButOneThatStopsDoes(t *testing.T) {
	u := newUpgrading(t)
	rollout := func(updated int32) error {
		return conditions.CheckRollout(&appsv1.DaemonSet{
			ObjectMeta: metav1.ObjectMeta{Name: "agent", Generation: 2},
			Status: appsv1.DaemonSetStatus{
				ObservedGeneration: 2, DesiredNumberScheduled: 120, NumberAvailable: 119, UpdatedNumberScheduled: updated,
			},
		})
	}
	for updated := range int32(12) {
		u.hold(6*time.Minute, rollout(updated))
	}
	u.hold(12*time.Minute, rollout(11))
	assert.Equal(t, []string{"Progressing=True"}, u.transitions)
	u.hold(6*time.Minute, rollout(11))
	assert.Contains(t, u.transitions, "Degraded=True")
	u.hold(6*time.Minute, rollout(12))
	assert.Contains(t, u.transitions, "Degraded=False")
}
