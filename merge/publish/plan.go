package publish

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/condkit/condkit/merge"
)

// object is decoded JSON.
type object = map[string]any

// plan is what one attempt wants to write.
type plan struct {
	result merge.Result
	// before and after are the status as T shows it. raw is before as the server has it, if exact.
	before, after, raw any
	exact              bool
	changes            []operation
	// metadata is a merge patch of labels and annotations.
	metadata object
}

// toObject goes through JSON, so that an Unstructured's 1.0 and 1 compare as the server sees them.
func toObject(obj any) (content object, err error) {
	data, err := json.Marshal(obj)
	if err == nil {
		err = json.Unmarshal(data, &content)
	}
	if err != nil {
		return nil, fmt.Errorf("encoding %T: %w", obj, err)
	}
	return content, nil
}

// copyOf turns the panic of an Unstructured that holds other than JSON values into an error.
func copyOf[T runtime.Object](obj T) (duplicate T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("copying the object: %v", cause)
		}
	}()
	return obj.DeepCopyObject().(T), nil
}

func (c *call[T]) plan() (*plan, error) {
	desired, err := copyOf(c.base)
	if err != nil {
		return nil, err
	}
	p := &plan{}
	if c.merger != nil {
		if p.result, err = c.merger.ApplyAsOf(desired, c.generation, c.observed...); err != nil {
			return nil, err
		}
		c.types.followRollups(desired, c.generation)
	}
	for _, edit := range c.edits {
		if edit != nil {
			edit(desired)
		}
	}
	if !p.result.Changed && reflect.DeepEqual(c.base, desired) {
		return p, nil
	}

	before, errBefore := toObject(c.base)
	after, errAfter := toObject(desired)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, err
	}
	if p.metadata, err = metadataChanges(before, after); err != nil {
		return nil, err
	}
	p.before, p.after, p.raw, p.exact = before["status"], after["status"], c.raw["status"], c.raw != nil
	if _, untyped := any(c.base).(runtime.Unstructured); untyped {
		p.raw, p.exact = p.before, true
	}
	p.changes = diff(p.before, p.after, p.raw, p.exact)
	if c.recent.prunes(c.base, p.changes) {
		p.changes = nil
	}
	return p, nil
}

// metadataChanges returns the changes to labels and annotations, and refuses any other outside status.
func metadataChanges(before, after object) (object, error) {
	if field := firstDifference(before, after, "status", "metadata"); field != "" {
		return nil, errEdited(field)
	}
	was, is := asObject(before["metadata"]), asObject(after["metadata"])
	if field := firstDifference(was, is, "labels", "annotations"); field != "" {
		return nil, errEdited("metadata." + field)
	}
	patch := object{}
	for _, field := range []string{"labels", "annotations"} {
		old, wanted, changed := asObject(was[field]), asObject(is[field]), object{}
		for _, key := range keysOf(old, wanted) {
			if !reflect.DeepEqual(old[key], wanted[key]) {
				changed[key] = wanted[key]
			}
		}
		if len(changed) > 0 {
			patch[field] = changed
		}
	}
	return patch, nil
}

func errEdited(field string) error {
	return fmt.Errorf("an edit changed %s; edits may change only the status, labels and annotations", field)
}

func firstDifference(a, b object, except ...string) string {
	for _, key := range keysOf(a, b) {
		if !slices.Contains(except, key) && !reflect.DeepEqual(a[key], b[key]) {
			return key
		}
	}
	return ""
}

func keysOf(a, b object) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func asObject(v any) object {
	o, _ := v.(object)
	return o
}

func asList(v any) []any {
	l, _ := v.([]any)
	return l
}

// storedIn reports whether obj, whose status is given too, shows that p was written.
func (p *plan) storedIn(obj, status any) bool {
	if len(p.result.Transitions) == 0 {
		return reflect.DeepEqual(status, p.after)
	}
	stored, _ := conditionsOf(obj)
	for _, t := range p.result.Transitions {
		if !slices.ContainsFunc(stored, func(c metav1.Condition) bool {
			return c.Type == t.To.Type && c.Status == t.To.Status && c.LastTransitionTime.Equal(&t.To.LastTransitionTime)
		}) {
			return false
		}
	}
	return true
}
