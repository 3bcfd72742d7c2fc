package access

import (
	"cmp"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// IsNil reports whether v is nil, a nil pointer, or a struct that wraps a nil object.
func IsNil(v any) bool { return planOf(reflect.ValueOf(v)) == nil }

// planOf returns the plan for the type of v, or nil if v is nil in any of those ways.
func planOf(v reflect.Value) *plan {
	switch {
	case !v.IsValid(), v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case v.Kind() == reflect.Interface:
		return planOf(v.Elem())
	}
	p := planFor(v.Type())
	if p.wrapped >= 0 && planOf(reflect.Indirect(v).Field(p.wrapped)) == nil {
		return nil
	}
	return p
}

// ObservedGeneration returns status.observedGeneration, and whether obj has such a field.
// An unstructured object has it only once it is set.
func ObservedGeneration(obj any) (int64, bool) {
	v := reflect.ValueOf(obj)
	plan := planOf(v)
	if plan == nil {
		return 0, false
	}
	if u, ok := obj.(unstructured); ok {
		status, _ := u.UnstructuredContent()["status"].(map[string]any)
		return rawInt(status["observedGeneration"])
	}
	return readInt(plan.generation.follow(v)), plan.generation != nil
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

// Status returns the status of obj, a pointer to an object: a pointer to its
// struct, or the content of an unstructured one. It is nil if there is none.
func Status(obj any) any {
	if u, ok := obj.(unstructured); ok {
		return u.UnstructuredContent()["status"]
	}
	v := reflect.ValueOf(obj)
	if status := planFor(v.Type()).status.follow(v); status.IsValid() {
		return status.Addr().Interface()
	}
	return nil
}

// SetStatus gives obj a status as [Status] returns it for that type. The copy is shallow.
func SetStatus(obj, status any) {
	if u, ok := obj.(settable); ok {
		content := u.UnstructuredContent()
		content["status"] = status
		if status == nil {
			delete(content, "status")
		}
		u.SetUnstructuredContent(content)
		return
	}
	v := reflect.ValueOf(obj)
	switch path := planFor(v.Type()).status; {
	case path == nil:
	case status != nil:
		path.reach(v).Set(reflect.ValueOf(status).Elem())
	case path.follow(v).IsValid():
		path.reach(v).SetZero()
	}
}

// HasSameStatus reports whether two objects of one type have deeply equal statuses.
// The first must not be in use elsewhere.
func HasSameStatus(a, b any) bool {
	// Reflection over the conditions would take a fifth of a steady pass, but it skips two slices that are one.
	first, _ := Find(a)
	second, _ := Find(b)
	if first.direct != nil && slices.Equal(*first.direct, *second.direct) {
		defer func(own []metav1.Condition) { *first.direct = own }(*first.direct)
		*first.direct = *second.direct
	}
	return reflect.DeepEqual(Status(a), Status(b))
}

// CopySpec gives an object the spec of another of its type. The copy is shallow.
func CopySpec(to, from any) {
	if u, ok := from.(unstructured); ok {
		if spec, has := u.UnstructuredContent()["spec"]; has {
			to.(unstructured).UnstructuredContent()["spec"] = spec
		}
		return
	}
	path, _ := field(reflect.TypeOf(from), "spec")
	if spec := path.follow(reflect.ValueOf(from)); spec.IsValid() {
		path.reach(reflect.ValueOf(to)).Set(spec)
	}
}

// ReferenceIn names what an entry of Gateway API's status.parents or
// status.ancestors is about, the same with and without the server's defaults. It returns "" for any other entry.
func ReferenceIn(entry map[string]any) string {
	for _, field := range []string{"parentRef", "ancestorRef"} {
		if ref, ok := entry[field].(map[string]any); ok {
			target, part := refName(ref, nil)
			if kind, _ := ref["kind"].(string); kind != "" && kind != "Gateway" {
				return kind + " " + target + part
			}
			return target + part
		}
	}
	return ""
}

// KindOf names the kind of obj for a message. It prefers the Go type,
// since a typed object's TypeMeta is filled by some clients and not by others.
func KindOf(obj metav1.Object) string {
	const nameless = "the object"
	t := reflect.TypeOf(obj)
	if t == nil || t.Kind() != reflect.Pointer {
		return nameless
	}
	if name := t.Elem().Name(); name != "Unstructured" && name != "PartialObjectMetadata" {
		return cmp.Or(name, nameless)
	}
	if typed, ok := obj.(schema.ObjectKind); ok && !IsNil(obj) {
		return cmp.Or(typed.GroupVersionKind().Kind, nameless)
	}
	return nameless
}
