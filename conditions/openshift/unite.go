package openshift

import (
	"strconv"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/merge/ratelimit"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/object/valid"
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

// graceOf returns the grace of an input to t.
func (o *UnionOptions) graceOf(t conditions.Type, c operatorv1.OperatorCondition) time.Duration {
	grace, isOwn := o.GraceFor[c.Type]
	switch {
	case isOwn:
	case t == Degraded && o.DegradedInertia != nil:
		grace = o.DegradedInertia(c)
	case t == Degraded:
		grace = o.DegradedGrace
	case t == Available && o.AvailableInertia != nil:
		grace = o.AvailableInertia(c)
	case t == Available:
		grace = o.AvailableGrace
	}
	return min(max(grace, 0), timers.MaxPeriod)
}

// uniting computes one of a ClusterOperator's five conditions.
type uniting struct {
	options *UnionOptions
	timers  *timers.Timers
	limits  *ratelimit.Limits
	now     time.Time
	typ     conditions.Type
	stored  metav1.Condition
	// restored says that the timers are running. started is the time of the Union's first pass.
	restored bool
	started  time.Time
}

// merge returns what to store. Reasons are not repaired: a ClusterOperator accepts "_SyncError",
// and alerts match on it.
func (u uniting) merge(inputs []operatorv1.OperatorCondition, isUnmanaged bool) metav1.Condition {
	if isUnmanaged {
		inputs = nil
	}
	said, storedMessage := grammar.Parse(u.stored.Message, nil), u.stored.Message
	u.stored.Message = said.Text
	rollup, samples := u.rollupOf(inputs)
	if !u.restored {
		u.restore(rollup, samples, said.Timers)
	}
	for i := range rollup.Inputs {
		rollup.Inputs[i].State = u.timers.Track(rollup.Inputs[i].Name, samples[i])
	}
	phase := u.timers.Weigh(rollup).Phase

	c := u.unite(inputs, phase, isUnmanaged)
	c.Message = redact.Message(c.Message)
	if valid.Status(u.stored.Status) {
		c = u.limits.Choose(u.typ.String(), ratelimit.Update{
			Stored: u.stored, StoredGrade: u.gradeOf(u.stored), Wanted: c, WantedGrade: u.gradeOf(c),
		})
	}
	c = valid.Dated(u.stored, c, c.Status == u.typ.HealthyStatus(), u.now)
	// The lines about timers go with a write that is due anyway.
	lines := grammar.TimerLines(u.stateToPersist(rollup, samples, phase, c))
	if c == u.stored && (lines != "" || phase != timers.Clear) {
		c.Message = storedMessage
	} else {
		c.Message = grammar.WithLines(c.Message, lines, text.MaxMessage)
	}
	return c
}

// gradeOf goes by the status alone, since a union's reason is made of several.
func (u uniting) gradeOf(c metav1.Condition) grade.Grade {
	if u.typ.HealthyStatus() == metav1.ConditionTrue {
		return grade.Of(grade.Positive, c.Status, reasons.Failing)
	}
	return grade.Of(grade.Negative, c.Status, reasons.Failing)
}

func (u uniting) unite(inputs []operatorv1.OperatorCondition, phase timers.Phase, isUnmanaged bool) metav1.Condition {
	unknown := metav1.Condition{Type: u.typ.String(), Status: metav1.ConditionUnknown, Reason: noData}
	if isUnmanaged {
		unknown.Reason = unmanaged
	}
	bad := badOf(u.typ, inputs)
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
		return untroubled(u.typ, inputs, bad)
	}
}

// isRaised reports whether the stored condition is bad because of its inputs.
func (u uniting) isRaised() bool {
	if u.stored.Status == metav1.ConditionUnknown {
		return u.stored.Reason != noData && u.stored.Reason != unmanaged
	}
	return u.stored.Status == opposite(u.typ)
}

// rollupOf returns the condition as the timers take it, and a sample for each input.
func (u uniting) rollupOf(inputs []operatorv1.OperatorCondition) (rollup timers.Rollup, samples []timers.Sample) {
	rollup = timers.Rollup{Name: u.typ.String(), Polarity: grade.Negative, Raised: u.isRaised() && len(inputs) > 0}
	rollup.NeverHealthy = u.typ.HealthyStatus() == metav1.ConditionTrue && u.stored.Status != metav1.ConditionTrue
	rollup.Gap = healthyGap
	if u.typ == Degraded {
		rollup.Recovery = u.options.DegradedRecovery
	}
	for i, c := range inputs {
		in := timers.Input{Name: c.Type, Grace: u.options.graceOf(u.typ, c)}
		retention := max(u.options.retention(), 2*in.Grace+rollup.Recovery)
		if i > 0 && inputs[i-1].Type == c.Type { // A duplicate has a history of its own.
			in.Name += "#" + strconv.Itoa(i)
		}
		samples = append(samples, timers.Sample{
			Grade: u.gradeOfInput(c), Transition: valid.Usable(c.LastTransitionTime.Time, u.now), Retention: retention,
		})
		rollup.Inputs = append(rollup.Inputs, in)
	}
	return rollup, samples
}

// gradeOfInput makes every bad input a failing one, as library-go has it: Unknown too, and one
// whose reason means waiting.
func (u uniting) gradeOfInput(c operatorv1.OperatorCondition) grade.Grade {
	if !isBad(u.typ, c) {
		return grade.Healthy
	}
	entry, _ := u.options.Vocabulary.Lookup(reasons.Reason(c.Reason))
	return max(grade.Of(grade.Negative, metav1.ConditionTrue, entry.Class), grade.Failing)
}
