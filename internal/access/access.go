// Package access reads and writes lists of any condition struct, typed or
// unstructured, as metav1.Conditions. A type is searched once; after that its
// fields are reached by index.
package access

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/valid"
)

// List is a handle on one list of conditions. One of its three forms is set.
type List struct {
	direct *[]metav1.Condition
	typed  typedList
	raw    rawList
}

type unstructured interface{ UnstructuredContent() map[string]any }

// Find returns the list at status.conditions of a typed or unstructured object.
func Find(obj any) (List, error) {
	if IsNil(obj) {
		return List{}, errors.New("the object is nil")
	}
	if u, ok := obj.(unstructured); ok {
		return List{raw: rawList{object: u}}, nil
	}
	v := reflect.ValueOf(obj)
	plan := planFor(v.Type())
	if plan.err != nil {
		return List{}, plan.err
	}
	if plan.shortcut.usual {
		return List{direct: plan.shortcut.list(v.UnsafePointer())}, nil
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

// Read returns the conditions. The result may share memory with the list: do not change it.
func (l List) Read() ([]metav1.Condition, error) {
	var buffer []metav1.Condition
	return l.ReadInto(&buffer)
}

// ReadInto is Read that reuses buffer where it has to convert.
func (l List) ReadInto(buffer *[]metav1.Condition) (list []metav1.Condition, err error) {
	switch {
	case l.direct != nil:
		return *l.direct, nil
	case l.typed.layout != nil:
		list = l.typed.read((*buffer)[:0])
	default:
		if list, err = l.raw.read((*buffer)[:0]); err != nil {
			return nil, err
		}
	}
	*buffer = list
	return list, nil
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

// Omissions are the fields that a condition struct lacks.
type Omissions struct{ Reason, Message, Time, Generation bool }

// Omits says which fields the list cannot store.
func (l List) Omits() Omissions {
	if l.typed.layout == nil {
		return Omissions{}
	}
	return l.typed.layout.omits
}

// Change is one write to a list.
type Change struct {
	// Set replaces the entry of each type, and any duplicate of it, or is appended.
	Set []metav1.Condition
	// Drop names the types to remove.
	Drop []string
	// Now dates foreign metav1.Conditions that the server would reject for lack of a time.
	Now time.Time
}

// Write makes the change, keeping order and the fields that metav1.Condition
// does not have. It builds a new slice, since the old one may belong to a cache.
// The list must have been read without error, and an object must have been passed by pointer.
func (l List) Write(change Change) error {
	switch {
	case l.direct != nil:
		*l.direct = writeDirect(*l.direct, change)
		return nil
	case l.typed.layout != nil:
		return l.typed.write(change)
	default:
		return l.raw.write(change)
	}
}

func writeDirect(stored []metav1.Condition, change Change) []metav1.Condition {
	list := make([]metav1.Condition, 0, len(stored)+len(change.Set))
	change.each(stored, func(from int, set *metav1.Condition) {
		if set == nil {
			set = &stored[from]
		}
		list = append(list, *set)
	})
	return valid.Repair(list, change.Now)
}

// each visits the entries of the changed list in order. from is an entry's old
// index, or -1 if it is new; set is its new value, or nil if it stays.
func (c Change) each(stored []metav1.Condition, visit func(from int, set *metav1.Condition)) {
	pending := make(map[string]*metav1.Condition, len(c.Set))
	for i := range c.Set {
		pending[c.Set[i].Type] = &c.Set[i]
	}
	for i := range stored {
		t := stored[i].Type
		switch set, named := pending[t]; {
		case set != nil:
			visit(i, set)
			pending[t] = nil
		case !named && !slices.Contains(c.Drop, t):
			visit(i, nil)
		}
	}
	for i := range c.Set {
		if set := pending[c.Set[i].Type]; set != nil {
			visit(-1, set)
		}
	}
}

// ObservedGeneration returns status.observedGeneration, and whether obj has such a field.
// An unstructured object has it only once it is set.
func ObservedGeneration(obj any) (int64, bool) {
	if IsNil(obj) {
		return 0, false
	}
	if u, ok := obj.(unstructured); ok {
		status, _ := u.UnstructuredContent()["status"].(map[string]any)
		return rawInt(status["observedGeneration"])
	}
	v := reflect.ValueOf(obj)
	path := planFor(v.Type()).generation
	return readInt(path.follow(v)), path != nil
}

// SetObservedGeneration sets status.observedGeneration, if obj has one.
func SetObservedGeneration(obj any, generation int64) {
	if _, has := ObservedGeneration(obj); !has {
		return
	}
	if u, ok := obj.(unstructured); ok {
		u.UnstructuredContent()["status"].(map[string]any)["observedGeneration"] = generation
		return
	}
	v := reflect.ValueOf(obj)
	planFor(v.Type()).generation.reach(v).SetInt(generation)
}
