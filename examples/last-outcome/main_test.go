package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/merge"
)

func TestTimeline(t *testing.T) {
	playbook := &Playbook{}
	tl := conditionstest.NewTimeline(t, policy(), playbook)
	tl.LintEachWrite(lint.Note, lint.Options{})
	play := func(scene int) {
		tl.Note(story[scene].title)
		tl.Reconcile(func(m *merge.Merger) (merge.Result, error) { return story[scene].pass(m, playbook) })
		tl.Advance(5 * time.Minute)
	}

	play(0)
	play(1)
	play(2)
	tl.Restart(time.Minute)
	conditionstest.HasCondition(t, playbook, running, metav1.ConditionTrue, "")
	conditionstest.HasCondition(t, playbook, successful, metav1.ConditionFalse, taskFailed)
	conditionstest.HasCondition(t, playbook, failure, metav1.ConditionTrue, taskFailed)
	conditionstest.Golden(t, "testdata/running-again.yaml", playbook, conditionstest.GoldenOptions{})

	play(3)
	play(4)
	conditionstest.HasCondition(t, playbook, successful, metav1.ConditionTrue, "")
	conditionstest.HasCondition(t, playbook, failure, metav1.ConditionFalse, "")

	tl.Golden("testdata/last-outcome.timeline", conditionstest.GoldenOptions{})
}

// An upgraded operator finds the status that its last release wrote.
func TestARunMendsTheContradictionAndKeepsExtraFields(t *testing.T) {
	merger, err := merge.New(policy())
	require.NoError(t, err)
	playbook := contradiction()
	conditionstest.Converges(t, func() (*Playbook, error) {
		_, err := runEnded(merger, playbook, nil, taskFailed.Errorf("task 'restart' failed"))
		return playbook, err
	})
	conditionstest.PassesLint(t, playbook, lint.Note, lint.Options{})
	conditionstest.HasCondition(t, playbook, failure, metav1.ConditionTrue, taskFailed)
	assert.Equal(t, &AnsibleResult{OK: 3, Failures: 1}, playbook.Status.Conditions[2].AnsibleResult)
}
