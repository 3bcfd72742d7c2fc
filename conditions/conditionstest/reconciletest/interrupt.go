package reconciletest

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/condkit/condkit/internal/sim/fakeapi"
)

const (
	newLosesFakes = " If Setup.New makes the fake of an outside service, the crash has lost that too: " +
		"make it in Setup.Reset."
	distrustCache = "Write the object with Update or with an optimistic lock, " +
		"so that a pass which read an old version is refused, and give children fixed names. " +
		"If the reconciler never reads its object from a cache, excuse this in Setup.Excuse."
)

// checkInterruptions plays a stage again with a crash after each call and each write,
// and with a stale read after each write of the object.
func checkInterruptions(a *audit, st stage) {
	crash := trial{during: " after a crash"}
	for _, call := range st.calls {
		a.play(crash, func(s *scenario) {
			checkCrash(s, st, "a call", func(whileDown func(Request)) {
				crashAfterCall(s, call, func() { whileDown(call.Request) })
			})
		})
	}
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
		a.play(crash, func(s *scenario) {
			checkCrash(s, st, fmt.Sprint("write ", i+1), func(whileDown func(Request)) {
				crashAfterWrite(s, i+1, whileDown)
			})
		})
		if isOfObject {
			a.play(trial{during: " after a stale read"}, func(s *scenario) { checkStaleRead(s, st, ofObject) })
		}
	}
}

var errCrashed = errors.New("the process has died")

// crashWhen ends the process once isDead holds, and calls whileDown before a new one starts.
// A goroutine cannot be killed. So the pass runs on, but its context ends and no request gets through.
func crashWhen(s *scenario, isDead func() bool, onRequest func(Request), whileDown func()) {
	s.setFault(func(r Request) error {
		if isDead() {
			s.stop()
			return errCrashed
		}
		onRequest(r)
		return nil
	})
	s.crashed = func() bool {
		if !isDead() {
			return false
		}
		s.crashed = nil
		s.setFault(nil)
		whileDown()
		return true
	}
}

// crashAfterWrite ends the process after its nth write, and calls whileDown.
func crashAfterWrite(s *scenario, n int, whileDown func(Request)) {
	var earlier atomic.Int64 // the writes of the passes that have ended
	s.listen(func(p pass) { earlier.Add(int64(len(p.changes))) })
	writes := func() []fakeapi.Change {
		ofPass, _ := sortOut(s.server.Changes())
		return ofPass
	}
	isDead := func() bool { return int(earlier.Load())+len(writes()) >= n }
	crashWhen(s, isDead, func(Request) {}, func() {
		last := writes()[len(writes())-1]
		whileDown(Request(last.Request))
	})
}

// crashAfterCall ends the process once the service has served a call, and before the reconciler can act on the answer.
func crashAfterCall(s *scenario, call occurrence, whileDown func()) {
	var made atomic.Int64
	count := func(r Request) {
		if r == call.Request {
			made.Add(1)
		}
	}
	crashWhen(s, func() bool { return int(made.Load()) >= call.ordinal }, count, whileDown)
}

// checkCrash plays a stage in which crash ends the process. It gives its argument the last request.
func checkCrash(s *scenario, st stage, what string, crash func(whileDown func(Request))) {
	var last Request
	difference := st.playExactly(s, func() { crash(func(r Request) { last = r }) })
	looped := s.checkLoop()
	if looped || difference == "" || last == (Request{}) {
		return
	}
	fix := st.fix
	if last.isCall() && st.since != inCleanUp {
		fix = findBeforeCreating + " " + fix
	}
	s.report(failure{
		check:   st.survival,
		request: last,
		problem: fmt.Sprintf("the process died after %s, %q, and %s after a new one started, %s",
			what, last, anHour, difference),
		fix: fix + newLosesFakes,
	})
}

// checkStaleRead follows the nth write of the object in a stage with a pass that reads the version before it.
//
// Only the first read of that pass is stale. The client stands for the API reader too,
// with which a careful reconciler looks again.
func checkStaleRead(s *scenario, st stage, n int) {
	var writes []fakeapi.Change
	isOfAnother := func(write fakeapi.Change) bool { return !Request(write.Request).concerns(s.object) }
	difference := st.playExactly(s, func() {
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
