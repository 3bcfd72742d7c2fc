package fakeapi

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/sim/builtin"
)

// This file keeps metadata.managedFields, with the library that kube-apiserver uses.

// customSchema is what can be said of a custom kind without its CRD. A list of conditions in the status is taken to
// have +listType=map, as the API conventions ask. Any other list is atomic, as it is without a marker.
const customSchema = `
object:
  type: object
  properties:
    spec: {}
    status: {$ref: "#/status"}
    metadata:
      type: object
      properties:
        finalizers: {type: array, x-kubernetes-list-type: set, items: {type: string}}
        ownerReferences:
          type: array
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [uid]
          items: {type: object, x-kubernetes-map-type: atomic}
status:
  additionalProperties: {$ref: "#/status"}
  properties:
    conditions: {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [type], items: {type: object}}
`

var builtinConverter = sync.OnceValue(func() managedfields.TypeConverter {
	return applyconfigurations.NewTypeConverter(builtin.Scheme())
})

// convertersOf returns the schemas that may describe a kind, the likeliest first.
func convertersOf(kind schema.GroupVersionKind) ([]managedfields.TypeConverter, error) {
	if builtin.Has(kind) {
		return []managedfields.TypeConverter{builtinConverter()}, nil
	}
	var models map[string]*spec.Schema
	if err := yaml.Unmarshal([]byte(customSchema), &models); err != nil {
		return nil, err
	}
	describes := object{"group": kind.Group, "version": kind.Version, "kind": kind.Kind}
	models["object"].AddExtension("x-kubernetes-group-version-kind", []any{describes})
	keyed, keyedErr := managedfields.NewTypeConverter(models, true)
	// Conditions that lack a type, or repeat one, show that their list is atomic.
	delete(models["object"].Properties, "status")
	atomic, atomicErr := managedfields.NewTypeConverter(models, true)
	return []managedfields.TypeConverter{keyed, atomic}, errors.Join(keyedErr, atomicErr)
}

// fieldManagers returns one for each schema that may describe a kind.
func (k *Kinds) fieldManagers(kind schema.GroupVersionKind, subresource string) ([]*managedfields.FieldManager, error) {
	type endpoint struct {
		kind        schema.GroupVersionKind
		subresource string
	}
	if known, ok := k.managers.Load(endpoint{kind, subresource}); ok {
		return known.([]*managedfields.FieldManager), nil
	}
	converters, err := convertersOf(kind)
	if err != nil {
		return nil, err
	}
	var managers []*managedfields.FieldManager
	for _, converter := range converters {
		// The fields that a subresource ignores are left out beforehand. The argument for them has a type from
		// a module whose major version differs between the supported releases of Kubernetes.
		manager, err := managedfields.NewDefaultCRDFieldManager(
			converter, asIs{}, asIs{}, asIs{}, kind, kind.GroupVersion(), subresource, nil)
		if err != nil {
			return nil, err
		}
		managers = append(managers, manager)
	}
	k.managers.Store(endpoint{kind, subresource}, managers)
	return managers, nil
}

// asIs is the scheme of a field manager that works on Unstructured objects. It converts and defaults nothing.
type asIs struct{ runtime.ObjectConvertor }

func (asIs) ConvertToVersion(obj runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return obj, nil
}

func (asIs) Default(runtime.Object) {}

func (asIs) New(kind schema.GroupVersionKind) (runtime.Object, error) { return blank(kind), nil }

func blank(kind schema.GroupVersionKind) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: object{"metadata": object{}}}
	obj.SetGroupVersionKind(kind)
	return obj
}

// nobody is an entry of managedFields that owns nothing. The library would give the fields of an object without entries
// to a manager of their own, and refuse to apply others. But nothing says who has written a test's objects.
func nobody(kind schema.GroupVersionKind) object {
	return object{
		"manager": "nobody", "operation": "Update", "apiVersion": kind.GroupVersion().String(),
		"fieldsType": "FieldsV1", "fieldsV1": object{},
	}
}

