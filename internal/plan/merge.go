package plan

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/engine"
	"github.com/condkit/condkit/internal/jsontree"
)

// requestFor starts the request to merge one of an object's lists.
func requestFor(id ListID, stored Stored, in Intent) engine.Request {
	key, current := engine.KeyOf(stored.Object), stored.Object.GetGeneration()
	key.List = id.Field + id.entry
	return engine.Request{
		Key: key, Now: stored.Now, Limits: access.Limits{MaxMessage: stored.MaxMessage[id.Field]},
		Current: current, Generation: min(in.Generation, current), ConfirmsRest: in.ConfirmsRest,
	}
}

// topMerge is the outcome of merging status.conditions, and the status.observedGeneration that goes with it.
type topMerge struct {
	engine.Outcome
	generation      int64
	generationMoves bool
}

func mergeTop(rules *Rules, stored Stored, in Intent) (m topMerge, err error) {
	if rules.Top.Own+len(rules.Top.Retired)+len(in.Observed)+len(in.Others) == 0 {
		return m, nil // The type may have no conditions at all.
	}
	list, err := access.Find(stored.Object)
	if err != nil {
		return m, err
	}
	r, limits := requestFor(ListID{}, stored, in), list.Limits()
	limits.MaxMessage = r.Limits.MaxMessage
	r.Limits, r.Observed, r.Others, r.ByHelper, r.Repeated = limits, in.Observed, in.Others, in.ByHelper, in.Repeated
	if r.Stored, err = list.Read(); err != nil {
		return m, err
	}
	if m.Outcome, err = rules.Top.engine.Merge(r); err != nil {
		return m, fmt.Errorf("merge: %w", err)
	}
	if rules.OwnsGeneration() {
		merged := r.Stored
		if !m.Change.IsEmpty() {
			merged = m.Change.Applied(merged)
		}
		m.generation, m.generationMoves = nextGeneration(rules.Top.summaries, stored.Object, r, merged)
	}
	return m, nil
}

// applied returns a snapshot of obj with the merge's changes.
func (m topMerge) applied(obj Object) (Object, error) {
	merged, err := Snapshot(obj)
	if err == nil && !m.Change.IsEmpty() {
		list, _ := access.Find(merged) // It was found in obj.
		err = list.Write(m.Change)
	}
	if err == nil && m.generationMoves {
		access.SetObservedGeneration(merged, m.generation)
	}
	return merged, err
}

// mergeNested returns planned.To with the conditions of Gateway API's entries treated as status.conditions
// are: what the caller has set there is merged against the list that is stored in planned.From.
func mergeNested(rules *Rules, stored Stored, in Intent, planned, set Change) (after object, outcomes []engine.Outcome, err error) {
	before, after := jsontree.AsObject(planned.From), jsontree.AsObject(planned.To)
	if rules.Nested.Own > 0 || rules.ControllerName != "" {
		after = withStoredLayout(before, after, rules.ControllerName)
	}
	from, to := listsIn(jsontree.AsObject(set.From)), listsIn(jsontree.AsObject(set.To))
	after = mapLists(before, after, func(id ListID, storedList, list []any) []any {
		if id.Field == TopLevel || id.isForeign(rules.ControllerName) || len(ReadConditions(list)) < len(list) {
			return list
		}
		if rules.Nested.Own > 0 && id.controller != "" && rules.ControllerName == "" {
			err = fmt.Errorf("status.%s is shared between controllers, so Nested needs a ControllerName", id.Field)
			return list
		}
		// An entry that is not stored starts from nothing, even if another writer has removed it meanwhile.
		since := from[id]
		if storedList == nil {
			since = nil
		}
		merged, outcome, mergeErr := mergeEntry(rules.Nested, requestFor(id, stored, in), storedList, since, to[id])
		if mergeErr != nil {
			err = errors.Join(err, fmt.Errorf("in status.%s: %w", id.label, mergeErr))
		}
		outcomes = append(outcomes, outcome)
		return merged
	})
	return after, outcomes, err
}

func mergeEntry(policy Policy, r engine.Request, stored, from, to []any) (merged []any, outcome engine.Outcome, err error) {
	if r.Observed, r.Others, err = policy.Split(policy.differences(ReadConditions(from), ReadConditions(to))); err != nil {
		return nil, outcome, err
	}
	r.Stored, r.ByHelper = ReadConditions(stored), TypesIn(r.Observed)
	// Gateway API forbids replacing a condition of a later generation. The engine sees to that for its leaves.
	// A generation that the object has not reached is left over from before a restore.
	was := lastByType(r.Stored)
	r.Others = slices.DeleteFunc(r.Others, func(c metav1.Condition) bool {
		return was[c.Type].ObservedGeneration > r.Generation && was[c.Type].ObservedGeneration <= r.Current
	})
	if outcome, err = policy.engine.Merge(r); err != nil {
		return nil, outcome, err
	}
	merged = stored
	list, _ := access.Slice(&merged) // A pointer to []any is always accepted.
	if err := list.Write(outcome.Change); err != nil {
		return nil, outcome, err
	}
	return withExtraFields(merged, from, to), outcome, nil
}
