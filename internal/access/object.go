package access

import (
	"reflect"
)

// IsNil reports whether v is nil, a nil pointer, or a struct that wraps a nil object.
func IsNil(v any) bool {
	return v == nil || isNil(reflect.ValueOf(v))
}

func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Interface:
		return v.IsNil() || isNil(v.Elem())
	case reflect.Pointer:
		if v.IsNil() {
			return true
		}
	}
	wrapped := planFor(v.Type()).wrapped
	return wrapped >= 0 && isNil(reflect.Indirect(v).Field(wrapped))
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
		if content["status"] = status; status == nil {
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

// NewStatus returns an empty status for obj's type, to decode JSON into. It is nil if obj has no typed status.
func NewStatus(obj any) any {
	if t := planFor(reflect.TypeOf(obj)).statusType; t != nil {
		return reflect.New(t).Interface()
	}
	return nil
}
