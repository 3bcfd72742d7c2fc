package reconciletest

import (
	"time"

	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/internal/sim/fakeapi"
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
	a := &audit{setup: s, kinds: fakeapi.NewKinds(s.Scheme), findings: newFindings(s.Excuse)}
	runChecks(a)
	for _, r := range a.findings.reports {
		t.Errorf("%s", r)
	}
	if a.err != nil {
		t.Errorf("reconciletest: %v", a.err)
	}
	return len(a.findings.reports) == 0 && a.err == nil
}

// audit is the state of one call of Audit.
type audit struct {
	setup    Setup
	kinds    *fakeapi.Kinds
	findings *findings
	err      error // why the audit could not go on

	object   Request   // the request that reads the object
	creation *baseline // from the first pass until the reconciler rests
}

// runChecks lists all that the audit plays. Each check makes scenarios of its own, and reports through them.
func runChecks(a *audit) {
	if !checkSettling(a) {
		return
	}
	checkFaults(a, a.creation)
	if a.creation.loops {
		return
	}
	checkInterruptions(a, stageOf(a, a.creation))
	if a.creation.normal.settled == nil {
		return
	}
	checkOrder(a)
	checkPods(a)
	checkDeletion(a)
}

// play gives a scenario a new cluster, and makes the checks that hold for every pass.
func (a *audit) play(t trial, script func(*scenario)) { a.playWith(a.setup, t, script) }

func (a *audit) playWith(setup Setup, t trial, script func(*scenario)) {
	if a.err != nil {
		return
	}
	// The clock starts at the present, so that wall-clock stamps and certificates make sense beside it.
	c := newController(setup, a.kinds, time.Now().Truncate(time.Second))
	defer func() { c.stop() }()
	c.shortestRequeue = time.Second
	s := &scenario{controller: c, audit: a, trial: t}
	watchPanics(s)
	watchLint(s)
	watchSecrets(s)
	script(s)
	if problem := c.wallClock.found(); problem != "" {
		s.report(failure{check: UsesSimulatedClock, problem: problem, fix: useTheClock})
	}
	a.err = c.err
}
