package reconciletest

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/sim/fakeapi"
)

const (
	writeOnlyChanges = "Keep counters, the present time and the order of a map out of what is written. " +
		"Move lastTransitionTime only when a condition's status changes, " +
		"as meta.SetStatusCondition and conditions.Set do."
	writeOnce       = "Work out the whole status and write it once, so that a pass does not undo its own write."
	statePredicates = " If your controller's predicates ignore these writes, give them in Setup.Predicates."
)

// cure says how to keep p from writing when nothing has changed.
func cure(p pass) string {
	for i, change := range p.changes {
		isSame := func(earlier fakeapi.Change) bool { return earlier.Request == change.Request }
		switch {
		case reorders(change):
			return sortFirst
		case slices.ContainsFunc(p.changes[:i], isSame):
			return writeOnce
		}
	}
	return writeOnlyChanges
}

// checkSettling lets the reconciler settle, and learns its requests and its normal states.
// It reports whether other scenarios can be judged against those.
func checkSettling(a *audit) (settled bool) {
	a.creation = &baseline{since: fromTheStart}
	a.play(trial{}, func(s *scenario) {
		a.object = s.object
		a.creation.record(s)
		settled = checkRest(s, a.creation) && checkRepeatedCalls(s) && checkRepeatedPass(s, &a.creation.normal)
		if settled {
			a.creation.settle(s)
			checkGeneration(s, &a.creation.normal)
		}
	})
	return settled
}

// checkRest reports whether the reconciler has come to rest in the hour that b has recorded, or is excused.
func checkRest(s *scenario, b *baseline) bool {
	before := len(s.audit.findings.reports)
	flips := slices.DeleteFunc(slices.Clone(b.late), func(p pass) bool {
		return !slices.ContainsFunc(p.changes, hasTransition)
	})
	when := fmt.Sprintf("after %s without a fault%s", anHour, s.trial.during)
	switch {
	case s.checkLoop():
	case len(flips) > 2:
		p := flips[len(flips)-1]
		s.report(failure{
			check:   Settles,
			request: p.firstWrite(),
			problem: fmt.Sprintf("%q still flips a condition %s", p.firstWrite(), when),
			detail:  p.describe(),
			fix:     "Change a condition's status only when what it describes has changed.",
		})
	case s.last.err != nil && !isTerminal(s.last.err):
		fix := "Put what it needs into Setup.Others, or make its children ready in Setup.OtherControllers."
		if apierrors.IsInvalid(s.last.err) {
			fix = "A real API server refuses this too. To change an immutable field, delete the child and create it anew."
		}
		s.report(failure{check: Settles, problem: "Reconcile still fails " + when, fix: fix})
	case spins(s.controller, &b.normal):
		s.report(failure{
			check:   Settles,
			problem: "Reconcile still asks to be run again at once " + when,
			fix:     "Return an empty result when the work is done. To poll, return a RequeueAfter of a second or more.",
		})
	}
	return s.err == nil && len(s.audit.findings.reports) == before
}

// spins reports whether the last pass polls too fast, or asks for a retry with nothing to wait for.
func spins(c *controller, n *normal) bool {
	if wait := c.last.result.RequeueAfter; wait > 0 {
		return wait < c.shortestRequeue
	}
	return c.last.result.Requeue && len(n.signs(c.stored())) == 0
}

// checkRepeatedPass fails a reconciler that writes on two passes in a row. One write may be a timer that fell due.
// It reports whether the reconciler had finished its work.
//
// Times are stored in whole seconds, so both clocks must reach a new second before one that always moves can be seen.
func checkRepeatedPass(s *scenario, n *normal) (finished bool) {
	var writer pass
	s.listen(func(p pass) {
		if slices.ContainsFunc(p.changes, func(change fakeapi.Change) bool { return !isQuietStamp(s, change) }) {
			writer = p
		}
	})
	// repeat returns the pass that wrote, if any did.
	repeat := func() pass {
		writer = pass{}
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
		s.advance(time.Second, never)
		s.wake(byChange)
		return writer
	}
	wasIdle := s.queue.wait() == 0 && n.waits(s.stored())
	first := repeat()
	if len(first.changes) == 0 {
		return true
	}
	second := repeat()
	if len(second.changes) > 0 {
		reportRepeatedWrite(s, second)
		return true
	}
	before := len(s.audit.findings.reports)
	if wasIdle && !n.waits(s.stored()) {
		s.report(failure{
			check:   Settles,
			request: first.firstWrite(),
			problem: "the reconciler waited for " + anHour +
				" with no timer running, though one more pass would have ended the wait",
			detail: "What one more pass wrote:\n" + first.describe(),
			fix: "Return a RequeueAfter from every pass that waits, and not only from the first. " +
				"A pass that comes early uses the timer up.",
		})
	}
	return len(s.audit.findings.reports) == before
}

// isQuietStamp reports whether a change only moves a time such as lastChecked,
// and the predicates keep it from waking the reconciler.
func isQuietStamp(s *scenario, change fakeapi.Change) bool {
	transitions := func(obj *unstructured.Unstructured) (times []any) {
		walk("status", statusOf(obj), func(path string, value any) {
			if fieldName(path) == "lastTransitionTime" {
				times = append(times, value)
			}
		})
		return times
	}
	return !s.wakes(change) && movesOnlyTimes(change) &&
		reflect.DeepEqual(transitions(change.Before), transitions(change.After))
}

func reportRepeatedWrite(s *scenario, writer pass) {
	s.report(failure{
		check:   Settles,
		request: writer.firstWrite(),
		problem: fmt.Sprintf("a repeated pass writes, with %q, though nothing has changed", writer.firstWrite()),
		detail:  writer.describe(),
		fix:     cure(writer),
	})
}
