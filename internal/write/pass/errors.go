package pass

import (
	"errors"
	"slices"

	"github.com/condkit/condkit/internal/diagnose/errtree"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// observeError gives ErrorsTo the outcome of the pass. It never makes the pass's own verdict look better, nor replaces its failure.
func (l *Log) observeError(e Ending, complete bool, a Authors) Authors {
	to := e.ErrorsTo
	own, set := last(to, e.ByHelper)
	if current, _ := last(to, e.Current); !set && current.Status != "" {
		// A helper that sets the stored value leaves no trace, so what it set last stands.
		sameSpec := a.helperGeneration == 0 || a.helperGeneration == e.Generation
		own, set = current, current.Status == a.helperStatus && current.ObservedGeneration == a.helperGeneration && sameSpec
	}
	a.helperStatus, a.helperGeneration = "", 0
	helper := a
	if set && own.Status != to.HealthyStatus() {
		helper.helperStatus, helper.helperGeneration = own.Status, own.ObservedGeneration
	}
	if observed, found := last(to, l.Observed); found {
		own, set = observed, true
	}
	// A reconciler that builds its status afresh leaves a leaf as not observed, or removes it.
	set = set && own.Status != valid.Absent && own.Reason != string(reasons.NotYetObserved)
	meaning, _ := l.Vocabulary.Lookup(reasons.Reason(own.Reason))
	failing := set && own.Status != to.HealthyStatus() && meaning.Class.Severity() >= reasons.Failing.Severity()

	rest := untold(e.Err, 0, func(err error) bool { return l.hasStep(err, e.Policy.Reads) })
	if rest != nil && !failing || !set && complete {
		l.Step(to, rest)
		return a
	}
	return helper
}

// hasStep reports whether err is the error of a step that counts.
func (l *Log) hasStep(err error, counts func(conditionType string) bool) bool {
	return slices.ContainsFunc(l.steps, func(s step) bool {
		return counts(s.typ.String()) && !errtree.IsNil(s.err) && s.err.Error() == err.Error()
	})
}

// untold returns the part of err that is not told elsewhere, or nil.
func untold(err error, depth int, isTold func(error) bool) error {
	if errtree.IsNil(err) || isTold(err) {
		return nil
	}
	wrapped, joined := errtree.Children(err)
	switch {
	case depth == maxErrorDepth:
		return err
	case wrapped != nil && untold(wrapped, depth+1, isTold) == nil:
		return nil
	case len(joined) == 0:
		return err
	}
	var rest []error
	for _, part := range joined {
		if part := untold(part, depth+1, isTold); part != nil {
			rest = append(rest, part)
		}
	}
	if len(rest) == len(joined) {
		return err
	}
	return errors.Join(rest...)
}
