package merge_test

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

func TestOptionalLeaf(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A}, {Type: B, Optional: true, BlockedBy: []conditions.Type{A}}}, trio...))
	r.apply(pending)
	r.apply(up)
	assert.Zero(t, r.get(B))
	r.is(available, "True/AsExpected")

	r.apply(B.FromError(errDown))
	r.apply()
	r.is(degraded, "True/ReconcileError")

	assert.Len(t, r.apply(B.Absent()).Transitions, 2, "the roll-ups change, and a removal is no transition")
	assert.Zero(t, r.get(B))
	r.is(available, "True/AsExpected")

	_, err := r.merger.Apply(r.Widget, A.Absent())
	assert.ErrorContains(t, err, "A as absent: the leaf is not Optional")
}

func TestOptionalLeafThatComesAndGoesDoesNotLoop(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A, Optional: true}}))
	writes := 0
	for i := range 100 {
		if r.step(time.Millisecond).apply([]metav1.Condition{down, A.Absent()}[i%2]).Changed {
			writes++
		}
	}
	assert.Equal(t, 7, writes)
}

func TestExactLeafStoresEveryChange(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A, Exact: true}}))
	for i := range 20 {
		c := A.False(reasons.Timeout, fmt.Sprint("request id: a", i))
		r.apply(c)
		assert.Equal(t, c.Message, r.get(A).Message)
	}
}

func TestOwnReasons(t *testing.T) {
	policy := policyOf([]merge.Leaf{{Type: A, HealthyReason: "Up", UnhealthyReason: "Down"}},
		merge.Rollup{Type: available, HealthyReason: "Serving", UnhealthyReason: "NotServing"},
		merge.Rollup{Type: progressing}, merge.Rollup{Type: degraded, Recovery: time.Minute, UnhealthyReason: "Broken"})
	withAndWithoutRestarts(t, policy, func(r *rig, restart func()) {
		r.apply(up)
		r.is(A, "True/Up")
		r.is(available, "True/Serving")
		r.apply(A.True("Synced", ""))
		r.is(A, "True/Synced")

		r.apply(pending)
		restart()
		assert.False(r, r.apply().Changed)
		r.is(A, "False/Down")
		r.is(progressing, "True/Down")
		r.is(degraded, "False/AsExpected")
		assert.Equal(r, "Pending: soon", r.get(A).Message)
		assert.Equal(r, "Pending: A: Pending: soon", r.get(available).Message)

		r.apply(A.False("Down", "Pending: looks like a reason"))
		restart()
		r.apply()
		r.is(degraded, "True/Broken")

		r.apply(A.False(reasons.Timeout, ""))
		r.apply(up)
		restart()
		r.apply(up)
		assert.Equal(r, "Timeout: Recovering from: A: Timeout", r.get(degraded).Message)
	})
}

func TestOwnPatterns(t *testing.T) {
	policy := policyOf(leaves(A), merge.Rollup{Type: available})
	policy.Patterns = conditions.Patterns{
		Secrets:     []*regexp.Regexp{regexp.MustCompile(`pin (?P<value>\d+)`)},
		Identifiers: []*regexp.Regexp{regexp.MustCompile(`job-\w+`)},
	}
	r := newRig(t, policy)
	r.apply(A.False("R", "job-one refused pin 1234"))
	assert.Equal(t, "A: job-one refused pin [redacted]", r.get(available).Message)
	assert.False(t, r.apply(A.False("R", "job-two refused pin 1234")).Changed)
}

func TestOptionsThatMakeNoSense(t *testing.T) {
	for want, policy := range map[string]merge.Policy{
		"PausedBy: Paused is not a leaf": {Leaves: leaves(A), PausedBy: conditions.Paused},
		`"not ok" is no legal reason`:    policyOf([]merge.Leaf{{Type: A, UnhealthyReason: "not ok"}}),
		`"all ok" is no legal reason`:    policyOf(leaves(A), merge.Rollup{Type: B, HealthyReason: "all ok"}),
	} {
		_, err := merge.New(policy)
		assert.ErrorContains(t, err, want)
	}
}
