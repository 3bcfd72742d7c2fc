package openshift

import (
	"strconv"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/grade"
	"github.com/condkit/condkit/internal/redact"
	"github.com/condkit/condkit/internal/timers"
	"github.com/condkit/condkit/internal/valid"
	"github.com/condkit/condkit/reasons"
)

// retention returns how long an input's past trouble can matter.
func (o *UnionOptions) retention() time.Duration {
	longest := max(o.DegradedGrace, o.AvailableGrace)
	for _, grace := range o.GraceFor {
		longest = max(longest, grace)
	}
	return 2*longest + o.DegradedRecovery
}

// uniting computes one of a ClusterOperator's five conditions.
type uniting struct {
	options *UnionOptions
	timers  *timers.Timers
	now     time.Time
	typ     conditions.Type
	stored  metav1.Condition
}

// merge returns what to store. Reasons are not repaired: a ClusterOperator accepts "_SyncError", and alerts match on it.
func (u uniting) merge(inputs []operatorv1.OperatorCondition, isUnmanaged bool) metav1.Condition {
	c := u.unite(inputs, isUnmanaged)
	c.Message = redact.Message(c.Message)
	if valid.Status(u.stored.Status) {
		c = u.timers.Damp(u.typ.String(), timers.Update{Stored: u.stored, StoredGrade: u.gradeOf(u.stored), Wanted: c, WantedGrade: u.gradeOf(c)})
	}
	return valid.Dated(u.stored, c, c.Status == u.typ.HealthyStatus(), u.now)
}

// gradeOf goes by the status alone, since a union's reason is made of several.
func (u uniting) gradeOf(c metav1.Condition) grade.Grade {
	if u.typ.HealthyStatus() == metav1.ConditionTrue {
		return grade.Of(grade.Positive, c.Status, reasons.Failing)
	}
	return grade.Of(grade.Negative, c.Status, reasons.Failing)
}

func (u uniting) unite(inputs []operatorv1.OperatorCondition, isUnmanaged bool) metav1.Condition {
	unknown := metav1.Condition{Type: u.typ.String(), Status: metav1.ConditionUnknown, Reason: noData}
	if isUnmanaged {
		unknown.Reason, inputs = unmanaged, nil
	}
	phase, bad := u.weigh(inputs), badOf(u.typ, inputs)
	switch {
	case len(inputs) == 0:
		return unknown
	case phase == timers.Raised:
		return troubled(u.typ, bad)
	case phase == timers.Recovering:
		c := u.stored
		c.Message = recoveringLine + strings.TrimPrefix(c.Message, recoveringLine)
		return c
	default:
		return calm(u.typ, inputs, bad)
	}
}

// isRaised reports whether the stored condition is bad because of its inputs.
func (u uniting) isRaised() bool {
	if u.stored.Status == metav1.ConditionUnknown {
		return u.stored.Reason != noData && u.stored.Reason != unmanaged
	}
	return u.stored.Status == opposite(u.typ)
}

func (u uniting) weigh(inputs []operatorv1.OperatorCondition) timers.Phase {
	rollup := timers.Rollup{Name: u.typ.String(), Polarity: grade.Negative, Raised: u.isRaised() && len(inputs) > 0}
	rollup.Unearned = u.typ.HealthyStatus() == metav1.ConditionTrue && u.stored.Status != metav1.ConditionTrue
	var grace time.Duration
	switch u.typ {
	case Degraded:
		grace, rollup.Recovery = u.options.DegradedGrace, u.options.DegradedRecovery
	case Available:
		grace = u.options.AvailableGrace
	}
	retention := u.options.retention()
	for i, c := range inputs {
		in := timers.Input{Name: c.Type, Grace: grace, Transition: valid.Usable(c.LastTransitionTime.Time, u.now)}
		if own, ok := u.options.GraceFor[c.Type]; ok {
			in.Grace = own
		}
		if i > 0 && inputs[i-1].Type == c.Type { // A duplicate has a history of its own.
			in.Name += "#" + strconv.Itoa(i)
		}
		in.State = u.timers.Track(in.Name, timers.Sample{Grade: u.gradeOfInput(c), Transition: in.Transition, Retention: retention})
		rollup.Inputs = append(rollup.Inputs, in)
	}
	rollup.Stored = func() timers.Stored { return u.past(inputs) }
	return u.timers.Weigh(rollup).Phase
}

// gradeOfInput makes every bad input a failing one, as library-go has it: Unknown too, and one whose reason means waiting.
func (u uniting) gradeOfInput(c operatorv1.OperatorCondition) grade.Grade {
	if !isBad(u.typ, c) {
		return grade.Healthy
	}
	entry, _ := u.options.Vocabulary.Lookup(reasons.Reason(c.Reason))
	return max(grade.Of(grade.Negative, metav1.ConditionTrue, entry.Class), grade.Failing)
}

// past returns what the stored condition tells of its past. Its reason has a part for each input that was bad.
func (u uniting) past(inputs []operatorv1.OperatorCondition) timers.Stored {
	past := timers.Stored{
		Transition: valid.Usable(u.stored.LastTransitionTime.Time, u.now),
		Recovering: strings.HasPrefix(u.stored.Message, recoveringLine),
	}
	parts := "::" + u.stored.Reason + "::"
	for _, c := range inputs {
		if name := "::" + strings.TrimSuffix(c.Type, u.typ.String()); strings.Contains(parts, name+"_") || strings.Contains(parts, name+"::") {
			past.Blamed = append(past.Blamed, c.Type)
		}
	}
	return past
}
