package reconciletest

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
)

// pass is what one call of Reconcile did.
type pass struct {
	cause    string
	requests []Request
	changes  []fakeapi.Change // its writes, other than those of Events
	events   []fakeapi.Change
	// changedHoldings is set if a service holds something else than before.
	changedHoldings bool
	result          reconcile.Result
	err             error
	stack           []byte // set if it panicked
}

// sortOut returns the reconciler's own changes, with those of Events apart.
func sortOut(all []fakeapi.Change) (writes, events []fakeapi.Change) {
	for _, change := range all {
		switch {
		case change.ByCluster:
		case Request(change.Request).isAboutEvents():
			events = append(events, change)
		default:
			writes = append(writes, change)
		}
	}
	return writes, events
}

// makesProgress reports whether a pass has changed more than a time stamp.
func (p pass) makesProgress() bool {
	changesContent := func(change fakeapi.Change) bool { return !movesOnlyTimes(change) }
	return p.changedHoldings || slices.ContainsFunc(p.changes, changesContent)
}

// firstWrite returns the first request that changed something, or the zero Request.
func (p pass) firstWrite() Request {
	if len(p.changes) == 0 {
		return Request{}
	}
	return Request(p.changes[0].Request)
}

// describe shows what a pass wrote.
func (p pass) describe() string {
	var text string
	for _, change := range p.changes {
		diff := golden.Diff("before", contentOf(change.Before), "after", contentOf(change.After))
		text += fmt.Sprintf("%s:\n%s", Request(change.Request), diff)
	}
	if text == "" {
		return "It wrote nothing; Setup.OtherControllers or its Source woke it.\n"
	}
	return text
}

func contentOf(obj *unstructured.Unstructured) string {
	if obj == nil {
		return "absent\n"
	}
	return golden.YAML(withoutMetadata(obj, "resourceVersion", "managedFields").Object)
}
