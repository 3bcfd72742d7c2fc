package reconciletest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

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
// It lets the reconciler settle, and notes its requests and writes. Then it starts again for each thing that can go
// wrong: a request fails for ten simulated minutes or meets a conflict, the process dies after a write, a pass reads
// a stale object, a dependency comes late, or a child is deleted or loses its pods.
// It also edits the object and deletes it, and disturbs what follows in the same ways.
//
// Each failure says what the audit did, shows the status and says how to fix it.
// An audit waits up to a second of real time, to see whether a wall-clock time is stamped on every pass.
func Audit(t conditionstest.T, s Setup) bool {
	t.Helper()
	if err := s.validate(); err != nil {
		t.Errorf("reconciletest: %v", err)
		return false
	}
	a := &audit{setup: s, kinds: fakeapi.NewKinds(s.Scheme), findings: newFindings(s.Excuse)}
	if s.OtherControllers == nil {
		a.setup.OtherControllers = RollOut
		a.rollsOut = true
	}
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
	rollsOut bool // the test plays no controller of its own
	kinds    *fakeapi.Kinds
	findings *findings
	err      error // why the audit could not go on

	object        Request   // the request that reads the object
	creation      *baseline // from the first pass until the reconciler rests
	startHoldings holdings  // those of the first scenario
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
	remains := a.creation.normal.settled != nil
	if remains {
		checkOrder(a)
	}
	checkDroppedCalls(a, a.creation)
	checkStage(a, stageOf(a, a.creation))
	if remains {
		checkPods(a)
		checkDependencies(a)
		checkDeletedChildren(a)
		checkVanishingChildren(a, a.creation)
		checkEdit(a)
		checkDeletion(a)
		checkForeignCondition(a)
	}
	checkOutages(a)
}

// play gives a scenario a new cluster, and makes the checks that hold for every pass.
func (a *audit) play(t trial, script func(*scenario)) { a.playWith(a.setup, t, script) }

func (a *audit) playWith(setup Setup, t trial, script func(*scenario)) {
	if a.err != nil {
		return
	}
	if t.removesObjects {
		setup.OtherControllers = forgiving(setup.OtherControllers)
	}
	// The clock starts at the present, so that wall-clock stamps and certificates make sense beside it.
	c := newController(setup, a.kinds, time.Now().Truncate(time.Second))
	defer func() { c.stop() }()
	c.shortestRequeue = time.Second
	s := &scenario{controller: c, audit: a, trial: t}
	s.listen(func(pass) { checkFreshFakes(s) })
	watchPanics(s)
	watchLint(s)
	watchSecrets(s)
	script(s)
	if problem := c.wallClock.found(); problem != "" {
		s.report(failure{check: UsesSimulatedClock, problem: problem, fix: useTheClock})
	}
	if !errors.Is(c.err, errUnforeseen) {
		a.err = cmp.Or(a.err, c.err)
	}
}

// errUnforeseen ends a scenario with no finding.
var errUnforeseen = errors.New("the test's controllers cannot play this scenario")

// forgiving turns the errors and panics of the test's controllers into errUnforeseen.
func forgiving(play func(context.Context, client.Client) error) func(context.Context, client.Client) error {
	return func(ctx context.Context, c client.Client) (err error) {
		defer func() {
			panicked := recover() != nil
			if panicked || client.IgnoreNotFound(err) != nil {
				err = errUnforeseen
			}
		}()
		return play(ctx, c)
	}
}
