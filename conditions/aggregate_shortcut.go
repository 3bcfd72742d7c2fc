package conditions

import (
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/access"
)

// shortcut reads objects of one type with the usual layout, a Status struct
// that holds []metav1.Condition, without looking the type up for each. That
// look-up would be most of an aggregate's time.
type shortcut struct {
	typ                    reflect.Type
	conditions, generation []int
}

// newShortcut returns the zero shortcut, which fits nothing, for any other layout.
func newShortcut(obj metav1.Object) shortcut {
	t := reflect.TypeOf(obj)
	if t.Kind() != reflect.Pointer {
		return shortcut{}
	}
	s := shortcut{
		typ:        t,
		conditions: statusField(t.Elem(), "Conditions", "conditions", reflect.TypeFor[[]metav1.Condition]()),
		generation: statusField(t.Elem(), "ObservedGeneration", "observedGeneration", reflect.TypeFor[int64]()),
	}
	if _, has := access.ObservedGeneration(obj); s.conditions == nil || has != (s.generation != nil) {
		return shortcut{}
	}
	return s
}

func statusField(object reflect.Type, goName, jsonName string, want reflect.Type) []int {
	status, ok := directField(object, "Status", "status")
	if !ok {
		return nil
	}
	if f, ok := directField(status.Type, goName, jsonName); ok && f.Type == want {
		return []int{status.Index[0], f.Index[0]}
	}
	return nil
}

func directField(t reflect.Type, goName, jsonName string) (reflect.StructField, bool) {
	if t.Kind() != reflect.Struct {
		return reflect.StructField{}, false
	}
	f, ok := t.FieldByName(goName)
	tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return f, ok && len(f.Index) == 1 && tag == jsonName
}

// read does what report.read does, by the general way for an object that does not fit.
func (s *shortcut) read(r *report, obj metav1.Object, conditionType string) error {
	if reflect.TypeOf(obj) != s.typ {
		return r.read(obj, conditionType)
	}
	status := reflect.ValueOf(obj).Elem().Field(s.conditions[0])
	list, _ := reflect.TypeAssert[[]metav1.Condition](status.Field(s.conditions[1]))
	i := index(list, conditionType)
	if i < 0 {
		return nil
	}
	c := &list[i]
	r.Status, r.Reason, r.Message, r.ObservedGeneration = c.Status, c.Reason, c.Message, c.ObservedGeneration
	r.found, r.generation = true, obj.GetGeneration()
	if r.ObservedGeneration == 0 && r.generation > 0 && s.generation != nil {
		r.ObservedGeneration = status.Field(s.generation[1]).Int()
	}
	return nil
}
