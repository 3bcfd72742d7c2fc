package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// Playbook is a custom resource with a condition struct of its own.
type Playbook struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions []Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

// Condition is not a metav1.Condition. The merger finds its fields by their JSON names, and keeps the rest.
type Condition struct {
	Type               string         `json:"type"`
	Status             string         `json:"status"`
	Reason             string         `json:"reason"`
	Message            string         `json:"message"`
	LastTransitionTime metav1.Time    `json:"lastTransitionTime"`
	AnsibleResult      *AnsibleResult `json:"ansibleResult,omitempty"`
}

// AnsibleResult counts a run's tasks.
type AnsibleResult struct {
	OK       int `json:"ok"`
	Failures int `json:"failures"`
}

const (
	running    conditions.Neutral  = "Running"
	successful conditions.Positive = "Successful"
	failure    conditions.Negative = "Failure"

	taskFailed reasons.Reason = "TaskFailed"
)

func policy() merge.Policy {
	return merge.Policy{
		Leaves: []merge.Leaf{{Type: running}, {Type: successful}},
		// Failure is computed from Successful, so the two cannot disagree.
		Rollups: []merge.Rollup{{Type: failure}},
	}
}

// runStarted says nothing of the outcome, and a leaf that is not observed stays as it is.
func runStarted(m *merge.Merger, p *Playbook) (merge.Result, error) {
	return m.Apply(p, running.True(reasons.Pending, "a run is under way"))
}

// runEnded replaces the last outcome: status, reason and message together.
func runEnded(m *merge.Merger, p *Playbook, counts *AnsibleResult, runErr error) (merge.Result, error) {
	result, err := m.Apply(p, running.False(reasons.AsExpected, ""), successful.FromError(runErr))
	if err != nil {
		return result, err
	}
	for i := range p.Status.Conditions {
		if c := &p.Status.Conditions[i]; c.Type == successful.String() {
			result.Changed = merge.KeepPointer(&c.AnsibleResult, counts) || result.Changed
		}
	}
	return result, nil
}
