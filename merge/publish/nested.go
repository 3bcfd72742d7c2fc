package publish

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/access"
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

// eachList visits status.conditions and then each nested list.
func eachList(status object, visit func(id listID, list []any)) {
	visit(listID{}, conditionsIn(status))
	for _, field := range nestedFields {
		for _, entry := range asList(status[field]) {
			if fields := asObject(entry); fields != nil {
				visit(idOf(field, fields), conditionsIn(fields))
			}
		}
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
		for i, entry := range entries {
			if fields := asObject(entry); fields != nil {
				entries[i], status[field] = replace(idOf(field, fields), fields), entries
			}
		}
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
	if !w.inPass && w.nested.merger == nil {
		return after, nil
	}
	from, to := listsIn(asObject(set.from)), listsIn(asObject(set.to))
	after = mapLists(before, w.withForeignEntries(before, after), func(id listID, stored, list []any) []any {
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
	draft := access.Draft{List: id.field + id.entry, Conditions: readConditions(stored), Limits: access.Limits{MaxMessage: w.facts.maxMessage(id.field)}}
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

// withForeignEntries returns after with other controllers' entries, and the order of all, as they are stored.
// A reconciler that builds its entries afresh can then neither drop those nor fight over the order.
func (w *write) withForeignEntries(before, after object) object {
	if w.options.ControllerName == "" {
		return after
	}
	for _, field := range nestedFields {
		isForeign := func(entry any) bool { return w.isForeign(idOf(field, asObject(entry))) }
		stored, wanted := asList(before[field]), asList(after[field])
		if !slices.ContainsFunc(slices.Concat(stored, wanted), isForeign) || reflect.DeepEqual(stored, wanted) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(wanted), isForeign)
		unplaced, _ := byName(own)
		entries := []any{}
		for _, entry := range slices.Concat(stored, own) {
			name := nameOf(entry)
			if isForeign(entry) {
				entries = append(entries, entry)
			} else if ours, ok := unplaced[name]; ok {
				entries = append(entries, ours)
				delete(unplaced, name)
			}
		}
		after = with(after, field, entries)
	}
	return after
}
