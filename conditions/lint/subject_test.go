package lint_test

import (
	"encoding/json"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/lint"
)

// Job shares its name with a built-in kind that has no Ready.
type Job struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func TestAnyGoValueGetsItsOwnProfile(t *testing.T) {
	standard := []metav1.Condition{{Type: "Ready", Status: "True", Reason: "It works", LastTransitionTime: metav1.NewTime(now)}}
	job := &Job{}
	job.Status.Conditions = standard
	version := &configv1.ClusterVersion{}
	version.Status.Conditions = []configv1.ClusterOperatorStatusCondition{{Type: "Degraded", Status: "False", Reason: "A", LastTransitionTime: metav1.NewTime(now)}}
	loose := unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": standard}}}
	untagged := []struct{ Type, Status, Reason, LastTransitionTime string }{{"Ready", "True", "It works", "2025-03-01T10:00:00Z"}}

	for name, tt := range map[string]struct {
		subject any
		want    string
	}{
		"object":             {job, "error CK006 status.conditions[0]"},
		"object by value":    {*job, "error CK006 status.conditions[0]"},
		"status":             {job.Status, "error CK006 status.conditions[0]"},
		"list":               {standard, "error CK006 conditions[0]"},
		"pointer to a list":  {&standard, "error CK006 conditions[0]"},
		"list of pointers":   {[]*metav1.Condition{&standard[0]}, "error CK006 conditions[0]"},
		"foreign struct":     {[]corev1.NodeCondition{{Type: "Ready", Status: "True", Reason: "It works", LastTransitionTime: metav1.NewTime(now)}}, "note CK006 conditions[0]"},
		"struct without tag": {untagged, "note CK006 conditions[0]"},
		"kind from the type": {version, "error CK023 status.conditions[0]"},
		"unstructured":       {&loose, "note CK006 status.conditions[0]"},
		"unstructured value": {loose, "note CK006 status.conditions[0]"},
	} {
		t.Run(name, func(t *testing.T) {
			findings := check(t, tt.subject, lint.Options{})
			require.Len(t, findings, 1)
			assert.Contains(t, findings[0].String(), tt.want+":")
		})
	}
	assert.Empty(t, check(t, []metav1.Condition(nil), lint.Options{}))
}

func TestMisuseIsAnError(t *testing.T) {
	cycle := map[string]any{}
	cycle["status"] = cycle
	var deep any
	for range 300 {
		deep = map[string]any{"status": deep}
	}
	for _, tt := range []struct {
		subject any
		options lint.Options
		want    string
	}{
		{nil, lint.Options{}, "is nil"},
		{(*Job)(nil), lint.Options{}, "is nil"},
		{"Ready", lint.Options{}, "string is neither"},
		{[]byte("status: {}"), lint.Options{}, "decode it first"},
		{metav1.Condition{}, lint.Options{}, "is one condition"},
		{&corev1.NodeList{}, lint.Options{}, "one at a time"},
		{[]corev1.Node{{}}, lint.Options{}, "one at a time"},
		{cycle, lint.Options{}, "cycle"},
		{deep, lint.Options{}, "deeper than 200"},
		{&Job{}, lint.Options{Profile: "strict"}, `unknown profile "strict"`},
		{&Job{}, lint.Options{Disable: []lint.RuleID{"CK999"}}, `"CK999"`},
		{&Job{}, lint.Options{Types: []conditions.Type{nil}}, "Types[0] is nil"},
		{&Job{}, lint.Options{MaxProgressing: -1}, "must not be negative"},
	} {
		_, err := lint.Check(tt.subject, tt.options)
		assert.ErrorContains(t, err, tt.want)
		_, err = lint.Assess(tt.subject, tt.options)
		assert.ErrorContains(t, err, tt.want)
	}
}

func FuzzAnyJSON(f *testing.F) {
	f.Add(`{"kind":"Deployment","status":{"a":[{"conditions":[{"type":"NotX/","status":true,"message":"for 5m3s"},3]}]}}`)
	f.Fuzz(func(t *testing.T, source string) {
		var subject any
		if json.Unmarshal([]byte(source), &subject) != nil {
			t.Skip()
		}
		findings, checkErr := lint.Check(subject, lint.Options{Now: now})
		_, assessErr := lint.Assess(subject, lint.Options{Now: now})
		assert.Equal(t, checkErr, assessErr)
		for _, f := range findings {
			assert.NotRegexp(t, `\p{Cc}`, f.String())
		}
	})
}
