package reconciletest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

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

func hasTransition(change fakeapi.Change) bool {
	return !slices.EqualFunc(conditionsOf(change.Before), conditionsOf(change.After), func(a, b condition) bool { return a.state == b.state })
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
	metadata := jsontree.Without(jsontree.AsObject(obj.Object["metadata"]), "uid", "resourceVersion", "generation", "managedFields")
	return timestamp.ReplaceAllString(golden.JSON(jsontree.With(obj.Object, "metadata", metadata)), someTime)
}

// movesOnlyTimes reports whether a change is a heartbeat.
func movesOnlyTimes(change fakeapi.Change) bool {
	return essence(change.Before) == essence(change.After)
}
