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
)

const finishCleanUp = "Take NotFound for success in a clean-up, retry it until it has worked, " +
	"and only then remove the finalizer. " +
	"Children that have an owner reference go after the object, so do not wait for them without deleting them."

// cleanUp is what follows a deletion when nothing disturbs the reconciler.
type cleanUp struct {
	activity
	versions []*unstructured.Unstructured
	signs    []sign
	// foreign holds the finalizers that are not the reconciler's to remove.
	foreign []string
	// remains holds the objects that outlive the deletion.
	remains  []Request
	holdings holdings
}

// deletion is one deletion of the object.
type deletion struct {
	*scenario
	usual *cleanUp
	// A reconciler may make its object anew, as those of ClusterOperators do, so all goes by UID.
	uid     types.UID
	existed map[types.UID]bool
}

// deleteObject lets the reconciler settle, calls disturb, and deletes the object.
func deleteObject(s *scenario, usual *cleanUp, disturb func()) deletion {
	d := deletion{scenario: s, usual: usual, existed: map[types.UID]bool{}}
	s.begin(inCleanUp, func() {
		for _, obj := range s.server.Objects() {
			d.existed[obj.GetUID()] = true
		}
		if obj := s.stored(); obj != nil {
			d.uid = obj.GetUID()
		}
		disturb()
	})
	return d
}

// finalizers returns those, other than the foreign ones, that keep the object.
func (d deletion) finalizers() []string {
	obj := d.stored()
	if obj == nil || obj.GetUID() != d.uid {
		return nil
	}
	return without(obj.GetFinalizers(), d.usual.foreign)
}

// without returns the entries of list that are not among the others.
func without[T comparable](list, others []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(entry T) bool { return slices.Contains(others, entry) })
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
	if finalizers := d.finalizers(); len(finalizers) > 0 {
		return "the object is still held by " + strings.Join(finalizers, " and ")
	}
	if remains := d.remains(); len(remains) > len(d.usual.remains) { // generated names may differ
		left := without(remains, d.usual.remains)[0]
		return fmt.Sprintf("the object has been let go, but %s is left behind", left.target())
	}
	if surplus := d.holdings().surplus(d.usual.holdings); surplus != "" {
		return "the object has been let go, but " + surplus
	}
	return ""
}

// checkDeletion deletes the settled object: once in peace, and then with each fault and interruption of its clean-up.
func checkDeletion(a *audit) {
	own := ownFinalizers(a)
	var usual *cleanUp
	a.play(trial{during: " after the object is deleted"}, func(s *scenario) { usual = checkCleanUp(s, own) })
	if usual == nil {
		return
	}
	for _, r := range usual.requests {
		t := trial{failing: r, during: fmt.Sprintf(" while %q fails in the clean-up", r)}
		a.play(t, func(s *scenario) { checkFailingCleanUp(s, usual, faultOf(r, inCleanUp)) })
	}
	play := func(s *scenario, disturb func()) string {
		left := s.await(deleteObject(s, usual, disturb).unfinished)
		if left == "" {
			return ""
		}
		return "the deletion is not finished: " + left
	}
	checkStage(a, stage{
		activity: usual.activity, since: inCleanUp, playExactly: play, play: play,
		survival: CleansUp, recovery: CleansUp, fix: finishCleanUp,
	})
	checkEarlyDeletions(a, usual.holdings)
}

// checkCleanUp returns the undisturbed clean-up, or nil if it does not finish. own are the reconciler's finalizers.
func checkCleanUp(s *scenario, own []string) *cleanUp {
	usual := &cleanUp{versions: slices.Clone(s.audit.creation.ends)}
	d := deleteObject(s, usual, func() {
		// Without a finalizer the object goes at once, and has no status in which to show anything.
		held := s.stored() != nil && len(s.stored().GetFinalizers()) > 0
		s.listen(func(p pass) {
			if held {
				usual.note(p, s.object)
			}
			held = held && s.stored() != nil && s.stored().GetDeletionTimestamp() != nil
		})
	})
	s.advance(patience, func() bool { return len(d.finalizers()) == 0 })
	s.advance(time.Minute, never)
	usual.foreign = without(d.finalizers(), own)
	usual.remains = d.remains()
	if len(usual.foreign) == 0 && len(d.finalizers()) == 0 {
		checkLeaks(s)
	}
	usual.holdings = s.holdings()
	looped := s.checkLoop()
	if left := d.unfinished(); left != "" {
		s.report(failure{
			check:   CleansUp,
			problem: fmt.Sprintf("%s after it was deleted, %s", anHour, left),
			fix: finishCleanUp +
				" If the clean-up waits for another controller, play that in Setup.OtherControllers.",
		})
		return nil
	}
	if looped {
		return nil
	}
	for _, write := range usual.writes {
		if Request(write.Request).concerns(s.object) {
			usual.versions = append(usual.versions, write.After)
		}
	}
	usual.signs = s.audit.creation.normal.allSigns(usual.versions)
	return usual
}

// ownFinalizers returns those that the reconciler adds to an object which has none.
func ownFinalizers(a *audit) (own []string) {
	writes := a.creation.writes
	if len(a.setup.Object.GetFinalizers()) > 0 {
		bare := a.setup
		bare.Object = bare.Object.DeepCopyObject().(client.Object)
		bare.Object.SetFinalizers(nil)
		a.playWith(bare, trial{}, func(s *scenario) {
			s.listen(func(p pass) { writes = slices.Concat(writes, p.changes) })
			s.rest()
		})
	}
	for _, write := range writes {
		if Request(write.Request).concerns(a.object) && write.Before != nil && write.After != nil {
			own = append(own, without(write.After.GetFinalizers(), write.Before.GetFinalizers())...)
		}
	}
	return own
}

func checkFailingCleanUp(s *scenario, usual *cleanUp, f *fault) {
	n := &s.audit.creation.normal
	var shown bool
	shows := func(write fakeapi.Change) bool {
		return Request(write.Request).concerns(s.object) && n.showsTrouble(write.After, usual.signs)
	}
	d := deleteObject(s, usual, func() {
		s.listen(func(p pass) { shown = shown || slices.ContainsFunc(p.changes, shows) })
		s.setFault(f.answer)
	})
	s.advance(outage, never)
	s.checkLoop()
	if f.hits.Load() == 0 {
		return
	}
	held := len(d.finalizers()) > 0
	if held {
		// When only the removal of the finalizer fails, the clean-up itself is done.
		if !f.request.concerns(s.object) && hidesTrouble(s, n, usual.signs) {
			s.report(failure{
				check:   CleansUp,
				request: f.request,
				problem: f.String() + ", and the status shows no trouble",
				fix:     showTheError + "A clean-up needs that too, or nobody can tell why the object stays.",
			})
		}
		checkCause(s, f, s.audit.creation.end.cluster, usual.versions)
		checkRequestIDs(s, f)
	}
	f.end(s)
	left := s.await(d.unfinished)
	// A reconciler may give up after a while, if it has said why.
	if left != "" && (held || !shown) {
		s.report(failure{
			check:   CleansUp,
			request: f.request,
			problem: fmt.Sprintf("%s, and %s after it worked again, %s", f, anHour, left),
			fix:     finishCleanUp,
		})
	}
}
