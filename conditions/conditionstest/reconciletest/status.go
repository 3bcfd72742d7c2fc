package reconciletest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
)

// condition is an entry of a conditions list at any depth.
type condition struct {
	state
	path, reason, message string
}

func isCondition(path string) bool {
	return strings.HasSuffix(path, "]") && strings.HasSuffix(path[:strings.LastIndexByte(path, '[')+1], ".conditions[")
}

func isInCondition(path string) bool { return strings.Contains(path, ".conditions[") }

func conditionsOf(obj *unstructured.Unstructured) []condition {
	var all []condition
	walk("status", statusOf(obj), func(path string, value any) {
		if fields, ok := value.(map[string]any); ok && isCondition(path) {
			text := func(name string) string {
				s, _ := fields[name].(string)
				return s
			}
			all = append(all, condition{state{text("type"), text("status")}, path, text("reason"), text("message")})
		}
	})
	return all
}

// statesOf returns the type and the status of each condition.
func statesOf(obj *unstructured.Unstructured) (states []state) {
	for _, c := range conditionsOf(obj) {
		states = append(states, c.state)
	}
	return states
}

func hasTransition(change fakeapi.Change) bool {
	return !slices.Equal(statesOf(change.Before), statesOf(change.After))
}

// statusOf returns the status of an object that may be nil.
func statusOf(obj *unstructured.Unstructured) map[string]any {
	if obj == nil {
		return nil
	}
	return jsontree.AsObject(obj.Object["status"])
}

// owns reports whether child has an owner reference to owner, which may be nil.
func owns(owner, child *unstructured.Unstructured) bool {
	return owner != nil && slices.ContainsFunc(child.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return ref.UID == owner.GetUID()
	})
}

// withoutMetadata returns a copy of obj that lacks some fields of the metadata, and shares all else.
func withoutMetadata(obj *unstructured.Unstructured, names ...string) *unstructured.Unstructured {
	metadata := jsontree.Without(jsontree.AsObject(obj.Object["metadata"]), names...)
	return &unstructured.Unstructured{Object: jsontree.With(obj.Object, "metadata", metadata)}
}

// walk visits value and everything in it, with paths as the linter writes them.
func walk(path string, value any, visit func(path string, value any)) {
	visit(path, value)
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			walk(path+"."+name, value[name], visit)
		}
	case []any:
		for i, entry := range value {
			walk(fmt.Sprintf("%s[%d]", path, i), entry, visit)
		}
	}
}

// fieldName returns the last name in a path.
func fieldName(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d)?`)

const someTime = "<time>"

// essence returns what an object says, without its times and without the metadata that the server keeps.
func essence(obj *unstructured.Unstructured) string {
	if obj == nil {
		return ""
	}
	obj = withoutMetadata(obj, "uid", "resourceVersion", "generation", "managedFields")
	return timestamp.ReplaceAllString(golden.JSON(obj.Object), someTime)
}

// movesOnlyTimes reports whether a change is a heartbeat.
func movesOnlyTimes(change fakeapi.Change) bool {
	return essence(change.Before) == essence(change.After)
}
