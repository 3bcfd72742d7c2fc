package reconciletest

import (
	"context"
	"errors"
	"slices"

	"github.com/condkit/condkit/internal/sim/builtin"
	"github.com/condkit/condkit/internal/sim/fakeapi"
)

// checkEdit changes the spec of the settled object: once in peace, and then with all that can go wrong on the way.
func checkEdit(a *audit) {
	if a.setup.Edit == nil && !builtin.CountsGenerations(a.creation.normal.settled.GroupVersionKind()) {
		return
	}
	edited := &baseline{since: afterEdit}
	var settled bool
	a.play(trial{during: " " + string(afterEdit)}, func(s *scenario) {
		edited.record(s)
		settled = checkRest(s, edited) && !edited.loops && s.stored() != nil
		edited.settle(s)
		if a.setup.Edit != nil {
			checkAcknowledged(s, &edited.normal)
		}
	})
	if !settled {
		return
	}
	// If the edit only changes the status, with the requests of a pass at rest, each of its faults has been played.
	isOfStatus := func(write fakeapi.Change) bool { return write.Request.Subresource == "status" }
	changesMore := len(slices.DeleteFunc(slices.Clone(edited.writes), isOfStatus)) > 0
	if changesMore || len(a.setup.Services) > 0 || len(without(edited.requests, a.creation.restRequests)) > 0 {
		checkFaults(a, edited)
	}
	checkDroppedCalls(a, edited)
	checkStage(a, stageOf(a, edited))
	checkVanishingChildren(a, edited)
	checkStalledRollOuts(a, edited)
}

// editSpec applies Setup.Edit to the object, or else gives it a new generation.
func editSpec(s *scenario) {
	before := s.stored()
	if s.setup.Edit == nil || before == nil {
		raiseGeneration(s)
		return
	}
	s.edit(func() {
		obj := s.kinds.Typed(before)
		s.setup.Edit(obj)
		s.abort("Setup.Edit", s.others.Update(context.Background(), obj))
		if s.stored() == before {
			s.abort("Setup.Edit", errors.New("it changed neither the spec nor the metadata"))
		}
		s.playOthers() // the object may be a workload, and the predicates may let no pass follow
	})
}
