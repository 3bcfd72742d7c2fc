package reconciletest

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/sim/builtin"
)

const (
	showTheError = "Put the error into a condition before returning, with pass.Step or publish.Options.ErrorsTo, " +
		"or by setting Ready to False. "
	resetOnSuccess = "On success, reset or remove every condition and field that a failure sets, messages included."
)

// checkFaults fails each request of b in turn, for ten minutes.
func checkFaults(a *audit, b *baseline) {
	for _, r := range b.requests {
		for _, since := range onsetsOf(b, r) {
			a.play(failureOf(r), func(s *scenario) { checkFault(s, b, faultOf(r, since)) })
		}
	}
}

// onsetsOf returns the points from which it is worth failing r.
func onsetsOf(b *baseline, r Request) []onset {
	if b.since == fromTheStart && slices.Contains(b.restRequests, r) && b.normal.settled != nil {
		return []onset{afterSettling, fromTheStart}
	}
	return []onset{b.since}
}

func checkFault(s *scenario, b *baseline, f *fault) {
	var failedAtRest bool
	s.listen(func(p pass) {
		fails := func(r Request) bool { return f.covers(r) && !fallsBack(p, r, b.restRequests) }
		if !failedAtRest && f.hits.Load() > 0 && slices.ContainsFunc(p.requests, fails) {
			failedAtRest = b.normal.isSettled(s.stored())
		}
	})
	f.start(s)
	s.advance(outage, never)
	s.checkLoop()
	if f.hits.Load() == 0 || !failedAtRest && hasOutgrown(s, b, f.request) {
		return
	}
	usual, versions := b.normal.everSigns, b.normal.history
	if f.since == afterSettling {
		usual, versions = b.normal.settledSigns, b.ends
	}
	// Patch helpers write the object's metadata along with its status, when the work is done and the status is true.
	onlyMetadataFailed := f.request.concerns(s.object) && s.last.err != nil && b.normal.isSettled(s.stored())
	if hidesTrouble(s, &b.normal, usual) && !onlyMetadataFailed {
		s.report(failure{
			check:   ShowsTrouble,
			request: f.request,
			problem: f.String() + ", and the status shows no trouble",
			fix:     showTheError + "If the request does not matter to the object's health, excuse it in Setup.Excuse.",
		})
	}
	checkCause(s, f, b.end.cluster, versions)
	checkRequestIDs(s, f)
	checkRecovery(s, b, f)
}

// fallsBack reports whether a pass that could not read some objects wrote them instead, as after a check for drift.
func fallsBack(p pass, read Request, atRest []Request) bool {
	return read.isRead() && slices.ContainsFunc(p.requests, func(r Request) bool {
		return r.isEdit() && read.covers(r) && !slices.Contains(atRest, r)
	})
}

// hasOutgrown reports whether the reconciler has got as far as usual without r, which then leaves no trouble to show.
// That is so for a list that only explains a wait, as of a Deployment's pods, for a finalizer that another request
// has stored, and for an annotation that only keeps a record on a child.
func hasOutgrown(s *scenario, b *baseline, r Request) bool {
	if s.last.err != nil || !b.normal.isSettled(s.stored()) || b.undone(s) != "" {
		return false
	}
	// A child that is absent or wrong, under a status that says all is well, is trouble.
	contents := func(cluster []*unstructured.Unstructured) (all []string) {
		for _, obj := range cluster {
			obj = obj.DeepCopy()
			switch {
			case requestFor(obj).isAboutEvents():
				continue
			case s.object.reaches(obj):
				delete(obj.Object, "status")
			default:
				obj.SetAnnotations(nil)
			}
			all = append(all, essence(obj))
		}
		return all
	}
	return r.Verb == "list" && !r.isCall() || slices.Equal(contents(s.server.Objects()), contents(b.end.cluster))
}

// hidesTrouble reports whether the object could show trouble, and shows none but the usual.
// A ConfigMap or an Ingress has no place for it.
func hidesTrouble(s *scenario, n *normal, usual []sign) bool {
	obj := s.stored()
	if obj == nil {
		return false
	}
	kind := obj.GroupVersionKind()
	hasRoom := s.kinds.HasStatus(kind) && (!builtin.Has(kind) || s.kinds.HasStatusField(kind, "conditions"))
	return hasRoom && !n.showsTrouble(obj, usual)
}

func checkRecovery(s *scenario, b *baseline, f *fault) {
	var retried bool
	s.listen(func(pass) { retried = true })
	f.end(s)
	s.advance(patience, func() bool { return retried && b.unhealthy(s) == "" && b.undone(s) == "" })

	left, undone := b.unhealthy(s), b.undone(s)
	switch {
	case !retried && s.stored() != nil:
		s.report(failure{
			check:   Recovers,
			request: f.request,
			problem: fmt.Sprintf("%s, and the reconciler did not try again in the next %s", f, anHour),
			fix:     "Return the error, or a RequeueAfter. No watch event says that a fault has ended.",
		})
	case left != "":
		s.report(failure{
			check:   Recovers,
			request: f.request,
			problem: fmt.Sprintf("%s, and %s after it worked again, %s", f, anHour, left),
			fix:     resetOnSuccess,
		})
	case undone != "":
		s.report(failure{
			check:   Recovers,
			request: f.request,
			problem: fmt.Sprintf("%s, and %s after it worked again, %s", f, anHour, undone),
			fix: "Record a step or a generation as done only after it is, " +
				"and let a retry find what an earlier pass has made. " +
				"Do not take a failure to look for something to mean that it is not there.",
		})
	}
}

// checkRequestIDs gives the errors of a fault request ids, for the passes that follow from one wake.
func checkRequestIDs(s *scenario, f *fault) {
	if s.loop != nil {
		return
	}
	f.withIDs.Store(true)
	s.wake(byChange)
	f.withIDs.Store(false)
	if s.loop != nil {
		s.report(failure{
			check:   IgnoresRequestIDs,
			request: f.request,
			problem: fmt.Sprintf("when %s fails with a new request id each time, the reconciler is in a hot loop",
				f.subject),
			detail: "One pass of the loop:\n" + s.loop.describe(),
			fix: "Each write wakes the next pass, which bypasses the backoff. Set conditions with conditions.Set " +
				"or a Publisher, which ignore such a change, or keep the error's text out of the status." +
				statePredicates,
		})
	}
	s.resumeLoop()
}
