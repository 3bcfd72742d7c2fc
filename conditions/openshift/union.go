package openshift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/expiring"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/merge/ratelimit"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// unionTypes is in the order that library-go writes them.
var unionTypes = [...]conditions.Type{Degraded, Progressing, Available, Upgradeable, EvaluationConditionsDetected}

// UnionOptions sets a [Union]'s timing. The zero value has library-go's graces.
type UnionOptions struct {
	// DegradedGrace is how long a FooDegraded input may be bad before it counts.
	// Zero means two minutes, and a negative value none.
	DegradedGrace time.Duration
	// DegradedRecovery is how long no input must count before Degraded recovers.
	// Zero means one minute, and a negative value none.
	DegradedRecovery time.Duration
	// AvailableGrace is how long a FooAvailable input may be bad before it counts. Zero means none.
	AvailableGrace time.Duration
	// DegradedInertia and AvailableInertia, if not nil, give each input its grace in place of those two.
	// They take what you gave to library-go's WithDegradedInertia and WithAvailableInertia, such as
	// an inertia by pattern.
	DegradedInertia, AvailableInertia func(operatorv1.OperatorCondition) time.Duration
	// GraceFor replaces the grace for single inputs, by their full type. Zero means none.
	GraceFor map[string]time.Duration
	// Retired names inputs that an earlier release wrote. They are ignored.
	Retired []string
	// Vocabulary says which reasons are terminal, and so get no grace.
	Vocabulary reasons.Vocabulary
	// Clock defaults to the real one.
	Clock clock.PassiveClock
}

// Report is what an operator knows about itself in one pass.
type Report struct {
	// Conditions are those in the operator's own status. Each feeds the
	// ClusterOperator type that its name ends in; the others are ignored.
	Conditions []operatorv1.OperatorCondition
	// Versions, by operand name, are reported once the Conditions show a finished
	// roll-out: there is an Available input, and no Available or Progressing input is bad.
	// A bad Degraded input holds back a change of version, but not the first one.
	// Until then, but for 20 minutes at most, and for a name left out, the last known version stays.
	Versions map[string]string
	// Release is the version that the operator is moving to, if you know it. Progressing is True until it is
	// reported under the name "operator", as it is while a change among the Versions is held back.
	Release string
	// RelatedObjects are stored as by [SetRelatedObjects].
	RelatedObjects []configv1.ObjectReference
	// Unmanaged makes all five types Unknown, and leaves the rest as it is.
	Unmanaged bool
}

// Union computes a ClusterOperator's status from an operator's conditions, with
// the reasons and messages of library-go's status controller. It is safe for
// concurrent use. Keep one for the life of the operator: it remembers which inputs flap.
type Union struct {
	options   UnionOptions
	operators *expiring.Map[engine.Key, unionMemory]
	started   atomic.Pointer[time.Time]
}

// unionMemory is what a Union remembers about one ClusterOperator.
type unionMemory struct {
	timers   timers.Timers
	limits   ratelimit.Limits
	restored bool
}

// NewUnion returns a Union, or an error that says why o makes no sense.
func NewUnion(o UnionOptions) (*Union, error) {
	o.DegradedGrace = max(cmp.Or(o.DegradedGrace, degradedGrace), 0)
	o.DegradedRecovery = max(cmp.Or(o.DegradedRecovery, degradedRecovery), 0)
	o.AvailableGrace, o.GraceFor, o.Retired = max(o.AvailableGrace, 0), maps.Clone(o.GraceFor), slices.Clone(o.Retired)
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	problems := []error{
		timers.CheckPeriod("DegradedGrace", o.DegradedGrace), timers.CheckPeriod("DegradedRecovery", o.DegradedRecovery),
		timers.CheckPeriod("AvailableGrace", o.AvailableGrace),
	}
	for _, name := range slices.Sorted(maps.Keys(o.GraceFor)) {
		if !slices.ContainsFunc(unionTypes[:], func(t conditions.Type) bool { return strings.HasSuffix(name, t.String()) }) {
			problems = append(problems, fmt.Errorf("GraceFor names %q, which ends in none of %v", name, unionTypes))
		}
		o.GraceFor[name] = max(o.GraceFor[name], 0)
		problems = append(problems, timers.CheckPeriod("GraceFor "+name, o.GraceFor[name]))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, fmt.Errorf("openshift: %w", err)
	}
	operators := &expiring.Map[engine.Key, unionMemory]{Lifetime: timers.Lifetime(o.retention())}
	return &Union{options: o, operators: operators}, nil
}

