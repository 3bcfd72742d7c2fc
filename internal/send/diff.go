package send

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"

	"github.com/condkit/condkit/internal/jsontree"
	"github.com/condkit/condkit/internal/plan"
)

const (
	statusPath     = "/status"
	conditionsPath = "/status/conditions"
	generationPath = "/status/observedGeneration"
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

func test(path string, value any) operation { return operation{Op: "test", Path: path, Value: value} }

// lengthIs tests the length of a list. JSON patch has no such test, but it can test where an appended marker lands.
func lengthIs(list string, n int) []operation {
	const marker = "end"
	end := list + "/" + strconv.Itoa(n)
	return []operation{{Op: "add", Path: list + "/-", Value: marker}, test(end, marker), {Op: "remove", Path: end}}
}

// diff is the JSON patch from one status to another. It changes single fields, so that those which the Go type does not know survive.
type diff struct {
	operations []operation
	// assumptions test that the server's lists are laid out as the caller's object showed them.
	assumptions []operation
	// moved means that list entries have changed places, so that the operations would leave unknown fields on the wrong ones.
	moved bool
	// seen holds the paths that have an operation or an assumption already.
	seen map[string]bool
}

func diffOf(before, after object) (diff, error) {
	d := diff{seen: map[string]bool{}}
	if reflect.DeepEqual(before, after) {
		return d, nil
	}
	before = d.removeConditions(before, after)
	// The library would replace a null whole, which says nothing about single fields.
	from, errFrom := json.Marshal(jsontree.Without(before))
	to, errTo := json.Marshal(jsontree.Without(after))
	steps, err := jsonpatch.CreatePatch(from, to)
	if err := errors.Join(errFrom, errTo, err); err != nil {
		return d, err
	}
	for _, step := range steps {
		d.add(step.Operation, strings.Split(step.Path, "/")[1:], before, after)
	}
	return d, nil
}

// removeConditions takes out the conditions whose type is gone, so that the rest line up, and returns what is left.
func (d *diff) removeConditions(before, after object) object {
	stored, wanted := jsontree.Conditions(before), jsontree.ByType(jsontree.Conditions(after))
	kept := slices.Clone(stored)
	for i, entry := range slices.Backward(stored) {
		if wanted[jsontree.TypeOf(entry)] == nil {
			d.operations = append(d.operations, operation{Op: "remove", Path: conditionsPath + "/" + strconv.Itoa(i), field: "status.conditions[]", old: entry})
			kept = slices.Delete(kept, i, i+1)
		}
	}
	if len(kept) == len(stored) {
		return before
	}
	// The assumptions come before all operations, so they describe the list as it is stored.
	for i, entry := range stored {
		d.assumeName(conditionsPath+"/"+strconv.Itoa(i), entry)
	}
	d.assume(conditionsPath, lengthIs(conditionsPath, len(stored))...)
	return jsontree.With(before, "conditions", kept)
}

var unescape = strings.NewReplacer("~1", "/", "~0", "~")

// add follows one of the library's steps down both statuses. It takes values
// from there, because the library reads large whole numbers as floats.
func (d *diff) add(op string, segments []string, before, after any) {
	path, field := statusPath, "status"
	for depth, segment := range segments {
		parent, isLast := path, depth == len(segments)-1
		path += "/" + segment
		if stored, inList := before.([]any); inList {
			i, _ := strconv.Atoi(segment)
			field, before, after = field+"[]", jsontree.At(stored, i), jsontree.At(jsontree.AsList(after), i)
			if before == nil || after == nil {
				d.assume(parent, lengthIs(parent, len(stored))...)
			} else if jsontree.AsObject(before) != nil {
				d.moved = d.moved || plan.NameOf(before) != plan.NameOf(after)
				d.assumeName(path, before)
			}
			continue
		}
		name := unescape.Replace(segment)
		field, before, after = field+"."+name, jsontree.AsObject(before)[name], jsontree.AsObject(after)[name]
		// A Go struct shows an empty value for a field that the server may not have, and only "add" works either way.
		if setsWhole := isLast || jsontree.IsEmpty(before); setsWhole && after != nil {
			if before == nil && jsontree.AsObject(jsontree.At(jsontree.AsList(after), 0)) != nil {
				d.assume(path, test(path, nil))
			}
			op = "add"
			break
		}
	}
	if key := op + path; !d.seen[key] {
		d.seen[key] = true
		d.operations = append(d.operations, operation{Op: op, Path: path, Value: after, field: field, old: before})
	}
}

func (d *diff) assume(path string, tests ...operation) {
	if !d.seen[path] {
		d.seen[path] = true
		d.assumptions = append(d.assumptions, tests...)
	}
}

func (d *diff) assumeName(path string, entry any) {
	var tests []operation
	for _, key := range plan.NameFields {
		if name, _ := jsontree.AsObject(entry)[key].(string); name != "" {
			tests = append(tests, test(path+"/"+key, name))
		}
	}
	d.assume(path, tests...)
}

// changesOnlyMerged reports whether the plan only sets the entries of a merge's change, and status.observedGeneration.
func (p *attempt) changesOnlyMerged() bool {
	if p.moved || len(jsontree.Conditions(p.After)) < len(jsontree.Conditions(p.Before)) {
		return false
	}
	isConditions := func(o operation) bool { return strings.HasPrefix(o.Path+"/", conditionsPath+"/") }
	if slices.ContainsFunc(p.operations, func(o operation) bool { return !isConditions(o) && o.Path != generationPath }) {
		return false
	}
	for i, entry := range jsontree.Conditions(p.After) {
		stored := jsontree.At(jsontree.Conditions(p.Before), i)
		isOwn := p.Merged[jsontree.TypeOf(entry)]
		inPlace := stored == nil || jsontree.TypeOf(stored) == jsontree.TypeOf(entry)
		if setByMerge := isOwn && inPlace; !setByMerge && !reflect.DeepEqual(stored, entry) {
			return false
		}
	}
	return true
}
