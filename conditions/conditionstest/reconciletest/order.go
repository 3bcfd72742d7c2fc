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

// Go walks a map of two entries in its rarer order one time in eight, so 64 passes miss that about once in 5,000 audits.
// They are spread over several reconcilers, because a FakeRecorder that the audit cannot empty blocks when it is full.
const orderRuns, orderRounds = 4, 16

const sortFirst = "Sort what comes from a map before writing it, as in slices.Sorted(maps.Keys(m)). Each new order is a write, and wakes the next pass."

// checkOrder repeats passes in each state that can have texts of its own: at rest, at new generations, in a wait, and in a fault.
func (a *audit) checkOrder() {
	wake := func(c *controller) { c.wake(byChange) }
	a.repeat(trial{}, func(c *controller) {
		a.rest(c)
		// A hash of a map's order, or a list that is cut, changes in more than its order.
		var writers int
		c.listen(func(p pass) {
			if slices.ContainsFunc(p.changes, func(change fakeapi.Change) bool { return !movesOnlyTimes(change) && !reorders(change) }) {
				if writers++; writers == 2 {
					a.reportRepeatedWrite(c, p)
				}
			}
		})
	}, wake)
	if builtin.CountsGenerations(a.normal.settled.GroupVersionKind()) {
		a.repeat(trial{during: " at new generations"}, a.rest, (*controller).raiseGeneration)
	}
	if a.awaitsOthers {
		a.repeat(trial{during: " while it waits for other controllers"}, func(c *controller) {
			c.setup.OtherControllers = nil
			a.rest(c)
		}, wake)
	}
	// All requests of one verb and kind fail together, since it takes two errors to join them in the wrong order.
	for i, first := range a.requests {
		isAlike := func(r Request) bool {
			return r.Verb == first.Verb && r.Group == first.Group && r.Kind == first.Kind && r.Subresource == first.Subresource
		}
		leadsGroup := !slices.ContainsFunc(a.requests[:i], isAlike) && slices.ContainsFunc(a.requests[i+1:], isAlike)
		if i > 0 && !leadsGroup {
			continue
		}
		a.repeat(failureOf(first), func(c *controller) {
			a.startFault(c, a.onsets(first)[0], func(r Request) error {
				if !isAlike(r) || !slices.Contains(a.requests, r) {
					return nil
				}
				return (&fault{request: r}).answer(r)
			})
			c.advance(time.Second, never)
		}, wake)
	}
}

// repeat fails a reconciler that twice writes what it has written before, in another order. Once may be a change of habit.
func (a *audit) repeat(t trial, prepare, round func(*controller)) {
	for range orderRuns {
		a.scenario(t, func(c *controller) {
			prepare(c)
			last, reorderings := map[string]*unstructured.Unstructured{}, map[string]int{}
			c.listen(func(p pass) {
				for _, change := range p.changes {
					if change.Before == nil || change.After == nil {
						continue
					}
					last[unordered(change.Before)] = change.Before
					content := unordered(change.After)
					if change.Before = last[content]; !reorders(change) {
						continue
					}
					if reorderings[content]++; reorderings[content] == 2 {
						a.report(c, failure{
							check: KeepsOrder, request: Request(change.Request), fix: sortFirst, detail: pass{changes: []fakeapi.Change{change}}.describe(),
							problem: fmt.Sprintf("the audit repeated passes%s, and %q wrote the same things in another order", t.during, Request(change.Request)),
						})
					}
				}
			})
			for range orderRounds {
				if c.loop == nil {
					round(c)
				}
			}
		})
	}
}

// reorders reports whether a change alters only the order of a list, or of the words of a text.
func reorders(change fakeapi.Change) bool {
	return change.Before != nil && change.After != nil && unordered(change.Before) == unordered(change.After) &&
		outline(change.Before.Object, false) != outline(change.After.Object, false)
}

func unordered(obj *unstructured.Unstructured) string { return outline(obj.Object, true) }

var word = regexp.MustCompile(`[\pL\pN]+`)

// outline renders a value without its times, versions and punctuation. If sorted, it sorts each list and the words of each text.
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
