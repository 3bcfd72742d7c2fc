package openshift_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

func TestPolicy(t *testing.T) {
	const serving, rolledOut, synced, rootSecret conditions.Positive = "Serving", "RolledOut", "Synced", "RootSecretPresent"
	const oldCipher conditions.Negative = "OldCipherInUse"
	rolling, broken := reasons.RollingOut.Errorf("1 of 2"), errors.New("broken")
	tests := map[string]struct {
		observed metav1.Condition
		lasts    time.Duration
		want     string // the types that have left their healthy status
	}{
		"steady":                   {synced.FromError(nil), time.Hour, ""},
		"a normal upgrade":         {rolledOut.FromError(rolling), 19 * time.Minute, "Progressing"},
		"an upgrade with no end":   {rolledOut.FromError(rolling), 20 * time.Minute, "Degraded"},
		"a passing error":          {synced.FromError(broken), 119 * time.Second, ""},
		"a persistent error":       {synced.FromError(broken), 2 * time.Minute, "Degraded"},
		"a retry is no progress":   {synced.FromError(reasons.Conflict.Errorf("retrying")), time.Minute, ""},
		"a blip":                   {serving.FromError(broken), 30 * time.Second, ""},
		"an outage":                {serving.FromError(broken), time.Minute, "Available"},
		"the only pod, briefly":    {serving.False(reasons.NoPodsAvailable, ""), 59 * time.Second, ""},
		"the only pod, for longer": {serving.False(reasons.NoPodsAvailable, ""), time.Minute, "Available"},
		"the only pod, for good":   {serving.False(reasons.NoPodsAvailable, ""), 2 * time.Minute, "Available Degraded"},
		"a pod that is replaced":   {rolledOut.False(reasons.PodsStarting, ""), 19 * time.Minute, ""},
		"a node that reboots":      {rolledOut.False(reasons.Unschedulable, ""), 19 * time.Minute, ""},
		"a node that stays away":   {rolledOut.False(reasons.NodeNotReady, ""), 20 * time.Minute, "Degraded"},
		"a failed look":            {rolledOut.Unknown(reasons.ObservationFailed, ""), time.Minute, ""},
		"Upgradeable stands apart": {rootSecret.FromError(broken), time.Hour, "Upgradeable"},
		"so does evaluation":       {oldCipher.FromError(broken), time.Hour, "EvaluationConditionsDetected"},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			policy := openshift.Policy(openshift.Leaves{
				Available: []merge.Leaf{{Type: serving}}, Progressing: []merge.Leaf{{Type: rolledOut}}, Degraded: []merge.Leaf{{Type: synced}},
				Upgradeable: []merge.Leaf{{Type: rootSecret}}, Evaluation: []merge.Leaf{{Type: oldCipher}},
			})
			clock := clocktesting.NewFakeClock(start)
			policy.Clock = clock
			m, err := merge.New(policy)
			require.NoError(t, err)
			co := &configv1.ClusterOperator{}
			apply := func(after time.Duration, observed ...metav1.Condition) {
				clock.Step(after)
				_, err := m.Apply(co, observed...)
				require.NoError(t, err)
			}
			apply(0, serving.FromError(nil), rolledOut.FromError(nil), synced.FromError(nil), rootSecret.FromError(nil), oldCipher.FromError(nil))
			apply(time.Hour, tt.observed)
			apply(tt.lasts, tt.observed)

			var moved []string
			require.Len(t, policy.Rollups, 5)
			for _, r := range policy.Rollups {
				if !strings.HasPrefix(says(co, r.Type), string(r.Type.HealthyStatus())) {
					moved = append(moved, r.Type.String())
				}
			}
			assert.Equal(t, tt.want, strings.Join(moved, " "))
		})
	}
}

func TestUpgradeOfTheOnlyPodIsNotDegraded(t *testing.T) {
	const serving, rolledOut conditions.Positive = "Serving", "RolledOut"
	meta := metav1.ObjectMeta{Name: "web", Generation: 2, Annotations: map[string]string{"deployment.kubernetes.io/revision": "2"}}
	for name, updating := range map[string]metav1.Object{
		"Deployment": &appsv1.Deployment{
			ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}},
			Status: appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 1, UpdatedReplicas: 1, Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentProgressing, Status: "True", Reason: "ReplicaSetUpdated"},
			}},
		},
		"StatefulSet": &appsv1.StatefulSet{
			ObjectMeta: meta, Status: appsv1.StatefulSetStatus{ObservedGeneration: 2, Replicas: 1, UpdatedReplicas: 1, CurrentRevision: "a", UpdateRevision: "b"},
		},
		"DaemonSet": &appsv1.DaemonSet{
			ObjectMeta: meta, Status: appsv1.DaemonSetStatus{ObservedGeneration: 2, DesiredNumberScheduled: 1, CurrentNumberScheduled: 1, UpdatedNumberScheduled: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			policy := openshift.Policy(openshift.Leaves{Available: []merge.Leaf{{Type: serving}}, Progressing: []merge.Leaf{{Type: rolledOut}}})
			clock := clocktesting.NewFakeClock(start)
			policy.Clock = clock
			m, err := merge.New(policy)
			require.NoError(t, err)
			co := &configv1.ClusterOperator{}
			_, err = m.Apply(co, serving.FromError(nil), rolledOut.FromError(nil))
			require.NoError(t, err)

			clock.Step(time.Hour)
			_, err = m.Apply(co, rolledOut.False(reasons.RollingOut, "its controller has not seen the new spec"))
			require.NoError(t, err)

			for _, step := range []struct {
				after                            time.Duration
				available, progressing, degraded string
			}{
				{0, "True", "True", "False"},
				{5 * time.Minute, "False", "True", "False"},
				{15 * time.Minute, "False", "False", "True"},
			} {
				clock.Step(step.after)
				_, err = m.Apply(co, serving.FromError(conditions.CheckAvailable(updating)), rolledOut.FromError(conditions.CheckRollout(updating)))
				require.NoError(t, err)
				assert.Regexp(t, "^"+step.available, says(co, openshift.Available), step)
				assert.Regexp(t, "^"+step.progressing, says(co, openshift.Progressing), step)
				assert.Regexp(t, "^"+step.degraded, says(co, openshift.Degraded), step)
			}
		})
	}
}

func TestPolicyWithFewLeaves(t *testing.T) {
	leaves := []merge.Leaf{{Type: conditions.Positive("Synced")}}
	policy := openshift.Policy(openshift.Leaves{Degraded: leaves})
	require.Len(t, policy.Rollups, 3)
	for _, r := range policy.Rollups {
		assert.Equal(t, leaves[0].Type, r.From[0])
	}
	assert.Zero(t, leaves[0].Deadline, "the caller's leaves are not changed")

	_, err := merge.New(openshift.Policy(openshift.Leaves{}))
	assert.ErrorContains(t, err, "no inputs")
}
