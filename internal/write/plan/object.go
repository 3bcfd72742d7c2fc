package plan

import (
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/jsontree"
)

// Object is an API object, typed or unstructured.
type Object interface {
	metav1.Object
	runtime.Object
}

// object is a part of one, as JSON.
type object = jsontree.Object

// Blank returns an object that has only the type and name of obj.
func Blank(obj Object) Object {
	blank := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(Object)
	blank.SetNamespace(obj.GetNamespace())
	blank.SetName(obj.GetName())
	return blank
}

// copyOf turns the panic of an Unstructured that holds other than JSON values into an error.
func copyOf(obj Object) (duplicate Object, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("copying the object: %v", cause)
		}
	}()
	return obj.DeepCopyObject().(Object), nil
}

// Snapshot copies the parts of obj that a write looks at. Its cost does not depend on the spec.
func Snapshot(obj Object) (Object, error) {
	s := Blank(obj)
	s.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	s.SetUID(obj.GetUID())
	s.SetResourceVersion(obj.GetResourceVersion())
	s.SetGeneration(obj.GetGeneration())
	setMetadata(s, obj)
	access.SetStatus(s, access.Status(obj))
	return copyOf(s)
}

// StatusOf returns the status of obj as JSON.
func StatusOf(obj Object) (jsontree.Object, error) { return jsontree.Of(access.Status(obj)) }

// MayLackStatus reports whether the server may hold no status for obj, though its Go type shows one of zero values.
// That is certain if obj has managedFields, which a cache may have stripped.
func MayLackStatus(obj Object) bool {
	isForStatus := func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "status" }
	status := reflect.Indirect(reflect.ValueOf(access.Status(obj)))
	return (!status.IsValid() || status.IsZero()) && !slices.ContainsFunc(obj.GetManagedFields(), isForStatus)
}

// TakesBack reports whether a field outside status.conditions has changed from first to second, and back in third.
func TakesBack(first, second, third Object) bool {
	a, b, c := partsOf(first), partsOf(second), partsOf(third)
	for part := range a {
		was, flushed, is := jsontree.AsObject(a[part]), jsontree.AsObject(b[part]), jsontree.AsObject(c[part])
		for _, key := range jsontree.Keys(was, flushed) {
			if key != "conditions" && !jsontree.Equal(was[key], flushed[key]) && jsontree.Equal(was[key], is[key]) {
				return true
			}
		}
	}
	return false
}
