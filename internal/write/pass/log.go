// Package pass decides what one pass of a reconciler stores, and when the next is due.
// It serves controller-runtime's passes and library-go's alike, and has no client.
//
// A [Log] collects a pass's steps and observations. [Log.End] adds what the end of the pass shows, given
// the [Memory] of earlier passes. Say that Reconcile returns an error at 10:00:00 which no step has met. Nothing is
// observed, the Memory notes the time, and the next pass is due within a minute. If every pass until
// 10:01:00 fails too, that one observes ReconcileFailing=True. The next good pass observes it as absent.
package pass

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/diagnose/errtree"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

// Log is what one pass has observed. The zero value is empty.
type Log struct {
	Vocabulary reasons.Vocabulary
	// Observed holds the conditions in the order in which they were observed.
	Observed []metav1.Condition
	steps    []step
	// flushed is how many of the observations a Flush has written, and setEarlier the other conditions that it has.
	flushed    int
	setEarlier []metav1.Condition
}

// step is the outcome of one step of a reconciler.
type step struct {
	typ       conditions.Type
	err       error
	condition metav1.Condition
	class     reasons.Class
}

// Step observes the outcome of a step, and reports whether it is healthy. One that lost a race is only noted.
func (l *Log) Step(t conditions.Type, err error) (healthy bool) {
	if t == nil { // Its empty name makes the write report the mistake.
		t = conditions.Positive("")
	}
	s := step{typ: t, err: err}
	s.condition, s.class = grade.FromError(engine.PolarityOf(t), err, l.Vocabulary)
	s.condition.Type = t.String()
	l.steps = slices.DeleteFunc(l.steps, func(earlier step) bool { return earlier.typ == t })
	l.steps = append(l.steps, s)
	if !s.lostRace() {
		l.Observed = append(l.Observed, s.condition)
	}
	return s.class == reasons.Healthy
}

// lostRace reports whether the API server answered 409, as it does when a cache has not seen the last write yet.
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

// needsRetry reports whether the step has failed or could not observe, and trying again may help.
func (s step) needsRetry() bool {
	return s.class == reasons.Unobserved || s.class.Severity() == reasons.Failing.Severity()
}

// pauseIn returns the longest pause that any part of an error asks for.
func pauseIn(err error, depth int) (pause time.Duration) {
	if errtree.IsNil(err) || depth == errtree.ShallowDepth {
		return 0
	}
	switch e := err.(type) { //nolint:errorlint // one link at a time
	case interface{ RetryAfter() time.Duration }:
		pause = e.RetryAfter()
	case apierrors.APIStatus:
		seconds, _ := apierrors.SuggestsClientDelay(err)
		pause = time.Duration(seconds) * time.Second
	}
	for _, part := range errtree.Parts(err) {
		pause = max(pause, pauseIn(part, depth+1))
	}
	return pause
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
