package access

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// rawList is decoded JSON: status.conditions of object, or slice.
type rawList struct {
	object unstructured
	slice  *[]any
}

func (l rawList) entries() ([]any, error) {
	if l.slice != nil {
		return *l.slice, nil
	}
	value := l.object.UnstructuredContent()["status"]
	status, ok := value.(map[string]any)
	if !ok && value != nil {
		return nil, fmt.Errorf("status is %s, not an object", Shape(value))
	}
	value = status["conditions"]
	entries, ok := value.([]any)
	if !ok && value != nil {
		return nil, fmt.Errorf("status.conditions is %s, not a list", Shape(value))
	}
	return entries, nil
}

func (l rawList) read() (list []metav1.Condition, err error) {
	entries, err := l.entries()
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		c, err := readRaw(entry, i)
		if err != nil {
			return nil, err
		}
		list = append(list, c)
	}
	return list, nil
}

func (l rawList) get(t string) (metav1.Condition, bool, error) {
	entries, err := l.entries()
	for i, entry := range entries {
		fields, _ := entry.(map[string]any)
		if name, _ := fields["type"].(string); name == t {
			c, err := readRaw(entry, i)
			return c, err == nil, err
		}
	}
	return metav1.Condition{}, false, err
}

func readRaw(entry any, i int) (c metav1.Condition, err error) {
	fields, ok := entry.(map[string]any)
	if !ok {
		return c, fmt.Errorf("status.conditions[%d] is %s, not an object", i, Shape(entry))
	}
	text := func(name string) string {
		value := fields[name]
		s, ok := value.(string)
		if !ok && value != nil {
			err = fmt.Errorf("status.conditions[%d].%s is %s, not a string", i, name, Shape(value))
		}
		return s
	}
	c.Type, c.Status = text("type"), metav1.ConditionStatus(text("status"))
	c.Reason, c.Message = text("reason"), text("message")
	c.LastTransitionTime.Time, _ = ParseTime(text("lastTransitionTime"))
	generation := fields["observedGeneration"]
	c.ObservedGeneration, ok = rawInt(generation)
	if !ok && generation != nil {
		err = fmt.Errorf("status.conditions[%d].observedGeneration is %s, not a whole number", i, Shape(generation))
	}
	return c, err
}

func (l rawList) write(change Change) error {
	stored, err := l.read()
	if err != nil {
		return err
	}
	entries, _ := l.entries()
	list := make([]any, 0, len(entries)+len(change.Set))
	change.each(stored, func(from int, set *metav1.Condition) {
		switch {
		case set == nil:
			list = append(list, entries[from])
		case from < 0:
			list = append(list, writeRaw(nil, metav1.Condition{}, set, change.Now))
		default:
			list = append(list, writeRaw(entries[from].(map[string]any), stored[from], set, change.Now))
		}
	})
	if l.slice != nil {
		*l.slice = list
		return nil
	}
	setter, ok := l.object.(settable)
	if !ok {
		return errors.New("the object's content cannot be set")
	}
	content := l.object.UnstructuredContent()
	status, _ := content["status"].(map[string]any)
	if status == nil {
		status = map[string]any{}
	}
	status["conditions"], content["status"] = list, status
	setter.SetUnstructuredContent(content)
	return nil
}

func writeRaw(old map[string]any, was metav1.Condition, c *metav1.Condition, now time.Time) map[string]any {
	fields := make(map[string]any, len(old)+6)
	maps.Copy(fields, old)
	fields["type"], fields["status"] = c.Type, string(c.Status)
	fields["reason"], fields["message"] = c.Reason, c.Message
	if c.Reason == "" {
		delete(fields, "reason")
	}
	if !was.LastTransitionTime.Equal(&c.LastTransitionTime) {
		fields["lastTransitionTime"] = formatTime(c.LastTransitionTime.Time)
	}
	// Without a struct, only the entry itself shows which of these the schema has.
	for _, stamp := range Stamps {
		if _, has := old[stamp]; has {
			fields[stamp] = formatTime(now)
		}
	}
	fields["observedGeneration"] = c.ObservedGeneration
	if c.ObservedGeneration == 0 {
		delete(fields, "observedGeneration")
	}
	return fields
}

func rawInt(value any) (int64, bool) {
	switch n := value.(type) {
	case int64:
		return n, true
	case int:
		return int64(n), true
	case float64:
		return int64(n), n == math.Trunc(n) && math.Abs(n) < 1<<53
	case json.Number:
		i, err := n.Int64()
		return i, err == nil
	}
	return 0, false
}