// Apply brings co's status up to date with r, in memory. Other conditions than
// the five stay. Call it again after Result.RequeueAfter, since no watch
// reports the end of a grace. On an error co is left as it was.
func (u *Union) Apply(co *configv1.ClusterOperator, r Report) (merge.Result, error) {
	if u == nil || u.operators == nil || co == nil {
		return merge.Result{}, errors.New("openshift: Apply needs a Union made by NewUnion, and a ClusterOperator")
	}
	list, err := access.Find(co)
	if err != nil {
		return merge.Result{}, fmt.Errorf("openshift: %w", err)
	}
	var result merge.Result
	change := access.Change{Now: u.options.Clock.Now()}
	if !r.Unmanaged {
		result.Changed = SetRelatedObjects(co, r.RelatedObjects...)
		result.Changed = u.setVersions(co, r, change.Now) || result.Changed
	}
	inputs, degraded := u.withPendingVersion(co, r), false
	u.started.CompareAndSwap(nil, ptr.To(change.Now))
	u.operators.Update(engine.KeyOf(co), change.Now, func(m *unionMemory) bool {
		m.limits.Start(m.timers.Start(change.Now))
		for _, t := range unionTypes {
			stored, _, _ := list.Get(t.String()) // A typed list can always be read.
			one := uniting{
				options: &u.options, timers: &m.timers, limits: &m.limits, now: change.Now,
				typ: t, stored: stored, restored: m.restored, started: *u.started.Load(),
			}
			c := one.merge(u.inputsOf(t, inputs), r.Unmanaged)
			switch ends := stored.Status == metav1.ConditionTrue && c.Status == metav1.ConditionFalse; {
			case t == Degraded:
				degraded = c.Status != metav1.ConditionFalse
			case t == Progressing && ends && !degraded && u.hasStalled(stored.Reason, inputs):
				// A half-done roll-out must not read as at rest.
				c = stored
			}
			if c != stored {
				change.Set = append(change.Set, c)
			}
			if c.Status != stored.Status {
				result.Transitions = append(result.Transitions, merge.Transition{Type: t, From: stored.Status, To: c})
			}
		}
		m.restored = true
		timerWait, timing := m.timers.Finish()
		limitWait, limiting := m.limits.Finish()
		result.RequeueAfter = when.Sooner(timerWait, limitWait)
		return timing || limiting
	})
	if !change.IsEmpty() {
		result.Changed = true
		if err := list.Write(change); err != nil {
			return merge.Result{}, fmt.Errorf("openshift: %w", err)
		}
	}
	if holdsVersion(co, r) {
		result.RequeueAfter = when.Sooner(result.RequeueAfter, max(holdLeft(co, change.Now), time.Second))
	}
	return result, nil
}

// Publisher is met by a publish.Publisher for ClusterOperators. Give it no Merger.
type Publisher interface {
	Publish(ctx context.Context, co *configv1.ClusterOperator, observed []metav1.Condition, edits ...func(*configv1.ClusterOperator)) (merge.Result, error)
}

// Publish is [Union.Apply] followed by a write, if anything changed. The
// Publisher sends its events and metrics. On an error the Result is zero.
func (u *Union) Publish(ctx context.Context, p Publisher, co *configv1.ClusterOperator, r Report) (merge.Result, error) {
	if p == nil {
		return merge.Result{}, errors.New("openshift: Publish needs a Publisher")
	}
	var result merge.Result
	var applyErr error
	written, err := p.Publish(ctx, co, nil, func(co *configv1.ClusterOperator) { result, applyErr = u.Apply(co, r) })
	if err != nil {
		return merge.Result{}, err
	}
	result.Changed = written.Changed
	return result, applyErr
}

func (u *Union) inputsOf(t conditions.Type, all []operatorv1.OperatorCondition) []operatorv1.OperatorCondition {
	inputs := slices.DeleteFunc(slices.Clone(all), func(c operatorv1.OperatorCondition) bool {
		return !strings.HasSuffix(c.Type, t.String()) || slices.Contains(u.options.Retired, c.Type)
	})
	slices.SortFunc(inputs, func(a, b operatorv1.OperatorCondition) int {
		if a.Type != b.Type {
			return strings.Compare(a.Type, b.Type)
		}
		return cmp.Or(cmp.Compare(a.Status, b.Status), cmp.Compare(a.Message, b.Message))
	})
	return inputs
}

// isBad does not ask the common grader, because library-go counts every status but the default as
// bad, even "true" for True.
func isBad(t conditions.Type, c operatorv1.OperatorCondition) bool {
	return string(c.Status) != string(t.HealthyStatus())
}

func badOf(t conditions.Type, inputs []operatorv1.OperatorCondition) []operatorv1.OperatorCondition {
	var bad []operatorv1.OperatorCondition
	for _, c := range inputs {
		if isBad(t, c) {
			bad = append(bad, c)
		}
	}
	return bad
}
