package plan

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/object/valid"
)

// Intent is what a caller wants written.
type Intent struct {
	// Generation is the one that was reconciled.
	Generation int64
	// Seen is the object that the intent was decided from. It is nil if the intent holds whatever is stored.
	Seen Object
	// Lenient means that a value which has changed since then is no conflict, if it is as the caller wants it.
	Lenient bool
	// Whole means that this is all of a pass, and not just the report of how its write went.
	Whole bool
	// Signatures are as in engine.Request.
	Signatures map[string]grammar.Signature
	// Observed are the leaves of status.conditions, and Others its conditions that the policy does not declare.
	Observed, Others []metav1.Condition
	// Types gives the polarity of some of the others.
	Types map[string]conditions.Type
	// These say how the observations came about, as in engine.Request.
	ByHelper, Repeated      map[string]bool
	ConfirmsRest, HasFailed bool
	// Rest gives all other changes. It is nil if there are none.
	Rest Rest
}

// Rest returns what to change in an object whose status.conditions are merged. status is that object's.
type Rest func(merged Object, status object) (Changes, error)

// Changes are those that are no matter for the engine.
type Changes struct{ Status, Metadata Change }

// Compare returns what a caller has changed in an object: the conditions that helpers have set or removed, and the
// rest. observes says that the caller has observations for status.conditions as well. views may be nil.
func (r *Rules) Compare(seen, changed Object, observes bool, views *Views) (set []metav1.Condition, rest Rest, err error) {
	if hasSameMetadata(seen, changed) && access.HasSameStatus(seen, changed) && !MayLackStatus(seen) {
		return nil, nil, nil
	}
	to, err := StatusOf(changed)
	if err != nil {
		return nil, nil, err
	}
	before, after := partsOf(seen), object{"status": to, "metadata": MetadataOf(changed)}
	if views != nil {
		before = views.visible(before, after)
	}
	from := jsontree.AsObject(before["status"])
	var metadata Change
	if !jsontree.Equal(before["metadata"], after["metadata"]) {
		metadata = Change{jsontree.AsObject(before["metadata"]), MetadataOf(changed)}
	}
	// A reconciler that builds its status afresh would clear the generation in one pass, and the
	// next would put it back.
	if r.OwnsGeneration() && jsontree.IsEmpty(to["observedGeneration"]) {
		to = jsontree.With(to, "observedGeneration", from["observedGeneration"])
	}
	// They are read from the JSON, since a reconciler may have put Go values into an Unstructured object.
	was, errFrom := conditions.List(&unstructured.Unstructured{Object: object{"status": from}})
	is, errTo := conditions.List(&unstructured.Unstructured{Object: object{"status": to}})
	err = errors.Join(errFrom, errTo)
	isConditions := err == nil && (ConditionsOf(seen).IsStandard || isConventional(was) && isConventional(is))
	if !isConditions && r.Top.Own == 0 && !observes {
		return nil, func(Object, object) (Changes, error) { return Changes{Change{from, to}, metadata}, nil }, nil
	}
	rest = func(_ Object, status object) (Changes, error) {
		// The engine has seen to the conditions, except for the fields that it does not know.
		merged := status["conditions"]
		extended := merged
		if list := jsontree.AsList(merged); len(list) > 0 {
			extended = asHelperLeftIt(list, jsontree.Conditions(from), jsontree.Conditions(to))
		}
		change := Change{jsontree.With(from, "conditions", merged), jsontree.With(to, "conditions", extended)}
		// The caller's generation wins over the one that follows the conditions.
		if generation := "observedGeneration"; r.OwnsGeneration() && !jsontree.Equal(from[generation], to[generation]) {
			change.From = jsontree.With(change.From, generation, status[generation])
		}
		return Changes{change, metadata}, nil
	}
	return r.Top.differences(was, is), rest, err
}

// isConventional reports whether a list holds conditions as the API conventions have them. Some APIs keep
// a history under that name, or statuses of their own, and then the list is a field like any other.
func isConventional(list []metav1.Condition) bool {
	isOdd := func(c metav1.Condition) bool { return !valid.Type(c.Type) || !valid.Status(c.Status) }
	return len(TypesIn(list)) == len(list) && !slices.ContainsFunc(list, isOdd)
}

// Conditions are an object's status.conditions.
type Conditions struct {
	List []metav1.Condition
	access.Limits
	// IsStandard means that they are metav1.Conditions, and IsOpen that a condition can be added to them.
	IsStandard, IsOpen bool
}

// ConditionsOf reads status.conditions. The result is zero if obj has no such list.
func ConditionsOf(obj Object) (c Conditions) {
	l, err := access.Find(obj)
	if err != nil {
		return c
	}
	c.List, err = l.Read()
	c.Limits = l.Limits()
	c.IsStandard = !c.AnyReason
	c.IsOpen = err == nil && (c.IsStandard || isConventional(c.List))
	return c
}

// StandardFields are those of a metav1.Condition.
var StandardFields = []string{"type", "status", "reason", "message", "lastTransitionTime", "observedGeneration"}

// asHelperLeftIt returns the merged entries with what else a helper did between from and to. Fields such as severity
// are always taken. A new time stamp or order alone is no change, so those are taken only beside one.
func asHelperLeftIt(merged, from, to []any) []any {
	was, is := jsontree.ByType(from), jsontree.ByType(to)
	result := slices.Clone(merged)
	for i, entry := range merged {
		t, fields := jsontree.TypeOf(entry), jsontree.AsObject(entry)
		if is[t]["status"] != fields["status"] {
			continue
		}
		for _, key := range jsontree.Keys(was[t], is[t]) {
			isIdleStamp := slices.Contains(access.Stamps, key) && (is[t][key] == nil || jsontree.Equal(was[t], fields))
			if !slices.Contains(StandardFields, key) && !isIdleStamp && !jsontree.Equal(was[t][key], is[t][key]) {
				result[i] = jsontree.With(jsontree.AsObject(result[i]), key, is[t][key])
			}
		}
	}
	byHelper, byMerge := differsIn(from, to), differsIn(from, result)
	isChanged := func(entry any) bool { return byHelper(jsontree.TypeOf(entry)) && byMerge(jsontree.TypeOf(entry)) }
	if slices.ContainsFunc(from, isChanged) || slices.ContainsFunc(to, isChanged) {
		sortAs(result, to)
	}
	return result
}

// sortAs puts the entries whose types are in order into that order. The others keep their places.
func sortAs(list, order []any) {
	rank := map[string]int{}
	for i, entry := range order {
		rank[jsontree.TypeOf(entry)] = i + 1
	}
	isUnranked := func(entry any) bool { return rank[jsontree.TypeOf(entry)] == 0 }
	sorted := slices.DeleteFunc(slices.Clone(list), isUnranked)
	slices.SortStableFunc(sorted, func(a, b any) int { return rank[jsontree.TypeOf(a)] - rank[jsontree.TypeOf(b)] })
	for i, entry := range list {
		if !isUnranked(entry) {
			list[i], sorted = sorted[0], sorted[1:]
		}
	}
}
