package main

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/merge"
)

// The operators have damped their own conditions, so Failing is a leaf.
func policy() merge.Policy {
	return merge.Policy{Leaves: []merge.Leaf{{Type: conditions.Failing}}}
}

// cluster is what the version operator would read from its cache, and what it met in applying manifests.
type cluster struct {
	operators   []configv1.ClusterOperator
	manifestErr error
}

// reconcile sets Failing, and returns how bad it is. Failing=True alone does not say.
func reconcile(m *merge.Merger, version *configv1.ClusterVersion, c *cluster) (openshift.Severity, merge.Result, error) {
	failing, severity := openshift.ClusterFailing(c.operators, c.manifestErr)
	result, err := m.Apply(version, failing)
	return severity, result, err
}

// response goes by the cause's severity, never by a condition's name.
func response(s openshift.Severity) string {
	switch {
	case s >= openshift.SeverityUnavailable:
		return "page someone"
	case s >= openshift.SeverityDegraded:
		return "look today"
	case s > openshift.SeverityNone:
		return "file a ticket"
	}
	return "do nothing"
}
