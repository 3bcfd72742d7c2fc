package send

import (
	"slices"
	"strconv"
	"strings"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`

	// field is Path as a schema knows it, with "[]" for each index.
	field string
	old   any
}

const (
	statusPath     = "/status"
	conditionsPath = "/status/conditions"
	generationPath = "/status/observedGeneration"
)

func test(path string, value any) operation { return operation{Op: "test", Path: path, Value: value} }

// lengthIs tests the length of a list. JSON patch has no such test, but it can test where an appended marker lands.
func lengthIs(list string, n int) []operation {
	const marker = "end"
	end := list + "/" + strconv.Itoa(n)
	return []operation{{Op: "add", Path: list + "/-", Value: marker}, test(end, marker), {Op: "remove", Path: end}}
}

// diff is the JSON patch from one status to another. It changes single fields, so that those which the Go type
// does not know survive. The libraries for this read numbers as floats, and pair list entries by their place alone.
type diff struct {
	operations []operation
	// assumptions test that the server's lists and objects are laid out as the first status shows them.
	assumptions []operation
	// zeros add the zero values that stay as they are. A Go type shows these whether or not the server has them.
	zeros []operation
	// reordered means that list entries have changed their order, which the operations do not follow.
	reordered bool
}

// place is where a value lies: as a JSON pointer in the first status and in the second, and as a schema knows it.
type place struct{ before, after, field string }

var escape = strings.NewReplacer("~", "~0", "/", "~1")

func (at place) key(name string) place {
	segment := "/" + escape.Replace(name)
	return place{at.before + segment, at.after + segment, at.field + "." + name}
}

func (at place) entry(before, after int) place {
	return place{at.before + "/" + strconv.Itoa(before), at.after + "/" + strconv.Itoa(after), at.field + "[]"}
}

// name returns the name of the field.
func (at place) name() string { return at.field[strings.LastIndexByte(at.field, '.')+1:] }

func diffOf(before, after object) (d diff) {
	d.object(place{statusPath, statusPath, "status"}, before, after)
	return d
}

func (d *diff) object(at place, before, after object) {
	for _, key := range jsontree.Keys(before, after) {
		if wanted, kept := after[key]; kept {
			d.value(at.key(key), before[key], wanted)
		} else if before[key] != nil {
			d.add("remove", at.key(key), before[key], nil)
		}
	}
}

func (d *diff) value(at place, before, after any) {
	stored, wanted := jsontree.AsList(before), jsontree.AsList(after)
	switch {
	case jsontree.AsObject(before) != nil && jsontree.AsObject(after) != nil:
		d.object(at, jsontree.AsObject(before), jsontree.AsObject(after))
	case wanted != nil && jsontree.AsObject(jsontree.At(stored, 0)) != nil:
		d.list(at, stored, wanted)
	case !jsontree.Equal(before, after):
		// What the Go type shows as absent may hold fields that it does not know.
		if before == nil && (wanted != nil || jsontree.AsObject(after) != nil) {
			d.assumptions = append(d.assumptions, test(at.before, nil))
		}
		d.add("add", at, before, after)
	case after != nil && jsontree.IsEmpty(after) && !strings.Contains(at.field, ".conditions[]"):
		d.zeros = append(d.zeros, operation{Op: "add", Path: at.before, Value: after})
	}
}

// list removes the entries that are gone first, so that each of the others then has its final index.
func (d *diff) list(at place, before, after []any) {
	origins, first := pair(at.name(), before, after), len(d.operations)
	kept, last := make([]bool, len(before)), -1
	for _, from := range origins {
		if from >= 0 {
			d.reordered, kept[from], last = d.reordered || from < last, true, from
		}
	}
	for i, entry := range slices.Backward(before) {
		if !kept[i] {
			d.add("remove", at.entry(i, i), entry, nil)
		}
	}
	for i, from := range origins {
		if from < 0 {
			d.add("add", at.entry(i, i), nil, after[i])
		} else if jsontree.AsObject(after[i]) != nil {
			d.object(at.entry(from, i), jsontree.AsObject(before[from]), jsontree.AsObject(after[i]))
		}
	}
	if len(d.operations) == first {
		return
	}
	d.assumptions = append(d.assumptions, lengthIs(at.before, len(before))...)
	for i, entry := range before {
		if t := jsontree.TypeOf(entry); t != "" && at.name() == "conditions" {
			d.assumptions = append(d.assumptions, test(at.entry(i, i).key("type").before, t))
		}
	}
}

func (d *diff) add(op string, at place, before, after any) {
	d.operations = append(d.operations, operation{Op: op, Path: at.after, Value: after, field: at.field, old: before})
}
