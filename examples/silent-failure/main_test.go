package main

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

func TestTimeline(t *testing.T) {
	c, operator := newCluster(), &configv1.ClusterOperator{}
	tl := conditionstest.NewTimeline(t, policy(), operator)
	tl.LintEachWrite(lint.Warning, lint.Options{})
	play := func(scene int) {
		tl.Note(story[scene].title)
		story[scene].change(c)
		tl.Observe(c.observe()...)
	}

	play(0)
	tl.Advance(time.Hour)
	conditionstest.HasCondition(t, operator, conditions.Available, metav1.ConditionTrue, reasons.AsExpected)
	conditionstest.HasCondition(t, operator, conditions.Degraded, metav1.ConditionFalse, reasons.AsExpected)
	conditionstest.HasCondition(t, operator, conditions.Upgradeable, metav1.ConditionFalse, reasons.NotFound)

	play(1)
	tl.Advance(19 * time.Hour)
	conditionstest.HasCondition(t, operator, conditions.Degraded, metav1.ConditionTrue, reasons.NotFound)
	conditionstest.HasCondition(t, operator, conditions.Progressing, metav1.ConditionFalse, "")
	conditionstest.Golden(t, "testdata/after-19-hours.yaml", operator, conditionstest.GoldenOptions{})

	play(2)
	tl.Advance(time.Hour)

	play(3)
	tl.Advance(10 * time.Minute)
	tl.Note("A restart does not put the deadline off.")
	tl.Restart(time.Minute)
	conditionstest.HasCondition(t, operator, conditions.Progressing, metav1.ConditionTrue, reasons.Pending)
	tl.Advance(4 * time.Minute)
	conditionstest.HasCondition(t, operator, conditions.Degraded, metav1.ConditionTrue, reasons.Pending)

	tl.Golden("testdata/silent-failure.timeline", conditionstest.GoldenOptions{})
}

// The requests come in map order, which must not reach the message.
func TestConverges(t *testing.T) {
	merger, err := merge.New(policy())
	require.NoError(t, err)
	c, operator := newCluster(), &configv1.ClusterOperator{}
	for name, r := range c.requests {
		c.requests[name] = request{cloud: r.cloud}
	}
	conditionstest.Converges(t, func() (*configv1.ClusterOperator, error) {
		_, err := merger.Apply(operator, c.observe()...)
		return operator, err
	})
}

func TestLinterSeesTheOldStatus(t *testing.T) {
	since := metav1.Date(2025, time.March, 1, 9, 0, 0, 0, time.UTC)
	old := &configv1.ClusterOperator{Status: configv1.ClusterOperatorStatus{Conditions: []configv1.ClusterOperatorStatusCondition{
		{Type: "Available", Status: "True", LastTransitionTime: since},
		{Type: "Degraded", Status: "False", Reason: "AsExpected", LastTransitionTime: since},
		{Type: "Progressing", Status: "True", Reason: "Reconciling", Message: "4 of 7 provisioned, 0 reporting errors", LastTransitionTime: since},
	}}}
	findings, err := lint.Check(old, lint.Options{Now: since.Add(19 * time.Hour)})
	require.NoError(t, err)
	var found []string
	for _, f := range findings {
		found = append(found, f.Type+" "+string(f.Rule))
	}
	assert.Subset(t, found, []string{"Progressing CK022", "Available CK005"})
}
