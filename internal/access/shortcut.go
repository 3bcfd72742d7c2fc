package access

import (
	"reflect"
	"unsafe"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// shortcut reaches the fields of the usual object by their offsets. Through
// reflect that step is most of an aggregate's time, and a tenth of a steady merge's.
type shortcut struct {
	// usual means a struct that holds its metadata and status by value, and metav1.Conditions in that.
	usual                  bool
	conditions, generation uintptr
	// observed is that of status.observedGeneration, or 0 if there is none.
	observed uintptr
}

func newShortcut(pointer reflect.Type, conditions, observed path) (s shortcut) {
	if pointer.Kind() != reflect.Pointer {
		return s
	}
	metadata, _ := field(pointer, "metadata")
	listOffset, list := offsetOf(pointer.Elem(), conditions)
	metaOffset, meta := offsetOf(pointer.Elem(), metadata)
	if list == nil || list.Kind() != reflect.Slice || list.Elem() != reflect.TypeFor[metav1.Condition]() || meta != reflect.TypeFor[metav1.ObjectMeta]() {
		return s
	}
	observedOffset, number := offsetOf(pointer.Elem(), observed)
	if observed != nil && (number != reflect.TypeFor[int64]() || observedOffset == 0) {
		return s
	}
	return shortcut{true, listOffset, metaOffset + unsafe.Offsetof(metav1.ObjectMeta{}.Generation), observedOffset}
}

// offsetOf returns where p leads in t, and the type there: nil if a pointer is on the way.
func offsetOf(t reflect.Type, p path) (offset uintptr, at reflect.Type) {
	for _, i := range p {
		if t.Kind() != reflect.Struct {
			return 0, nil
		}
		f := t.Field(i)
		t, offset = f.Type, offset+f.Offset
	}
	return offset, t
}

func (s shortcut) list(obj unsafe.Pointer) *[]metav1.Condition {
	return (*[]metav1.Condition)(unsafe.Add(obj, s.conditions))
}

// Items reads many objects of type T, a struct or a pointer to one, without looking the type up for each.
type Items[T any] struct {
	shortcut shortcut
	pointers bool
}

// ItemsOf returns the reader for T.
func ItemsOf[T any]() Items[T] {
	if t := reflect.TypeFor[T](); t.Kind() == reflect.Pointer {
		return Items[T]{planFor(t).shortcut, true}
	}
	return Items[T]{planFor(reflect.TypeFor[*T]()).shortcut, false}
}

// Read returns an item's conditions, metadata.generation and status.observedGeneration.
// For a nil item, or a type that is not laid out as usual, it returns nothing: then use [Find].
func (r Items[T]) Read(item *T) (conditions []metav1.Condition, generation, observed int64) {
	if !r.shortcut.usual {
		return nil, 0, 0
	}
	obj := unsafe.Pointer(item)
	if r.pointers {
		if obj = *(*unsafe.Pointer)(obj); obj == nil {
			return nil, 0, 0
		}
	}
	if r.shortcut.observed != 0 {
		observed = *(*int64)(unsafe.Add(obj, r.shortcut.observed))
	}
	return *r.shortcut.list(obj), *(*int64)(unsafe.Add(obj, r.shortcut.generation)), observed
}
