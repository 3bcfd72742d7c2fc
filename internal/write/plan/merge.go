package plan

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/valid"
)

// NestedKeys names the lists of conditions in the Gateway API entries of obj.
func NestedKeys(obj Object) (keys []engine.Key) {
	status, _ := StatusOf(obj) // One that cannot be encoded has none.
	for id := range listsIn(status) {
		keys = append(keys, requestFor(id, Stored{Object: obj}, Intent{}).Key)
	}
	return keys
}

// requestFor starts the request to merge one of an object's lists.
func requestFor(id ListID, stored Stored, in Intent) engine.Request {
	key, current := engine.KeyOf(stored.Object), stored.Object.GetGeneration()
	key.List = id.field + id.entry
	return engine.Request{
		Key: key, Now: stored.Now, Limits: access.Limits{MaxMessage: stored.MaxMessage[id.path()]},
		Current: current, Generation: min(in.Generation, current), Report: string(conditions.ReconcileFailing),
		ConfirmsRest: in.ConfirmsRest, Interim: in.Whole && !in.ConfirmsRest,
	}
}

// topMerge is the outcome of merging status.conditions, and the status.observedGeneration that goes with it.
type topMerge struct {
	engine.Outcome
	generation      int64
	generationMoves bool
}

func mergeTop(rules *Rules, stored Stored, in Intent) (m topMerge, err error) {
	r := requestFor(ListID{}, stored, in)
	list, err := access.Find(stored.Object)
	if err == nil {
		r.Stored, err = list.Read()
	}
	if err != nil {
		if rules.Top.Own+len(in.Observed)+len(in.Others) == 0 { // A status needs no conditions if nobody sets any.
			err = nil
		}
		return m, err
	}
	limits := list.Limits()
	limits.MaxMessage = r.Limits.MaxMessage
	r.Limits, r.Observed, r.Others, r.ByHelper, r.Repeated = limits, in.Observed, in.Others, in.ByHelper, in.Repeated
	r.Signatures, r.HasFailed = in.Signatures, in.HasFailed
	r.StatusGeneration, _ = access.ObservedGeneration(stored.Object)
	m.Outcome, err = rules.Top.Engine.Merge(r)
	if err != nil {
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
	from, to := listsIn(set.From), listsIn(set.To)
	after = mapLists(planned.From, planned.To, func(id ListID, storedList, list []any) []any {
		if id.field == topLevel || rules.isForeign(id) || len(ReadConditions(list)) < len(list) {
			return list
		}
		if rules.Nested.Own > 0 && id.controller != "" && rules.ControllerName == "" {
			err = fmt.Errorf("status.%s is shared between controllers, so Nested needs a ControllerName", id.field)
			return list
		}
		merged, outcome, mergeErr := mergeEntry(rules, requestFor(id, stored, in), storedList, from[id], to[id])
		if mergeErr != nil {
			err = errors.Join(err, fmt.Errorf("in status.%s: %w", id.label, mergeErr))
		}
		outcomes = append(outcomes, outcome)
		return merged
	})
	return after, outcomes, err
}

func mergeEntry(rules *Rules, r engine.Request, stored, from, to []any) (merged []any, outcome engine.Outcome, err error) {
	policy := rules.Nested
	r.Observed, r.Others, err = policy.Split(policy.differences(ReadConditions(from), ReadConditions(to)))
	if err != nil {
		return nil, outcome, err
	}
	r.Stored, r.ByHelper = ReadConditions(stored), TypesIn(slices.Concat(r.Observed, r.Others))
	r.Limits.AnyReason = !rules.isGateway()
	was := lastByType(r.Stored)
	r.Others = slices.DeleteFunc(r.Others, func(c metav1.Condition) bool {
		if c.Status != valid.Absent {
			rules.SetTypes.Store(c.Type, nil)
		}
		// Gateway API forbids replacing a condition of a later generation. The engine sees to that for its leaves.
		// A generation that the object has not reached is left over from before a restore.
		isLater := was[c.Type].ObservedGeneration > r.Generation && was[c.Type].ObservedGeneration <= r.Current
		return isLater || c.Status == valid.Absent && !rules.mayRemove(c.Type)
	})
	outcome, err = policy.Engine.Merge(r)
	if err != nil {
		return nil, outcome, err
	}
	merged = stored
	list, _ := access.Slice(&merged) // A pointer to []any is always accepted.
	if err := list.Write(outcome.Change); err != nil {
		return nil, outcome, err
	}
	return asHelperLeftIt(merged, from, to), outcome, nil
}
