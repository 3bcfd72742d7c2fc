package access

import (
	"reflect"
	"unsafe"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Shortcut reaches the []metav1.Condition of one object type by its offset.
// Through reflect that step takes half the time of an aggregate, and a tenth of a steady merge.
// The zero value fits nothing.
type Shortcut struct {
	pointer reflect.Type
	offset  uintptr
}

// ShortcutFor returns the shortcut for obj's type. There is one for a pointer
// to a struct that holds its status by value, and metav1.Conditions in it.
func ShortcutFor(obj any) Shortcut {
	if obj == nil {
		return Shortcut{}
	}
	return planFor(reflect.TypeOf(obj)).shortcut
}

func newShortcut(pointer reflect.Type, p path) Shortcut {
	if pointer.Kind() != reflect.Pointer {
		return Shortcut{}
	}
	t, offset := pointer.Elem(), uintptr(0)
	for _, i := range p {
		if t.Kind() != reflect.Struct {
			return Shortcut{}
		}
		f := t.Field(i)
		t, offset = f.Type, offset+f.Offset
	}
	if t.Kind() != reflect.Slice || t.Elem() != reflect.TypeFor[metav1.Condition]() {
		return Shortcut{}
	}
	return Shortcut{pointer, offset}
}

// List returns obj's conditions, or nil if obj is nil or of another type.
func (s Shortcut) List(obj any) *[]metav1.Condition {
	if s.pointer == nil || reflect.TypeOf(obj) != s.pointer {
		return nil
	}
	start := reflect.ValueOf(obj).UnsafePointer()
	if start == nil {
		return nil
	}
	return (*[]metav1.Condition)(unsafe.Add(start, s.offset))
}
