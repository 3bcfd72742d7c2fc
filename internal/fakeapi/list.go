package fakeapi

import (
	"cmp"
	"fmt"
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
)

// index names a field index of a manager's cache.
type index struct {
	kind  schema.GroupKind
	field string
}

func (s *Server) list(c *call) (any, error) {
	found, err := s.selected(c)
	if err != nil {
		return nil, err
	}
	return map[string]any{
		"apiVersion": c.kind.GroupVersion().String(), "kind": c.Kind + "List",
		"metadata": map[string]any{"resourceVersion": strconv.Itoa(s.version)}, "items": found,
	}, nil
}

func (s *Server) deleteCollection(c *call) (any, error) {
	found, err := s.selected(c)
	if err != nil {
		return nil, err
	}
	for _, obj := range found {
		if _, err := s.delete(c, obj); err != nil {
			return nil, err
		}
	}
	return success, nil
}

// selected returns the objects that the call's namespace and selectors match, in order of name.
func (s *Server) selected(c *call) ([]*unstructured.Unstructured, error) {
	byLabel, labelErr := labels.Parse(c.query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(c.query.Get("fieldSelector"))
	if err := cmp.Or(labelErr, fieldErr); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	found := []*unstructured.Unstructured{}
	for k, obj := range s.objects {
		inNamespace := c.Namespace == "" || c.Namespace == k.Namespace
		if k.kind == c.kind.GroupKind() && inNamespace && byLabel.Matches(labels.Set(obj.GetLabels())) {
			found = append(found, inVersion(obj, c.kind))
		}
	}
	for _, wanted := range byField.Requirements() {
		valuesOf, err := s.extractor(c.kind, wanted.Field)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(obj *unstructured.Unstructured) bool {
			return slices.Contains(valuesOf(obj), wanted.Value) == (wanted.Operator == selection.NotEquals)
		})
	}
	slices.SortFunc(found, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return found, nil
}

// extractor returns the index with this name or, if there is none, reads the field at that path.
func (s *Server) extractor(kind schema.GroupVersionKind, name string) (client.IndexerFunc, error) {
	if extract := s.indexes[index{kind.GroupKind(), name}]; extract != nil {
		return extract, nil
	}
	path := strings.Split(strings.TrimPrefix(name, "."), ".")
	if !s.kinds.hasField(kind, path...) {
		return nil, s.cannot("%s is listed by %q, which is neither a field nor an index; "+
			"register the index in Setup.New, with c.(client.FieldIndexer).IndexField", kind.Kind, name)
	}
	return func(obj client.Object) []string {
		value, _, _ := unstructured.NestedFieldNoCopy(obj.(*unstructured.Unstructured).Object, path...)
		if value == nil {
			return []string{""}
		}
		return []string{fmt.Sprint(value)}
	}, nil
}
