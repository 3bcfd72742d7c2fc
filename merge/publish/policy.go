package publish

import (
	"maps"
	"math"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/merge"
)

// policyTypes sorts the types of a policy by what a write has to know about them.
type policyTypes struct {
	own, rollups map[string]bool
	// read are the types that a merge depends on whatever it observes.
	read map[string]bool
}

func typesOf(policy merge.Policy) policyTypes {
	t := policyTypes{own: map[string]bool{}, rollups: map[string]bool{}, read: map[string]bool{}}
	for _, leaf := range policy.Leaves {
		t.own[leaf.Type.String()] = true
		for _, blocker := range leaf.BlockedBy {
			t.read[blocker.String()] = true
		}
	}
	for _, rollup := range policy.Rollups {
		t.rollups[rollup.Type.String()] = true
		for _, input := range rollup.From {
			t.read[input.String()] = true
		}
	}
	if ready := string(conditions.Ready); len(t.rollups) == 0 && t.own[ready] {
		t.rollups[ready] = true // it speaks for the whole object, though it is observed
	}
	maps.Copy(t.own, t.rollups)
	maps.Copy(t.read, t.rollups)
	return t
}

func conditionsOf(obj any) ([]metav1.Condition, access.Limits) {
	list, err := access.Find(obj)
	if err != nil {
		return nil, access.Limits{}
	}
	stored, _ := list.Read() // a malformed list has failed the merge already
	return stored, list.Limits()
}

func (t policyTypes) ownIn(obj any) (own []metav1.Condition) {
	stored, _ := conditionsOf(obj)
	for _, c := range stored {
		if t.own[c.Type] {
			own = append(own, c)
		}
	}
	return own
}

// followRollups raises status.observedGeneration to the oldest roll-up's. It
// lowers it only after a restore, or two writers could move it to and fro for ever.
func (t policyTypes) followRollups(obj metav1.Object, observedAt int64) {
	current, has := access.ObservedGeneration(obj)
	if !has || len(t.rollups) == 0 {
		return
	}
	stored, omits := conditionsOf(obj)
	oldest := int64(math.MaxInt64)
	for _, c := range stored {
		if t.rollups[c.Type] {
			oldest = min(oldest, c.ObservedGeneration)
		}
	}
	if omits.NoGeneration {
		oldest = observedAt
	}
	if oldest > current || current > obj.GetGeneration() {
		access.SetObservedGeneration(obj, oldest)
	}
}
