package conditionstest

import (
	"reflect"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// IgnoreTimes makes go-cmp skip a condition's lastTransitionTime, and its like
// such as lastHeartbeatTime. For this option and its siblings a condition is
// any struct or map with the JSON fields type and status.
func IgnoreTimes() cmp.Option {
	return ignoreField(func(name string) bool { return strings.HasPrefix(name, "last") && strings.HasSuffix(name, "Time") })
}

// IgnoreMessages makes go-cmp skip a condition's message.
func IgnoreMessages() cmp.Option {
	return ignoreField(func(name string) bool { return name == "message" })
}

// IgnoreGenerations makes go-cmp skip a condition's observedGeneration.
func IgnoreGenerations() cmp.Option {
	return ignoreField(func(name string) bool { return name == "observedGeneration" })
}

// IgnoreOrder makes go-cmp compare lists of conditions by type. Other lists keep their order.
func IgnoreOrder() cmp.Option {
	return cmp.FilterValues(
		func(a, b any) bool { return isConditionList(reflect.ValueOf(a)) && isConditionList(reflect.ValueOf(b)) },
		cmpopts.SortSlices(func(a, b any) bool {
			return jsonField(reflect.ValueOf(a), "type").String() < jsonField(reflect.ValueOf(b), "type").String()
		}),
	)
}

func ignoreField(matches func(jsonName string) bool) cmp.Option {
	return cmp.FilterPath(func(path cmp.Path) bool {
		var name string
		switch step := path.Last().(type) {
		case cmp.StructField:
			name = jsonName(path.Index(-2).Type().Field(step.Index()))
		case cmp.MapIndex:
			name = step.Key().String()
		default:
			return false
		}
		a, b := path.Index(-2).Values()
		return matches(name) && isCondition(a) && isCondition(b)
	}, cmp.Ignore())
}

func isConditionList(v reflect.Value) bool {
	if v.Kind() != reflect.Slice {
		return false
	}
	for i := range v.Len() {
		if !isCondition(v.Index(i)) {
			return false
		}
	}
	return true
}

func isCondition(v reflect.Value) bool {
	return jsonField(v, "type").Kind() == reflect.String && jsonField(v, "status").Kind() == reflect.String
}

// jsonField returns the field of a struct or map that has this name in JSON, or the zero Value.
func jsonField(v reflect.Value, name string) reflect.Value {
	v = unwrap(v)
	switch {
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return unwrap(v.MapIndex(reflect.ValueOf(name).Convert(v.Type().Key())))
	case v.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(v.Type()) {
			if jsonName(field) == name {
				value, _ := v.FieldByIndexErr(field.Index) // an embedded pointer may be nil
				return unwrap(value)
			}
		}
	}
	return reflect.Value{}
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func unwrap(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}
