package reconciletest

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
)

const (
	// patience is how long a reconciler has to settle, to recover, to acknowledge a generation and to clean up.
	patience = time.Hour
	// outage is how long a request fails, and how long a workload has no pods.
	outage = 10 * time.Minute
)

// Audit tests the status behaviour of any reconciler, and reports whether it passed every [Check].
//
// It lets the reconciler settle, and notes its requests and writes. Then it starts again for each thing that can go wrong:
// a request fails for ten simulated minutes, the process dies after a write, a pass reads a stale object, or a child loses its pods.
// Last it deletes the object, and disturbs the clean-up in the same ways.
// It never fails a read of the object, a write of the object's status, or a request about Events.
//
// Each failure says what the audit did, shows the status and says how to fix it.
// An audit waits up to a second of real time, to see whether a wall-clock time is stamped on every pass.
func Audit(t conditionstest.T, s Setup) bool {
	t.Helper()
	if err := s.validate(); err != nil {
		t.Errorf("reconciletest: %v", err)
		return false
	}
	if s.OtherControllers == nil {
		s.OtherControllers = RollOut
	}
	a := &audit{setup: s, kinds: fakeapi.NewKinds(s.Scheme), reported: map[failure]bool{}}
	a.run()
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

	baseline
	trial trial // what the present scenario does

	reported map[failure]bool
	reports  []*report
	err      error // why the audit could not go on
}

// baseline describes the run without faults.
type baseline struct {
	activity
	object       Request   // the request that reads the object
	restRequests []Request // those of a pass at rest
	restsAfter   time.Duration
	// loops is set if the reconciler is in a hot loop that has been excused. It then has no end to compare with.
	loops bool
	// awaitsOthers is set if other controllers have changed anything.
	awaitsOthers bool
	// ends holds each version of the object from the second half of the run.
	ends []*unstructured.Unstructured
	// cluster holds all objects at the end.
	cluster []*unstructured.Unstructured
	normal  normal
}

// activity is what a reconciler does in one stage of its object's life.
type activity struct {
	requests []Request // all that are worth failing, in the order of their first use
	writes   []fakeapi.Change
}

func (v *activity) note(p pass, object Request) {
	for _, r := range p.requests {
		readsOrReports := r.concerns(object) && (r.Verb == "get" || r.Subresource == "status")
		if !readsOrReports && !r.isAboutEvents() && !slices.Contains(v.requests, r) {
			v.requests = append(v.requests, r)
		}
	}
	v.writes = append(v.writes, p.changes...)
}

// trial says what a scenario does to the reconciler.
type trial struct {
	failing Request // zero if no request fails
	during  string  // completes a sentence, as in ` while "get Secret demo/web" fails`
}

func failureOf(r Request) trial { return trial{r, fmt.Sprintf(" while %q fails", r)} }

func (a *audit) run() {
	var settled bool
	a.scenario(trial{}, func(c *controller) { settled = a.checkWithoutFaults(c) })
	if !settled {
		return
	}
	for _, r := range a.requests {
		a.checkFault(r)
	}
	if a.loops {
		return
	}
	a.checkInterruptions(a.creation())
	if a.normal.settled != nil {
		a.checkOrder()
		a.checkPods()
		a.checkDeletion()
	}
}

// scenario gives play a new cluster, and makes the checks that hold for every pass.
func (a *audit) scenario(t trial, play func(*controller)) { a.scenarioOf(a.setup, t, play) }

func (a *audit) scenarioOf(s Setup, t trial, play func(*controller)) {
	if a.err != nil {
		return
	}
	a.trial = t
	// The clock starts at the present, so that wall-clock stamps and certificates make sense beside it.
	c := newController(s, a.kinds, time.Now().Truncate(time.Second))
	defer func() { c.stop() }()
	c.shortestRequeue = time.Second
	c.listen(func(p pass) { a.checkPass(c, p) })
	a.watchSecrets(c)
	play(c)
	if problem := c.wallClock.found(); problem != "" {
		a.report(c, failure{check: UsesSimulatedClock, problem: problem, fix: useTheClock})
	}
	a.err = c.err
}

// rest starts the reconciler, and runs it until it has settled.
func (a *audit) rest(c *controller) {
	c.boot(byChange)
	c.advance(a.restsAfter+time.Minute, never)
}

func (a *audit) checkPass(c *controller, p pass) {
	if p.stack != nil {
		a.report(c, failure{
			check: DoesNotPanic, request: a.trial.failing, problem: "Reconcile panics" + a.trial.during, detail: string(p.stack),
			fix: "Check each error before using what the call returned.",
		})
	}
	for _, change := range p.changes {
		if change.Request.Subresource == "status" {
			a.checkLint(c, change)
		}
	}
}

// checkLint reports the findings that a write brought in. Those that were there before are somebody else's.
func (a *audit) checkLint(c *controller, change fakeapi.Change) {
	errorsIn := func(obj *unstructured.Unstructured) []lint.Finding {
		// Check fails only on bad options, or on a subject that is no object.
		findings, _ := lint.Check(a.kinds.Typed(obj), lint.Options{Now: c.clock.Now()})
		return slices.DeleteFunc(findings, func(f lint.Finding) bool { return f.Level != lint.Error })
	}
	if change.After == nil {
		return
	}
	for _, f := range errorsIn(change.After) {
		if slices.ContainsFunc(errorsIn(change.Before), func(old lint.Finding) bool { return old.Rule == f.Rule && old.Type == f.Type }) {
			continue
		}
		write := Request(change.Request)
		a.report(c, failure{
			check: PassesLint, request: write, problem: fmt.Sprintf("%q breaks rule %s at %s", write, f.Rule, f.Path),
			detail: fmt.Sprintf("At %s%s: %s\n", golden.Duration(c.elapsed()), a.trial.during, f.Message), fix: f.Fix,
		})
	}
}
