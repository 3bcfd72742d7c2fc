package golden

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// snapshot is what a timeline watches of its object.
type snapshot struct {
	generation int64
	facts      []fact
}

// fact is one condition, or one other scalar of a status.
type fact struct {
	name      string
	condition map[string]any // only its standard fields; the others are facts of their own
	value     any
}

// shown returns what a record shows of f, so that a condition whose timers alone have changed is not listed.
func (f fact) shown() fact {
	if message, ok := f.condition["message"].(string); ok {
		f.condition = maps.Clone(f.condition)
		f.condition["message"] = withoutTimers(message)
		if f.condition["message"] == "" {
			delete(f.condition, "message")
		}
	}
	return f
}

// flatten lists a status: conditions in their stored order, and other fields by name.
func flatten(status map[string]any) []fact {
	return appendFacts(nil, "status", status)
}

func appendFacts(facts []fact, path string, v any) []fact {
	switch v := v.(type) {
	case nil:
	case []any:
		for i, item := range v {
			facts = appendFacts(facts, fmt.Sprintf("%s[%d]", path, i), item)
		}
	case map[string]any:
		list, hasList := v["conditions"].([]any)
		facts = appendConditions(facts, path, list)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key != "conditions" || !hasList {
				facts = appendFacts(facts, path+"."+Word(key), v[key])
			}
		}
	default:
		facts = append(facts, fact{name: path, value: v})
	}
	return facts
}

func appendConditions(facts []fact, parent string, list []any) []fact {
	seen := map[string]int{}
	for i, item := range list {
		name := typeOf(item)
		if name == "" {
			facts = appendFacts(facts, fmt.Sprintf("%s.conditions[%d]", parent, i), item)
			continue
		}
		name = Word(name)
		seen[name]++
		if seen[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, seen[name])
		}
		if parent != "status" {
			name = parent + " " + name
		}
		standard, extra := map[string]any{}, map[string]any{}
		for key, value := range item.(map[string]any) {
			if !isConditionField(key) {
				extra[key] = value
			} else if value != nil && value != "" {
				standard[key] = value
			}
		}
		facts = appendFacts(append(facts, fact{name: name, condition: standard}), name, extra)
	}
	return facts
}

var plainWord = regexp.MustCompile(`^[\w./:,-]+$`)

// Word renders a type, status, reason or key: as it is if it can be, and else as JSON.
func Word(v any) string {
	if s, ok := v.(string); ok && plainWord.MatchString(s) {
		return s
	}
	return JSON(v)
}

// WithReason renders a status and, if there is one, its reason.
func WithReason(status string, reason any) string {
	if reason == nil || reason == "" {
		return status
	}
	return status + " (" + Word(reason) + ")"
}
