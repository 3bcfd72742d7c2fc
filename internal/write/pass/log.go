// Package pass turns what happened in one pass of a reconciler into conditions, and says when to come back.
// It serves controller-runtime's passes and library-go's alike, and does no I/O.
//
// A [Log] collects a pass's steps and observations. [Log.End] adds what the end of the pass shows, given
// the [Memory] of earlier passes. Say that Reconcile returns an error at 10:00:00 which no step has met. Nothing is
// observed, the Memory notes the time, and the next pass is due within a minute. If every pass until
// 10:01:00 fails too, that one observes ReconcileFailing=True. The next good pass observes it as absent.
package pass

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/diagnose/errtree"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/reasons"
)

// maxErrorDepth stops at an error that wraps itself.
const maxErrorDepth = 32

// Log is what one pass has observed. The zero value is empty.
type Log struct {
	Vocabulary reasons.Vocabulary
	// Observed holds the conditions in the order in which they were observed.
	Observed []metav1.Condition
	steps    []step
	// flushed is how many of the observations a Flush has written, and byHelper what helpers had set by then.
	flushed  int
	byHelper []metav1.Condition
}

// step is the outcome of one step of a reconciler.
type step struct {
	typ       conditions.Type
	err       error
	condition metav1.Condition
	class     reasons.Class
}

// lostRace reports whether the API server answered 409, as it does when a cache has not seen the last update or create yet.
func (s step) lostRace() bool {
	switch reasons.Reason(s.condition.Reason) {
	case reasons.Conflict:
		return apierrors.IsConflict(s.err)
	case reasons.AlreadyExists:
		return apierrors.IsAlreadyExists(s.err)
	default:
		return false
	}
}

// Step observes the outcome of a step, and reports whether it is healthy. One that lost a race is only noted.
func (l *Log) Step(t conditions.Type, err error) (healthy bool) {
	if t == nil { // Its empty name makes the write report the mistake.
		t = conditions.Positive("")
	}
	s := stepOf(t, err, l.Vocabulary)
	l.steps = append(slices.DeleteFunc(l.steps, func(earlier step) bool { return earlier.typ == t }), s)
	if !s.lostRace() {
		l.Observed = append(l.Observed, s.condition)
	}
	return s.class == reasons.Healthy
}

func stepOf(t conditions.Type, err error, vocabulary reasons.Vocabulary) step {
	s := step{typ: t, err: err, class: reasons.Healthy, condition: conditions.Positive(t.String()).FromError(nil)}
	if !errtree.IsNil(err) {
		entry := worstIn(err, vocabulary, 0)
		s.class, s.condition = entry.Class, conditions.Positive(t.String()).False(entry.Reason, messages.OfError(err))
	}
	switch {
	case s.class == reasons.Healthy:
		s.condition.Status = t.HealthyStatus()
	case s.class == reasons.Unobserved:
		s.condition.Status = metav1.ConditionUnknown
	case t.HealthyStatus() == metav1.ConditionFalse:
		s.condition.Status = metav1.ConditionTrue
	}
	return s
}

// worstIn is reasons.Of, but it chooses among joined errors by the given vocabulary.
func worstIn(err error, vocabulary reasons.Vocabulary, depth int) reasons.Entry {
	worst, _ := vocabulary.Lookup(reasons.Of(err))
	wrapped, joined := errtree.Children(err)
	if wrapped != nil {
		joined = []error{wrapped}
	}
	// If no part has the whole error's reason, a wrapper has given it one.
	if depth == maxErrorDepth || !slices.ContainsFunc(joined, func(part error) bool { return reasons.Of(part) == worst.Reason }) {
		return worst
	}
	for _, part := range slices.DeleteFunc(slices.Clone(joined), errtree.IsNil) {
		if entry := worstIn(part, vocabulary, depth+1); entry.Class.Severity() > worst.Class.Severity() {
			worst = entry
		}
	}
	return worst
}

// types returns the types of the steps that a policy does not declare, by name.
func (l *Log) types(policy *engine.Policy) (types map[string]conditions.Type) {
	for _, s := range l.steps {
		if policy.Declared(s.typ.String()) != nil {
			continue
		}
		if types == nil {
			types = map[string]conditions.Type{}
		}
		types[s.typ.String()] = s.typ
	}
	return types
}

// last returns the last condition of a type in the lists.
func last(t conditions.Type, lists ...[]metav1.Condition) (c metav1.Condition, found bool) {
	name := t.String()
	for _, list := range lists {
		for i := range list {
			if list[i].Type == name {
				c, found = list[i], true
			}
		}
	}
	return c, found
}
