package conditionstest_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/reasons"
)

func TestHasConditionReadsEverySubject(t *testing.T) {
	site := siteWith(conditions.Ready.False(reasons.Timeout, "no answer"))
	u := asUnstructured(t, site)
	custom := &job{}
	custom.Status.Conditions = []jobCondition{{Kind: "Ready", State: "False", Why: "Timeout"}}
	pod := corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: "Ready", Status: "False", Reason: "Timeout"}}}}
	for _, subject := range []any{site, *site, site.Status, site.Status.Conditions, &site.Status.Conditions, u, *u, u.Object, custom, custom.Status.Conditions, pod} {
		assert.True(t, conditionstest.HasCondition(t, subject, conditions.Ready, metav1.ConditionFalse, reasons.Timeout), "%T", subject)
		assert.True(t, conditionstest.HasCondition(t, subject, conditions.Ready, metav1.ConditionFalse, ""), "%T", subject)
		assert.False(t, conditionstest.HasCondition(&spy{}, subject, conditions.Ready, metav1.ConditionTrue, ""), "%T", subject)
	}
}

func TestHasConditionFails(t *testing.T) {
	bad := at(noon, conditions.Ready.False(reasons.Timeout, "100% lost"))
	assert.Equal(t, `Ready is False (Timeout), want False (NotFound)
conditions:
  - type: Ready
    status: "False"
    reason: Timeout
    message: 100% lost
    lastTransitionTime: "2025-03-01T12:00:00Z"
`, failure(t, func(s *spy) bool {
		return conditionstest.HasCondition(s, siteWith(bad), conditions.Ready, metav1.ConditionFalse, reasons.NotFound)
	}))

	for _, c := range []struct {
		subject any
		want    string
	}{
		{siteWith(bad), "Ready is False (Timeout), want True\n"},
		{siteWith(), "Ready is absent, want True\n"},
		{[]metav1.Condition(nil), "Ready is absent, want True\n"},
		{siteWith(conditions.Ready.FromError(nil), bad), "Ready is there 2 times, want True\n"},
		{[]any{7, map[string]any{"type": "Ready", "status": true}}, "Ready is true, want True\n"},
		{nil, "conditionstest: the subject is nil"},
		{(*Site)(nil), "conditionstest: the subject is nil"},
		{"Ready", "conditionstest: string is not an object, a status or a list of conditions"},
		{bad, "conditionstest: v1.Condition is one condition; pass the list or the object"},
		{&corev1.PodList{}, "conditionstest: *v1.PodList is a list of objects; pass its items one at a time"},
		{[]*job{{}}, "holds objects, not conditions; pass them one at a time"},
		{map[string]any{"metadata": map[string]any{}, "status": "ok"}, `is "ok", not an object`},
		{func() {}, "conditionstest: cannot read func()"},
	} {
		assert.Contains(t, failure(t, func(s *spy) bool {
			return conditionstest.HasCondition(s, c.subject, conditions.Ready, metav1.ConditionTrue, "")
		}), c.want)
	}
	assert.Equal(t, "conditionstest: HasCondition needs a type", failure(t, func(s *spy) bool {
		return conditionstest.HasCondition(s, siteWith(), nil, metav1.ConditionTrue, "")
	}))
}

func TestPassesLint(t *testing.T) {
	o := lint.Options{Now: noon}
	good := at(noon, conditions.Ready.FromError(nil))
	assert.True(t, conditionstest.PassesLint(t, siteWith(good), lint.Note, o))

	twice := siteWith(good, good)
	assert.Regexp(t, `^the status does not pass the linter:\nerror CK010 status.conditions\[1\]: .+\n    fix: .+$`,
		failure(t, func(s *spy) bool { return conditionstest.PassesLint(s, twice, lint.Error, o) }))
	assert.False(t, conditionstest.PassesLint(&spy{}, twice, lint.Note, o))

	slow := siteWith(at(noon.Add(-24*time.Hour), conditions.Progressing.True(reasons.Pending, "waiting")))
	assert.True(t, conditionstest.PassesLint(t, slow, lint.Error, o))
	assert.Contains(t, failure(t, func(s *spy) bool { return conditionstest.PassesLint(s, slow, lint.Warning, o) }), "warning CK022")

	assert.Contains(t, failure(t, func(s *spy) bool { return conditionstest.PassesLint(s, slow, "fatal", o) }), `unknown lint level "fatal"`)
	assert.Contains(t, failure(t, func(s *spy) bool { return conditionstest.PassesLint(s, nil, lint.Error, o) }), "the subject is nil")
}

func TestConverges(t *testing.T) {
	site, passes := siteWith(), 0
	assert.True(t, conditionstest.Converges(t, func() (*Site, error) {
		passes++
		conditions.Set(&site.Status.Conditions, conditions.Ready.FromError(nil))
		return site, nil
	}))
	assert.Equal(t, 2, passes)
}

func TestConvergesFails(t *testing.T) {
	site, now := siteWith(conditions.Ready.FromError(nil)), noon
	assert.Equal(t, `a second reconcile changed the object:
--- first
+++ second
@@ -4,4 +4,4 @@
       status: "True"
       reason: AsExpected
       message: ""
-      lastTransitionTime: "2025-03-01T12:00:01Z"
+      lastTransitionTime: "2025-03-01T12:00:02Z"
`, failure(t, func(s *spy) bool {
		return conditionstest.Converges(s, func() (*Site, error) {
			now = now.Add(time.Second)
			site.Status.Conditions[0].LastTransitionTime = metav1.NewTime(now)
			return site, nil
		})
	}))
	assert.Contains(t, failure(t, func(s *spy) bool {
		return conditionstest.Converges(s, func() (*Site, error) {
			site.ResourceVersion += "1"
			return site, nil
		})
	}), `+  resourceVersion: "11"`)
	assert.Equal(t, "the first reconcile failed: no server", failure(t, func(s *spy) bool {
		return conditionstest.Converges(s, func() (*Site, error) { return nil, errors.New("no server") })
	}))
	assert.Equal(t, "conditionstest: the subject is nil", failure(t, func(s *spy) bool {
		return conditionstest.Converges(s, func() (*Site, error) { return nil, nil })
	}))
	assert.Equal(t, "conditionstest: Converges needs a function", failure(t, func(s *spy) bool { return conditionstest.Converges[any](s, nil) }))
}
