package reconciletest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/sim/golden"
)

// foreign is the condition that the audit writes, as another controller would.
var foreign = state{"example.com/Audited", "True"}

// checkForeignCondition adds a condition as soon as the object has a list of them.
// It must outlast the creation, an edit, a fault and the recovery.
func checkForeignCondition(a *audit) {
	if len(jsontree.Conditions(statusOf(a.creation.normal.settled))) == 0 {
		return
	}
	a.play(trial{during: " beside another controller's condition", combinesFaults: true}, func(s *scenario) {
		var added bool
		s.listen(func(p pass) {
			if added {
				checkForeignSurvives(s, p)
			} else {
				added = addForeignCondition(s)
			}
		})
		s.begin(afterEdit, undisturbed)
		s.advance(time.Minute, never)

		f := &fault{covers: func(r Request) bool { return isWorthFailing(r, s.object) }}
		s.setFault(f.answer)
		s.wake(byChange)
		s.advance(2*time.Minute, never)
		f.end(s)
		s.wake(byChange)
	})
}

// addForeignCondition reports whether it could.
// The new entry has the fields of one that is there, so that it fits the type.
func addForeignCondition(s *scenario) bool {
	model := jsontree.AsObject(jsontree.At(jsontree.Conditions(statusOf(s.stored())), 0))
	if jsontree.TypeOf(model) == "" {
		return false
	}
	entry := jsontree.Object{"type": foreign.name, "status": foreign.value}
	values := jsontree.Object{"reason": "AsExpected", "message": "", "lastTransitionTime": model["lastTransitionTime"]}
	for name, value := range values {
		if model[name] != nil {
			entry[name] = value
		}
	}
	operations := golden.JSON([]any{jsontree.Object{"op": "add", "path": "/status/conditions/-", "value": entry}})
	patch := client.RawPatch(types.JSONPatchType, []byte(operations))
	owner := client.FieldOwner("another-controller")
	err := s.others.Status().Patch(context.Background(), s.stored().DeepCopy(), patch, owner)
	return err == nil
}

func checkForeignSurvives(s *scenario, p pass) {
	for _, write := range p.changes {
		had := Request(write.Request).concerns(s.object) && slices.Contains(statesOf(write.Before), foreign)
		if had && write.After != nil && !slices.Contains(statesOf(write.After), foreign) {
			s.report(failure{
				check:   KeepsOtherConditions,
				request: Request(write.Request),
				problem: fmt.Sprintf("another controller set %s to True, and %q removed or changed that",
					foreign.name, Request(write.Request)),
				fix: "Set and remove your own conditions by type, as meta.SetStatusCondition does, " +
					"and never replace the list. If the schema allows no other type, excuse this in Setup.Excuse.",
			})
		}
	}
}
