package merge_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// withInputs returns a rig whose Degraded reads A and B, which others write, and a function that sets one of those.
func withInputs(t *testing.T, inputs ...merge.Input) (*rig, func(metav1.Condition)) {
	r := newRig(t, merge.Policy{Inputs: inputs, Rollups: []merge.Rollup{{Type: degraded, From: []conditions.Type{A, B}, Grace: time.Minute, HealthyMessage: "All is well"}}})
	set := func(c metav1.Condition) {
		c.LastTransitionTime = metav1.NewTime(r.clock.Now())
		meta.SetStatusCondition(&r.Status.Conditions, c)
	}
	set(up)
	set(B.FromError(nil))
	r.apply()
	return r, set
}

func TestInputHasADeadline(t *testing.T) {
	r, set := withInputs(t, merge.Input{Type: A, Deadline: 10 * time.Minute})
	set(pending)
	assert.Equal(t, 10*time.Minute, r.apply().RequeueAfter)
	assert.Equal(t, "All is well", r.get(degraded).Message)
	r.restart()
	r.step(10 * time.Minute).apply()
	r.is(degraded, "True/Pending")
	assert.Contains(t, r.get(degraded).Message, "(past its deadline; waiting since 2025-03-01T10:00:00Z)")
}

func TestIgnoredInputUsesUpNoGrace(t *testing.T) {
	for name, test := range map[string]struct {
		input         merge.Input
		before, after metav1.Condition
	}{
		"OnlyIf": {merge.Input{Type: A, OnlyIf: []conditions.Type{C}}, down, C.FromError(nil)},
		"Ignore": {merge.Input{Type: A, Ignore: []reasons.Reason{"Unmanaged"}}, A.False("Unmanaged", ""), down},
	} {
		for _, restarts := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/restarts=", restarts), func(t *testing.T) {
				r, set := withInputs(t, test.input)
				after := func(d time.Duration) metav1.ConditionStatus {
					if restarts {
						r.restart()
					}
					r.step(d).apply()
					return r.get(degraded).Status
				}
				set(test.before)
				after(0)
				after(time.Hour)
				assert.Equal(t, "All is well", r.get(degraded).Message)
				set(test.after)
				assert.Equal(t, []metav1.ConditionStatus{"False", "False", "True"}, []metav1.ConditionStatus{after(0), after(59 * time.Second), after(time.Second)})
			})
		}
	}
}

func TestMissingInputCanBeIgnored(t *testing.T) {
	policy := policyOf(leaves(A), merge.Rollup{Type: available, From: []conditions.Type{A, B}})
	policy.Inputs = []merge.Input{{Type: B, Ignore: []reasons.Reason{reasons.NotYetObserved}}}
	r := newRig(t, policy)
	r.apply(up)
	r.is(available, "True/AsExpected")
}

func TestInputsThatMakeNoSense(t *testing.T) {
	for want, inputs := range map[string][]merge.Input{
		"A is a leaf or roll-up of this policy": {{Type: A}},
		"no roll-up reads C":                    {{Type: C}},
		"B is there twice":                      {{Type: B}, {Type: B}},
		"a type is nil":                         {{}},
		"Deadline is -1s":                       {{Type: B, Deadline: -time.Second}},
		"no legal reason":                       {{Type: B, Ignore: []reasons.Reason{"two words"}}},
		"depends on itself":                     {{Type: B, OnlyIf: []conditions.Type{available}}},
	} {
		policy := policyOf(leaves(A), merge.Rollup{Type: available, From: []conditions.Type{A, B}})
		policy.Inputs = inputs
		_, err := merge.New(policy)
		assert.ErrorContains(t, err, want)
	}
}

func TestCauseThatComesInTwoWaysIsNamedOnce(t *testing.T) {
	const inner, other conditions.Positive = "Inner", "Other"
	for want, from := range map[string][]conditions.Type{
		"A: down\nInner: B: down":                 {A, inner},
		"A: down\nB: down":                        {A, B, inner},
		"Inner: A: down\nB: down\nOther: C: down": {inner, other},
	} {
		r := newRig(t, policyOf(leaves(A, B, C), merge.Rollup{Type: inner, From: []conditions.Type{A, B}},
			merge.Rollup{Type: other, From: []conditions.Type{B, C}}, merge.Rollup{Type: available, From: from}))
		r.apply(down, B.FromError(errDown), C.FromError(errDown))
		assert.Equal(t, want, r.get(available).Message)
	}
}
