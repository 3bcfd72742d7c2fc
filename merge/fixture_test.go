package merge_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
)

const (
	A conditions.Positive = "A"
	B conditions.Positive = "B"
	C conditions.Positive = "C"
)

var (
	start   = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)
	errDown = errors.New("down")
	up      = A.FromError(nil)
	down    = A.FromError(errDown)
)

type Widget struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (w *Widget) copy() *Widget {
	c := *w
	c.Status.Conditions = slices.Clone(w.Status.Conditions)
	return &c
}

// rig is one object under one policy, on a fake clock.
type rig struct {
	require.TestingT
	*Widget
	policy merge.Policy
	merger *merge.Merger
	clock  *clocktesting.FakePassiveClock
}

func newRig(t require.TestingT, policy merge.Policy, stored ...metav1.Condition) *rig {
	r := &rig{TestingT: t, Widget: &Widget{}, policy: policy, clock: clocktesting.NewFakePassiveClock(start)}
	r.Name, r.UID, r.Generation, r.Status.Conditions = "w", "uid-1", 1, stored
	r.policy.Clock = r.clock
	r.restart()
	return r
}

func (r *rig) restart() {
	var err error
	r.merger, err = merge.New(r.policy)
	require.NoError(r, err)
}

func (r *rig) step(d time.Duration) *rig {
	r.clock.SetTime(r.clock.Now().Add(d))
	return r
}

// apply merges, and checks what holds of every merge: it can be repeated, whether or not it was written.
func (r *rig) apply(observed ...metav1.Condition) merge.Result {
	unwritten := r.copy()
	result, err := r.merger.Apply(r.Widget, observed...)
	require.NoError(r, err)
	require.Equal(r, result.Changed, !slices.Equal(unwritten.Status.Conditions, r.Status.Conditions))

	retry, err := r.merger.Apply(unwritten, observed...)
	require.NoError(r, err)
	require.Equal(r, r.Status, unwritten.Status, "a retry gives another list")
	require.Equal(r, result, retry, "a retry gives another result")

	written := r.copy()
	second, err := r.merger.Apply(written, observed...)
	require.NoError(r, err)
	require.Equal(r, r.Status, written.Status, "a second merge changes the list")
	require.Equal(r, merge.Result{RequeueAfter: result.RequeueAfter}, second)
	return result
}

func (r *rig) get(t conditions.Type) metav1.Condition {
	c, _ := conditions.Find(r.Status.Conditions, t)
	return c
}

// is asserts a condition's "Status/Reason".
func (r *rig) is(t conditions.Type, want string) {
	if h, ok := r.TestingT.(*testing.T); ok {
		h.Helper()
	}
	c := r.get(t)
	assert.Equal(r, want, string(c.Status)+"/"+c.Reason, "%s at %v: %s", t, r.clock.Since(start), c.Message)
}

func leaves(types ...conditions.Type) (list []merge.Leaf) {
	for _, t := range types {
		list = append(list, merge.Leaf{Type: t})
	}
	return list
}

func policyOf(leaves []merge.Leaf, rollups ...merge.Rollup) merge.Policy {
	return merge.Policy{Leaves: leaves, Rollups: rollups}
}

// stored dates c and gives it a generation.
func stored(c metav1.Condition, since time.Time, generation int64) metav1.Condition {
	c.LastTransitionTime, c.ObservedGeneration = metav1.NewTime(since), generation
	return c
}
