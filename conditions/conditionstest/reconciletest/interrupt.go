package reconciletest

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/condkit/condkit/internal/sim/fakeapi"
)

// maxRepeats bounds how often one request is interrupted, since work on a schedule never stops.
const maxRepeats = 40

const (
	newLosesFakes = " If Setup.New makes the fake of an outside service, the crash has lost that too: " +
		"make it in Setup.Reset."
	distrustCache = "Write the object with Update or with an optimistic lock, " +
		"so that a pass which read an old version is refused, and give children fixed names. " +
		"If the reconciler never reads its object from a cache, excuse this in Setup.Excuse."
)

// checkInterruptions plays a stage again for each of its writes: with a crash after it, and with a stale read after it.
func checkInterruptions(a *audit, st stage) {
	repeats := map[fakeapi.Request]int{}
	var ofObject int
	for i, write := range st.writes {
		isOfObject := Request(write.Request).concerns(a.object)
		if isOfObject {
			ofObject++
		}
		if repeats[write.Request] > 0 && movesOnlyTimes(write) || repeats[write.Request] == maxRepeats {
			continue
		}
		repeats[write.Request]++
		a.play(trial{during: " after a crash"}, func(s *scenario) { checkCrash(s, st, i+1) })
		if isOfObject {
			a.play(trial{during: " after a stale read"}, func(s *scenario) { checkStaleRead(s, st, ofObject) })
		}
	}
}

var errCrashed = errors.New("the process has died")

// checkCrash ends the process after the nth write of a stage.
func checkCrash(s *scenario, st stage, n int) {
	var last Request
	var left atomic.Int64 // writes until the crash, as of the start of the pass
	left.Store(int64(n))
	difference := st.play(s, func() {
		// A goroutine cannot be killed. So the pass runs on, but its context ends and no request gets through.
		s.setFault(func(Request) error {
			writes, _ := sortOut(s.server.Changes())
			if int64(len(writes)) < left.Load() {
				return nil
			}
			s.stop()
			return errCrashed
		})
		s.crashed = func(p pass) bool {
			left.Add(-int64(len(p.changes)))
			if left.Load() > 0 {
				return false
			}
			last = Request(p.changes[len(p.changes)-1].Request)
			s.crashed = nil
			s.setFault(nil)
			return true
		}
	})
	looped := s.checkLoop()
	if !looped && difference != "" && last != (Request{}) {
		s.report(failure{
			check:   st.check,
			request: last,
			problem: fmt.Sprintf("the process died after write %d, %q, and %s after a new one started, %s",
				n, last, anHour, difference),
			fix: st.fix + newLosesFakes,
		})
	}
}

// checkStaleRead follows the nth write of the object in a stage with a pass that reads the version before it.
//
// Only the first read of that pass is stale. The client stands for the API reader too,
// with which a careful reconciler looks again.
func checkStaleRead(s *scenario, st stage, n int) {
	var writes []fakeapi.Change
	isOfAnother := func(write fakeapi.Change) bool { return !Request(write.Request).concerns(s.object) }
	difference := st.play(s, func() {
		s.listen(func(p pass) {
			before := len(writes)
			writes = append(writes, slices.DeleteFunc(slices.Clone(p.changes), isOfAnother)...)
			if before < n && n <= len(writes) {
				s.stale = writes[n-1].Before
				s.queue.Add(s.queue.request)
			}
		})
	})
	looped := s.checkLoop()
	if !looped && difference != "" && n <= len(writes) {
		write := Request(writes[n-1].Request)
		s.report(failure{
			check:   SurvivesStaleRead,
			request: write,
			problem: fmt.Sprintf("one pass read the object as it was before its write %d, %q, and %s later, %s",
				n, write, anHour, difference),
			fix: distrustCache,
		})
	}
}
