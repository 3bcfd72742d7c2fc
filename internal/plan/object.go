package plan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/jsontree"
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

func setMetadata(to, from Object) {
	to.SetLabels(from.GetLabels())
	to.SetAnnotations(from.GetAnnotations())
	to.SetFinalizers(from.GetFinalizers())
}

func hasSameMetadata(a, b Object) bool {
	return maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		slices.Equal(a.GetFinalizers(), b.GetFinalizers())
}

// MetadataOf returns the labels, annotations and finalizers of obj as JSON.
func MetadataOf(obj Object) object {
	u := &unstructured.Unstructured{}
	setMetadata(u, obj)
	metadata := object{"labels": object{}, "annotations": object{}, "finalizers": []any{}}
	maps.Copy(metadata, jsontree.AsObject(u.Object["metadata"]))
	return metadata
}

// StatusOf returns the status of obj as JSON.
func StatusOf(obj Object) (object, error) { return jsontree.Of(access.Status(obj)) }
