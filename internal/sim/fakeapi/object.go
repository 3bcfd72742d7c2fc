package fakeapi

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/object/jsontree"
)

type object = jsontree.Object

// key names an object in any version.
type key struct {
	kind schema.GroupKind
	types.NamespacedName
}

func keyOf(obj *unstructured.Unstructured) key {
	return key{obj.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(obj)}
}

func metadataOf(obj *unstructured.Unstructured) object {
	return jsontree.AsObject(obj.Object["metadata"])
}

// at returns the value at a path, or nil.
func at(obj *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	return value
}

func countAt(obj *unstructured.Unstructured, path ...string) int64 {
	count, _ := at(obj, path...).(int64)
	return count
}

// copyFields makes the named fields of to what they are in from, absent ones included.
func copyFields(to, from object, names ...string) {
	for _, name := range names {
		if value, ok := from[name]; ok {
			to[name] = value
		} else {
			delete(to, name)
		}
	}
}

// shallowCopy returns a copy of obj whose top-level and metadata fields can be replaced. It shares all else.
func shallowCopy(obj *unstructured.Unstructured) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: jsontree.With(obj.Object, "metadata", jsontree.Without(metadataOf(obj)))}
}

// inVersion relabels obj. As for a CRD without a conversion webhook, no field is converted.
func inVersion(obj *unstructured.Unstructured, kind schema.GroupVersionKind) *unstructured.Unstructured {
	if obj.GroupVersionKind() != kind {
		obj = shallowCopy(obj)
		obj.SetGroupVersionKind(kind)
	}
	return obj
}
