package fakeapi

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/object/jsontree"
)

func (a *api) list(c *call) (any, error) {
	found, err := a.selected(c)
	if err != nil {
		return nil, err
	}
	// The token is the name of the last object that was returned.
	if namespace, name, ok := strings.Cut(c.query.Get("continue"), "/"); ok {
		found = slices.DeleteFunc(found, func(obj *unstructured.Unstructured) bool {
			return cmp.Or(cmp.Compare(obj.GetNamespace(), namespace), cmp.Compare(obj.GetName(), name)) <= 0
		})
	} else if c.query.Has("continue") {
		return nil, apierrors.NewBadRequest("invalid continue token")
	}
	metadata := object{"resourceVersion": strconv.Itoa(a.store.version)}
	limit, _ := strconv.Atoi(c.query.Get("limit")) // no limit reads as zero
	if 0 < limit && limit < len(found) {
		if !c.query.Has("labelSelector") && !c.query.Has("fieldSelector") {
			metadata["remainingItemCount"] = len(found) - limit
		}
		found = found[:limit]
		metadata["continue"] = found[limit-1].GetNamespace() + "/" + found[limit-1].GetName()
	}
	version := c.kind.GroupVersion().String()
	return object{"apiVersion": version, "kind": c.Kind + "List", "metadata": metadata, "items": found}, nil
}

// selected returns the objects that the call's namespace and selectors match, in order of name.
func (a *api) selected(c *call) ([]*unstructured.Unstructured, error) {
	byLabel, labelErr := labels.Parse(c.query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(c.query.Get("fieldSelector"))
	if err := cmp.Or(labelErr, fieldErr); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	found := a.store.sorted(func(k key) bool {
		return k.kind == c.kind.GroupKind() &&
			(c.Namespace == "" || c.Namespace == k.Namespace) &&
			byLabel.Matches(labels.Set(a.store.objects[k].GetLabels()))
	})
	for i, obj := range found {
		found[i] = inVersion(obj, c.kind)
	}
	for _, wanted := range byField.Requirements() {
		valuesOf, err := a.extractor(c.kind, wanted.Field, found)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(obj *unstructured.Unstructured) bool {
			return slices.Contains(valuesOf(obj), wanted.Value) == (wanted.Operator == selection.NotEquals)
		})
	}
	return found, nil
}

// extractor returns the index with this name or, if there is none, reads the one value at that path.
// What an index would make of a list or an object cannot be known, and a wrong guess would find nothing in silence.
func (a *api) extractor(
	kind schema.GroupVersionKind, name string, among []*unstructured.Unstructured,
) (client.IndexerFunc, error) {
	if extract := a.cache.indexes[index{kind.GroupKind(), name}]; extract != nil {
		return extract, nil
	}
	path := strings.Split(strings.TrimPrefix(name, "."), ".")
	t := a.kinds.fieldType(kind, path...)
	holdsMany := func(obj *unstructured.Unstructured) bool {
		value, _, err := unstructured.NestedFieldNoCopy(obj.Object, path...)
		return err != nil || jsontree.AsObject(value) != nil || jsontree.AsList(value) != nil
	}
	isComposite := t != nil && !encodesItself(t) &&
		slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map, reflect.Struct}, t.Kind())
	if t == nil || isComposite || slices.ContainsFunc(among, holdsMany) {
		return nil, a.cannot("%s is listed by %q, which is neither a field nor an index: "+
			"it must name a single value; register the index in Setup.New, with c.(client.FieldIndexer).IndexField",
			kind.Kind, name)
	}
	var absent any = ""
	if t.Kind() != reflect.Interface && t.Kind() != reflect.Struct {
		absent = reflect.Zero(t).Interface() // so that spec.unschedulable=false finds a Node that leaves it out
	}
	return func(obj client.Object) []string {
		return []string{fmt.Sprint(cmp.Or(at(obj.(*unstructured.Unstructured), path...), absent))}
	}, nil
}
