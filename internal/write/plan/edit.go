package plan

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/jsontree"
)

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
		if !jsontree.Equal(a[key], b[key]) {
			return key
		}
	}
	return ""
}
