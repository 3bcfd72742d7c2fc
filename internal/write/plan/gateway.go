package plan

import (
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// isGateway reports whether the caller has said that its nested lists are Gateway API's.
func (r *Rules) isGateway() bool { return r.Nested.Own > 0 || r.ControllerName != "" }

// isForeign reports whether a nested list is another controller's.
func (r *Rules) isForeign(id ListID) bool {
	return id.controller != "" && r.ControllerName != "" && id.controller != r.ControllerName
}

// ontoStatus makes a change to a status. The entries of Gateway API's lists change one by one.
func ontoStatus(r *Rules, c Change, stored object) (object, error) {
	// Another API may use one of these names for something else.
	lists := slices.DeleteFunc(slices.Clone(nestedFields), func(field string) bool {
		return slices.ContainsFunc([]any{c.From[field], c.To[field], stored[field]}, func(v any) bool {
			return v != nil && jsontree.AsList(v) == nil
		})
	})
	result, err := ontoFields("status", c, stored, lists...)
	if err != nil {
		return nil, err
	}
	for _, field := range lists {
		if jsontree.Equal(c.From[field], c.To[field]) {
			continue
		}
		entries, err := ontoEntries(r, field, c, jsontree.AsList(stored[field]))
		switch {
		case err != nil:
			return nil, err
		case len(entries) > 0:
			result[field] = entries
		case !r.isGateway():
			result = jsontree.With(result, field, c.To[field])
		case stored[field] != nil: // The schema requires status.parents even when its last entry goes.
			result[field] = []any{}
		}
	}
	return result, nil
}

// ontoEntries leaves other controllers' entries, and the order of all, as they are stored.
// A reconciler that builds its entries afresh can then neither drop those nor fight over the order.
func ontoEntries(r *Rules, field string, c Change, stored []any) ([]any, error) {
	key := func(entry any) string { return KeyOf(field, entry) }
	isForeign := func(entry any) bool { return r.isForeign(idOf(field, jsontree.AsObject(entry))) }
	own := func(list any) []any { return slices.DeleteFunc(slices.Clone(jsontree.AsList(list)), isForeign) }
	unplaced, err := keyedList{key, ontoEntry}.onto("status."+field, own(c.From[field]), own(c.To[field]), own(stored))
	if err != nil || !r.isGateway() {
		return unplaced, err
	}
	var entries []any
	for _, entry := range stored {
		name := key(entry)
		if isForeign(entry) {
			entries = append(entries, entry)
		} else if i := slices.IndexFunc(unplaced, func(own any) bool { return key(own) == name }); i >= 0 {
			entries = append(entries, withStoredDefaults(unplaced[i], entry))
			unplaced = slices.Delete(unplaced, i, i+1)
		}
	}
	return append(entries, unplaced...), nil
}

// ontoEntry only checks the entry's conditions. The engine merges them afterwards.
func ontoEntry(path string, from, to, stored any) (any, error) {
	was, is, has := jsontree.AsObject(from), jsontree.AsObject(to), jsontree.AsObject(stored)
	if was == nil || is == nil || has == nil {
		return onto(path, from, to, stored)
	}
	entry, err := ontoFields(path, Change{was, is}, has, "conditions")
	if err != nil || jsontree.Equal(was["conditions"], is["conditions"]) {
		return entry, err
	}
	seen := jsontree.Conditions(was)
	err = checkConditions(path+".conditions", seen, jsontree.Conditions(has), differsIn(seen, jsontree.Conditions(is)))
	return jsontree.With(entry, "conditions", is["conditions"]), err
}

// referenceDefaults are what the server adds to a parentRef or an ancestorRef.
var referenceDefaults = object{"group": "gateway.networking.k8s.io", "kind": "Gateway"}

// withStoredDefaults returns entry with the defaults that the server gave it, since leaving them out is no change.
func withStoredDefaults(entry, stored any) any {
	for _, field := range []string{"parentRef", "ancestorRef"} {
		for key, value := range referenceDefaults {
			reference := jsontree.AsObject(jsontree.AsObject(entry)[field])
			if reference != nil && reference[key] == nil &&
				jsontree.AsObject(jsontree.AsObject(stored)[field])[key] == value {
				entry = jsontree.With(jsontree.AsObject(entry), field, jsontree.With(reference, key, value))
			}
		}
	}
	return entry
}

// gatewayTypes are the conditions that Gateway API asks an entry's own controller to set.
var gatewayTypes = []string{
	"Accepted", "ResolvedRefs", "Programmed", "Conflicted", "PartiallyInvalid", "OverlappingTLSConfig", "Ready",
}

// mayRemove reports whether an undeclared condition in one of the caller's entries is its own. Gateway API
// lets others add conditions there, which a reconciler that builds its entries afresh would drop.
func (r *Rules) mayRemove(conditionType string) bool {
	if _, set := r.SetTypes.Load(conditionType); set || !r.isGateway() || slices.Contains(gatewayTypes, conditionType) {
		return true
	}
	domain, _, prefixed := strings.Cut(conditionType, "/")
	if !prefixed { // Only a policy can declare such a type, or retire it.
		return r.Nested.Own == 0
	}
	return strings.HasPrefix(r.ControllerName, domain+"/")
}
