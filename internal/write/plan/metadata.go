package plan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// metadataLists are the lists in metadata that a write can change, with the keys that Kubernetes gives them.
var metadataLists = map[string]keyedList{
	"finalizers":      {key: func(entry any) string { return fmt.Sprint(entry) }, ontoEntry: ontoUnlessSame},
	"ownerReferences": {key: func(entry any) string { return fmt.Sprint(jsontree.AsObject(entry)["uid"]) }, ontoEntry: ontoUnlessSame},
}

func ontoUnlessSame(path string, from, to, stored any) (any, error) {
	if jsontree.Equal(to, stored) {
		return stored, nil
	}
	return onto(path, from, to, stored)
}

func setMetadata(to, from Object) {
	to.SetLabels(from.GetLabels())
	to.SetAnnotations(from.GetAnnotations())
	to.SetFinalizers(from.GetFinalizers())
	to.SetOwnerReferences(from.GetOwnerReferences())
}

func hasSameMetadata(a, b Object) bool {
	sameOwner := func(x, y metav1.OwnerReference) bool { return reflect.DeepEqual(x, y) }
	return maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		slices.Equal(a.GetFinalizers(), b.GetFinalizers()) &&
		slices.EqualFunc(a.GetOwnerReferences(), b.GetOwnerReferences(), sameOwner)
}

// MetadataOf returns the labels, annotations, finalizers and owner references of obj as JSON.
func MetadataOf(obj Object) jsontree.Object {
	u := &unstructured.Unstructured{}
	setMetadata(u, obj)
	metadata := object{"labels": object{}, "annotations": object{}, "finalizers": []any{}, "ownerReferences": []any{}}
	maps.Copy(metadata, jsontree.AsObject(u.Object["metadata"]))
	return metadata
}

// OntoMetadata returns the metadata of stored with the change made. What is already as it is wanted is no conflict.
func (c Change) OntoMetadata(stored Object) (jsontree.Object, error) {
	metadata := MetadataOf(stored)
	result, err := ontoFields("metadata", c.rebased(metadata, jsontree.Equal), metadata, slices.Collect(maps.Keys(metadataLists))...)
	if err != nil {
		return nil, err
	}
	for field, list := range metadataLists {
		from, to := jsontree.AsList(c.From[field]), jsontree.AsList(c.To[field])
		result[field], err = list.onto("metadata."+field, from, to, jsontree.AsList(result[field]))
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

// Over returns a change of metadata that wins over the labels and annotations of obj, which a cache may have hidden.
func (c Change) Over(obj Object) Change {
	return c.rebased(MetadataOf(obj), func(to, _ any) bool { return jsontree.AsList(to) == nil })
}

// OnlyLifecycle returns the part of a change of metadata that decides when the object goes: its finalizers and owners.
func (c Change) OnlyLifecycle() Change {
	if c.IsEmpty() {
		return c
	}
	return Change{jsontree.Without(c.From, "labels", "annotations"), jsontree.Without(c.To, "labels", "annotations")}
}
