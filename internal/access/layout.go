package access

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// path leads to a field by struct indexes, through any pointers on the way. Nil leads nowhere.
type path []int

// follow returns the field, or the zero Value behind a nil pointer or a nil path.
func (p path) follow(v reflect.Value) reflect.Value {
	if p == nil {
		return reflect.Value{}
	}
	for _, i := range p {
		if v = reflect.Indirect(v); !v.IsValid() {
			return v
		}
		v = v.Field(i)
	}
	return reflect.Indirect(v)
}

// reach returns the field for writing. Each pointer on the way gets a copy of
// its own, since what it points to may be shared.
func (p path) reach(v reflect.Value) reflect.Value {
	v = reflect.Indirect(v)
	for _, i := range p {
		v = own(v.Field(i))
	}
	return v
}

func own(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Pointer {
		return v
	}
	fresh := reflect.New(v.Type().Elem())
	if !v.IsNil() {
		fresh.Elem().Set(v.Elem())
	}
	v.Set(fresh)
	return fresh.Elem()
}

// plan says where an object type keeps its status fields.
type plan struct {
	conditions, generation path
	layout                 *layout
	shortcut               shortcut
	err                    error
}

// layout says where a condition struct keeps its fields.
type layout struct {
	typ, status, reason, message, time, generation path

	omits    Omissions
	standard bool // the struct is metav1.Condition itself
	err      error
}

var plans, layouts sync.Map // by reflect.Type

func planFor(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	p := &plan{err: fmt.Errorf("%v has no list at status.conditions", t)}
	if status, statusType := field(t, "status"); status != nil {
		if list, listType := field(statusType, "conditions"); list != nil && listType.Kind() == reflect.Slice {
			p.conditions, p.layout = slices.Concat(status, list), layoutFor(listType.Elem())
			p.err = p.layout.err
		}
		if generation := intField(statusType, "observedGeneration"); generation != nil {
			p.generation = slices.Concat(status, generation)
		}
	}
	if p.err == nil {
		p.shortcut = newShortcut(t, p.conditions, p.generation)
	}
	plans.Store(t, p)
	return p
}

func layoutFor(t reflect.Type) *layout {
	if l, ok := layouts.Load(t); ok {
		return l.(*layout)
	}
	l := &layout{
		typ: stringField(t, "type"), status: stringField(t, "status"),
		reason: stringField(t, "reason"), message: stringField(t, "message"),
		time: timeField(t), generation: intField(t, "observedGeneration"),
		standard: t == reflect.TypeFor[metav1.Condition](),
	}
	l.omits = Omissions{Reason: l.reason == nil, Message: l.message == nil, Time: l.time == nil, Generation: l.generation == nil}
	if l.typ == nil || l.status == nil {
		l.err = fmt.Errorf("%v is no condition: it needs string fields with the JSON names type and status", t)
	}
	layouts.Store(t, l)
	return l
}

// field finds a field by its JSON name as encoding/json would: the shallowest wins.
func field(t reflect.Type, name string) (path, reflect.Type) {
	type place struct {
		path path
		typ  reflect.Type
	}
	seen := map[reflect.Type]bool{}
	for queue := []place{{nil, deref(t)}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at.typ.Kind() != reflect.Struct || seen[at.typ] {
			continue
		}
		seen[at.typ] = true
		for i := range at.typ.NumField() {
			f := at.typ.Field(i)
			tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			next := place{append(slices.Clone(at.path), i), deref(f.Type)}
			switch {
			case f.Anonymous && tag == "" && (f.IsExported() || f.Type.Kind() == reflect.Struct):
				queue = append(queue, next)
			case f.IsExported() && (tag == name || tag == "" && strings.EqualFold(f.Name, name)):
				return next.path, next.typ
			}
		}
	}
	return nil, nil
}

func deref(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func stringField(t reflect.Type, name string) path {
	if p, typ := field(t, name); p != nil && typ.Kind() == reflect.String {
		return p
	}
	return nil
}

func intField(t reflect.Type, name string) path {
	if p, typ := field(t, name); p != nil && slices.Contains([]reflect.Kind{reflect.Int, reflect.Int32, reflect.Int64}, typ.Kind()) {
		return p
	}
	return nil
}

// timeField leads to the time.Time or string in lastTransitionTime, through
// wrappers such as metav1.Time and Knative's VolatileTime.
func timeField(t reflect.Type) path {
	const maxWrappers = 4
	p, typ := field(t, "lastTransitionTime")
	for range maxWrappers {
		if p == nil || typ == reflect.TypeFor[time.Time]() || typ.Kind() == reflect.String {
			return p
		}
		if typ.Kind() != reflect.Struct || typ.NumField() != 1 || !typ.Field(0).IsExported() {
			break
		}
		p, typ = append(p, 0), deref(typ.Field(0).Type)
	}
	return nil
}
