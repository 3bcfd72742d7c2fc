package reconciletest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/sim/builtin"
	"github.com/condkit/condkit/internal/sim/golden"
)

// faultText is in every injected error, so that a status which quotes one can be told.
const faultText = "fault injected by the audit"

// onset says when a fault begins.
type onset string

const (
	fromTheStart  onset = "from the start"
	afterSettling onset = "after the reconciler had settled"
	inCleanUp     onset = "after the object was deleted"
)

// fault makes one request fail with an internal server error.
type fault struct {
	request Request
	since   onset

	// withIDs gives each error a new request id.
	withIDs atomic.Bool
	hits    atomic.Uint64
}

func (f *fault) answer(r Request) error {
	if r != f.request {
		return nil
	}
	text, n := faultText, f.hits.Add(1)
	if f.withIDs.Load() {
		id := rand.New(rand.NewPCG(n, n))
		text += fmt.Sprintf(", request id: %08x-%04x-4%03x-a%03x-%012x", id.Uint32(), id.UintN(1<<16), id.UintN(1<<12), id.UintN(1<<12), id.Uint64N(1<<48))
	}
	return apierrors.NewInternalError(errors.New(text))
}

func (f *fault) String() string {
	return fmt.Sprintf("%q failed for %s %s", f.request, golden.Duration(outage), f.since)
}

// checkFault fails one request in each way that it can fail.
func (a *audit) checkFault(r Request) {
	for _, since := range a.onsets(r) {
		a.scenario(failureOf(r), func(c *controller) {
			f := &fault{request: r, since: since}
			var failedAtRest bool
			c.listen(func(p pass) {
				failed := f.hits.Load() > 0 && slices.Contains(p.requests, r) && !fallsBack(p, r, a.restRequests)
				failedAtRest = failedAtRest || failed && a.normal.isSettled(c.stored())
			})
			a.startFault(c, since, f.answer)
			c.advance(outage, never)
			a.checkLoop(c)
			if f.hits.Load() == 0 || !failedAtRest && a.hasOutgrown(c, r) {
				return
			}
			usual, versions := a.normal.everSigns, a.normal.history
			if since == afterSettling {
				usual, versions = a.normal.settledSigns, a.ends
			}
			a.checkTroubleShows(c, f, usual)
			a.checkCause(c, f, versions)
			a.checkRequestIDs(c, f)
			a.checkRecovery(c, f)
		})
	}
}

func (a *audit) onsets(r Request) []onset {
	if slices.Contains(a.restRequests, r) && a.normal.settled != nil {
		return []onset{afterSettling, fromTheStart}
	}
	return []onset{fromTheStart}
}

// startFault starts the reconciler, and runs the first passes that meet the fault.
func (a *audit) startFault(c *controller, since onset, answer func(Request) error) {
	if since == fromTheStart {
		c.setFault(answer)
		c.boot(byChange)
		return
	}
	a.rest(c)
	c.setFault(answer)
	c.wake(byChange)
}

// fallsBack reports whether a pass that could not read some objects wrote them instead, as after a check for drift.
func fallsBack(p pass, read Request, atRest []Request) bool {
	return (read.Verb == "get" || read.Verb == "list") && slices.ContainsFunc(p.requests, func(r Request) bool {
		return (r.Verb == "patch" || r.Verb == "update") && read.covers(r) && !slices.Contains(atRest, r)
	})
}

// hasOutgrown reports whether the reconciler has got as far as usual without r, which then leaves no trouble to show.
// That is so for a list that only explains a wait, as of a Deployment's pods, for a finalizer that another request
// has stored, and for an annotation that only keeps a record on a child.
func (a *audit) hasOutgrown(c *controller, r Request) bool {
	if c.last.err != nil || !a.normal.isSettled(c.stored()) {
		return false
	}
	// A child that is absent or wrong, under a status that says all is well, is trouble.
	contents := func(cluster []*unstructured.Unstructured) (all []string) {
		for _, obj := range cluster {
			switch obj = obj.DeepCopy(); {
			case requestFor(obj).isAboutEvents():
				continue
			case c.object.reaches(obj):
				delete(obj.Object, "status")
			default:
				obj.SetAnnotations(nil)
			}
			all = append(all, essence(obj))
		}
		return all
	}
	return r.Verb == "list" || slices.Equal(contents(c.server.Objects()), contents(a.cluster))
}

