package reconciletest

import (
	"fmt"
	"sync"

	"github.com/condkit/condkit/internal/sim/fakeapi"
)

// conflictingPasses is how many passes meet a conflict. The reconciler's own writes may wake it for a few.
const conflictingPasses = 5

// checkConflicts lets another writer get in just before each update and patch of a stage.
// The server decides, so a request that names no resourceVersion goes through, as it would in a cluster.
func checkConflicts(a *audit, st stage) {
	for _, r := range st.edits() {
		a.play(trial{failing: r, during: fmt.Sprintf(" while %q meets conflicts", r)}, func(s *scenario) {
			difference := st.play(s, func() { raceWith(s, r) })
			looped := s.checkLoop()
			if difference != "" && !looped {
				s.report(failure{
					check:   st.recovery,
					request: r,
					problem: fmt.Sprintf("another writer got in before %q %s, and %s later, %s",
						r, st.since, anHour, difference),
					fix: "Return a Conflict like any other error, or a RequeueAfter, and do the work again. " +
						"The other write wakes the reconciler only if it is to a child with an owner reference, " +
						"or gets past the predicates.",
				})
			}
		})
	}
}

// raceWith changes the object that r names before the first such request of a pass. A retry within the pass succeeds.
func raceWith(s *scenario, r Request) {
	var (
		mu     sync.Mutex
		passes int
		raced  fakeapi.Change // of the present pass
	)
	s.setFault(func(made Request) error {
		mu.Lock()
		defer mu.Unlock()
		if made == r && raced.After == nil && passes < conflictingPasses {
			passes++
			raced = s.server.Touch(fakeapi.Request(r))
		}
		return nil
	})
	s.listen(func(pass) {
		mu.Lock()
		defer mu.Unlock()
		isWatched := raced.After != nil && (r.concerns(s.object) || owns(s.stored(), raced.After))
		if isWatched && s.wakes(raced) {
			s.queue.Add(s.queue.request)
		}
		raced = fakeapi.Change{}
	})
}
