package reconciletest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
)

const finishCleanUp = "Take NotFound for success in a clean-up, retry it until it has worked, and only then remove the finalizer. " +
	"Children that have an owner reference go after the object, so do not wait for them without deleting them."

// cleanUp is what follows a deletion when nothing disturbs the reconciler.
type cleanUp struct {
	activity
	versions []*unstructured.Unstructured
	signs    []sign
	// foreign holds the finalizers that are not the reconciler's to remove.
	foreign []string
	// remains holds the objects that outlive the deletion.
	remains []Request
}

// deletion is one deletion of the object.
type deletion struct {
	*controller
	usual *cleanUp
	// A reconciler may make its object anew, as those of ClusterOperators do, so all goes by UID.
	uid     types.UID
	existed map[types.UID]bool
}

func (c *controller) deleteObject(usual *cleanUp) deletion {
	d := deletion{controller: c, usual: usual, existed: map[types.UID]bool{}}
	for _, obj := range c.server.Objects() {
		d.existed[obj.GetUID()] = true
	}
	if obj := c.stored(); obj != nil {
		d.uid = obj.GetUID()
	}
	c.edit(func() { c.server.Delete(fakeapi.Request(c.object)) })
	return d
}

// holds returns the finalizers, other than the foreign ones, that keep the object.
func (d deletion) holds() []string {
	obj := d.stored()
	if obj == nil || obj.GetUID() != d.uid {
		return nil
	}
	return slices.DeleteFunc(obj.GetFinalizers(), func(finalizer string) bool { return slices.Contains(d.usual.foreign, finalizer) })
}

// remains returns the other objects that were there before the deletion, and still are.
func (d deletion) remains() (remains []Request) {
	for _, obj := range d.server.Objects() {
		if r := requestFor(obj); d.existed[obj.GetUID()] && r != d.object && !r.isAboutEvents() {
			remains = append(remains, r)
		}
	}
	return remains
}

// unfinished says what is left that an undisturbed deletion does not leave, or returns "".
func (d deletion) unfinished() string {
	if holds := d.holds(); len(holds) > 0 {
		return "the object is still held by " + strings.Join(holds, " and ")
	}
	remains := d.remains()
	if len(remains) <= len(d.usual.remains) { // generated names may differ
		return ""
	}
	r := remains[slices.IndexFunc(remains, func(r Request) bool { return !slices.Contains(d.usual.remains, r) })]
	return fmt.Sprintf("the object has been let go, but %s is left behind", r.target())
}

func (d deletion) finish() string {
	d.advance(patience, func() bool { return d.unfinished() == "" })
	return d.unfinished()
}

// checkDeletion deletes the settled object: once in peace, and then with each fault and interruption of its clean-up.
func (a *audit) checkDeletion() {
	own, usual := a.ownFinalizers(), &cleanUp{versions: slices.Clone(a.ends)}
	var finished bool
	a.scenario(trial{during: " after the object is deleted"}, func(c *controller) {
		a.rest(c)
		// Without a finalizer the object goes at once, and has no status in which to show anything.
		held := c.stored() != nil && len(c.stored().GetFinalizers()) > 0
		c.listen(func(p pass) {
			if held {
				usual.note(p, c.object)
			}
			held = held && c.stored() != nil && c.stored().GetDeletionTimestamp() != nil
		})
		d := c.deleteObject(usual)
		c.advance(patience, func() bool { return len(d.holds()) == 0 })
		c.advance(time.Minute, never)
		usual.foreign = slices.DeleteFunc(d.holds(), func(finalizer string) bool { return slices.Contains(own, finalizer) })
		usual.remains = d.remains()
		if looped, left := a.checkLoop(c), d.unfinished(); left != "" {
			a.report(c, failure{
				check: CleansUp, problem: fmt.Sprintf("%s after it was deleted, %s", golden.Duration(patience), left),
				fix: finishCleanUp + " If the clean-up waits for another controller, play that in Setup.OtherControllers.",
			})
		} else {
			finished = !looped
		}
	})
	if !finished {
		return
	}
	for _, write := range usual.writes {
		if Request(write.Request).concerns(a.object) {
			usual.versions = append(usual.versions, write.After)
		}
	}
	usual.signs = a.normal.allSigns(usual.versions)
	for _, r := range usual.requests {
		a.scenario(trial{r, fmt.Sprintf(" while %q fails in the clean-up", r)}, func(c *controller) { a.checkFailingCleanUp(c, r, usual) })
	}
	a.checkInterruptions(stage{writes: usual.writes, check: CleansUp, fix: finishCleanUp, play: func(c *controller, disturb func()) string {
		a.rest(c)
		disturb()
		if left := c.deleteObject(usual).finish(); left != "" {
			return "the deletion is not finished: " + left
		}
		return ""
	}})
}

// ownFinalizers returns those that the reconciler adds to an object which has none.
func (a *audit) ownFinalizers() (own []string) {
	writes := a.writes
	if len(a.setup.Object.GetFinalizers()) > 0 {
		bare := a.setup
		bare.Object = bare.Object.DeepCopyObject().(client.Object)
		bare.Object.SetFinalizers(nil)
		a.scenarioOf(bare, trial{}, func(c *controller) {
			c.listen(func(p pass) { writes = slices.Concat(writes, p.changes) })
			a.rest(c)
		})
	}
	for _, write := range writes {
		if Request(write.Request).concerns(a.object) && write.Before != nil && write.After != nil {
			own = append(own, slices.DeleteFunc(write.After.GetFinalizers(), func(f string) bool { return slices.Contains(write.Before.GetFinalizers(), f) })...)
		}
	}
	return own
}

func (a *audit) checkFailingCleanUp(c *controller, r Request, usual *cleanUp) {
	a.rest(c)
	f := &fault{request: r, since: inCleanUp}
	var shown bool
	c.listen(func(p pass) {
		shown = shown || slices.ContainsFunc(p.changes, func(write fakeapi.Change) bool {
			return Request(write.Request).concerns(c.object) && a.normal.showsTrouble(write.After, usual.signs)
		})
	})
	c.setFault(f.answer)
	d := c.deleteObject(usual)
	c.advance(outage, never)
	if a.checkLoop(c); f.hits.Load() == 0 {
		return
	}
	held := len(d.holds()) > 0
	if held {
		// When only the removal of the finalizer fails, the clean-up itself is done.
		if !r.concerns(c.object) && a.hidesTrouble(c.stored(), usual.signs) {
			a.report(c, failure{
				check: CleansUp, request: r, problem: f.String() + ", and the status shows no trouble",
				fix: showTheError + "A clean-up needs that too, or nobody can tell why the object stays.",
			})
		}
		a.checkCause(c, f, usual.versions)
		a.checkRequestIDs(c, f)
	}
	c.endFault()
	// A reconciler may give up after a while, if it has said why.
	if left := d.finish(); left != "" && (held || !shown) {
		a.report(c, failure{
			check: CleansUp, request: r, fix: finishCleanUp,
			problem: fmt.Sprintf("%s, and %s after it worked again, %s", f, golden.Duration(patience), left),
		})
	}
}
