package send

import (
	"encoding/json"
	"slices"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/write/plan"
)

// pair returns, for each entry of after, the index of the entry of before that it is, or -1.
// That decides only which entry keeps the fields that the Go type lacks.
//
// An entry is known by its key where the API gives it one, and else by its whole value. One that
// has changed is known only if it was edited in place: nothing has moved or gone, and it has kept a value.
func pair(list string, before, after []any) []int {
	identity := func(entry any) string {
		if key := plan.KeyOf(list, entry); key != "" {
			return key
		}
		data, _ := json.Marshal(entry) // It was decoded from JSON.
		return string(data)
	}
	origins, unpaired := make([]int, len(after)), map[string][]int{}
	isUnchanged := func(i int) bool { return i < min(len(before), len(after)) && jsontree.Equal(before[i], after[i]) }
	for i, entry := range before {
		if !isUnchanged(i) {
			id := identity(entry)
			unpaired[id] = append(unpaired[id], i)
		}
	}
	inPlace := len(after) >= len(before)
	for i, entry := range after {
		origins[i] = i
		if isUnchanged(i) {
			continue
		}
		id := identity(entry)
		origins[i] = -1
		if len(unpaired[id]) > 0 {
			origins[i], unpaired[id] = unpaired[id][0], unpaired[id][1:]
			inPlace = inPlace && origins[i] == i
		}
	}
	for i := range before {
		if inPlace && origins[i] < 0 && plan.KeyOf(list, after[i]) == "" && shareAValue(before[i], after[i]) {
			origins[i] = i
		}
	}
	return origins
}

func shareAValue(a, b any) bool {
	for key, value := range jsontree.AsObject(a) {
		if !jsontree.IsEmpty(value) && jsontree.Equal(value, jsontree.AsObject(b)[key]) {
			return true
		}
	}
	return false
}

// overlay returns what the server should hold in the named field. It holds raw, which the Go type shows as before.
// That is after, with the fields that the Go type lacks and the spelling of what has not changed.
func overlay(name string, raw, before, after any) any {
	fields, entries := jsontree.AsObject(raw), jsontree.AsList(raw)
	switch was, wanted := jsontree.AsList(before), jsontree.AsList(after); {
	case fields != nil && jsontree.AsObject(after) != nil:
		result := jsontree.Without(fields, jsontree.Keys(jsontree.AsObject(before), nil)...)
		for key, value := range jsontree.AsObject(after) {
			result[key] = overlay(key, fields[key], jsontree.AsObject(before)[key], value)
		}
		return result
	case len(entries) > 0 && len(entries) == len(was) && wanted != nil:
		result := slices.Clone(wanted)
		for i, from := range pair(name, was, wanted) {
			switch {
			case from < 0:
			case name == "conditions" && jsontree.Equal(was[from], wanted[i]): // It may be another writer's.
				result[i] = entries[from]
			default:
				result[i] = overlay("", entries[from], was[from], wanted[i])
			}
		}
		return result
	case raw != nil && jsontree.Equal(before, after):
		return raw
	default:
		return after
	}
}
