package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/loose"
	"github.com/condkit/condkit/reasons"
)

// maxDepth bounds the length of paths, and so keeps the work linear.
const maxDepth = 200

// object is a subject as the API server would see it, with the options' defaults filled in.
type object struct {
	Options
	vocabulary reasons.Vocabulary
	overrides  map[string]polarity
	kind       kind
	root       map[string]any // nil for a bare list
	metadata   map[string]any
	status     any
	lists      []*list
}

func read(subject any, o Options) (*object, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	s, err := loose.Read(subject)
	if err != nil {
		return nil, fmt.Errorf("lint: %w", err)
	}
	obj := &object{Options: o, root: s.Root, overrides: overrides(o)}
	obj.MaxProgressing = cmp.Or(o.MaxProgressing, 2*time.Hour)
	if o.Now.IsZero() {
		obj.Now = time.Now()
	}
	if o.Vocabulary != nil {
		obj.vocabulary = *o.Vocabulary
	}
	obj.kind = kindOf(s.Root, reflect.TypeOf(subject), o.Kind)
	obj.Profile = cmp.Or(o.Profile, profileOf(reflect.TypeOf(subject), obj.kind))
	if s.Root == nil {
		obj.addList("conditions", child(s.Status, "conditions"), true)
		return obj, nil
	}
	obj.metadata, _ = s.Root["metadata"].(map[string]any)
	generation, _ := integer(obj.metadata["generation"])
	obj.Generation = cmp.Or(o.Generation, generation)
	obj.status = s.Status
	return obj, obj.findLists("status", obj.status, 0)
}

// child returns a field of a decoded object, and nil for any other value.
func child(v any, name string) any {
	fields, _ := v.(map[string]any)
	return fields[name]
}

func (o *object) findLists(path string, v any, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("lint: the status nests deeper than %d levels", maxDepth)
	}
	switch v := v.(type) {
	case map[string]any:
		if value, ok := v["conditions"]; ok {
			o.addList(path+".conditions", value, depth == 0)
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key != "conditions" && isContainer(v[key]) {
				if err := o.findLists(path+"."+brief(key), v[key], depth+1); err != nil {
					return err
				}
			}
		}
	case []any:
		for i, item := range v {
			if isContainer(item) {
				if err := o.findLists(fmt.Sprintf("%s[%d]", path, i), item, depth+1); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func isContainer(v any) bool {
	switch v.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

func integer(v any) (int64, bool) {
	number, _ := v.(json.Number)
	n, err := strconv.ParseInt(strings.TrimSuffix(number.String(), ".0"), 10, 64)
	return n, err == nil
}

func profileOf(t reflect.Type, k kind) Profile {
	structs := map[reflect.Type]bool{}
	conditionStructs(t, true, map[reflect.Type]bool{}, structs)
	switch {
	case k.profile != "":
		return k.profile
	case len(structs) == 1 && structs[reflect.TypeFor[metav1.Condition]()]:
		return Metav1
	}
	return Loose
}

// conditionStructs collects the element types of the conditions lists in t.
func conditionStructs(t reflect.Type, isList bool, seen, found map[reflect.Type]bool) {
	if isList && t.Kind() == reflect.Slice {
		element := t.Elem()
		if element.Kind() == reflect.Pointer {
			element = element.Elem()
		}
		found[element] = true
		return
	}
	if seen[t] {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		conditionStructs(t.Elem(), isList, seen, found)
	case reflect.Struct:
		for i := range t.NumField() {
			field := t.Field(i)
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "spec" && name != "-" {
				conditionStructs(field.Type, name == "conditions", seen, found)
			}
		}
	}
}

// Convert fills typed, a pointer to an API type, from a decoded object, for a
// program that reads dumps. Like [Assess], it tolerates a boolean status, conditions
// that are not a list and other layouts of time, for which encoding/json refuses the whole object.
func Convert(object map[string]any, typed any) error { return loose.Convert(object, typed) }
