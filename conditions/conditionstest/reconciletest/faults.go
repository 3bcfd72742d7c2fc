package reconciletest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/condkit/condkit/internal/golden"
)

// faultText is in every injected error, so that a status which quotes one can be told.
const faultText = "fault injected by the audit"

// fault makes one request fail with an internal server error.
type fault struct {
	request Request
	// afterSettling starts the fault once the reconciler is at rest, and not with its first pass.
	afterSettling bool
	// withIDs gives each error a new request id.
	withIDs bool

	hits atomic.Uint64
}

func (f *fault) answer(r Request) error {
	if r != f.request {
		return nil
	}
	text, n := faultText, f.hits.Add(1)
	if f.withIDs {
		id := rand.New(rand.NewPCG(n, n))
		text += fmt.Sprintf(", request id: %08x-%04x-4%03x-a%03x-%012x", id.Uint32(), id.UintN(1<<16), id.UintN(1<<12), id.UintN(1<<12), id.Uint64N(1<<48))
	}
	return apierrors.NewInternalError(errors.New(text))
}

func (f *fault) String() string {
	since := "from the start"
	if f.afterSettling {
		since = "after the reconciler had settled"
	}
	return fmt.Sprintf("%q failed for %s %s", f.request, golden.Duration(outage), since)
}

// checkFault fails one request in each way that it can fail.
func (a *audit) checkFault(r Request) {
	phases := []bool{false}
	if slices.Contains(a.restRequests, r) && a.normal.settled != nil {
		phases = []bool{true, false}
	}
	for _, afterSettling := range phases {
		var looped bool
		a.scenario(r, func(c *controller) {
			f := &fault{request: r, afterSettling: afterSettling}
			var failedAtRest bool
			listen := c.onPass
			c.onPass = func(p pass) {
				listen(p)
				if f.hits.Load() > 0 && slices.Contains(p.requests, r) && a.normal.isSettled(c.stored()) {
					failedAtRest = true
				}
			}
			a.runOutage(c, f)
			if looped = c.loop != nil; looped {
				a.reportLoop(c, r)
			}
			// A list that only explains a wait, such as that of a Deployment's pods, stops mattering when the wait ends.
			outgrown := r.Verb == "list" && !failedAtRest && c.last.err == nil && a.normal.isSettled(c.stored())
			if f.hits.Load() > 0 && !outgrown {
				a.checkTroubleShows(c, f)
				a.checkRecovery(c, f)
			}
		})
		if !looped {
			a.scenario(r, func(c *controller) {
				a.checkRequestIDs(c, &fault{request: r, afterSettling: afterSettling, withIDs: true})
			})
		}
	}
}

func (a *audit) runOutage(c *controller, f *fault) {
	if f.afterSettling {
		c.boot(byChange)
		c.advance(a.restsAfter+time.Minute, never)
		c.setFault(f.answer)
		c.wake(byChange)
	} else {
		c.setFault(f.answer)
		c.boot(byChange)
	}
	c.advance(outage, never)
}

func (a *audit) checkTroubleShows(c *controller, f *fault) {
	if c.stored() == nil || a.normal.showsTrouble(c.stored(), f.afterSettling) {
		return
	}
	// Patch helpers write the object's metadata along with its status, when the work is done and the status is true.
	onlyMetadataFailed := f.request.concerns(c.object) && c.last.err != nil && a.normal.isSettled(c.stored())
	if onlyMetadataFailed {
		return
	}
	a.report(c, failure{
		check: ShowsTrouble, request: f.request, problem: f.String() + ", and the status shows no trouble",
		fix: "Put the error into a condition before returning, with pass.Step or publish.Options.ErrorsTo, or by setting Ready to False. " +
			"If the request does not matter to the object's health, excuse it in Setup.Excuse.",
	})
}

func (a *audit) checkRecovery(c *controller, f *fault) {
	c.setFault(nil)
	var retried bool
	listen := c.onPass
	c.onPass = func(p pass) {
		listen(p)
		retried = true
	}
	if c.loop != nil { // the simulation cut it short, but in a cluster it would still be running
		c.loop = nil
		c.wake(byChange)
	}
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
			fix:     "On success, reset or remove every condition and field that a failure sets, messages included.",
		})
	}
}

func (a *audit) checkRequestIDs(c *controller, f *fault) {
	if a.runOutage(c, f); c.loop != nil {
		a.report(c, failure{
			check: IgnoresRequestIDs, request: f.request, detail: "One pass of the loop:\n" + c.loop.describe(),
			problem: fmt.Sprintf("when %q fails with a new request id each time, the reconciler is in a hot loop", f.request),
			fix: "Each write wakes the next pass, which bypasses the backoff. Set conditions with conditions.Set or a Publisher, " +
				"which ignore such a change, or keep the error's text out of the status." + statePredicates,
		})
	}
}
