package conditionstest

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/internal/sim/golden"
	"github.com/condkit/condkit/merge"
)

// maxRequeues bounds one Advance.
const maxRequeues = 100_000

type fakeClock interface {
	clock.PassiveClock
	SetTime(time.Time)
}

// Timeline plays a controller's life against one object on a simulated clock,
// and records each pass, write and requeue.
//
// The object stands for what the API server stores. Assert on it between steps,
// or change it as a user or another controller would; that is recorded as an edit.
//
// A write wakes a real controller, so after each one the pass runs again, and
// must change nothing. After a failure the remaining steps do nothing.
// A Timeline is for one goroutine.
type Timeline struct {
	t      T
	obj    metav1.Object
	merger *merge.Merger
	clock  fakeClock
	start  time.Time

	pass      func(*merge.Merger) (merge.Result, error)
	requeueAt time.Time // zero when none is due
	lint      func(what string) bool

	record golden.Record
	failed bool
}

// NewTimeline starts a timeline for obj, which it changes in place. If the
// policy has a fake clock, one with a SetTime method, the timeline moves that.
// Otherwise it uses its own, which starts at 2025-01-01T00:00:00Z.
func NewTimeline(t T, policy merge.Policy, obj metav1.Object) *Timeline {
	t.Helper()
	fake, ok := policy.Clock.(fakeClock)
	if !ok {
		fake = clocktesting.NewFakePassiveClock(time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC))
	}
	policy.Clock = fake
	tl := &Timeline{t: t, obj: obj, clock: fake, start: fake.Now()}
	if tl.boot(policy) {
		tl.noteChanges("start")
	}
	return tl
}

// Now returns the simulated time.
func (tl *Timeline) Now() time.Time { return tl.clock.Now() }

// Note puts a comment into the record.
func (tl *Timeline) Note(text string) {
	tl.record.Note(text)
}

// LintEachWrite applies [PassesLint] to the object after each write from here
// on, at the simulated time and with the polarities that the policy declares.
func (tl *Timeline) LintEachWrite(level lint.Level, o lint.Options) {
	if tl.failed {
		return
	}
	policy := tl.merger.Policy()
	given := o.Types
	o.Types = nil
	for _, leaf := range policy.Leaves {
		o.Types = append(o.Types, leaf.Type)
	}
	for _, rollup := range policy.Rollups {
		o.Types = append(o.Types, rollup.Type)
	}
	o.Types = append(o.Types, given...)
	tl.lint = func(what string) bool {
		tl.t.Helper()
		o.Now = tl.Now()
		return passesLint(tl.t, what, tl.obj, level, o)
	}
}

// Observe runs a pass that makes these observations. Requeues and restarts make
// them again, until the next Observe or Reconcile.
func (tl *Timeline) Observe(observed ...metav1.Condition) {
	tl.t.Helper()
	observed = slices.Clone(observed)
	tl.Reconcile(func(m *merge.Merger) (merge.Result, error) { return m.Apply(tl.obj, observed...) })
}

// Reconcile is Observe for a pass that does its own merging: one that looks
// afresh each time, sets other status fields, or uses [merge.ApplyList]. It must
// leave its result in the timeline's object. An error from it fails the test.
func (tl *Timeline) Reconcile(pass func(*merge.Merger) (merge.Result, error)) {
	tl.t.Helper()
	if pass == nil {
		tl.fail("conditionstest: Reconcile needs a function")
	}
	tl.pass = pass
	if tl.noteChanges("edit") {
		tl.run("observe")
	}
}

// Advance moves the clock on by d. On the way, and at its end, it runs the last
// pass again whenever that pass's RequeueAfter falls due.
func (tl *Timeline) Advance(d time.Duration) {
	tl.t.Helper()
	if d < 0 {
		tl.fail("conditionstest: cannot advance by %v: time only goes forward", d)
	}
	if !tl.noteChanges("edit") {
		return
	}
	end := tl.Now().Add(d)
	for n := 0; !tl.failed && !tl.requeueAt.IsZero() && !tl.requeueAt.After(end); n++ {
		if n == maxRequeues {
			tl.fail("conditionstest: advancing by %v takes more than %d requeues; take a shorter step, or requeue less often", d, maxRequeues)
			return
		}
		if tl.requeueAt.After(tl.Now()) { // the test may have moved its own clock
			tl.clock.SetTime(tl.requeueAt)
		}
		tl.run("requeue")
	}
	if end.After(tl.Now()) {
		tl.clock.SetTime(end)
	}
}

// Restart stops the controller for downtime. It then runs the last pass, if
// there was one, with a new Merger that knows only what the object holds.
func (tl *Timeline) Restart(downtime time.Duration) {
	tl.t.Helper()
	if downtime < 0 {
		tl.fail("conditionstest: cannot be down for %v: time only goes forward", downtime)
	}
	if !tl.noteChanges("edit") || !tl.boot(tl.merger.Policy()) {
		return
	}
	tl.clock.SetTime(tl.Now().Add(downtime))
	if tl.pass == nil {
		tl.record.Append(golden.Event{At: tl.elapsed(), Cause: "restart"})
		return
	}
	tl.run("restart")
}

