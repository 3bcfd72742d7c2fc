package plan

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/jsontree"
)

// Event is a change of status in one of an object's lists, or a wait that has turned into a failure.
type Event struct {
	engine.Transition
	List      ListID
	IsFailure bool
}

// IsTransition reports whether the status has changed.
func (e Event) IsTransition() bool { return e.From != e.To.Status }

// Events returns the plan's events, in each list in the order of its policy.
func (p *Plan) Events() (all []Event) {
	stored := listsIn(p.Before)
	eachList(p.After, func(id ListID, list []any) {
		policy := p.policyFor(id)
		was, is, first := lastByType(ReadConditions(stored[id])), ReadConditions(list), len(all)
		last := lastByType(is)
		for _, c := range is {
			t := policy.TypeNamed(c.Type, p.types)
			e := Event{engine.Transition{Type: t, From: was[c.Type].Status, To: c}, id, policy.IsFailure(t, c)}
			if c == last[c.Type] && (e.IsTransition() || e.IsFailure && !policy.IsFailure(t, was[c.Type])) {
				all = append(all, e)
			}
		}
		rank := func(t Event) int {
			if policy.Declared(t.To.Type) == nil {
				return -1
			}
			return policy.Index[t.To.Type]
		}
		slices.SortStableFunc(all[first:], func(a, b Event) int { return rank(a) - rank(b) })
	})
	return all
}

func (p *Plan) policyFor(id ListID) Policy {
	if id.field == topLevel {
		return p.Rules.Top
	}
	return p.Rules.Nested
}

// IsUnhealthy reports whether a status is trouble, and not health or mere activity.
func IsUnhealthy(t conditions.Type, status metav1.ConditionStatus) bool {
	_, neutral := t.(conditions.Neutral)
	return !neutral && status != t.HealthyStatus()
}

// Removed names the conditions that the plan takes away.
func (p *Plan) Removed() (names []string) {
	lists := listsIn(p.After)
	eachList(p.Before, func(id ListID, list []any) {
		kept := jsontree.ByType(lists[id])
		for _, entry := range list {
			if kept[jsontree.TypeOf(entry)] == nil {
				names = append(names, id.Qualify(jsontree.TypeOf(entry)))
			}
		}
	})
	return names
}

// OnlyUnhealthy returns the stored status with just those planned conditions that are not healthy.
// A healthy one vouches for the rest of the status, so it never goes without it.
func (p *Plan) OnlyUnhealthy() jsontree.Object {
	return mapLists(p.After, p.Before, func(id ListID, wanted, stored []any) []any {
		list := slices.Clone(stored)
		for _, entry := range wanted {
			t, status := jsontree.TypeOf(entry), jsontree.AsObject(entry)["status"]
			if status == string(p.policyFor(id).TypeNamed(t, p.types).HealthyStatus()) {
				continue
			}
			i := slices.IndexFunc(list, func(e any) bool { return jsontree.TypeOf(e) == t })
			switch {
			case i < 0:
				list = append(list, entry)
			case !slices.ContainsFunc(stored, func(e any) bool { return reflect.DeepEqual(e, entry) }):
				list[i] = entry
			}
		}
		return list
	})
}

// IsStoredIn reports whether obj shows that the plan was written.
func (p *Plan) IsStoredIn(obj Object) bool {
	status, _ := StatusOf(obj) // It was decoded from JSON.
	transitions := slices.DeleteFunc(p.Events(), func(e Event) bool { return !e.IsTransition() })
	if len(transitions) == 0 {
		return jsontree.Equal(status, p.After)
	}
	lists := listsIn(status)
	return !slices.ContainsFunc(transitions, func(t Event) bool {
		c := lastByType(ReadConditions(lists[t.List]))[t.To.Type]
		return c.Status != t.To.Status || !c.LastTransitionTime.Equal(&t.To.LastTransitionTime)
	})
}

// MissedOtherFields reports whether obj differs from the plan outside the conditions, in what the plan did not touch.
func (p *Plan) MissedOtherFields(obj Object) bool {
	status, _ := StatusOf(obj) // It was decoded from JSON.
	rest := func(o object) object { return jsontree.Without(o, "conditions", "observedGeneration") }
	generationMissed := p.Before["observedGeneration"] == p.After["observedGeneration"] &&
		status["observedGeneration"] != p.After["observedGeneration"]
	return generationMissed || firstDifference(rest(status), rest(p.After)) != ""
}

// NestedConditions returns the conditions of the caller's own Gateway API entries, under their qualified names.
func (r *Rules) NestedConditions(obj Object) (own []metav1.Condition) {
	if !r.isGateway() {
		return nil
	}
	status, _ := StatusOf(obj) // One that cannot be encoded has none.
	eachList(status, func(id ListID, list []any) {
		if id.field == topLevel || r.isForeign(id) {
			return
		}
		for _, c := range ReadConditions(list) {
			c.Type = id.Qualify(c.Type)
			own = append(own, c)
		}
	})
	return own
}
