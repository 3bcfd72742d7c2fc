package reconciletest

import (
	"fmt"
	"slices"
	"time"

	"github.com/condkit/condkit/internal/fakeapi"
	"github.com/condkit/condkit/internal/golden"
)

const (
	writeOnlyChanges = "Keep counters and the present time out of what is written. Move lastTransitionTime only when a condition's status changes, " +
		"as meta.SetStatusCondition and conditions.Set do."
	writeOnce       = "Work out the whole status and write it once, so that a pass does not undo its own write."
	statePredicates = " If your controller's predicates ignore these writes, give them in Setup.Predicates."
)

// cure says how to keep p from writing when nothing has changed.
func cure(p pass) string {
	for i, change := range p.changes {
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
	c.onPass = func(p pass) {
		check(p)
		a.learn(c, p)
		if c.elapsed() > patience/2 && slices.ContainsFunc(p.changes, hasTransition) {
			late = append(late, p)
		}
	}
	a.normal.see(c.stored())
	c.boot(byChange)
	c.advance(patience, never)

	before := len(a.reports)
	switch {
	case c.loop != nil:
		a.reportLoop(c, Request{})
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
	case a.spins(c):
		a.report(c, failure{
			check: Settles, problem: fmt.Sprintf("Reconcile still asks to be run again at once after %s without a fault", golden.Duration(patience)),
			fix: "Return an empty result when the work is done. To poll, return a RequeueAfter of a second or more.",
		})
	}
	if c.err != nil || len(a.reports) > before {
		return false
	}
	restsAfter := a.restsAfter
	a.checkRepeatedPass(c)
	a.restsAfter, a.restRequests = restsAfter, c.last.requests
	a.normal.settle(c.stored())
	c.onPass = check
	a.checkGeneration(c)
	return true
}

// spins reports whether the last pass polls too fast, or asks for a retry with nothing to wait for.
func (a *audit) spins(c *controller) bool {
	if wait := c.last.result.RequeueAfter; wait > 0 {
		return wait < c.shortestRequeue
	}
	return c.last.result.Requeue && len(a.normal.signs(c.stored())) == 0
}

func (a *audit) learn(c *controller, p pass) {
	for _, r := range p.requests {
		readsOrReports := r.concerns(c.object) && (r.Verb == "get" || r.Subresource == "status")
		if !readsOrReports && !r.isAboutEvents() && !slices.Contains(a.requests, r) {
			a.requests = append(a.requests, r)
		}
	}
	for _, change := range p.changes {
		a.restsAfter = c.elapsed()
		if Request(change.Request).concerns(c.object) {
			a.normal.see(change.After)
		}
	}
}

func hasTransition(change fakeapi.Change) bool {
	return !slices.EqualFunc(conditionsOf(change.Before), conditionsOf(change.After), func(a, b condition) bool { return a.state == b.state })
}

func (a *audit) reportLoop(c *controller, failing Request) {
	f := failure{
		check: Settles, request: failing, fix: cure(*c.loop) + statePredicates, detail: "One pass of the loop:\n" + c.loop.describe(),
		problem: fmt.Sprintf("the reconciler is in a hot loop%s: it ran %d times in a row", while(failing), loopLength),
	}
	if failing == (Request{}) {
		f.request = c.loop.firstWrite()
	}
	a.report(c, f)
}

// checkRepeatedPass fails a reconciler that writes on two passes in a row. One write may be a timer that fell due.
//
// Times are stored in whole seconds, so both clocks must reach a new second before a time that always moves can be seen.
func (a *audit) checkRepeatedPass(c *controller) {
	var writer pass
	listen := c.onPass
	defer func() { c.onPass = listen }()
	c.onPass = func(p pass) {
		if listen(p); len(p.changes) > 0 {
			writer = p
		}
	}
	for range 2 {
		writer = pass{}
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
		c.advance(time.Second, never)
		if c.wake(byChange); len(writer.changes) == 0 {
			return
		}
	}
	a.report(c, failure{
		check: Settles, request: writer.firstWrite(), detail: writer.describe(), fix: cure(writer),
		problem: fmt.Sprintf("a repeated pass writes, with %q, though nothing has changed", writer.firstWrite()),
	})
}

func (a *audit) checkGeneration(c *controller) {
	if c.stored() == nil || c.stored().GetGeneration() == 0 {
		return
	}
	c.server.RaiseGeneration(fakeapi.Request(c.object))
	c.noteEdits()
	c.streak = 0
	c.advance(patience, func() bool { return a.normal.unacknowledged(c.stored()) == "" })
	if problem := a.normal.unacknowledged(c.stored()); problem != "" {
		a.report(c, failure{
			check: AcknowledgesGeneration, problem: fmt.Sprintf("%s after generation %d was made, %s", golden.Duration(patience), c.stored().GetGeneration(), problem),
			fix: "Copy metadata.generation into each condition's observedGeneration, and into status.observedGeneration if there is one. " +
				"Write the status even if nothing else in it has changed.",
		})
	}
}
