package access

import (
	"fmt"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/valid"
)

// typedList is a slice of structs: root itself, or what path leads to from it.
type typedList struct {
	root   reflect.Value
	path   path
	layout *layout
}

func (l typedList) slice() reflect.Value {
	if l.path == nil {
		return l.root
	}
	return l.path.follow(l.root)
}

func length(slice reflect.Value) int {
	if !slice.IsValid() {
		return 0
	}
	return slice.Len()
}

func (l typedList) read() []metav1.Condition {
	slice := l.slice()
	list := make([]metav1.Condition, length(slice))
	for i := range list {
		list[i] = l.layout.read(slice.Index(i))
	}
	return list
}

func (l typedList) get(t string) (metav1.Condition, bool) {
	slice := l.slice()
	for i := range length(slice) {
		if entry := slice.Index(i); readString(l.layout.typ.follow(entry)) == t {
			return l.layout.read(entry), true
		}
	}
	return metav1.Condition{}, false
}

func (l typedList) write(change Change) error {
	if !reflect.Indirect(l.root).CanSet() {
		return fmt.Errorf("%v cannot be changed: pass a pointer", l.root.Type())
	}
	stored, slice := l.read(), l.path.reach(l.root)
	if l.layout.standard {
		slice.Set(reflect.ValueOf(change.Applied(stored)).Convert(slice.Type()))
		return nil
	}
	list := reflect.MakeSlice(slice.Type(), 0, len(stored)+len(change.Set))
	change.each(stored, func(from int, set *metav1.Condition) {
		entry := reflect.New(slice.Type().Elem()).Elem()
		if from >= 0 {
			entry.Set(slice.Index(from))
		}
		if set != nil {
			l.layout.write(own(entry), set, change.Now)
		}
		list = reflect.Append(list, entry)
	})
	slice.Set(list)
	return nil
}

func (l *layout) read(entry reflect.Value) metav1.Condition {
	return metav1.Condition{
		Type:               readString(l.typ.follow(entry)),
		Status:             metav1.ConditionStatus(readString(l.status.follow(entry))),
		Reason:             readString(l.reason.follow(entry)),
		Message:            readString(l.message.follow(entry)),
		LastTransitionTime: metav1.NewTime(readTime(l.time.follow(entry))),
		ObservedGeneration: readInt(l.generation.follow(entry)),
	}
}

// write touches only the fields that differ, so that a nil pointer stays nil.
func (l *layout) write(entry reflect.Value, c *metav1.Condition, now time.Time) {
	old := l.read(entry)
	setString := func(p path, was, value string) {
		if p != nil && was != value {
			p.reach(entry).SetString(value)
		}
	}
	setString(l.typ, old.Type, c.Type)
	setString(l.status, string(old.Status), string(c.Status))
	setString(l.reason, old.Reason, c.Reason)
	setString(l.message, old.Message, c.Message)
	if l.generation != nil && old.ObservedGeneration != c.ObservedGeneration {
		l.generation.reach(entry).SetInt(c.ObservedGeneration)
	}
	if l.time != nil && !old.LastTransitionTime.Equal(&c.LastTransitionTime) {
		setTime(l.time.reach(entry), c.LastTransitionTime.Time)
	}
	for _, stamp := range l.stamps {
		setTime(stamp.reach(entry), valid.Stamp(now).Time)
	}
}

func setTime(field reflect.Value, t time.Time) {
	if field.Kind() == reflect.String {
		field.SetString(formatTime(t))
	} else {
		field.Set(reflect.ValueOf(t))
	}
}

func readString(v reflect.Value) string {
	if !v.IsValid() {
		return ""
	}
	return v.String()
}

func readInt(v reflect.Value) int64 {
	if !v.IsValid() {
		return 0
	}
	return v.Int()
}

func readTime(v reflect.Value) time.Time {
	switch {
	case !v.IsValid():
		return time.Time{}
	case v.Kind() == reflect.String:
		t, _ := ParseTime(v.String())
		return t
	}
	t, _ := v.Interface().(time.Time)
	return t
}
