package plan

import (
	"fmt"
	"maps"
	"reflect"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/jsontree"
)

// Change is a change between two JSON values, which can be made to a third.
type Change struct{ From, To any }

// IsEmpty reports whether d is the zero Change.
func (d Change) IsEmpty() bool { return d.From == nil && d.To == nil }

// Onto returns base with the same change made, and all else in it kept. It goes
// by field, and by entry in lists whose entries have names. base is not changed.
func (d Change) Onto(base any) any {
	switch {
	case reflect.DeepEqual(d.From, d.To):
		return base
	case isNull(base), reflect.DeepEqual(d.From, base):
		return d.To
	}
	switch base := base.(type) {
	case object:
		if d.To == nil || jsontree.AsObject(d.To) != nil {
			return d.ontoObject(base)
		}
	case []any:
		if d.To == nil || jsontree.AsList(d.To) != nil {
			return d.ontoList(base)
		}
	}
	return d.To
}

func (d Change) ontoObject(base object) any {
	from, to, result := jsontree.AsObject(d.From), jsontree.AsObject(d.To), maps.Clone(base)
	for _, key := range jsontree.Keys(from, to) {
		if result[key] = (Change{from[key], to[key]}).Onto(base[key]); result[key] == nil {
			delete(result, key)
		}
	}
	if d.To == nil && len(result) == 0 {
		return nil
	}
	return result
}

func (d Change) ontoList(base []any) any {
	from, fromNamed := byName(jsontree.AsList(d.From))
	to, toNamed := byName(jsontree.AsList(d.To))
	stored, storedNamed := byName(base)
	if !fromNamed || !toNamed || !storedNamed {
		return d.To
	}
	result := []any{}
	for _, entry := range jsontree.AsList(d.To) {
		name := NameOf(entry)
		if merged := (Change{from[name], entry}).Onto(stored[name]); merged != nil {
			result = append(result, merged)
		}
	}
	for _, entry := range base {
		if name := NameOf(entry); from[name] == nil && to[name] == nil { // Another writer has added it.
			result = append(result, entry)
		}
	}
	if d.To == nil && len(result) == 0 {
		return nil
	}
	return result
}

// isNull also holds for the nil map that stands for no status or no metadata.
func isNull(v any) bool {
	o, isObject := v.(object)
	if isObject {
		return o == nil
	}
	return v == nil
}

// NameFields commonly tell the entries of a status list apart.
var NameFields = []string{"type", "name", "namespace", "routerName", "controllerName"}

// NameOf returns what tells a list entry from the others, or "". A string is its own name.
func NameOf(entry any) string {
	if s, ok := entry.(string); ok {
		return s
	}
	fields := jsontree.AsObject(entry)
	name := access.ReferenceIn(fields)
	for _, key := range NameFields {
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
		index[NameOf(entry)] = entry
	}
	_, unnamed := index[""]
	return index, !unnamed && len(index) == len(list)
}
