package plan

import (
	"reflect"
	"slices"

	"github.com/condkit/condkit/internal/jsontree"
)

// isForeign reports whether a nested list is another controller's.
func (id ListID) isForeign(controllerName string) bool {
	return id.controller != "" && controllerName != "" && id.controller != controllerName
}

// withStoredLayout returns after with other controllers' entries, and the order of all, as they are stored.
// A reconciler that builds its entries afresh can then neither drop those nor fight over the order.
func withStoredLayout(before, after object, controllerName string) object {
	for _, field := range nestedFields {
		stored, wanted := jsontree.AsList(before[field]), jsontree.AsList(after[field])
		switch {
		case reflect.DeepEqual(stored, wanted):
		case len(stored)+len(wanted) == 0:
			after = jsontree.With(after, field, before[field])
		default:
			after = jsontree.With(after, field, inStoredOrder(field, stored, wanted, controllerName))
		}
	}
	return after
}

// inStoredOrder never returns nil, because the schema requires status.parents even when its last entry goes.
func inStoredOrder(field string, stored, wanted []any, controllerName string) []any {
	isForeign := func(entry any) bool { return idOf(field, jsontree.AsObject(entry)).isForeign(controllerName) }
	entries, unplaced := []any{}, slices.DeleteFunc(slices.Clone(wanted), isForeign)
	for _, entry := range stored {
		name := NameOf(entry)
		if isForeign(entry) {
			entries = append(entries, entry)
		} else if i := slices.IndexFunc(unplaced, func(own any) bool { return NameOf(own) == name }); i >= 0 {
			entries = append(entries, withStoredDefaults(unplaced[i], entry))
			unplaced = slices.Delete(unplaced, i, i+1)
		}
	}
	return append(entries, unplaced...)
}

// referenceDefaults are what the server adds to a parentRef or an ancestorRef.
var referenceDefaults = object{"group": "gateway.networking.k8s.io", "kind": "Gateway"}

// withStoredDefaults returns entry with the defaults that the server gave it, since leaving them out is no change.
func withStoredDefaults(entry, stored any) any {
	for _, field := range []string{"parentRef", "ancestorRef"} {
		for key, value := range referenceDefaults {
			reference := jsontree.AsObject(jsontree.AsObject(entry)[field])
			if reference != nil && reference[key] == nil && jsontree.AsObject(jsontree.AsObject(stored)[field])[key] == value {
				entry = jsontree.With(jsontree.AsObject(entry), field, jsontree.With(reference, key, value))
			}
		}
	}
	return entry
}
