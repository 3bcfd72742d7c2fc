package reconciletest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/sim/golden"
)

// confirmingRuns is how many more undisturbed runs must agree before a difference counts. A random choice
// between two values looks fixed in two runs half of the time, and in all of these less than once in a thousand.
const confirmingRuns = 10

// ending is how the status ends when nothing disturbs the reconciler.
//
// It is learnt from several runs whose clocks, UIDs and generated names differ. Of a field on which they disagree,
// only the number of values is compared. So another generated name is no difference, but a second name is.
type ending struct {
	normal  *normal
	samples []facts
}

// facts holds a status by path. The paths have no indexes and the values are sorted, because the order of a list may
// depend on the order of events.
type facts map[string]fact

type fact struct {
	values      []string // none for an object or a list
	isCondition bool
	// mayAppear and mayLack mark what only records the way to the end, such as Degraded=False after a conflict.
	mayAppear, mayLack bool
}

func newEnding(n *normal, versions []*unstructured.Unstructured) *ending {
	e := &ending{normal: n}
	for _, obj := range slices.Compact(slices.Clone(versions)) {
		e.add(obj)
	}
	return e
}

func (e *ending) add(obj *unstructured.Unstructured) { e.samples = append(e.samples, e.factsOf(obj)) }

var (
	listIndex = regexp.MustCompile(`\[\d+\]`)
	// narrative matches the fields that are meant to tell how things went, and not where they stand.
	narrative = regexp.MustCompile(
		`(?i)message|reason|history|attempt|retr(y|ies)|restarts|failures|conflicts|duration|elapsed`)
)

func (e *ending) factsOf(obj *unstructured.Unstructured) facts {
	if obj == nil {
		return facts{"the object": {values: []string{"gone"}}}
	}
	all := facts{"the object": {values: []string{"there"}}}
	add := func(path string, f fact) {
		f.values = append(f.values, all[path].values...)
		slices.Sort(f.values)
		all[path] = f
	}
	walk("status", statusOf(obj), func(path string, value any) {
		if isInCondition(path) || narrative.MatchString(path) {
			return
		}
		path = listIndex.ReplaceAllString(path, "[]")
		switch text, _ := value.(string); {
		case path == "status" || jsontree.AsObject(value) != nil || jsontree.AsList(value) != nil:
			add(path, fact{mayAppear: true, mayLack: true})
		case isDuration(text) || text != "" && timestamp.FindString(text) == text:
			add(path, fact{values: []string{someTime}, mayAppear: true})
		case !jsontree.IsEmpty(value):
			add(path, fact{values: []string{timestamp.ReplaceAllString(golden.JSON(value), someTime)}})
		}
	})
	signs := e.normal.signs(obj)
	for _, c := range conditionsOf(obj) {
		f := fact{values: []string{c.value}, isCondition: true, mayAppear: true, mayLack: c.value != "True"}
		if slices.ContainsFunc(signs, func(s sign) bool { return s.state == c.state }) {
			f = fact{values: []string{golden.WithReason(c.value, c.reason)}, isCondition: true}
		}
		if list := listIndex.ReplaceAllString(c.path, "[]"); list == "status.conditions[]" {
			add(c.name, f)
		} else if !narrative.MatchString(list) {
			add(list+" "+c.name, f)
		}
	}
	return all
}

func isDuration(text string) bool {
	d, err := time.ParseDuration(text)
	return err == nil && d.String() == text
}

// difference says how the status of obj differs from every undisturbed one, or returns "".
func (e *ending) difference(obj *unstructured.Unstructured) string {
	return e.compare(e.factsOf(obj))
}

// loss is difference without what obj has in addition, such as a count of errors.
func (e *ending) loss(obj *unstructured.Unstructured) string {
	got := e.factsOf(obj)
	maps.DeleteFunc(got, func(path string, _ fact) bool {
		return !slices.ContainsFunc(e.samples, func(sample facts) bool { return sample[path].values != nil })
	})
	return e.compare(got)
}

func (e *ending) compare(got facts) string {
	usual := e.samples[len(e.samples)-1]
	paths := slices.AppendSeq(slices.Collect(maps.Keys(got)), maps.Keys(usual))
	slices.Sort(paths)
	var differences []string
	for _, path := range slices.Compact(paths) {
		if !e.allows(path, got[path]) {
			differences = append(differences, fmt.Sprintf("%s is %s and not %s", path, got[path], usual[path]))
		}
	}
	return strings.Join(differences[:min(len(differences), 3)], "; ")
}

func (f fact) String() string {
	if len(f.values) == 0 {
		return "absent"
	}
	return strings.Join(f.values, ", ")
}

func (e *ending) allows(path string, got fact) bool {
	var known []string // what the first sample that has the path says
	var varies bool
	for _, sample := range e.samples {
		if values := sample[path].values; known == nil {
			known = values
		} else if values != nil && !slices.Equal(values, known) {
			varies = !got.isCondition
		}
	}
	if known == nil && e.hasChangingKeys(path) {
		return true
	}
	return slices.ContainsFunc(e.samples, func(sample facts) bool {
		want := sample[path]
		switch {
		case want.values == nil:
			return got.values == nil || got.mayAppear
		case got.values == nil:
			return want.mayLack
		default:
			return slices.Equal(got.values, want.values) || varies && len(got.values) == len(want.values)
		}
	})
}

// hasChangingKeys reports whether path lies in a map whose keys differ from run to run, as generated names do.
func (e *ending) hasChangingKeys(path string) bool {
	inAll := func(path string) bool {
		return !slices.ContainsFunc(e.samples, func(sample facts) bool { _, has := sample[path]; return !has })
	}
	for i := strings.LastIndexByte(path, '.'); i > 0; i = strings.LastIndexByte(path, '.') {
		path = path[:i]
		if !inAll(path) {
			continue
		}
		for other := range e.samples[0] {
			if strings.HasPrefix(other, path+".") && !inAll(other) {
				return true
			}
		}
		break
	}
	return false
}
