package reconciletest

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/condkit/condkit/internal/sim/fakeapi"
)

// checkNotFound makes the requests of a stage meet a NotFound where a cluster would: a get of a new child that has
// yet to reach the cache, and a clean-up of what someone else has just deleted. For other objects that are gone,
// see checkDependencies and checkVanishingChildren.
func checkNotFound(a *audit, st stage) {
	for _, r := range st.requests {
		isWritten := slices.ContainsFunc(st.writes, func(write fakeapi.Change) bool {
			return Request(write.Request) == r
		})
		cleansUp := isWritten && (r.Verb == "delete" || r.isEdit() && st.since == inCleanUp)
		switch {
		case r.concerns(a.object) || r.Subresource != "":
		// The reconciler will meet an AlreadyExists. If it does not get over errors, that has been said.
		case r.Verb == "get" && st.creates(r) && !a.findings.has(Recovers):
			t := trial{failing: r, during: " after a stale read of " + r.target()}
			a.play(t, func(s *scenario) { checkLaggingChild(s, st, r) })
		case cleansUp:
			t := trial{failing: r, during: fmt.Sprintf(" after %q met a NotFound", r), removesObjects: true}
			a.play(t, func(s *scenario) { checkAlreadyGone(s, st, r) })
		}
	}
}

func checkLaggingChild(s *scenario, st stage, get Request) {
	var lagged atomic.Bool
	difference := st.play(s, func() {
		s.setFault(func(r Request) error {
			if r != get || s.find(get) == nil || lagged.Swap(true) {
				return nil
			}
			s.queue.Add(s.queue.request) // the cache catches up, and that is an event
			resource := schema.GroupResource{Group: get.Group, Resource: strings.ToLower(get.Kind) + "s"}
			return apierrors.NewNotFound(resource, get.Name)
		})
	})
	looped := s.checkLoop()
	if difference != "" && lagged.Load() && !looped {
		s.report(failure{
			check:   SurvivesStaleRead,
			request: get,
			problem: fmt.Sprintf("%q met a NotFound once, just after its creation, and %s later, %s",
				get, anHour, difference),
			fix: "A cache shows a new child only after a while. Do not take one NotFound for its loss, " +
				"and take AlreadyExists for success. " +
				"If the reconciler does not read it from a cache, excuse this in Setup.Excuse.",
		})
	}
}

func checkAlreadyGone(s *scenario, st stage, r Request) {
	difference := st.play(s, func() { deleteJustBefore(s, r) })
	looped := s.checkLoop()
	if difference != "" && !looped {
		s.report(failure{
			check:   st.recovery,
			request: r,
			problem: fmt.Sprintf("%s was deleted just before %q, and %s later, %s", r.target(), r, anHour, difference),
			fix:     "What is gone needs no clean-up, so take NotFound for success, as client.IgnoreNotFound does.",
		})
	}
}