// String returns the record so far, as [Timeline.Golden] would write it.
//
// After a header, each event is one line: the time since the start, a cause, and for a pass its outcome.
// The pass that a write wakes is left out if it writes nothing and does not put off the timer.
//
//	start                      what the object held at first, if anything
//	edit                       a change made by the test or by other controllers
//	observe, requeue, restart  a pass that a step or a change, a timer, or a restart caused;
//	                           then "write" or "no write", and "requeue in …" if a timer is running
//	requeue x10                ten requeues in a row that wrote nothing and asked for the same delay, at the time of the last
//	# text                     a note, which is compared like the rest
//
// Under an event stands what changed in the object, in stored order, and last what was removed.
//
//	Ready: True -> False (Timeout)  a transition; either side may be "absent"
//	Ready: False (NotFound)         the same status with another reason, message or generation
//	… gen 2                         the condition's observedGeneration, unless it has none
//	… time moved                    lastTransitionTime changed and the status did not
//	| text                          a line of the whole message, with times as <time>; none if it is empty
//	Ready.ansibleResult.ok: 3       another field of a condition, as JSON or "absent"
//	status.host: "a"                another field of the status, likewise
//	status.parents[0] Accepted: …   a condition in a nested list
//	Ready#2: …                      a second condition of one type
//	metadata.generation: 2          the object's generation
//
// The lines of a message that start with "Timers of" are left out, so a write of only those has nothing under it.
func (tl *Timeline) String() string { return tl.record.Text(golden.Options{}) }

// Golden asserts that the record so far is the one in the text file at path.
// Missing files and updating are as for the function [Golden]. A timeline that
// has failed is neither compared nor written.
//
// The file is compared as text, apart from line ends and trailing space. With
// IgnoreMessages, a write that changes only a message still shows.
func (tl *Timeline) Golden(path string, o GoldenOptions) bool {
	tl.t.Helper()
	return tl.noteChanges("edit") && tl.record.CompareFile(tl.t, path, golden.Options(o))
}

func (tl *Timeline) boot(policy merge.Policy) bool {
	tl.t.Helper()
	var err error
	tl.merger, err = merge.New(policy)
	if err != nil {
		tl.fail("conditionstest: %v", err)
	}
	return !tl.failed
}

func (tl *Timeline) run(cause string) {
	tl.t.Helper()
	e, ok := tl.runOnce(cause)
	tl.requeueAt = time.Time{}
	if e.RequeueAfter > 0 {
		tl.requeueAt = tl.Now().Add(e.RequeueAfter)
	}
	if !ok {
		return
	}
	tl.record.Append(e)
	if !e.Wrote {
		return
	}
	if tl.lint != nil && !tl.lint("the write at "+golden.Duration(e.At)) {
		tl.failed = true
		return
	}
	if again, ok := tl.runOnce("again"); ok && again.Wrote {
		tl.record.Append(again)
		tl.fail("the pass at %s does not converge: woken by its own write, it writes again", golden.Duration(e.At))
	}
}

func (tl *Timeline) runOnce(cause string) (golden.Event, bool) {
	tl.t.Helper()
	e := golden.Event{At: tl.elapsed(), Cause: cause, Passes: 1}
	result, err := tl.pass(tl.merger)
	if err != nil {
		tl.fail("the pass at %s failed: %v", golden.Duration(e.At), err)
		return e, false
	}
	e.Wrote, e.RequeueAfter = tl.compare(&e) || result.Changed, result.RequeueAfter
	return e, !tl.failed
}

// noteChanges records what was done to the object outside a pass, and reports whether the timeline goes on.
func (tl *Timeline) noteChanges(cause string) bool {
	tl.t.Helper()
	if e := (golden.Event{At: tl.elapsed(), Cause: cause}); !tl.failed && tl.compare(&e) {
		tl.record.Append(e)
	}
	return !tl.failed
}

// compare reports whether the object has changed since the last look, and if so notes how in e.
func (tl *Timeline) compare(e *golden.Event) bool {
	tl.t.Helper()
	status, err := statusOf(tl.obj)
	if err != nil {
		tl.fail("conditionstest: %v", err)
		return false
	}
	return tl.record.Compare(e, tl.obj.GetGeneration(), status)
}

func (tl *Timeline) elapsed() time.Duration { return tl.Now().Sub(tl.start) }

// fail reports the first failure, with the record that led to it.
func (tl *Timeline) fail(format string, args ...any) {
	tl.t.Helper()
	if tl.failed {
		return
	}
	tl.failed = true
	if !tl.record.Empty() {
		format, args = format+"\n%s", append(args, tl.String())
	}
	tl.t.Errorf(format, args...)
}
