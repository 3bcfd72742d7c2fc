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
		v = reflect.Indirect(v)
		if !v.IsValid() {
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
	status, conditions, generation path
	layout                         *layout
	// standard means a plain []metav1.Condition with no pointer on the way to it, which can be used in place.
	standard bool
	// wrapped is the index of the embedded object that gives the type its methods, or -1.
	wrapped int
	err     error
}

// layout says where a condition struct keeps its fields.
type layout struct {
	typ, status, reason, message, time, generation path
	stamps                                         []path

	limits   Limits
	standard bool // the struct is metav1.Condition itself
	err      error
}

var plans, layouts sync.Map // by reflect.Type

func planFor(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	p := &plan{err: fmt.Errorf("%v has no list at status.conditions", t), wrapped: wrappedObject(deref(t))}
	var statusType reflect.Type
	p.status, statusType = field(t, "status")
	if p.status != nil {
		if list, listType := field(statusType, "conditions"); list != nil && listType.Kind() == reflect.Slice {
			p.conditions, p.layout = slices.Concat(p.status, list), layoutFor(listType.Elem())
			p.standard = listType == reflect.TypeFor[[]metav1.Condition]() && !p.conditions.hasPointer(deref(t))
			p.err = p.layout.err
		}
		if generation := intField(statusType, "observedGeneration"); generation != nil {
			p.generation = slices.Concat(p.status, generation)
		}
	}
	plans.Store(t, p)
	return p
}

func (p path) hasPointer(t reflect.Type) bool {
	for _, i := range p {
		t = t.Field(i).Type
		if t.Kind() == reflect.Pointer {
			return true
		}
	}
	return false
}

func wrappedObject(t reflect.Type) int {
	if t.Kind() != reflect.Struct {
		return -1
	}
	object := reflect.TypeFor[metav1.Object]()
	for i := range t.NumField() {
		f := t.Field(i)
		if f.Type == reflect.TypeFor[metav1.ObjectMeta]() {
			break
		}
		isObject := f.Type.Implements(object) || reflect.PointerTo(f.Type).Implements(object)
		if f.Anonymous && isObject {
			return i
		}
	}
	return -1
}

func layoutFor(t reflect.Type) *layout {
	if l, ok := layouts.Load(t); ok {
		return l.(*layout)
	}
	l := &layout{
		typ: stringField(t, "type"), status: stringField(t, "status"),
		reason: stringField(t, "reason"), message: stringField(t, "message"),
		time: timeField(t, "lastTransitionTime"), generation: intField(t, "observedGeneration"),
		standard: t == reflect.TypeFor[metav1.Condition](),
	}
	for _, name := range Stamps {
		if stamp := timeField(t, name); stamp != nil {
			l.stamps = append(l.stamps, stamp)
		}
	}
	l.limits = Limits{
		NoReason: l.reason == nil, NoMessage: l.message == nil, NoTime: l.time == nil, NoGeneration: l.generation == nil,
	}
	if l.typ == nil || l.status == nil {
		l.err = fmt.Errorf("%v is no condition: it needs string fields with the JSON names type and status", t)
	}
	layouts.Store(t, l)
	return l
}

// place is a field and its type.
type place struct {
	path path
	typ  reflect.Type
}

// field finds a field by its JSON name, and of several the shallowest.
// A field without a tag is written under its Go name, so it serves only if no tag has the name.
func field(t reflect.Type, name string) (path, reflect.Type) {
	var untagged place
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
			// The fields of an unexported struct can be set, unless it is behind a pointer.
			reachable := f.IsExported() || f.Type.Kind() == reflect.Struct
			switch {
			case f.Anonymous && tag == "" && reachable:
				queue = append(queue, next)
			case !f.IsExported():
			case tag == name:
				return next.path, next.typ
			case tag == "" && untagged.path == nil && strings.EqualFold(f.Name, name):
				untagged = next
			}
		}
	}
	return untagged.path, untagged.typ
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

// timeField leads to the time.Time or string in the named field, through
// wrappers such as metav1.Time and Knative's VolatileTime.
func timeField(t reflect.Type, name string) path {
	const maxWrappers = 4
	p, typ := field(t, name)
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
