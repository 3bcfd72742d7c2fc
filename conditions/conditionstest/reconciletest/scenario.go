package reconciletest

import (
	"cmp"
	"fmt"
	"time"

	"github.com/condkit/condkit/internal/sim/golden"
)

// scenario is one run of the reconciler in an audit, in a cluster of its own.
type scenario struct {
	*controller
	audit *audit
	trial trial
	began world // as it was before the edit, if the scenario makes one, and else at the start
}

// trial says what a scenario does to the reconciler.
type trial struct {
	failing Request // zero if no request fails
	during  string  // completes a sentence, as in ` while "get Secret demo/web" fails`
	// combinesFaults drops the failures of a check that has failed before, as those have the same cause.
	combinesFaults bool
	// removesObjects marks a cluster that Setup.OtherControllers may not be written for.
	// Its errors are then no findings.
	removesObjects bool
}

func failureOf(r Request) trial { return trial{failing: r, during: fmt.Sprintf(" while %q fails", r)} }

// onset is a point in the object's life. Its text completes a sentence.
type onset string

const (
	fromTheStart  onset = "from the start"
	afterSettling onset = "after the reconciler had settled"
	afterEdit     onset = "after an edit of the object"
	inCleanUp     onset = "after the object was deleted"
)

// The waits, as findings word them.
var (
	anHour     = golden.Duration(patience)
	tenMinutes = golden.Duration(outage)
)

func (s *scenario) report(f failure) {
	isRepeat := s.trial.combinesFaults && s.audit.findings.has(f.check)
	if s.err == nil && !isRepeat {
		s.audit.findings.add(f, s.controller)
	}
}

// rest starts the reconciler, and runs it until it has settled.
func (s *scenario) rest() {
	s.boot(byChange)
	s.advance(s.audit.creation.restsAfter+time.Minute, never)
}

// begin plays the object's life up to a point, calls disturb, and runs the passes that follow from that point at once.
func (s *scenario) begin(at onset, disturb func()) {
	s.began.cluster = s.server.Objects()
	if at != fromTheStart {
		s.rest()
	}
	if at == afterEdit {
		s.began = worldOf(s.controller)
	}
	disturb()
	switch at {
	case fromTheStart:
		s.boot(byChange)
	case afterSettling:
		s.noteEdits()
		s.wake(byChange)
	case afterEdit:
		editSpec(s)
	case inCleanUp:
		s.edit(func() { s.remove(s.object) })
	}
	if at != afterEdit {
		s.began.holdings = s.startHoldings
	}
}

func undisturbed() {}

// await gives the reconciler an hour to leave problem with nothing to say, and returns what it says in the end.
func (s *scenario) await(problem func() string) string {
	s.advance(patience, func() bool { return problem() == "" })
	return problem()
}

// checkLoop reports whether the reconciler is in a hot loop, and fails it if so.
func (s *scenario) checkLoop() bool {
	if s.loop == nil {
		return false
	}
	s.report(failure{
		check:   Settles,
		request: cmp.Or(s.trial.failing, s.loop.firstWrite()),
		problem: fmt.Sprintf("the reconciler is in a hot loop%s: it ran %d times in a row or more",
			s.trial.during, loopLength),
		detail: "One pass of the loop:\n" + s.loop.describe(),
		fix:    cure(*s.loop) + statePredicates,
	})
	return true
}
