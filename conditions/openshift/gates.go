package openshift

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/valid"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// A gate is a Merger with one roll-up over one input, which says whether the
// input counts. A union's inputs come and go, which a Policy's cannot, so each
// passes through a gate under its own key.
const gateInput, gateOutput conditions.Negative = "Input", "Counts"

// gateState has no reason or message, so that a gate spends nothing on wording.
type gateState struct {
	Type   string                 `json:"type"`
	Status metav1.ConditionStatus `json:"status"`
}

// gates holds the gate for each union type, and for each input with a grace of its own. A nil gate is open.
type gates struct {
	byType     map[conditions.Type]*merge.Merger
	byInput    map[string]*merge.Merger
	vocabulary reasons.Vocabulary
	clock      clock.PassiveClock
	// horizon is the longest that a gate minds a bad spell after its end.
	horizon time.Duration
}

func newGates(o UnionOptions) (*gates, error) {
	g := &gates{byType: map[conditions.Type]*merge.Merger{}, byInput: map[string]*merge.Merger{}, vocabulary: o.Vocabulary}
	gate := func(option string, t conditions.Type, grace time.Duration) (*merge.Merger, error) {
		rollup := merge.Rollup{Type: gateOutput, From: []conditions.Type{gateInput}, Grace: max(grace, 0)}
		if t == Degraded {
			rollup.Recovery = max(cmp.Or(o.DegradedRecovery, degradedRecovery), 0)
		}
		m, err := merge.New(merge.Policy{Rollups: []merge.Rollup{rollup}, Clock: o.Clock})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", option, err)
		}
		g.clock, g.horizon = m.Policy().Clock, max(g.horizon, 2*rollup.Grace+rollup.Recovery)
		return m, nil
	}
	var err error
	if g.byType[Degraded], err = gate("DegradedGrace or DegradedRecovery", Degraded, cmp.Or(o.DegradedGrace, degradedGrace)); err != nil {
		return nil, err
	}
	if o.AvailableGrace > 0 {
		if g.byType[Available], err = gate("AvailableGrace", Available, o.AvailableGrace); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.GraceFor)) {
		i := slices.IndexFunc(unionTypes[:], func(t conditions.Type) bool { return strings.HasSuffix(name, t.String()) })
		if i < 0 {
			return nil, fmt.Errorf("GraceFor names %q, which ends in none of %v", name, unionTypes)
		}
		if g.byInput[name], err = gate("GraceFor "+name, unionTypes[i], o.GraceFor[name]); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// weigh reports whether any input counts against t. wake is when the first bad
// input will count or, if t was bad, when the last will have recovered.
func (g *gates) weigh(key string, t conditions.Type, inputs []operatorv1.OperatorCondition, wasBad bool) (counts bool, wake time.Duration, err error) {
	settled := g.clock.Now().Add(-g.horizon - time.Minute) // a margin for a late pass or another host's clock
	for _, c := range inputs {
		// Most inputs have long been healthy, and no gate has anything to say about them.
		if since := c.LastTransitionTime.Time; !isBad(t, c) && !valid.Placeholder(since) && since.Before(settled) {
			continue
		}
		gate := cmp.Or(g.byInput[c.Type], g.byType[t])
		if gate == nil {
			counts = counts || isBad(t, c)
			continue
		}
		state := []gateState{{string(gateOutput), statusFor(wasBad)}}
		result, err := merge.ApplyList(gate, &state, merge.Subject{Key: key + "/" + c.Type, Inputs: []metav1.Condition{g.asInput(t, c)}})
		if err != nil {
			return false, 0, err
		}
		counts = counts || state[0].Status == metav1.ConditionTrue
		if wasBad {
			wake = max(wake, result.RequeueAfter)
		} else {
			wake = sooner(wake, result.RequeueAfter)
		}
	}
	return counts, wake, nil
}

// asInput makes every bad input a failing one, as library-go has it: Unknown too, and whatever its reason.
func (g *gates) asInput(t conditions.Type, c operatorv1.OperatorCondition) metav1.Condition {
	reason := reasons.ReconcileError
	if entry, _ := g.vocabulary.Lookup(reasons.Reason(c.Reason)); entry.Class == reasons.Terminal {
		reason = reasons.InvalidSpec
	}
	return metav1.Condition{Type: string(gateInput), Status: statusFor(isBad(t, c)), Reason: string(reason), LastTransitionTime: c.LastTransitionTime}
}

func statusFor(b bool) metav1.ConditionStatus {
	if b {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}
