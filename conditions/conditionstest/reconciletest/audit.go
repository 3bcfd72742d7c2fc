package reconciletest

import (
	"fmt"
	"slices"
	"time"

	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/internal/fakeapi"
	"github.com/condkit/condkit/internal/golden"
)

const (
	// patience is how long a reconciler has to settle, to recover, and to acknowledge a generation.
	patience = time.Hour
	// outage is how long a request fails.
	outage = 10 * time.Minute
)

// Audit tests the status behaviour of any reconciler, and reports whether it passed every [Check].
//
// It lets the reconciler settle, and notes the requests that it makes. Then it fails each of them in turn for ten
// simulated minutes: once from the start and, if the settled reconciler still makes it, once after settling.
// It never fails a read of the object, a write of the object's status, or a request about Events.
//
// Each failure names the request, shows the status and says how to fix it.
// An audit waits up to a second of real time, to see whether a wall-clock time is stamped on every pass.
func Audit(t conditionstest.T, s Setup) bool {
	t.Helper()
	if err := s.validate(); err != nil {
		t.Errorf("reconciletest: %v", err)
		return false
	}
	a := &audit{setup: s, kinds: fakeapi.NewKinds(s.Scheme), reported: map[failure]bool{}}
	var settled bool
	a.scenario(Request{}, func(c *controller) { settled = a.checkWithoutFaults(c) })
	if settled {
		for _, r := range a.requests {
			a.checkFault(r)
		}
	}
	for _, r := range a.reports {
		t.Errorf("%s", r)
	}
	if a.err != nil {
		t.Errorf("reconciletest: %v", a.err)
	}
	return len(a.reports) == 0 && a.err == nil
}

// audit is the state of one call of Audit.
type audit struct {
	setup Setup
	kinds *fakeapi.Kinds

	// These describe the run without faults.
	requests     []Request // all that are worth failing, in the order of their first use
	restRequests []Request // those of a pass at rest
	restsAfter   time.Duration
	normal       normal

	reported map[failure]bool
	reports  []*report
	err      error // why the audit could not go on
}

// scenario gives play a new cluster, and makes the checks that hold for every pass. failing is the request that play fails.
func (a *audit) scenario(failing Request, play func(*controller)) {
	if a.err != nil {
		return
	}
	// The clock starts at the present, so that wall-clock stamps and certificates make sense beside it.
	c := newController(a.setup, a.kinds, time.Now().Truncate(time.Second))
	defer func() { c.stop() }()
	c.shortestRequeue = time.Second
	c.onPass = func(p pass) { a.checkPass(c, p, failing) }
	play(c)
	if problem := c.wallClock.found(); problem != "" {
		a.report(c, failure{check: UsesSimulatedClock, problem: problem, fix: useTheClock})
	}
	a.err = c.err
}

func (a *audit) checkPass(c *controller, p pass, failing Request) {
	if p.stack != nil {
		a.report(c, failure{
			check: DoesNotPanic, request: failing, problem: "Reconcile panics" + while(failing), detail: string(p.stack),
			fix: "Check each error before using what the call returned.",
		})
	}
	for _, change := range p.changes {
		if change.Request.Subresource == "status" {
			a.checkLint(c, change, failing)
		}
	}
}

func while(failing Request) string {
	if failing == (Request{}) {
		return ""
	}
	return fmt.Sprintf(" while %q fails", failing)
}

// checkLint reports the findings that a write brought in. Those that were there before are somebody else's.
func (a *audit) checkLint(c *controller, change fakeapi.Change, failing Request) {
	options := lint.Options{Now: c.clock.Now()}
	// Check fails only on bad options, or on a subject that is no object.
	before, _ := lint.Check(a.kinds.Typed(change.Before), options)
	after, _ := lint.Check(a.kinds.Typed(change.After), options)
	for _, f := range after {
		same := func(old lint.Finding) bool { return old.Rule == f.Rule && old.Type == f.Type }
		if f.Level != lint.Error || slices.ContainsFunc(before, same) {
			continue
		}
		write := Request(change.Request)
		a.report(c, failure{
			check: PassesLint, request: write, problem: fmt.Sprintf("%q breaks rule %s at %s", write, f.Rule, f.Path),
			detail: fmt.Sprintf("At %s%s: %s\n", golden.Duration(c.elapsed()), while(failing), f.Message), fix: f.Fix,
		})
	}
}
