package openshift_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
		"no pods, no grace":        {serving.False(reasons.NoPodsAvailable, ""), 0, "Available Degraded"},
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

func TestPolicyWithFewLeaves(t *testing.T) {
	leaves := []merge.Leaf{{Type: conditions.Positive("Synced")}}
	policy := openshift.Policy(openshift.Leaves{Degraded: leaves})
	require.Len(t, policy.Rollups, 3)
	for _, r := range policy.Rollups {
		assert.Equal(t, []conditions.Type{leaves[0].Type}, r.From)
	}
	assert.Zero(t, leaves[0].Deadline, "the caller's leaves are not changed")

	_, err := merge.New(openshift.Policy(openshift.Leaves{}))
	assert.ErrorContains(t, err, "no inputs")
}
