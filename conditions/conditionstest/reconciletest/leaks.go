package reconciletest

import (
	"fmt"
)

// This file holds the checks that only Service.Holds makes possible. What a disturbance makes twice is in undone.go.

const findBeforeCreating = "Give what you create outside the cluster a name or a tag that follows from the object, " +
	"and look for that before creating it."

// checkFreshFakes stops the audit if a scenario starts with what an earlier one has made.
func checkFreshFakes(s *scenario) {
	a := s.audit
	if a.startHoldings == nil {
		a.startHoldings = s.startHoldings
	}
	if surplus := s.startHoldings.surplus(a.startHoldings); surplus != "" {
		err := fmt.Errorf("at the start of a scenario, %s; make the fake afresh in Setup.Reset", surplus)
		s.abort("Setup.Services", err)
	}
}

// checkRepeatedCalls fails a reconciler that makes another thing on each pass. It reports whether the audit can go on.
func checkRepeatedCalls(s *scenario) bool {
	var grown string
	for range 2 {
		before := s.holdings()
		if len(before) == 0 {
			return true
		}
		s.wake(byChange)
		grown = s.holdings().exceeding(before)
		if grown == "" {
			return true
		}
	}
	s.report(failure{
		check:   Settles,
		request: requestOfHolds(grown),
		problem: "each repeated pass makes something, though nothing has changed: " + s.holdings().describe(grown),
		fix:     findBeforeCreating,
	})
	return false
}

// checkLeaks follows an undisturbed deletion. The services must hold no more than before the object was created.
func checkLeaks(s *scenario) {
	surplus := s.await(func() string { return s.holdings().surplus(s.startHoldings) })
	if surplus != "" {
		s.report(failure{
			check:   CleansUp,
			request: requestOfHolds(s.holdings().exceeding(s.startHoldings)),
			problem: fmt.Sprintf("%s after the object was deleted, %s", anHour, surplus),
			fix: "Add a finalizer before creating anything outside the cluster, " +
				"and remove it once all of that is gone. " +
				"If it is meant to outlive the object, excuse this in Setup.Excuse.",
		})
	}
}

// checkEarlyDeletions ends the process after each call of a service, and deletes the object if it has no finalizer yet.
// usual is what an undisturbed deletion leaves.
func checkEarlyDeletions(a *audit, usual holdings) {
	if len(usual) == 0 {
		return
	}
	for _, call := range a.creation.calls {
		a.play(trial{during: " after an early deletion", removesObjects: true}, func(s *scenario) {
			var deleted bool
			s.begin(fromTheStart, func() {
				crashAfterCall(s, call, func() {
					deleted = s.stored() != nil && len(s.stored().GetFinalizers()) == 0
					if deleted {
						s.remove(s.object)
					}
				})
			})
			s.advance(a.creation.restsAfter, func() bool { return s.crashed == nil })
			if !deleted {
				return
			}
			surplus := s.await(func() string { return s.holdings().surplus(usual) })
			if surplus != "" {
				s.report(failure{
					check:   CleansUp,
					request: call.Request,
					problem: fmt.Sprintf("the process died after %q, the object was deleted before it had a finalizer, "+
						"and %s later, %s", call.Request, anHour, surplus),
					fix: "Store the finalizer before creating anything outside the cluster. " +
						"With a Publisher, Flush does that.",
				})
			}
		})
	}
}
