package publish

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/engine"
	"github.com/condkit/condkit/internal/timers"
)

// topLevel stands for status.conditions where the name of a nested list's field is asked for.
const topLevel = ""

// nestedFields are the lists in Gateway API's statuses whose entries have conditions of their own.
var nestedFields = []string{"parents", "listeners", "ancestors"}

// listID names one list of conditions in a status. It is zero for status.conditions.
type listID struct {
	field string
	// entry tells the list's entry from the others, and label names it for people.
	entry, label string
	controller   string
}

func idOf(field string, entry object) listID {
	label, _ := entry["name"].(string)
	if reference := access.ReferenceIn(entry); reference != "" {
		label = reference
	}
	controller, _ := entry["controllerName"].(string)
	return listID{field: field, entry: nameOf(entry), label: field + "[" + label + "]", controller: controller}
}

// qualify returns the name under which metrics know a condition of the list.
func (id listID) qualify(conditionType string) string {
	if id.field == topLevel {
		return conditionType
	}
	return id.label + "." + conditionType
}

// eachEntry visits the entries of a nested field that have a name of their own. No other can be matched with what is stored.
func eachEntry(status object, field string, visit func(i int, id listID, entry object)) {
	entries := asList(status[field])
	ids, count := make([]listID, len(entries)), map[string]int{}
	for i, entry := range entries {
		ids[i] = idOf(field, asObject(entry))
		count[ids[i].entry]++
	}
	for i, id := range ids {
		if entry := asObject(entries[i]); entry != nil && id.entry != "" && count[id.entry] == 1 {
			visit(i, id, entry)
		}
	}
}

// eachList visits status.conditions and then each nested list.
func eachList(status object, visit func(id listID, list []any)) {
	visit(listID{}, conditionsIn(status))
	for _, field := range nestedFields {
		eachEntry(status, field, func(_ int, id listID, entry object) { visit(id, conditionsIn(entry)) })
	}
}

func listsIn(status object) map[listID][]any {
	lists := map[listID][]any{}
	eachList(status, func(id listID, list []any) { lists[id] = list })
	return lists
}

// mapLists returns a copy of status in which change has replaced each list. change also gets the list's counterpart in other.
func mapLists(other, status object, change func(id listID, counterpart, list []any) []any) object {
	counterparts := listsIn(other)
	replace := func(id listID, holder object) object {
		list := change(id, counterparts[id], conditionsIn(holder))
		if len(list)+len(conditionsIn(holder)) == 0 {
			return maps.Clone(holder)
		}
		return with(holder, "conditions", append([]any{}, list...))
	}
	status = replace(listID{}, status)
	for _, field := range nestedFields {
		entries := slices.Clone(asList(status[field]))
		eachEntry(status, field, func(i int, id listID, entry object) { entries[i], status[field] = replace(id, entry), entries })
	}
	return status
}

// readConditions reads a decoded list. One that is not made of conditions reads as empty.
func readConditions(list []any) []metav1.Condition {
	l, _ := access.Slice(&list) // A pointer to []any is always accepted.
	read, _ := l.Read()
	return read
}

// isForeign reports whether a nested list is another controller's.
func (w *write) isForeign(id listID) bool {
	return id.controller != "" && w.options.ControllerName != "" && id.controller != w.options.ControllerName
}

// mergeNested treats each nested list of after as a pass treats status.conditions:
// what the caller has set there is merged against the list that is stored in before.
func (w *write) mergeNested(before, after object, set difference) (_ object, err error) {
	if w.nested.merger != nil || w.options.ControllerName != "" {
		after = w.withStoredLayout(before, after)
	}
	if !w.inPass && w.nested.merger == nil {
		return after, nil
	}
	from, to := listsIn(asObject(set.from)), listsIn(asObject(set.to))
	after = mapLists(before, after, func(id listID, stored, list []any) []any {
		if id.field == topLevel || w.isForeign(id) || len(readConditions(list)) < len(list) {
			return list
		}
		if w.nested.merger != nil && id.controller != "" && w.options.ControllerName == "" {
			err = fmt.Errorf("status.%s is shared between controllers, so Nested needs a ControllerName", id.field)
			return list
		}
		// An entry that is not stored starts from nothing, even if another writer has removed it meanwhile.
		since := from[id]
		if stored == nil {
			since = nil
		}
		merged, mergeErr := w.mergeEntry(id, stored, since, to[id])
		err = errors.Join(err, mergeErr)
		return merged
	})
	return after, err
}

func (w *write) mergeEntry(id listID, stored, from, to []any) ([]any, error) {
	observed, others, err := w.nested.split(w.nested.differences(readConditions(from), readConditions(to)))
	if err != nil {
		return nil, fmt.Errorf("in status.%s: %w", id.label, err)
	}
	draft := engine.Request{
		Key: timers.Key{List: id.field + id.entry}, Stored: readConditions(stored), ByHelper: typesIn(observed),
		Limits: access.Limits{MaxMessage: w.facts.maxMessage(id.field)},
	}
	// Gateway API forbids replacing a condition of a later generation. The Merger sees to that for its leaves.
	was := lastByType(draft.Stored)
	others = slices.DeleteFunc(others, func(c metav1.Condition) bool { return w.isFromLaterGeneration(was[c.Type]) })
	merged, err := w.mergeList(&w.nested, draft, observed, others)
	if err != nil {
		return nil, err
	}
	list := stored
	l, _ := access.Slice(&list) // A pointer to []any is always accepted.
	if err := l.Write(merged.change); err != nil {
		return nil, fmt.Errorf("in status.%s: %w", id.label, err)
	}
	return withExtraFields(list, stored, from, to), nil
}

// isFromLaterGeneration does not hold for a generation that the object has not reached, which is left over from before a restore.
func (w *write) isFromLaterGeneration(stored metav1.Condition) bool {
	return stored.ObservedGeneration > w.generation && stored.ObservedGeneration <= w.base.GetGeneration()
}

// withStoredLayout returns after with other controllers' entries, and the order of all, as they are stored.
// A reconciler that builds its entries afresh can then neither drop those nor fight over the order.
func (w *write) withStoredLayout(before, after object) object {
	for _, field := range nestedFields {
		stored, wanted := asList(before[field]), asList(after[field])
		switch {
		case reflect.DeepEqual(stored, wanted):
		case len(stored)+len(wanted) == 0:
			after = with(after, field, before[field])
		default:
			after = with(after, field, w.inStoredOrder(field, stored, wanted))
		}
	}
	return after
}

// inStoredOrder never returns nil, because the schema requires status.parents even when its last entry goes.
func (w *write) inStoredOrder(field string, stored, wanted []any) []any {
	isForeign := func(entry any) bool { return w.isForeign(idOf(field, asObject(entry))) }
	entries, unplaced := []any{}, slices.DeleteFunc(slices.Clone(wanted), isForeign)
	for _, entry := range stored {
		name := nameOf(entry)
		if isForeign(entry) {
			entries = append(entries, entry)
		} else if i := slices.IndexFunc(unplaced, func(own any) bool { return nameOf(own) == name }); i >= 0 {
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
			reference := asObject(asObject(entry)[field])
			if reference != nil && reference[key] == nil && asObject(asObject(stored)[field])[key] == value {
				entry = with(asObject(entry), field, with(reference, key, value))
			}
		}
	}
	return entry
}
