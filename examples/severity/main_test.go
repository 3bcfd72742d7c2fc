package main

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/merge"
)

func TestTimeline(t *testing.T) {
	c, version := newCluster(), &configv1.ClusterVersion{}
	tl := conditionstest.NewTimeline(t, policy(), version)
	tl.LintEachWrite(lint.Warning, lint.Options{})
	for i, want := range []openshift.Severity{
		openshift.SeverityNone, openshift.SeverityPeripheral, openshift.SeverityDegraded, openshift.SeverityUnavailable, openshift.SeverityNone,
	} {
		tl.Note(story[i].title)
		story[i].change(c)
		tl.Reconcile(func(m *merge.Merger) (merge.Result, error) {
			severity, result, err := reconcile(m, version, c)
			assert.Equal(t, want, severity, story[i].title)
			return result, err
		})
		tl.Advance(10 * time.Minute)
	}
	tl.Golden("testdata/severity.timeline", conditionstest.GoldenOptions{})
}
