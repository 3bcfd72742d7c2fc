package access

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Objects reads one object after another. It looks a Go type up only when it
// differs from the last, because that lookup would be most of an aggregate's time.
// The zero value is ready to use.
type Objects struct {
	last reflect.Type
	plan *plan // nil unless last points to a struct whose list can be used in place
}

// InPlace returns the conditions of a pointer to a struct that holds
// metav1.Conditions. For any other value it returns nothing; use [Find] then.
func (o *Objects) InPlace(obj any) []metav1.Condition {
	v := o.structOf(obj)
	if !v.IsValid() {
		return nil
	}
	for _, i := range o.plan.conditions {
		v = v.Field(i)
	}
	return *v.Addr().Interface().(*[]metav1.Condition)
}

// ObservedGeneration returns status.observedGeneration, or 0 if obj has none.
func (o *Objects) ObservedGeneration(obj any) int64 {
	if v := o.structOf(obj); v.IsValid() {
		return readInt(o.plan.generation.follow(v))
	}
	generation, _ := ObservedGeneration(obj)
	return generation
}

// structOf returns what obj points to if its list can be used in place, and else the zero Value.
func (o *Objects) structOf(obj any) reflect.Value {
	if t := reflect.TypeOf(obj); t != o.last {
		o.last, o.plan = t, inPlacePlan(t)
	}
	if o.plan == nil {
		return reflect.Value{}
	}
	return reflect.ValueOf(obj).Elem()
}

func inPlacePlan(t reflect.Type) *plan {
	if t == nil || t.Kind() != reflect.Pointer {
		return nil
	}
	if p := planFor(t); p.standard && p.wrapped < 0 {
		return p
	}
	return nil
}
