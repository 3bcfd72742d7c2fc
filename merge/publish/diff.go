package publish

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	From  string `json:"from,omitempty"`
	Value any    `json:"value"`

	// shape is Path with "*" for each index: the field as a schema knows it.
	shape string
	// incidental marks a step that is needed only for the sake of others.
	incidental bool
	// assumption marks a check that the caller's object shows what the server holds.
	assumption bool
	// overwrites marks a step that replaces a value which is there.
	overwrites bool
}

// place is a position in the status.
type place struct {
	path, shape string
	inList      bool
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (p place) field(name string) place {
	name = "/" + pointerEscapes.Replace(name)
	return place{p.path + name, p.shape + name, p.inList}
}

func (p place) entry(i int) place { return place{p.path + "/" + strconv.Itoa(i), p.shape + "/*", true} }

var statusPlace = place{path: "/status", shape: "/status"}

// differ finds the steps from one status to another. It changes single fields
// and follows list entries when they move, so that what the Go type does not
// know stays where it is. Library diffs go by position, and would not.
type differ struct {
	steps []operation
	// exact means that raw values show what the server has. Otherwise an
	// empty value may be there or not: a Go struct cannot tell.
	exact bool
}

func diff(before, after, raw any, exact bool) []operation {
	d := differ{exact: exact}
	d.value(statusPlace, before, after, raw)
	if !slices.ContainsFunc(d.steps, func(o operation) bool { return !o.incidental }) {
		return nil
	}
	return d.steps
}

func (d *differ) step(op string, at place, value any, incidental bool) {
	d.steps = append(d.steps, operation{Op: op, Path: at.path, Value: value, shape: at.shape, incidental: incidental})
}

func (d *differ) value(at place, before, after, raw any) {
	was, wasObject := before.(object)
	is, isObject := after.(object)
	switch {
	case reflect.DeepEqual(before, after):
	case after == nil:
		d.step("add", at, nil, true) // removing what is not there would fail
		d.step("remove", at, nil, false)
	case wasObject && isObject && (raw != nil || !d.exact && (!isEmpty(was) || strings.HasSuffix(at.shape, "*"))):
		d.object(at, was, is, asObject(raw))
	case wasObject && isObject && !d.exact:
		d.step("test", at, nil, true)
		d.step("add", at, withoutNulls(after), false)
	case holdsObjects(before) && holdsObjects(after):
		d.list(at, asList(before), asList(after), asList(raw))
	default:
		if isEmpty(before) && (isObject || holdsObjects(after)) {
			d.assume(operation{Op: "test", Path: at.path, Value: raw})
		}
		d.step("add", at, withoutNulls(after), false)
		d.steps[len(d.steps)-1].overwrites = !isEmpty(before)
	}
}

// assume adds checks without which a caller who changed the object before publishing could make the patch hit other writers' entries.
func (d *differ) assume(checks ...operation) {
	for _, o := range checks {
		o.incidental, o.assumption = true, true
		d.steps = append(d.steps, o)
	}
}

// lengthIs tests the length of a list. JSON patch has no such test, but it can test where an appended marker lands.
func lengthIs(list place, n int) []operation {
	const marker = "end"
	end := list.entry(n).path
	return []operation{{Op: "add", Path: list.path + "/-", Value: marker}, {Op: "test", Path: end, Value: marker}, {Op: "remove", Path: end}}
}

func (d *differ) object(at place, before, after, raw object) {
	for _, key := range keysOf(before, after) {
		// An entry's empty message may be missing on the server, which then refuses any change to the entry.
		if at.inList && before[key] == "" && after[key] == "" && raw[key] == nil {
			d.step("add", at.field(key), "", true)
		}
		d.value(at.field(key), before[key], after[key], raw[key])
	}
}

func (d *differ) list(at place, before, after, raw []any) {
	type entry struct{ before, raw any }
	var entries []entry
	d.assume(lengthIs(at, len(before))...)
	for i, b := range before {
		for _, key := range nameFields {
			if name, ok := asObject(b)[key].(string); ok && name != "" {
				d.assume(operation{Op: "test", Path: at.entry(i).field(key).path, Value: name})
			}
		}
		entries = append(entries, entry{before: b})
		if len(raw) == len(before) {
			entries[i].raw = raw[i]
		}
	}
	for i, wanted := range after {
		offset := slices.IndexFunc(entries[i:], func(e entry) bool { return sameEntry(e.before, wanted) })
		// An entry with no name can only be told by its place.
		if offset < 0 && i < len(entries) && nameOf(wanted) == nil && len(before) == len(after) &&
			!slices.ContainsFunc(after[i:], func(a any) bool { return sameEntry(entries[i].before, a) }) {
			offset = 0
		}
		if offset < 0 {
			d.step("add", at.entry(i), withoutNulls(wanted), false)
			entries = slices.Insert(entries, i, entry{})
			continue
		}
		found := entries[i+offset]
		if offset > 0 {
			d.step("move", at.entry(i), nil, false)
			d.steps[len(d.steps)-1].From = at.entry(i + offset).path
			entries = slices.Insert(slices.Delete(entries, i+offset, i+offset+1), i, found)
		}
		d.value(at.entry(i), found.before, wanted, found.raw)
	}
	for i := len(entries) - 1; i >= len(after); i-- {
		d.step("remove", at.entry(i), nil, false)
	}
}

func sameEntry(a, b any) bool {
	if name := nameOf(a); name != nil {
		return reflect.DeepEqual(name, nameOf(b))
	}
	return reflect.DeepEqual(a, b)
}

// nameFields commonly tell the entries of a status list apart.
var nameFields = []string{"type", "name", "namespace", "routerName", "controllerName", "parentRef"}

// nameOf returns an entry's name fields, or nil.
func nameOf(entry any) (name []any) {
	for _, key := range nameFields {
		if value := asObject(entry)[key]; value != nil {
			name = append(name, key, value)
		}
	}
	return name
}

func holdsObjects(v any) bool {
	list := asList(v)
	return len(list) > 0 && !slices.ContainsFunc(list, func(e any) bool { return asObject(e) == nil })
}

// isEmpty reports whether v is what a Go struct shows for something absent.
func isEmpty(v any) bool {
	switch v := v.(type) {
	case nil:
		return true
	case []any:
		return len(v) == 0
	case object:
		for _, field := range v {
			if !isEmpty(field) {
				return false
			}
		}
		return true
	default:
		return reflect.ValueOf(v).IsZero()
	}
}

// withoutNulls drops the nulls that unset Go fields encode to; few schemas allow them.
func withoutNulls(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, entry := range v {
			list[i] = withoutNulls(entry)
		}
		return list
	case object:
		fields := make(object, len(v))
		for key, field := range v {
			if field != nil {
				fields[key] = withoutNulls(field)
			}
		}
		return fields
	default:
		return v
	}
}
