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
	"finalizers":      {key: func(entry any) string { return fmt.Sprint(entry) }, ontoEntry: onto},
	"ownerReferences": {key: func(entry any) string { return fmt.Sprint(jsontree.AsObject(entry)["uid"]) }, ontoEntry: onto},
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
		slices.Equal(a.GetFinalizers(), b.GetFinalizers()) && slices.EqualFunc(a.GetOwnerReferences(), b.GetOwnerReferences(), sameOwner)
}

// MetadataOf returns the labels, annotations, finalizers and owner references of obj as JSON.
func MetadataOf(obj Object) jsontree.Object {
	u := &unstructured.Unstructured{}
	setMetadata(u, obj)
	metadata := object{"labels": object{}, "annotations": object{}, "finalizers": []any{}, "ownerReferences": []any{}}
	maps.Copy(metadata, jsontree.AsObject(u.Object["metadata"]))
	return metadata
}

// OntoMetadata returns the metadata of stored with the change made.
func (c Change) OntoMetadata(stored Object) (jsontree.Object, error) {
	result, err := ontoFields("metadata", c, MetadataOf(stored), slices.Collect(maps.Keys(metadataLists))...)
	if err != nil {
		return nil, err
	}
	for field, list := range metadataLists {
		result[field], err = list.onto("metadata."+field, jsontree.AsList(c.From[field]), jsontree.AsList(c.To[field]), jsontree.AsList(result[field]))
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

// OnlyLifecycle returns the part of a change of metadata that decides when the object goes: its finalizers and owners.
func (c Change) OnlyLifecycle() Change {
	if c.IsEmpty() {
		return c
	}
	return Change{jsontree.Without(c.From, "labels", "annotations"), jsontree.Without(c.To, "labels", "annotations")}
}
