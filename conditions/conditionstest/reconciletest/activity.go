package reconciletest

import (
	"slices"

	"github.com/condkit/condkit/internal/sim/fakeapi"
)

// maxRepeats bounds how often one request is disturbed, since work on a schedule never stops.
const maxRepeats = 40

// activity is what a reconciler does in one stage of its object's life.
type activity struct {
	requests []Request // all that are worth failing, in the order of their first use
	writes   []fakeapi.Change
	// calls are those of services that may have changed something, and statusWrites those that have.
	calls, statusWrites []occurrence

	uses map[Request]int
}

// occurrence is one use of a request in a stage. The first has the ordinal 1.
type occurrence struct {
	Request
	ordinal int
}

// isWorthFailing leaves out what a reconciler needs in order to report a failure, and what is best effort.
func isWorthFailing(r, object Request) bool {
	readsOrReports := r.concerns(object) && (r.Verb == "get" || r.Subresource == "status")
	return !readsOrReports && !r.isAboutEvents()
}

func (v *activity) note(p pass, object Request) {
	if v.uses == nil {
		v.uses = map[Request]int{}
	}
	v.writes = append(v.writes, p.changes...)
	for _, r := range p.requests {
		v.uses[r]++
		use := occurrence{r, v.uses[r]}
		if use.ordinal == 1 && isWorthFailing(r, object) {
			v.requests = append(v.requests, r)
		}
		wrote := func(write fakeapi.Change) bool { return Request(write.Request) == r && !movesOnlyTimes(write) }
		switch {
		// Nothing says which calls only read, but a pass that polls and finds nothing new changes nothing.
		case r.isCall() && (use.ordinal == 1 || p.makesProgress()):
			v.calls = appendUse(v.calls, use)
		case r.concerns(object) && r.Subresource == "status" && slices.ContainsFunc(p.changes, wrote):
			v.statusWrites = appendUse(v.statusWrites, use)
		}
	}
}

func appendUse(uses []occurrence, use occurrence) []occurrence {
	var repeats int
	for _, earlier := range uses {
		if earlier.Request == use.Request {
			repeats++
		}
	}
	if repeats == maxRepeats {
		return uses
	}
	return append(uses, use)
}

// creates reports whether the reconciler has created the object that r names.
func (v *activity) creates(r Request) bool {
	return slices.ContainsFunc(v.writes, func(write fakeapi.Change) bool {
		return write.Before == nil && r.reaches(write.After)
	})
}

// edits returns the updates and patches that have changed an object.
func (v *activity) edits() (edits []Request) {
	for _, write := range v.writes {
		if r := Request(write.Request); r.isEdit() && write.Before != nil && !slices.Contains(edits, r) {
			edits = append(edits, r)
		}
	}
	return edits
}
