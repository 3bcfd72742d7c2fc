package fakeapi

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/sim/builtin"
)

// admit returns next with what the server chooses for it, and the faults for which the server refuses it.
// stored is nil for a new object.
func admit(
	kinds *Kinds, from *builtin.Allocator, stored, next *unstructured.Unstructured,
) (*unstructured.Unstructured, field.ErrorList) {
	differs := func(part func(*unstructured.Unstructured) object) bool {
		return stored == nil || !jsontree.Equal(part(stored), part(next))
	}
	var faults field.ErrorList
	if stored == nil {
		faults = builtin.CheckMetadata(next)
	} else if differs(ownMetadata) {
		faults = newFaults(builtin.CheckMetadata(next), func() field.ErrorList { return builtin.CheckMetadata(stored) })
		if stored.GetDeletionTimestamp() != nil {
			path := field.NewPath("metadata", "finalizers")
			added := validation.ValidateNoNewFinalizers(next.GetFinalizers(), stored.GetFinalizers(), path)
			faults = append(faults, added...)
		}
	}
	if !builtin.Has(next.GroupVersionKind()) || !differs(ownMetadata) && !differs(builtin.SpecOf) {
		return next, faults
	}

	typedOf := func(obj *unstructured.Unstructured) runtime.Object { return kinds.Typed(withEntries(obj, nil)) }
	typed := typedOf(next)
	var prepared bool
	if stored == nil {
		prepared = builtin.PrepareNew(typed, from)
		faults = append(faults, builtin.Check(typed)...)
	} else {
		old := typedOf(stored)
		builtin.Default(old) // The simulated controllers leave defaults out, and filling those in is no change.
		prepared = builtin.PrepareUpdate(typed, old, from)
		faults = slices.Concat(faults, builtin.CheckUpdate(typed, old),
			newFaults(builtin.Check(typed), func() field.ErrorList { return builtin.Check(old) }))
	}
	if prepared {
		next = withEntries(&unstructured.Unstructured{Object: contentOf(typed)}, entriesOf(next))
	}
	return next, faults
}

// ownMetadata returns the metadata that clients choose.
func ownMetadata(obj *unstructured.Unstructured) object {
	return jsontree.Without(metadataOf(obj), "managedFields")
}

// newFaults leaves out the faults that the object had before, since a test's own objects are not checked.
func newFaults(found field.ErrorList, before func() field.ErrorList) field.ErrorList {
	if len(found) == 0 {
		return nil
	}
	old := before()
	return slices.DeleteFunc(found, func(fault *field.Error) bool {
		isSame := func(was *field.Error) bool { return was.Field == fault.Field && was.Type == fault.Type }
		return slices.ContainsFunc(old, isSame)
	})
}
