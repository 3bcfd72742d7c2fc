package reconciletest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/sim/builtin"
	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
)

// Go walks a map of two entries in its rarer order one time in eight, so 64 passes miss that once in 5,000 audits.
// They are spread over several reconcilers, because a FakeRecorder that the audit cannot empty blocks when it is full.
const orderRuns, orderRounds = 4, 16

const sortFirst = "Sort what comes from a map before writing it, as in slices.Sorted(maps.Keys(m)). " +
	"The items of a List come from one too, in a manager's cache. Each new order is a write, and wakes the next pass."

// checkOrder repeats passes in each state that can have texts of its own:
// at rest, at new generations, in a wait, and in a fault.
func checkOrder(a *audit) {
	wake := func(s *scenario) { s.wake(byChange) }
	repeatPasses(a, trial{}, func(s *scenario) {
		s.rest()
		watchRepeatedWrites(s)
	}, wake)
	if builtin.CountsGenerations(a.creation.normal.settled.GroupVersionKind()) {
		repeatPasses(a, trial{during: " at new generations"}, (*scenario).rest, raiseGeneration)
	}
	if a.creation.awaitsOthers {
		repeatPasses(a, trial{during: " while it waits for other controllers"}, func(s *scenario) {
			s.setup.OtherControllers = nil
			s.rest()
		}, wake)
	}
	// All requests of one verb and kind fail together, since it takes two errors to join them in the wrong order.
	requests := a.creation.requests
	for i, first := range requests {
		isAlike := func(r Request) bool {
			r.Namespace, r.Name = first.Namespace, first.Name
			return r == first
		}
		leadsGroup := !slices.ContainsFunc(requests[:i], isAlike) && slices.ContainsFunc(requests[i+1:], isAlike)
		if i > 0 && !leadsGroup {
			continue
		}
		repeatPasses(a, failureOf(first), func(s *scenario) {
			f := faultOf(first, onsetsOf(a.creation, first)[0])
			f.covers = func(r Request) bool { return isAlike(r) && slices.Contains(requests, r) }
			f.start(s)
			s.advance(time.Second, never)
		}, wake)
	}
}

// watchRepeatedWrites finds a hash of a map's order, or a list that is cut. These change in more than their order.
func watchRepeatedWrites(s *scenario) {
	var writers int
	changesContent := func(change fakeapi.Change) bool { return !movesOnlyTimes(change) && !reorders(change) }
	s.listen(func(p pass) {
		if !slices.ContainsFunc(p.changes, changesContent) {
			return
		}
		writers++
		if writers == 2 {
			reportRepeatedWrite(s, p)
		}
	})
}

func repeatPasses(a *audit, t trial, prepare, round func(*scenario)) {
	for run := range uint64(orderRuns) {
		a.play(t, func(s *scenario) {
			prepare(s)
			s.server.ShuffleLists(run)
			watchOrder(s)
			for range orderRounds {
				if s.loop == nil {
					round(s)
				}
			}
		})
	}
}

// watchOrder fails a reconciler that twice writes what it has written before, in another order.
// Once may be a change of habit.
func watchOrder(s *scenario) {
	last, reorderings := map[string]*unstructured.Unstructured{}, map[string]int{}
	s.listen(func(p pass) {
		for _, change := range p.changes {
			if change.Before == nil || change.After == nil {
				continue
			}
			last[unordered(change.Before)] = change.Before
			content := unordered(change.After)
			change.Before = last[content]
			if change.Before == nil || ordered(change.Before) == ordered(change.After) {
				continue
			}
			reorderings[content]++
			if reorderings[content] == 2 {
				s.report(failure{
					check:   KeepsOrder,
					request: Request(change.Request),
					problem: fmt.Sprintf("the audit repeated passes%s, and %q wrote the same things in another order",
						s.trial.during, Request(change.Request)),
					detail: pass{changes: []fakeapi.Change{change}}.describe(),
					fix:    sortFirst,
				})
			}
		}
	})
}

// reorders reports whether a change alters only the order of a list, or of the words of a text.
func reorders(change fakeapi.Change) bool {
	return change.Before != nil && change.After != nil && unordered(change.Before) == unordered(change.After) &&
		ordered(change.Before) != ordered(change.After)
}

func ordered(obj *unstructured.Unstructured) string { return outline(obj.Object, false) }

func unordered(obj *unstructured.Unstructured) string { return outline(obj.Object, true) }

var word = regexp.MustCompile(`[\pL\pN]+`)

// outline renders a value without its times, versions and punctuation.
// If sorted, it sorts each list and the words of each text.
func outline(value any, sorted bool) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		content := jsontree.Without(value, "resourceVersion", "generation", "observedGeneration", "managedFields")
		for _, name := range jsontree.Keys(content, nil) {
			parts = append(parts, name+":"+outline(value[name], sorted))
		}
	case []any:
		for _, entry := range value {
			parts = append(parts, outline(entry, sorted))
		}
	case string:
		parts = word.FindAllString(timestamp.ReplaceAllString(value, ""), -1)
	default:
		return golden.JSON(value)
	}
	if sorted {
		slices.Sort(parts)
	}
	return "(" + strings.Join(parts, " ") + ")"
}
