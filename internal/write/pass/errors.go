package pass

import (
	"errors"
	"slices"

	"github.com/condkit/condkit/internal/diagnose/errtree"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// observeError gives ErrorsTo the outcome of the pass.
// It never improves on the pass's own verdict, nor replaces its failure.
//
// Setting a condition to its current value produces no diff. So a failure that a helper has set gets
// a signature, which tells it from one that came from an error, also after a restart.
func (l *Log) observeError(e *Ending, complete bool, c *conclusion) {
	to := e.ErrorsTo
	stored, _ := last(to, e.Stored)
	_, signature := grammar.CutSignature(stored.Message)

	own, isSet := last(to, l.setEarlier, e.ByHelper, l.Observed)
	byHelper := isSet && !slices.Contains(l.Observed, own) && l.types(e.Policy.Policy)[own.Type] == nil
	if !isSet && (signature.Controller != "" || c.memory.helperHasFailed) {
		own, _ = last(to, e.Current)
		byHelper = own.ObservedGeneration == 0 || own.ObservedGeneration == e.Generation
		isSet = byHelper
	}
	// A reconciler that builds its status afresh leaves a leaf as not observed, or removes it.
	isSet = isSet && valid.Status(own.Status) && own.Reason != string(reasons.NotYetObserved)
	isUnhealthy := isSet && own.Status != to.HealthyStatus()
	meaning, _ := l.Vocabulary.Lookup(reasons.Reason(own.Reason))
	isFailing := isUnhealthy && meaning.Class.Severity() >= reasons.Failing.Severity()

	rest := unreportedErrors(e.Err, 0, func(err error) bool { return l.hasStep(err, e.Policy.Reads) })
	if rest != nil && !isFailing || !isSet && complete {
		l.Step(to, rest)
		byHelper = false
	}
	// A leaf is stored with its generation, so a helper that leaves that out produces a diff in each pass.
	isDiffEachTime := e.Policy.Declared(own.Type) != nil && !e.NoGeneration && own.ObservedGeneration != e.Generation
	c.memory.helperHasFailed = byHelper && isUnhealthy && !isDiffEachTime
	switch {
	case c.memory.helperHasFailed && signature.Controller == "":
		c.sign(to, grammar.Signature{Controller: e.Name, At: e.Now})
	case c.memory.helperHasFailed:
		c.sign(to, signature)
	case signature.Controller != "":
		c.sign(to, grammar.Signature{})
	}
}

// hasStep reports whether err is the error of a step that counts.
func (l *Log) hasStep(err error, counts func(conditionType string) bool) bool {
	return slices.ContainsFunc(l.steps, func(s step) bool {
		return counts(s.typ.String()) && s.class != reasons.Healthy && s.err.Error() == err.Error()
	})
}

// unreportedErrors returns the part of err that is not reported elsewhere, or nil.
func unreportedErrors(err error, depth int, isReported func(error) bool) error {
	if errtree.IsNil(err) || isReported(err) {
		return nil
	}
	if depth == errtree.ShallowDepth {
		return err
	}
	parts := errtree.Parts(err)
	var rest []error
	for _, part := range parts {
		if part := unreportedErrors(part, depth+1, isReported); part != nil {
			rest = append(rest, part)
		}
	}
	if len(rest) == len(parts) {
		return err
	}
	return errors.Join(rest...)
}
