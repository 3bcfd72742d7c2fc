package reconciletest

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
)

// maxRepeats bounds how often one request is interrupted, since a reconciler that works on a schedule never stops writing.
const maxRepeats = 40

const (
	newLosesFakes = " If Setup.New makes the fake of an outside service, the crash has lost that too: make it in Setup.Reset."
	resumeWork    = "Let each pass work out the whole status from what exists, and not from what it has just done or remembers. " +
		"Take AlreadyExists for success, and record a step as done only after it is."
	distrustCache = "Write the object with Update or with an optimistic lock, so that a pass which read an old version is refused, " +
		"and give children fixed names. If the reconciler never reads its object from a cache, excuse this in Setup.Excuse."
)

// stage is a part of the object's life that can be played again.
type stage struct {
	writes []fakeapi.Change // those of the undisturbed run
	// play calls disturb just before the stage begins. It says how the end differs from the undisturbed one, or returns "".
	play func(c *controller, disturb func()) string
	// A crash that changes the end fails check, and fix says what to do.
	check Check
	fix   string
}

// creation is the stage from the first pass until the reconciler rests.
func (a *audit) creation() stage {
	end := newEnding(&a.normal, a.ends)
	sample := func(runs int) {
		for range runs {
			a.scenario(trial{}, func(c *controller) {
				c.server.Skip(101 * len(end.samples))
				a.rest(c)
				end.add(c.stored())
			})
		}
	}
	sample(1)
	var confirmed bool
	return stage{writes: a.writes, check: SurvivesCrash, fix: resumeWork, play: func(c *controller, disturb func()) string {
		disturb()
		a.rest(c)
		c.advance(patience, func() bool { return end.difference(c.stored()) == "" })
		if end.difference(c.stored()) != "" && !confirmed {
			confirmed = true
			sample(confirmingRuns)
		}
		return end.difference(c.stored())
	}}
}

// checkInterruptions plays a stage again for each of its writes: with a crash after it, and with a stale read after it.
func (a *audit) checkInterruptions(s stage) {
	repeats := map[fakeapi.Request]int{}
	var ofObject int
	for i, write := range s.writes {
		isOfObject := Request(write.Request).concerns(a.object)
		if isOfObject {
			ofObject++
		}
		if repeats[write.Request] > 0 && movesOnlyTimes(write) || repeats[write.Request] == maxRepeats {
			continue
		}
		repeats[write.Request]++
		a.checkCrash(s, i+1)
		if isOfObject {
			a.checkStaleRead(s, ofObject)
		}
	}
}

var errCrashed = errors.New("the process has died")

// checkCrash ends the process after the nth write of a stage.
func (a *audit) checkCrash(s stage, n int) {
	a.scenario(trial{during: " after a crash"}, func(c *controller) {
		var last Request
		var left atomic.Int64 // writes until the crash, as of the start of the pass
		left.Store(int64(n))
		difference := s.play(c, func() {
			// A goroutine cannot be killed. So the pass runs on, but its context ends and no request gets through.
			c.setFault(func(Request) error {
				if writes, _ := sortOut(c.server.Changes()); int64(len(writes)) < left.Load() {
					return nil
				}
				c.stop()
				return errCrashed
			})
			c.crashed = func(p pass) bool {
				if left.Add(-int64(len(p.changes))) > 0 {
					return false
				}
				last, c.crashed = Request(p.changes[len(p.changes)-1].Request), nil
				c.setFault(nil)
				return true
			}
		})
		if !a.checkLoop(c) && difference != "" && last != (Request{}) {
			a.report(c, failure{
				check: s.check, request: last, fix: s.fix + newLosesFakes,
				problem: fmt.Sprintf("the process died after write %d, %q, and %s after a new one started, %s", n, last, golden.Duration(patience), difference),
			})
		}
	})
}

// checkStaleRead follows the nth write of the object in a stage with a pass that reads the version before it.
//
// Only the first read of that pass is stale. The client stands for the API reader too, with which a careful reconciler looks again.
func (a *audit) checkStaleRead(s stage, n int) {
	a.scenario(trial{during: " after a stale read"}, func(c *controller) {
		var writes []fakeapi.Change
		difference := s.play(c, func() {
			c.listen(func(p pass) {
				before := len(writes)
				writes = append(writes, slices.DeleteFunc(slices.Clone(p.changes), func(w fakeapi.Change) bool { return !Request(w.Request).concerns(c.object) })...)
				if before < n && n <= len(writes) {
					c.stale = writes[n-1].Before
					c.queue.Add(c.queue.request)
				}
			})
		})
		if !a.checkLoop(c) && difference != "" && n <= len(writes) {
			write := Request(writes[n-1].Request)
			a.report(c, failure{
				check: SurvivesStaleRead, request: write, fix: distrustCache,
				problem: fmt.Sprintf("one pass read the object as it was before its write %d, %q, and %s later, %s", n, write, golden.Duration(patience), difference),
			})
		}
	})
}
