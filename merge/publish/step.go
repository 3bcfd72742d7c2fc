package publish

import (
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/errtree"
	"github.com/condkit/condkit/internal/messages"
	"github.com/condkit/condkit/reasons"
)

// maxErrorDepth stops at an error that wraps itself.
const maxErrorDepth = 32

// step is the outcome of one step of a reconciler.
type step struct {
	typ       conditions.Type
	err       error
	condition metav1.Condition
	class     reasons.Class
}

// isConflict reports whether the step only lost a race, as it does when its cache has not seen its last update or create yet.
func (s step) isConflict() bool {
	switch reasons.Reason(s.condition.Reason) {
	case reasons.Conflict:
		return apierrors.IsConflict(s.err)
	case reasons.AlreadyExists:
		return apierrors.IsAlreadyExists(s.err)
	default:
		return false
	}
}

func (p *pass) step(t conditions.Type, err error) (healthy bool) {
	if t == nil { // Its empty name makes the write report the mistake.
		t = conditions.Positive("")
	}
	var vocabulary reasons.Vocabulary
	if p.writer != nil {
		vocabulary = p.writer.top.Vocabulary
	}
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

	p.steps = append(slices.DeleteFunc(p.steps, func(earlier step) bool { return earlier.typ == t }), s)
	if !s.isConflict() {
		p.observed = append(p.observed, s.condition)
	}
	return s.class == reasons.Healthy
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

// unreported returns the part of err that no step brings to a roll-up, or nil.
func (p *pass) unreported(err error, depth int) error {
	if errtree.IsNil(err) {
		return nil
	}
	if slices.ContainsFunc(p.steps, func(s step) bool {
		return p.writer.top.read[s.typ.String()] && !errtree.IsNil(s.err) && s.err.Error() == err.Error()
	}) {
		return nil
	}
	wrapped, joined := errtree.Children(err)
	switch {
	case depth == maxErrorDepth, len(p.steps) == 0:
		return err
	case wrapped != nil && p.unreported(wrapped, depth+1) == nil:
		return nil
	case len(joined) == 0:
		return err
	}
	var rest []error
	for _, part := range joined {
		if part := p.unreported(part, depth+1); part != nil {
			rest = append(rest, part)
		}
	}
	if len(rest) == len(joined) {
		return err
	}
	return errors.Join(rest...)
}

// typesOfSteps returns the types of the steps that the policy does not declare.
func (p *pass) typesOfSteps() (types map[string]conditions.Type) {
	for _, s := range p.steps {
		if _, declared := p.writer.top.own[s.typ.String()]; declared {
			continue
		}
		if types == nil {
			types = map[string]conditions.Type{}
		}
		types[s.typ.String()] = s.typ
	}
	return types
}
