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

// NeverHadStatus goes by managedFields. It is false if a cache has stripped those.
func NeverHadStatus(obj Object) bool {
	managers := obj.GetManagedFields()
	return len(managers) > 0 && !slices.ContainsFunc(managers, func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "status" })
}

// DiffersOnlyInConditions reports whether a write would find two objects alike outside status.conditions.
func DiffersOnlyInConditions(a, b Object) bool {
	first, errFirst := StatusOf(a)
	second, errSecond := StatusOf(b)
	return errFirst == nil && errSecond == nil && hasSameMetadata(a, b) &&
		jsontree.Equal(jsontree.Without(first, "conditions"), jsontree.Without(second, "conditions"))
}
