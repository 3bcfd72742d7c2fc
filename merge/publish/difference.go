package publish

import (
	"maps"
	"reflect"
)

// difference is a change between two JSON values, which can be made to a third.
type difference struct{ from, to any }

func (d difference) isEmpty() bool { return d.from == nil && d.to == nil }

// onto returns base with the same change made, and all else in it kept. It goes
// by field, and by entry in lists whose entries have names. base is not changed.
func (d difference) onto(base any) any {
	switch {
	case reflect.DeepEqual(d.from, d.to):
		return base
	case isNull(base), reflect.DeepEqual(d.from, base):
		return d.to
	}
	switch base := base.(type) {
	case object:
		if d.to == nil || asObject(d.to) != nil {
			return d.ontoObject(base)
		}
	case []any:
		if d.to == nil || asList(d.to) != nil {
			return d.ontoList(base)
		}
	}
	return d.to
}

func (d difference) ontoObject(base object) any {
	from, to, result := asObject(d.from), asObject(d.to), maps.Clone(base)
	for _, key := range keysOf(from, to) {
		if result[key] = (difference{from[key], to[key]}).onto(base[key]); result[key] == nil {
			delete(result, key)
		}
	}
	if d.to == nil && len(result) == 0 {
		return nil
	}
	return result
}

func (d difference) ontoList(base []any) any {
	from, fromNamed := byName(asList(d.from))
	to, toNamed := byName(asList(d.to))
	stored, storedNamed := byName(base)
	if !fromNamed || !toNamed || !storedNamed {
		return d.to
	}
	result := []any{}
	for _, entry := range asList(d.to) {
		name := nameOf(entry)
		if merged := (difference{from[name], entry}).onto(stored[name]); merged != nil {
			result = append(result, merged)
		}
	}
	for _, entry := range base {
		if name := nameOf(entry); from[name] == nil && to[name] == nil { // Another writer has added it.
			result = append(result, entry)
		}
	}
	if d.to == nil && len(result) == 0 {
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
