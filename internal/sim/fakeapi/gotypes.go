package fakeapi

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func (k *Kinds) hasField(kind schema.GroupVersionKind, path ...string) bool {
	return k.fieldType(kind, path...) != nil
}

// HasStatusField reports whether the kind's status has room for a field of this name, at any depth.
func (k *Kinds) HasStatusField(kind schema.GroupVersionKind, name string) bool {
	seen := map[reflect.Type]bool{nil: true}
	var holds func(reflect.Type) bool
	holds = func(t reflect.Type) bool {
		if seen[t] {
			return false
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			return holds(t.Elem())
		case reflect.Struct:
			for fieldName, field := range jsonFields(t) {
				if fieldName == name || holds(field) {
					return true
				}
			}
		}
		return t == anything
	}
	return holds(k.fieldType(kind, "status"))
}

// anything is the type of what no Go type describes.
var anything = reflect.TypeFor[any]()

// fieldType returns the Go type of the field at a JSON path, or nil if there is none.
// A path does not lead into a list.
func (k *Kinds) fieldType(kind schema.GroupVersionKind, path ...string) reflect.Type {
	typed := k.newTyped(kind)
	if typed == nil {
		return anything
	}
	t := reflect.TypeOf(typed).Elem()
	for _, name := range path {
		switch {
		case t == anything, t.Kind() == reflect.Struct && len(jsonFields(t)) == 0 && encodesItself(t):
			return anything
		case t.Kind() == reflect.Map:
			t = t.Elem()
		case t.Kind() == reflect.Struct && jsonFields(t)[name] != nil:
			t = jsonFields(t)[name]
		default:
			return nil
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
	}
	return t
}

func encodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]())
}

// jsonFields returns the fields of a struct by their names in JSON, with those of the structs that it embeds.
func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for i := range t.NumField() {
		field := t.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case field.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			maps.Copy(fields, jsonFields(inner))
		case field.IsExported() && name != "-":
			fields[cmp.Or(name, field.Name)] = field.Type
		}
	}
	return fields
}
