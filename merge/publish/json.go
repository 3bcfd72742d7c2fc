package publish

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/condkit/condkit/internal/access"
)

// object is decoded JSON.
type object = map[string]any

func asObject(v any) object {
	o, _ := v.(object)
	return o
}

func asList(v any) []any {
	l, _ := v.([]any)
	return l
}

func conditionsIn(holder object) []any { return asList(holder["conditions"]) }

func typeOf(entry any) string {
	t, _ := asObject(entry)["type"].(string)
	return t
}

// with returns a copy of o with one field set, or removed if value is nil.
func with(o object, key string, value any) object {
	changed := without(o, key)
	if value != nil {
		changed[key] = value
	}
	return changed
}

// without returns a copy of o that lacks the keys. It is never nil.
func without(o object, keys ...string) object {
	rest := make(object, len(o))
	maps.Copy(rest, o)
	for _, key := range keys {
		delete(rest, key)
	}
	return rest
}

func keysOf(a, b object) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func dropNulls(v any) {
	for _, entry := range asList(v) {
		dropNulls(entry)
	}
	o := asObject(v)
	for key, field := range o {
		if dropNulls(field); field == nil {
			delete(o, key)
		}
	}
}

// isEmpty reports whether v is what a Go struct shows for something absent.
func isEmpty(v any) bool {
	switch v := v.(type) {
	case nil:
		return true
	case []any:
		return len(v) == 0
	case object:
		for _, field := range v {
			if !isEmpty(field) {
				return false
			}
		}
		return true
	default:
		return reflect.ValueOf(v).IsZero()
	}
}

// nameFields commonly tell the entries of a status list apart.
var nameFields = []string{"type", "name", "namespace", "routerName", "controllerName"}

// nameOf returns what tells a list entry from the others, or "". A string is its own name.
func nameOf(entry any) string {
	if s, ok := entry.(string); ok {
		return s
	}
	fields := asObject(entry)
	name := access.ReferenceIn(fields)
	for _, key := range nameFields {
		if value, ok := fields[key].(string); ok && value != "" {
			name += fmt.Sprintf(" %s=%q", key, value)
		}
	}
	return name
}

// byName indexes a list, and reports whether each entry has a name of its own.
func byName(list []any) (map[string]any, bool) {
	index := make(map[string]any, len(list))
	for _, entry := range list {
		index[nameOf(entry)] = entry
	}
	_, unnamed := index[""]
	return index, !unnamed && len(index) == len(list)
}
