package reconciletest

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
)

// Timeline runs a reconciler on a simulated clock, and records what becomes of its object in the format of a
// [conditionstest.Timeline]. A write wakes the reconciler, requeues and timers fire, and a returned error backs off.
//
// A panic, a hot loop or a timer on the wall clock fails the test, and the remaining steps then do nothing.
// A Timeline is for one goroutine.
type Timeline struct {
	t       conditionstest.T
	c       *controller
	record  golden.Record
	started bool
	wrote   bool          // the last thing that happened was a pass that wrote
	wait    time.Duration // what the timer had to run after that pass
	failed  bool
}

// NewTimeline fills the cluster and sets the clock to 2025-01-01T00:00:00Z.
// The reconciler starts with the first step that needs it, so a call of [Timeline.Fail] may come before that.
func NewTimeline(t conditionstest.T, s Setup) *Timeline {
	t.Helper()
	tl := &Timeline{t: t}
	if err := s.validate(); err != nil {
		tl.fail("%v", err)
		return tl
	}
	tl.c = newController(s, fakeapi.NewKinds(s.Scheme), time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC))
	tl.c.onPass, tl.c.onEdit = tl.recordPass, func() { tl.recordEdit("edit") }
	tl.recordEdit("start")
	tl.check()
	if cleaner, ok := t.(interface{ Cleanup(func()) }); ok {
		cleaner.Cleanup(func() { tl.c.stop() })
	}
	return tl
}

// Reconcile wakes the reconciler, as a resync would, and runs it until it rests. No time passes.
func (tl *Timeline) Reconcile() {
	tl.t.Helper()
	wasRunning := tl.started
	tl.step(func() {
		if wasRunning {
			tl.c.wake(byChange)
		}
	})
}

// Advance moves the clock on by d, and runs each pass that falls due on the way.
func (tl *Timeline) Advance(d time.Duration) {
	tl.t.Helper()
	if d < 0 {
		tl.fail("cannot advance by %v: time only goes forward", d)
	}
	tl.step(func() { tl.c.advance(d, func() bool { return tl.problem() != "" }) })
}

// Edit changes the cluster as a user or another controller would. A change wakes the reconciler,
// unless a predicate refuses it. An error from edit fails the test.
func (tl *Timeline) Edit(edit func(context.Context, client.Client) error) {
	tl.t.Helper()
	if edit == nil {
		tl.fail("Edit needs a function")
	}
	tl.step(func() {
		tl.c.edit(func() { tl.c.abort("the edit at "+golden.Duration(tl.c.elapsed()), edit(tl.c.ctx, tl.c.others)) })
	})
}

// Fail shows fault each later request of the reconciler, and fails those for which it returns an error.
// An error from k8s.io/apimachinery/pkg/api/errors is the server's answer, and any other is a broken connection.
// For a call of a [Service], it is what Call returns.
// Nil ends the fault. Neither wakes the reconciler.
func (tl *Timeline) Fail(fault func(Request) error) {
	if !tl.failed {
		tl.c.setFault(fault)
	}
}

// Restart stops the reconciler for downtime, and starts a new one with an empty queue.
func (tl *Timeline) Restart(downtime time.Duration) {
	tl.t.Helper()
	if downtime < 0 {
		tl.fail("cannot be down for %v: time only goes forward", downtime)
	}
	tl.step(func() {
		tl.c.clock.SetTime(tl.Now().Add(downtime))
		tl.c.boot(byRestart)
	})
}

// Note puts a comment into the record.
func (tl *Timeline) Note(text string) { tl.record.Note(text) }

// Now returns the simulated time.
func (tl *Timeline) Now() time.Time {
	if tl.c == nil {
		return time.Time{}
	}
	return tl.c.clock.Now()
}

// Object returns a copy of the stored object, in its Go type if the scheme has one.
// It returns nil if the object is gone.
func (tl *Timeline) Object() client.Object {
	if tl.c == nil || tl.c.stored() == nil {
		return nil
	}
	return tl.c.kinds.Typed(tl.c.stored())
}

// Err returns the error that the last pass returned. Errors are not part of the record.
func (tl *Timeline) Err() error {
	if tl.c == nil {
		return nil
	}
	return tl.c.last.err
}

// String returns the record so far, as [Timeline.Golden] would write it.
func (tl *Timeline) String() string { return tl.record.Text(golden.Options{}) }

// Golden asserts that the record so far is the one in the file at path. Missing files and updating are
// as for [conditionstest.Golden]. A timeline that has failed is neither compared nor written.
func (tl *Timeline) Golden(path string, o conditionstest.GoldenOptions) bool {
	tl.t.Helper()
	return !tl.failed && tl.record.CompareFile(tl.t, path, golden.Options(o))
}

// step starts the reconciler if need be, and then runs do.
func (tl *Timeline) step(do func()) {
	tl.t.Helper()
	if !tl.failed && !tl.started {
		tl.started = true
		tl.c.boot(byChange)
		tl.check()
	}
	if !tl.failed {
		do()
		tl.check()
	}
}

func (tl *Timeline) recordPass(p pass) {
	if p.stack != nil {
		tl.c.abort("the pass at "+golden.Duration(tl.c.elapsed()), fmt.Errorf("%w\n%s", p.err, p.stack))
	}
	e := golden.Event{At: tl.c.elapsed(), Cause: p.cause, Passes: 1, RequeueAfter: tl.c.queue.wait()}
	changesStatus := tl.compare(&e)
	e.Wrote = changesStatus || len(p.changes) > 0
	// As in a timeline over a policy, the pass that a write wakes is left out if it writes nothing.
	// It is shown if it drops or delays the timer, or the record would promise a pass that does not come.
	followsWrite := tl.wrote && tl.c.streak > 1
	losesTimer := tl.wait > 0 && (e.RequeueAfter == 0 || e.RequeueAfter > tl.wait)
	if e.Wrote || !followsWrite || losesTimer {
		tl.record.Append(e)
	}
	tl.wrote, tl.wait = e.Wrote, e.RequeueAfter
}

func (tl *Timeline) recordEdit(cause string) {
	e := golden.Event{At: tl.c.elapsed(), Cause: cause}
	changesObject := tl.compare(&e)
	if changesObject || cause == "edit" {
		tl.record.Append(e)
	}
	tl.wrote = false
}

func (tl *Timeline) compare(e *golden.Event) bool {
	stored := tl.c.stored()
	if stored == nil {
		return tl.record.Compare(e, 0, nil)
	}
	return tl.record.Compare(e, stored.GetGeneration(), statusOf(stored))
}

// problem returns why the timeline cannot go on, or "".
func (tl *Timeline) problem() string {
	switch c := tl.c; {
	case c.err != nil:
		return c.err.Error()
	case c.wallClock.found() != "":
		return c.wallClock.found() + ". " + useTheClock
	case c.loop != nil:
		return fmt.Sprintf("the reconciler does not settle at %s: it ran %d times in a row. One pass of the loop:\n%s",
			golden.Duration(c.elapsed()), c.streak, c.loop.describe())
	}
	return ""
}

func (tl *Timeline) check() {
	tl.t.Helper()
	switch problem := tl.problem(); {
	case problem == "":
	case tl.c.loop != nil: // the record would show every pass of it
		tl.fail("%s", problem)
	default:
		tl.fail("%s\n%s", problem, tl)
	}
}

// fail reports the first failure.
func (tl *Timeline) fail(format string, args ...any) {
	tl.t.Helper()
	if !tl.failed {
		tl.failed = true
		tl.t.Errorf("reconciletest: "+format, args...)
	}
}
