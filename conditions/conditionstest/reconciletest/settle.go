package reconciletest

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
)

const (
	writeOnlyChanges = "Keep counters, the present time and the order of a map out of what is written. Move lastTransitionTime only when a condition's status changes, " +
		"as meta.SetStatusCondition and conditions.Set do."
	writeOnce       = "Work out the whole status and write it once, so that a pass does not undo its own write."
	statePredicates = " If your controller's predicates ignore these writes, give them in Setup.Predicates."
)

// cure says how to keep p from writing when nothing has changed.
func cure(p pass) string {
	for i, change := range p.changes {
		if reorders(change) {
			return sortFirst
		}
		if slices.ContainsFunc(p.changes[:i], func(earlier fakeapi.Change) bool { return earlier.Request == change.Request }) {
			return writeOnce
		}
	}
	return writeOnlyChanges
}

// checkWithoutFaults lets the reconciler settle, and learns its requests and its normal states.
// It reports whether faults can be judged against those.
func (a *audit) checkWithoutFaults(c *controller) bool {
	check := c.onPass
	var late []pass // those in the second half that changed a condition's status
	c.listen(func(p pass) {
		a.learn(c, p)
		if c.elapsed() > patience/2 {
			a.ends = append(a.ends, c.stored())
			if slices.ContainsFunc(p.changes, hasTransition) {
				late = append(late, p)
			}
		}
	})
	c.onEdit = func() { a.awaitsOthers = true }
	a.object = c.object
	a.normal.see(c.stored())
	c.boot(byChange)
	c.advance(patience, never)

	before := len(a.reports)
	switch {
	case a.checkLoop(c):
	case len(late) > 2:
		p := late[len(late)-1]
		a.report(c, failure{
			check: Settles, request: p.firstWrite(), detail: p.describe(),
			problem: fmt.Sprintf("%q still flips a condition after %s without a fault", p.firstWrite(), golden.Duration(patience)),
			fix:     "Change a condition's status only when what it describes has changed.",
		})
	case c.last.err != nil && !isTerminal(c.last.err):
		a.report(c, failure{
			check: Settles, problem: fmt.Sprintf("Reconcile still fails after %s without a fault", golden.Duration(patience)),
			fix: "Put what it needs into Setup.Others, or make its children ready in Setup.OtherControllers.",
		})
	case spins(c, &a.normal):
		a.report(c, failure{
			check: Settles, problem: fmt.Sprintf("Reconcile still asks to be run again at once after %s without a fault", golden.Duration(patience)),
			fix: "Return an empty result when the work is done. To poll, return a RequeueAfter of a second or more.",
		})
	}
	if c.err != nil || len(a.reports) > before {
		return false
	}
	restsAfter, writes := a.restsAfter, a.writes
	a.ends, a.loops = append(a.ends, c.stored()), c.loop != nil
	if !a.checkRepeatedPass(c) {
		return false
	}
	a.restsAfter, a.writes, a.restRequests = restsAfter, writes, c.last.requests
	a.ends, a.cluster = append(a.ends, c.stored()), c.server.Objects()
	a.normal.settle(c.stored())
	c.onPass = check
	a.checkGeneration(c)
	return true
}

// spins reports whether the last pass polls too fast, or asks for a retry with nothing to wait for.
func spins(c *controller, n *normal) bool {
	if wait := c.last.result.RequeueAfter; wait > 0 {
		return wait < c.shortestRequeue
	}
	return c.last.result.Requeue && len(n.signs(c.stored())) == 0
}

func (a *audit) learn(c *controller, p pass) {
	a.note(p, c.object)
	for _, change := range p.changes {
		if !movesOnlyTimes(change) {
			a.restsAfter = c.elapsed()
		}
		if Request(change.Request).concerns(c.object) {
			a.normal.see(change.After)
		}
	}
}

// checkLoop reports whether the reconciler is in a hot loop, and fails it if so.
func (a *audit) checkLoop(c *controller) bool {
	if c.loop == nil {
		return false
	}
	a.report(c, failure{
		check: Settles, request: cmp.Or(a.trial.failing, c.loop.firstWrite()),
		problem: fmt.Sprintf("the reconciler is in a hot loop%s: it ran %d times in a row or more", a.trial.during, loopLength),
		detail:  "One pass of the loop:\n" + c.loop.describe(), fix: cure(*c.loop) + statePredicates,
	})
	return true
}

// checkRepeatedPass fails a reconciler that writes on two passes in a row. One write may be a timer that fell due.
// It reports whether the reconciler had finished its work.
//
// Times are stored in whole seconds, so both clocks must reach a new second before a time that always moves can be seen.
func (a *audit) checkRepeatedPass(c *controller) (finished bool) {
	var writer pass
	c.listen(func(p pass) {
		if slices.ContainsFunc(p.changes, func(change fakeapi.Change) bool { return !c.isQuietStamp(change) }) {
			writer = p
		}
	})
	writes := func() bool {
		writer = pass{}
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
		c.advance(time.Second, never)
		c.wake(byChange)
		return len(writer.changes) > 0
	}
	wasIdle := c.queue.wait() == 0 && a.normal.waits(c.stored())
	if !writes() {
		return true
	}
	if first, before := writer, len(a.reports); writes() {
		a.reportRepeatedWrite(c, writer)
	} else if wasIdle && !a.normal.waits(c.stored()) {
		a.report(c, failure{
			check: Settles, request: first.firstWrite(), detail: "What one more pass wrote:\n" + first.describe(),
			problem: fmt.Sprintf("the reconciler waited for %s with no timer running, though one more pass would have ended the wait", golden.Duration(patience)),
			fix:     "Return a RequeueAfter from every pass that waits, and not only from the first. A pass that comes early uses the timer up.",
		})
		return len(a.reports) == before
	}
	return true
}

// isQuietStamp reports whether a change only moves a time such as lastChecked, and the predicates keep it from waking the reconciler.
func (c *controller) isQuietStamp(change fakeapi.Change) bool {
	transitions := func(obj *unstructured.Unstructured) (times []any) {
		walk("status", statusOf(obj), func(path string, value any) {
			if fieldName(path) == "lastTransitionTime" {
				times = append(times, value)
			}
		})
		return times
	}
	return !c.wakes(change) && movesOnlyTimes(change) && reflect.DeepEqual(transitions(change.Before), transitions(change.After))
}

func (a *audit) reportRepeatedWrite(c *controller, writer pass) {
	a.report(c, failure{
		check: Settles, request: writer.firstWrite(), detail: writer.describe(), fix: cure(writer),
		problem: fmt.Sprintf("a repeated pass writes, with %q, though nothing has changed", writer.firstWrite()),
	})
}