const showTheError = "Put the error into a condition before returning, with pass.Step or publish.Options.ErrorsTo, or by setting Ready to False. "

func (a *audit) checkTroubleShows(c *controller, f *fault, usual []sign) {
	if !a.hidesTrouble(c.stored(), usual) {
		return
	}
	// Patch helpers write the object's metadata along with its status, when the work is done and the status is true.
	onlyMetadataFailed := f.request.concerns(c.object) && c.last.err != nil && a.normal.isSettled(c.stored())
	if onlyMetadataFailed {
		return
	}
	a.report(c, failure{
		check: ShowsTrouble, request: f.request, problem: f.String() + ", and the status shows no trouble",
		fix: showTheError + "If the request does not matter to the object's health, excuse it in Setup.Excuse.",
	})
}

// hidesTrouble reports whether obj could show trouble, and shows none but the usual. A ConfigMap or an Ingress has no place for it.
func (a *audit) hidesTrouble(obj *unstructured.Unstructured, usual []sign) bool {
	if obj == nil {
		return false
	}
	kind := obj.GroupVersionKind()
	hasRoom := a.kinds.HasStatus(kind) && (!builtin.Has(kind) || a.kinds.HasStatusField(kind, "conditions"))
	return hasRoom && !a.normal.showsTrouble(obj, usual)
}

// endFault lets the request work again.
func (c *controller) endFault() {
	c.setFault(nil)
	c.resumeLoop()
}

// resumeLoop goes on with a hot loop. The simulation has cut it short, but in a cluster it would still be running.
func (c *controller) resumeLoop() {
	if c.loop != nil {
		c.loop = nil
		c.wake(byChange)
	}
}

const resetOnSuccess = "On success, reset or remove every condition and field that a failure sets, messages included."

func (a *audit) checkRecovery(c *controller, f *fault) {
	var retried bool
	c.listen(func(pass) { retried = true })
	c.endFault()
	c.advance(patience, func() bool { return retried && a.normal.leftOver(c.stored()) == "" })

	switch left := a.normal.leftOver(c.stored()); {
	case !retried && c.stored() != nil:
		a.report(c, failure{
			check: Recovers, request: f.request,
			problem: fmt.Sprintf("%s, and the reconciler did not try again in the next %s", f, golden.Duration(patience)),
			fix:     "Return the error, or a RequeueAfter. No watch event says that a fault has ended.",
		})
	case left != "":
		a.report(c, failure{
			check: Recovers, request: f.request,
			problem: fmt.Sprintf("%s, and %s after it worked again, %s", f, golden.Duration(patience), left),
			fix:     resetOnSuccess,
		})
	}
}

// checkRequestIDs gives the errors of a fault that is under way request ids, for the passes that follow from one wake.
func (a *audit) checkRequestIDs(c *controller, f *fault) {
	if c.loop != nil {
		return
	}
	defer c.resumeLoop()
	defer f.withIDs.Store(false)
	f.withIDs.Store(true)
	if c.wake(byChange); c.loop != nil {
		a.report(c, failure{
			check: IgnoresRequestIDs, request: f.request, detail: "One pass of the loop:\n" + c.loop.describe(),
			problem: fmt.Sprintf("when %q fails with a new request id each time, the reconciler is in a hot loop", f.request),
			fix: "Each write wakes the next pass, which bypasses the backoff. Set conditions with conditions.Set or a Publisher, " +
				"which ignore such a change, or keep the error's text out of the status." + statePredicates,
		})
	}
}
