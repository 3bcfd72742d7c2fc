package conditionstest_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/reasons"
)

// atGeneration2 returns a decoded object with this status.
func atGeneration2(t *testing.T, status string) map[string]any {
	var obj map[string]any
	require.NoError(t, yaml.Unmarshal([]byte("{metadata: {generation: 2}, status: "+status+"}"), &obj))
	return obj
}

func TestMatcher(t *testing.T) {
	ready := conditionstest.HaveCondition(conditions.Ready, metav1.ConditionTrue)
	absent := conditionstest.HaveCondition(conditions.Ready, conditionstest.Absent)
	const listeners = `{listeners: [{name: a, conditions: [{type: Ready, status: "True"}]},
		{name: b, conditions: [{type: Ready, status: "True", observedGeneration: 1}]}]}`
	for name, tc := range map[string]struct {
		matcher *conditionstest.Matcher
		status  string
		failure string // empty for a match
	}{
		"current":       {ready, `{conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`, ""},
		"no generation": {ready, `{conditions: [{type: Ready, status: "True"}]}`, ""},
		"stale": {ready, `{observedGeneration: 2, conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`,
			"Ready is True but stale (observed at generation 1 of 2), want True"},
		"stale by the status": {ready, `{observedGeneration: "1", conditions: [{type: Ready, status: "True"}]}`,
			"Ready is True but stale (observed at generation 1 of 2), want True"},
		"fresher than the status": {ready, `{observedGeneration: 1, conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`, ""},
		"stale on request":        {ready.EvenIfStale(), `{conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`, ""},
		"other status":            {ready, `{conditions: [{type: Ready, status: "False", reason: Timeout}]}`, "Ready is False (Timeout), want True"},
		"no status":               {ready, `null`, "Ready is absent, want True"},
		"twice":                   {ready, `{conditions: [{type: Ready, status: "True"}, {type: Ready, status: "True"}]}`, "Ready is there 2 times, want True"},
		"reason":                  {ready.WithReason("Up"), `{conditions: [{type: Ready, status: "True", reason: Up}]}`, ""},
		"other reason":            {ready.WithReason("Up"), `{conditions: [{type: Ready, status: "True", reason: Fine}]}`, "Ready is True (Fine), want True (Up)"},
		"message":                 {ready.WithMessage("3 of 3"), `{conditions: [{type: Ready, status: "True", message: 3 of 3 pods}]}`, ""},
		"other message": {ready.WithMessage("3 of 3"), `{conditions: [{type: Ready, status: "True", message: 2 of 3}]}`,
			`Ready is True, want True with "3 of 3" in its message`},
		"absent":            {absent, `{conditions: [{type: Degraded, status: "True"}]}`, ""},
		"not absent":        {absent, `{conditions: [{type: Ready, status: Unknown}]}`, "Ready is Unknown, want Absent"},
		"absent but stale":  {absent, `{observedGeneration: 1}`, "Ready is absent but stale (observed at generation 1 of 2), want Absent"},
		"nested by name":    {ready.In(`.status.listeners[?(@.name=="a")].conditions`), listeners, ""},
		"nested by index":   {ready.In(`{.status.listeners[0].conditions}`), listeners, ""},
		"nested, none":      {ready.In(`.status.parents[*].conditions`), listeners, "in .status.parents[*].conditions, Ready is absent, want True"},
		"nested, too short": {absent.In(`.status.listeners[2].conditions`), listeners, ""},
		"nested, each": {ready.In(`status.listeners[*].conditions`), listeners,
			"in status.listeners[*].conditions, Ready is True but stale (observed at generation 1 of 2), want True"},
	} {
		t.Run(name, func(t *testing.T) {
			obj := atGeneration2(t, tc.status)
			matches, err := tc.matcher.Match(obj)
			require.NoError(t, err)
			assert.Equal(t, tc.failure == "", matches)
			if !matches {
				first, _, _ := strings.Cut(tc.matcher.FailureMessage(obj), "\n")
				assert.Equal(t, tc.failure, first)
			}
		})
	}
}

func TestMatcherTakesAnyStringType(t *testing.T) {
	pod := &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}}
	m := conditionstest.HaveConditionNamed(corev1.PodReady, corev1.ConditionTrue)
	matches, err := m.Match(pod)
	require.NoError(t, err)
	assert.True(t, matches)
	assert.Contains(t, m.NegatedFailureMessage(pod), "Ready is True, want anything but True\nconditions:")
}

func TestMatcherRefusesNonsense(t *testing.T) {
	ready := conditionstest.HaveCondition(conditions.Ready, metav1.ConditionTrue)
	for want, m := range map[string]*conditionstest.Matcher{
		"no condition type":           conditionstest.HaveCondition(nil, metav1.ConditionTrue),
		"no reason or message":        conditionstest.HaveCondition(conditions.Ready, conditionstest.Absent).WithReason(reasons.Timeout),
		"does not start with .status": ready.In(".listeners[0].conditions"),
		"unterminated array":          ready.In(".status.listeners[0"),
		"does not lead to a list":     ready.In(".status.host"),
	} {
		_, err := m.Match(failingSite())
		assert.ErrorContains(t, err, want)
	}
	_, err := ready.Match((*Site)(nil))
	assert.ErrorContains(t, err, "the subject is nil")
}

func TestWaitFor(t *testing.T) {
	failing := conditionstest.HaveCondition(DatabaseReady, metav1.ConditionFalse)
	healthy := conditionstest.HaveCondition(DatabaseReady, metav1.ConditionTrue)
	// script answers with each error in turn, or with the site for a nil one, and ends the wait after the last.
	script := func(answers ...error) (context.Context, func(context.Context) (*Site, error)) {
		ctx, cancel := context.WithCancel(t.Context())
		return ctx, func(ctx context.Context) (*Site, error) {
			if len(answers) == 0 {
				cancel()
				return nil, ctx.Err()
			}
			err := answers[0]
			answers = answers[1:]
			return failingSite(), err
		}
	}
	refused := errors.New("connection refused")

	ctx, get := script(refused, nil)
	assert.True(t, conditionstest.WaitFor(ctx, t, time.Minute, get, failing))

	ctx, get = script(nil, refused)
	said := failure(t, func(s *spy) bool { return conditionstest.WaitFor(ctx, s, time.Minute, get, healthy) })
	assert.Regexp(t, `(?s)DatabaseReady is False \(Timeout\), want True.*no answer from db:5432.*The last read failed: connection refused`, said)

	ctx, get = script(refused)
	said = failure(t, func(s *spy) bool { return conditionstest.WaitFor(ctx, s, time.Minute, get, healthy) })
	assert.Contains(t, said, "the object was never read\nThe last read failed: connection refused")

	ctx, get = script(nil)
	said = failure(t, func(s *spy) bool { return conditionstest.WaitFor(ctx, s, time.Minute, get, healthy.In("spec")) })
	assert.Equal(t, "conditionstest: the path spec does not start with .status", said)
}
