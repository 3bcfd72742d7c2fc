package plan

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/jsontree"
)

// topLevel stands for status.conditions where the name of a nested list's field is asked for.
const topLevel = ""

// nestedFields are the lists in Gateway API's statuses whose entries have conditions of their own.
var nestedFields = []string{"parents", "listeners", "ancestors"}

// ListID names one list of conditions in a status. It is zero for status.conditions.
type ListID struct {
	field string
	// entry tells the list's entry from the others, and label names it for people.
	entry, label string
	controller   string
}

func idOf(field string, entry object) ListID {
	label, _ := entry["name"].(string)
	if reference := access.ReferenceIn(entry); reference != "" {
		label = reference
	}
	controller, _ := entry["controllerName"].(string)
	id := ListID{field: field, label: field + "[" + label + "]", controller: controller}
	if label != "" {
		id.entry = strings.TrimSpace(label + " " + controller)
	}
	return id
}

// KeyOf returns what identifies an entry of a list with that name, or "" if no API says.
func KeyOf(list string, entry any) string {
	switch {
	case list == "conditions":
		return jsontree.TypeOf(entry)
	case slices.Contains(nestedFields, list):
		return idOf(list, jsontree.AsObject(entry)).entry
	default:
		return ""
	}
}

// path returns where a schema has the list.
func (id ListID) path() string {
	if id.field == topLevel {
		return "status.conditions"
	}
	return "status." + id.field + "[].conditions"
}

// Qualify returns the name under which metrics know a condition of the list.
func (id ListID) Qualify(conditionType string) string {
	if id.field == topLevel {
		return conditionType
	}
	return id.label + "." + conditionType
}

// eachEntry visits the entries of a nested field that have a name of their own.
// No other can be matched with what is stored.
func eachEntry(status object, field string, visit func(i int, id ListID, entry object)) {
	entries := jsontree.AsList(status[field])
	ids, count := make([]ListID, len(entries)), map[string]int{}
	for i, entry := range entries {
		ids[i] = idOf(field, jsontree.AsObject(entry))
		count[ids[i].entry]++
	}
	for i, id := range ids {
		if entry := jsontree.AsObject(entries[i]); entry != nil && id.entry != "" && count[id.entry] == 1 {
			visit(i, id, entry)
		}
	}
}

// eachList visits status.conditions and then each nested list.
func eachList(status object, visit func(id ListID, list []any)) {
	visit(ListID{}, jsontree.Conditions(status))
	for _, field := range nestedFields {
		eachEntry(status, field, func(_ int, id ListID, entry object) { visit(id, jsontree.Conditions(entry)) })
	}
}

func listsIn(status object) map[ListID][]any {
	lists := map[ListID][]any{}
	eachList(status, func(id ListID, list []any) { lists[id] = list })
	return lists
}

// mapLists returns a copy of status in which change has replaced each list.
// change also gets the list's counterpart in other.
func mapLists(other, status object, change func(id ListID, counterpart, list []any) []any) object {
	counterparts := listsIn(other)
	replace := func(id ListID, holder object) object {
		list := change(id, counterparts[id], jsontree.Conditions(holder))
		if len(list)+len(jsontree.Conditions(holder)) == 0 {
			return maps.Clone(holder)
		}
		return jsontree.With(holder, "conditions", append([]any{}, list...))
	}
	status = replace(ListID{}, status)
	for _, field := range nestedFields {
		entries := slices.Clone(jsontree.AsList(status[field]))
		eachEntry(status, field, func(i int, id ListID, entry object) {
			entries[i], status[field] = replace(id, entry), entries
		})
	}
	return status
}

// ReadConditions reads a decoded list. One that is not made of conditions reads as empty.
func ReadConditions(list []any) []metav1.Condition {
	l, _ := access.Slice(&list) // A pointer to []any is always accepted.
	read, _ := l.Read()
	return read
}
