// Package jsontree reads decoded JSON, and makes changed copies of it. A value of the wrong shape reads as absent.
package jsontree

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"
)

// Object is decoded JSON.
type Object = map[string]any

// AsObject returns v if it is an object, and else nil.
func AsObject(v any) Object {
	o, _ := v.(Object)
	return o
}

// AsList returns v if it is a list, and else nil.
func AsList(v any) []any {
	l, _ := v.([]any)
	return l
}

// At returns an entry of a list, or nil past its end.
func At(list []any, i int) any {
	if i >= len(list) {
		return nil
	}
	return list[i]
}

// Conditions returns the list of conditions in a status, or in a part of one.
func Conditions(holder Object) []any { return AsList(holder["conditions"]) }

// TypeOf returns a condition's type.
func TypeOf(entry any) string {
	t, _ := AsObject(entry)["type"].(string)
	return t
}

// ByType indexes a list of conditions.
func ByType(list []any) map[string]Object {
	byType := make(map[string]Object, len(list))
	for _, entry := range list {
		byType[TypeOf(entry)] = AsObject(entry)
	}
	return byType
}

// With returns a copy of o with one field set, or removed if value is nil.
func With(o Object, key string, value any) Object {
	changed := Without(o, key)
	if value != nil {
		changed[key] = value
	}
	return changed
}

// Without returns a copy of o that lacks the keys. It is never nil.
func Without(o Object, keys ...string) Object {
	rest := make(Object, len(o))
	maps.Copy(rest, o)
	for _, key := range keys {
		delete(rest, key)
	}
	return rest
}

// Keys returns the keys of both objects, sorted.
func Keys(a, b Object) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// IsEmpty reports whether v is what a Go struct shows for something absent.
func IsEmpty(v any) bool {
	switch v := v.(type) {
	case nil:
		return true
	case []any:
		return len(v) == 0
	case Object:
		for _, field := range v {
			if !IsEmpty(field) {
				return false
			}
		}
		return true
	default:
		return reflect.ValueOf(v).IsZero()
	}
}

// Of returns v as JSON. It goes through the encoding, so that an Unstructured's 1.0 and 1 compare
// as the server sees them.
func Of(v any) (content Object, err error) {
	data, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(data, &content)
	}
	if err != nil {
		return nil, fmt.Errorf("encoding %T: %w", v, err)
	}
	return content, nil
}

// Equal reports whether two values are the same. A field that is null counts as absent, as it does for most schemas.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case Object:
		b, isObject := b.(Object)
		if !isObject {
			return false
		}
		for key, field := range a {
			if !Equal(field, b[key]) {
				return false
			}
		}
		for key, field := range b {
			if _, has := a[key]; !has && field != nil {
				return false
			}
		}
		return true
	case []any:
		b, isList := b.([]any)
		return isList && slices.EqualFunc(a, b, Equal)
	default:
		return a == b
	}
}