func entriesOf(obj *unstructured.Unstructured) []any {
	return jsontree.AsList(at(obj, "metadata", "managedFields"))
}

// withEntries returns a copy of obj with other managedFields.
func withEntries(obj *unstructured.Unstructured, entries []any) *unstructured.Unstructured {
	obj = shallowCopy(obj)
	delete(metadataOf(obj), "managedFields")
	if len(entries) > 0 {
		metadataOf(obj)["managedFields"] = entries
	}
	return obj
}

func withoutTimes(entries []any) (timeless []any) {
	for _, entry := range entries {
		timeless = append(timeless, jsontree.Without(jsontree.AsObject(entry), "time"))
	}
	return timeless
}

// manage calls write with each field manager of the call until one takes the object, and returns the result.
// The library stamps the writer's entry by the wall clock, so it gets entries without times.
func (a *api) manage(
	c *call, stored *unstructured.Unstructured,
	write func(m *managedfields.FieldManager, live runtime.Object) (runtime.Object, error),
) (*unstructured.Unstructured, error) {
	managers, err := a.kinds.fieldManagers(c.kind, c.Subresource)
	if err != nil {
		return nil, err
	}
	entries := withoutTimes(entriesOf(stored))
	if a.given[stored.GetUID()] {
		entries = append(entries, nobody(c.kind))
	}
	live := withEntries(stored, entries)
	var written runtime.Object
	for _, manager := range managers {
		written, err = write(manager, live)
		if err == nil || isRefusal(err) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	result := written.(*unstructured.Unstructured)
	return withEntries(result, restamp(entriesOf(result), entriesOf(stored), a.store.now())), nil
}

// restamp gives the entries that have a time the present one, and the others the one that they had before.
func restamp(entries, before []any, now string) (stamped []any) {
	text := func(entry any, name string) string {
		value, _ := jsontree.AsObject(entry)[name].(string)
		return value
	}
	identity := func(entry any) [3]string {
		return [3]string{text(entry, "manager"), text(entry, "operation"), text(entry, "subresource")}
	}
	times := map[[3]string]any{}
	for _, entry := range before {
		times[identity(entry)] = jsontree.AsObject(entry)["time"]
	}
	for _, entry := range entries {
		if text(entry, "time") != "" {
			times[identity(entry)] = now
		}
		if !jsontree.Equal(jsontree.AsObject(entry)["fieldsV1"], object{}) {
			stamped = append(stamped, jsontree.With(jsontree.AsObject(entry), "time", times[identity(entry)]))
		}
	}
	slices.SortStableFunc(stamped, func(a, b any) int {
		return cmp.Or(
			cmp.Compare(text(a, "operation"), text(b, "operation")),
			cmp.Compare(text(a, "time"), text(b, "time")),
			cmp.Compare(text(a, "manager"), text(b, "manager")),
			cmp.Compare(text(a, "subresource"), text(b, "subresource")),
		)
	})
	return stamped
}

// track returns next with the managedFields that follow from a write other than an apply.
func (a *api) track(c *call, stored, next *unstructured.Unstructured) *unstructured.Unstructured {
	sent := entriesOf(next)
	switch {
	case len(sent) == 0, c.Subresource != "", jsontree.Equal(sent, entriesOf(stored)):
	case jsontree.Equal(sent, []any{object{}}): // this is how a client clears them
		return withEntries(next, nil)
	default: // a client may also rewrite them
		stored = withEntries(stored, sent)
	}
	next = withEntries(next, entriesOf(stored))
	if jsontree.Equal(stored.Object, next.Object) {
		return next
	}
	tracked, err := a.manage(c, stored, func(m *managedfields.FieldManager, live runtime.Object) (runtime.Object, error) {
		return m.Update(live, withEntries(next, nil), c.manager())
	})
	if err != nil { // a real server does not refuse a write for this either
		return next
	}
	return tracked
}
