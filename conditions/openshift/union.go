package openshift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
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
	// roll-out: there is an Available input, and no Available, Progressing or
	// Degraded input is bad. Until then, and for a name left out, the last known version stays.
	Versions map[string]string
	// RelatedObjects are stored as by [SetRelatedObjects].
	RelatedObjects []configv1.ObjectReference
	// Unmanaged makes all five types Unknown, and leaves the rest as it is.
	Unmanaged bool
}

// Union computes a ClusterOperator's status from an operator's conditions, with
// the reasons and messages of library-go's status controller. It is safe for
// concurrent use. Keep one for the life of the operator: it remembers which inputs flap.
type Union struct {
	gates   *gates
	retired []string
	// writer dates the five conditions, and brakes those that change on every pass.
	writer *merge.Merger
	seed   maphash.Seed
}

// NewUnion returns a Union, or an error that says why o makes no sense.
func NewUnion(o UnionOptions) (*Union, error) {
	g, err := newGates(o)
	if err != nil {
		return nil, fmt.Errorf("openshift: %w", err)
	}
	policy := merge.Policy{Clock: o.Clock}
	for _, t := range unionTypes {
		policy.Leaves = append(policy.Leaves, merge.Leaf{Type: t})
	}
	writer, err := merge.New(policy)
	if err != nil {
		return nil, fmt.Errorf("openshift: %w", err)
	}
	return &Union{gates: g, retired: slices.Clone(o.Retired), writer: writer, seed: maphash.MakeSeed()}, nil
}

// Apply brings co's status up to date with r, in memory. Other conditions than
// the five stay. Call it again after Result.RequeueAfter, since no watch
// reports the end of a grace. On an error co is left as it was.
func (u *Union) Apply(co *configv1.ClusterOperator, r Report) (merge.Result, error) {
	if u == nil || u.writer == nil || co == nil {
		return merge.Result{}, errors.New("openshift: Apply needs a Union made by NewUnion, and a ClusterOperator")
	}
	key := co.Name + "/" + string(co.UID)
	var wanted []metav1.Condition
	var wake time.Duration
	rolledOut := true
	for _, t := range unionTypes {
		inputs := u.inputsOf(t, r.Conditions)
		c, after, err := u.unite(key, t, find(co, t), inputs, r.Unmanaged)
		if err != nil {
			return merge.Result{}, fmt.Errorf("openshift: %w", err)
		}
		wanted, wake = append(wanted, c), sooner(wake, after)
		if t == Available && len(inputs) == 0 || (t == Available || t == Progressing || t == Degraded) && len(badOf(t, inputs)) > 0 {
			rolledOut = false
		}
	}
	result, err := u.write(key, co, wanted)
	if err != nil {
		return merge.Result{}, fmt.Errorf("openshift: %w", err)
	}
	result.RequeueAfter = sooner(result.RequeueAfter, wake)
	if r.Unmanaged {
		return result, nil
	}
	result.Changed = SetRelatedObjects(co, r.RelatedObjects...) || result.Changed
	if rolledOut {
		for _, name := range slices.Sorted(maps.Keys(r.Versions)) {
			result.Changed = SetVersion(co, name, r.Versions[name], nil) || result.Changed
		}
	}
	return result, nil
}

// Publisher is met by a publish.Publisher for ClusterOperators. Give it no Merger.
type Publisher interface {
	Publish(ctx context.Context, co *configv1.ClusterOperator, observed []metav1.Condition, edits ...func(*configv1.ClusterOperator)) (merge.Result, error)
}

// Publish is [Union.Apply] followed by a write, if anything changed. On an error the Result is zero.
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
		return !strings.HasSuffix(c.Type, t.String()) || slices.Contains(u.retired, c.Type)
	})
	slices.SortFunc(inputs, func(a, b operatorv1.OperatorCondition) int {
		if a.Type != b.Type {
			return strings.Compare(a.Type, b.Type)
		}
		return cmp.Or(cmp.Compare(a.Status, b.Status), cmp.Compare(a.Message, b.Message))
	})
	return inputs
}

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

// unite returns what t should be, and when that would change unaided.
func (u *Union) unite(key string, t conditions.Type, stored configv1.ClusterOperatorStatusCondition,
	inputs []operatorv1.OperatorCondition, isUnmanaged bool,
) (metav1.Condition, time.Duration, error) {
	switch {
	case isUnmanaged:
		return metav1.Condition{Type: t.String(), Status: metav1.ConditionUnknown, Reason: unmanaged}, 0, nil
	case len(inputs) == 0:
		return metav1.Condition{Type: t.String(), Status: metav1.ConditionUnknown, Reason: noData}, 0, nil
	}
	status := metav1.ConditionStatus(stored.Status)
	wasBad := status == opposite(t) || status == metav1.ConditionUnknown && stored.Reason != noData && stored.Reason != unmanaged
	counts, wake, err := u.gates.weigh(key, t, inputs, wasBad)
	if err != nil {
		return metav1.Condition{}, 0, err
	}
	// A grace holds on to a True that was earned; it never makes one up.
	unearned := t.HealthyStatus() == metav1.ConditionTrue && status != metav1.ConditionTrue
	switch bad := badOf(t, inputs); {
	case len(bad) > 0 && (counts || unearned):
		return troubled(t, bad), 0, nil
	case len(bad) > 0:
		return calm(t, inputs, bad), wake, nil
	case counts && wasBad:
		message := recoveringLine + strings.TrimPrefix(stored.Message, recoveringLine)
		return metav1.Condition{Type: t.String(), Status: status, Reason: stored.Reason, Message: message}, wake, nil
	default:
		return calm(t, inputs, nil), 0, nil
	}
}

// write merges wanted into co. A Merger would repair reasons such as
// "_SyncError", which a ClusterOperator accepts and alerts match on, so it sees stand-ins.
func (u *Union) write(key string, co *configv1.ClusterOperator, wanted []metav1.Condition) (merge.Result, error) {
	meant := map[string]string{}
	standIn := func(reason string) string {
		name := fmt.Sprintf("R%x", maphash.String(u.seed, reason))
		meant[name] = reason
		return name
	}
	list := slices.Clone(co.Status.Conditions)
	for i := range list {
		list[i].Reason = standIn(list[i].Reason)
	}
	for i := range wanted {
		wanted[i].Reason = standIn(wanted[i].Reason)
	}
	result, err := merge.ApplyList(u.writer, &list, merge.Subject{Key: key}, wanted...)
	if err != nil || !result.Changed {
		return result, err
	}
	for i := range list {
		list[i].Reason = meant[list[i].Reason]
	}
	for i := range result.Transitions {
		result.Transitions[i].To.Reason = meant[result.Transitions[i].To.Reason]
	}
	co.Status.Conditions = list
	return result, nil
}

// sooner returns the shorter of two waits, of which zero is "never".
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}
