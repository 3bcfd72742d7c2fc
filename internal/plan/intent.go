package plan

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/jsontree"
)

// Intent is what a caller wants written.
type Intent struct {
	// Generation is the one that was reconciled.
	Generation int64
	// Observed are the leaves of status.conditions, and Others its conditions that the policy does not declare.
	Observed, Others []metav1.Condition
	// Types gives the polarity of some of the others.
	Types map[string]conditions.Type
	// These say how the observations came about, as in engine.Request.
	ByHelper, Repeated map[string]bool
	ConfirmsRest       bool
	// Rest gives all other changes. It is nil if there are none.
	Rest Rest
}

// Rest returns what to change in an object whose status.conditions are merged. status is that object's.
type Rest func(merged Object, status object) (Changes, error)

// Changes are those that are no matter for the engine.
type Changes struct{ Status, Metadata Change }

// Compare returns what a caller has changed in an object: the conditions that helpers have set or removed, and the rest.
func (r *Rules) Compare(seen, changed Object) (set []metav1.Condition, rest Rest, err error) {
	var metadata Change
	if !hasSameMetadata(seen, changed) {
		metadata = Change{MetadataOf(seen), MetadataOf(changed)}
	} else if access.HasSameStatus(seen, changed) {
		return nil, nil, nil
	}
	from, errFrom := StatusOf(seen)
	to, errTo := StatusOf(changed)
	if err := errors.Join(errFrom, errTo); err != nil {
		return nil, nil, err
	}
	// They are read from the JSON, since a reconciler may have put Go values into an Unstructured object.
	was, errFrom := conditions.List(&unstructured.Unstructured{Object: object{"status": from}})
	is, errTo := conditions.List(&unstructured.Unstructured{Object: object{"status": to}})
	// A reconciler that builds its status afresh would clear the generation in one pass, and the next would put it back.
	if r.OwnsGeneration() && jsontree.IsEmpty(to["observedGeneration"]) {
		to = jsontree.With(to, "observedGeneration", from["observedGeneration"])
	}
	rest = func(_ Object, status object) (Changes, error) {
		// The engine has seen to the conditions, except for the fields that it does not know.
		merged := status["conditions"]
		extended := merged
		if list := jsontree.AsList(merged); len(list) > 0 {
			extended = withExtraFields(list, jsontree.Conditions(from), jsontree.Conditions(to))
		}
		return Changes{Change{jsontree.With(from, "conditions", merged), jsontree.With(to, "conditions", extended)}, metadata}, nil
	}
	return r.Top.differences(was, is), rest, errors.Join(errFrom, errTo)
}

// StandardFields are those of a metav1.Condition.
var StandardFields = []string{"type", "status", "reason", "message", "lastTransitionTime", "observedGeneration"}

// withExtraFields returns the merged entries with what a helper did to fields such as severity, between from and to.
func withExtraFields(merged, from, to []any) []any {
	was, is := jsontree.ByType(from), jsontree.ByType(to)
	result := slices.Clone(merged)
	for i, entry := range merged {
		t := jsontree.TypeOf(entry)
		if is[t]["status"] != jsontree.AsObject(entry)["status"] {
			continue
		}
		ignored := StandardFields
		if was[t] != nil { // A stamp alone is no change, but a new entry may need one.
			ignored = slices.Concat(StandardFields, access.Stamps)
		}
		result[i] = Change{jsontree.Without(was[t], ignored...), jsontree.Without(is[t], ignored...)}.Onto(entry)
	}
	return result
}

// Edit returns the changes that edit makes to a copy of stored, whose conditions are merged.
func Edit(stored Object, edit func(Object)) Rest {
	return func(merged Object, status object) (Changes, error) {
		edited, err := copyOf(stored) // An edit may read all of the object.
		if err != nil {
			return Changes{}, err
		}
		access.SetStatus(edited, access.Status(merged))
		edit(edited)
		after, err := StatusOf(edited)
		if err != nil {
			return Changes{}, err
		}
		changes := Changes{Status: Change{status, after}}
		if !hasSameMetadata(stored, edited) {
			changes.Metadata = Change{MetadataOf(stored), MetadataOf(edited)}
		}
		return changes, checkEdit(stored, edited)
	}
}

// checkEdit refuses a change outside the status, labels and annotations.
func checkEdit(stored, edited Object) error {
	// With what edits may change put back, the copy must equal the original.
	access.SetStatus(edited, access.Status(stored))
	edited.SetLabels(stored.GetLabels())
	edited.SetAnnotations(stored.GetAnnotations())
	if reflect.DeepEqual(stored, edited) {
		return nil
	}
	before, errBefore := jsontree.Of(stored)
	after, errAfter := jsontree.Of(edited)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return err
	}
	field := firstDifference(jsontree.Without(before, "status"), jsontree.Without(after, "status"))
	if field == "metadata" {
		field += "." + firstDifference(jsontree.AsObject(before[field]), jsontree.AsObject(after[field]))
	}
	if field != "" {
		return fmt.Errorf("an edit changed %s; edits may change only the status, labels and annotations", field)
	}
	return nil
}

func firstDifference(a, b object) string {
	for _, key := range jsontree.Keys(a, b) {
		if !reflect.DeepEqual(a[key], b[key]) {
			return key
		}
	}
	return ""
}
