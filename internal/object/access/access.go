// Package access reads and writes lists of any condition struct, typed or
// unstructured, as metav1.Conditions. A type is searched once; after that its
// fields are reached by index.
package access

import (
	"errors"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// List is a handle on one list of conditions. One of its three forms is set.
type List struct {
	direct *[]metav1.Condition
	typed  typedList
	raw    rawList
}

type unstructured interface{ UnstructuredContent() map[string]any }

type settable interface {
	unstructured
	SetUnstructuredContent(map[string]any)
}

// Find returns the list at status.conditions of a typed or unstructured object.
func Find(obj any) (List, error) {
	v := reflect.ValueOf(obj)
	plan := planOf(v)
	if plan == nil {
		return List{}, errors.New("the object is nil")
	}
	if u, ok := obj.(unstructured); ok {
		return List{raw: rawList{object: u}}, nil
	}
	if plan.err != nil {
		return List{}, plan.err
	}
	if list := plan.conditions.follow(v); plan.standard && list.CanAddr() {
		return List{direct: list.Addr().Interface().(*[]metav1.Condition)}, nil
	}
	return List{typed: typedList{root: v, path: plan.conditions, layout: plan.layout}}, nil
}

// Slice returns the list that ptr, a pointer to a slice of conditions, points to.
func Slice(ptr any) (List, error) {
	v := reflect.ValueOf(ptr)
	if v.Kind() != reflect.Pointer || v.IsNil() || v.Elem().Kind() != reflect.Slice {
		return List{}, fmt.Errorf("the list must be a non-nil pointer to a slice, not this %T", ptr)
	}
	switch list := ptr.(type) {
	case *[]metav1.Condition:
		return List{direct: list}, nil
	case *[]any:
		return List{raw: rawList{slice: list}}, nil
	}
	layout := layoutFor(v.Type().Elem().Elem())
	if layout.err != nil {
		return List{}, layout.err
	}
	return List{typed: typedList{root: v.Elem(), layout: layout}}, nil
}

// Of returns the conditions of an object, of a slice, or of a pointer to one, for reading.
func Of(subject any) (List, error) {
	v := reflect.Indirect(reflect.ValueOf(subject))
	if v.Kind() != reflect.Slice {
		return Find(subject)
	}
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return Slice(pointer.Interface())
}

// Read returns the conditions. The result may share memory with the list: do not change it.
func (l List) Read() ([]metav1.Condition, error) {
	switch {
	case l.direct != nil:
		return *l.direct, nil
	case l.typed.layout != nil:
		return l.typed.read(), nil
	default:
		return l.raw.read()
	}
}

// Get returns the first condition of type t. Odd entries of other types do not disturb it.
func (l List) Get(t string) (metav1.Condition, bool, error) {
	switch {
	case l.direct != nil:
		for i := range *l.direct {
			if c := &(*l.direct)[i]; c.Type == t {
				return *c, true, nil
			}
		}
		return metav1.Condition{}, false, nil
	case l.typed.layout != nil:
		c, found := l.typed.get(t)
		return c, found, nil
	default:
		return l.raw.get(t)
	}
}

// Limits says which fields the list cannot store.
func (l List) Limits() Limits {
	if l.typed.layout == nil {
		return Limits{AnyReason: l.direct == nil}
	}
	limits := l.typed.layout.limits
	limits.AnyReason = !l.typed.layout.standard
	return limits
}

// Write makes the change, keeping order and the fields that metav1.Condition
// does not have. It builds a new slice, since the old one may belong to a cache.
// An object must have been passed by pointer.
func (l List) Write(change Change) error {
	switch {
	case l.direct != nil:
		*l.direct = change.Applied(*l.direct)
		return nil
	case l.typed.layout != nil:
		return l.typed.write(change)
	default:
		return l.raw.write(change)
	}
}
