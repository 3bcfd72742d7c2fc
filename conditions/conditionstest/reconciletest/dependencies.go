package reconciletest

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/sim/builtin"
	"github.com/condkit/condkit/internal/sim/fakeapi"
)

// checkDependencies takes away what each read finds among Setup.Others, and brings it back ten minutes later.
func checkDependencies(a *audit) {
	b := a.creation
	dependencies := slices.DeleteFunc(slices.Clone(b.start.cluster), func(obj *unstructured.Unstructured) bool {
		return !isDependency(obj, b, a.object)
	})
	var played [][]*unstructured.Unstructured
	for _, r := range b.requests {
		found := r.among(dependencies)
		isSame := func(earlier []*unstructured.Unstructured) bool { return slices.Equal(earlier, found) }
		if !r.isRead() || len(found) == 0 || slices.ContainsFunc(played, isSame) {
			continue
		}
		played = append(played, found)
		for _, since := range onsetsOf(b, r) {
			t := trial{failing: r, during: fmt.Sprintf(" while %q finds nothing", r), removesObjects: true}
			a.play(t, func(s *scenario) { checkLateDependency(s, found, since) })
		}
	}
}

// isDependency leaves out the object, its namespace, what it owns, and what the reconciler fills in.
func isDependency(obj *unstructured.Unstructured, b *baseline, object Request) bool {
	r := requestFor(obj)
	content := func(obj *unstructured.Unstructured) any {
		if obj == nil {
			return nil
		}
		return jsontree.Without(obj.Object, "metadata")
	}
	writesContent := func(write fakeapi.Change) bool {
		return Request(write.Request).concerns(r) && !jsontree.Equal(content(write.Before), content(write.After))
	}
	isNamespace := r.Kind == "Namespace" && builtin.Has(obj.GroupVersionKind()) && r.Name == object.Namespace
	return r != object && !isNamespace && !owns(b.normal.settled, obj) && !slices.ContainsFunc(b.writes, writesContent)
}

// checkLateDependency asks only that the reconciler goes on once the objects are there. They may well be optional.
func checkLateDependency(s *scenario, dependencies []*unstructured.Unstructured, since onset) {
	n := &s.audit.creation.normal
	var absent []client.Object
	s.begin(since, func() {
		for _, given := range dependencies {
			if obj := s.find(requestFor(given)); obj != nil {
				absent = append(absent, obj)
				s.remove(requestFor(obj))
			}
		}
		s.server.TakeChanges() // the pass that follows stands for their events
	})
	s.advance(outage, never)
	s.checkLoop()
	stuck := func() string {
		if len(healthClaims(s.stored())) > 0 { // it works without them
			return n.lingering(s.stored())
		}
		return n.leftOver(s.stored())
	}
	waiting := stuck()
	if s.stored() == nil || waiting == "" { // an object may go with what it depends on
		return
	}
	s.edit(func() {
		for _, obj := range absent {
			_, err := s.server.Add(obj)
			if err != nil { // the reconciler has made its own, or a finalizer has kept it
				waiting = ""
			}
		}
	})
	s.resumeLoop()
	s.advance(patience, func() bool { return waiting == "" || stuck() != waiting })
	if waiting != "" && stuck() == waiting {
		s.report(failure{
			check:   Recovers,
			request: s.trial.failing,
			problem: fmt.Sprintf("%s was absent for %s %s, and %s after it came, %s",
				requestFor(dependencies[0]).target(), tenMinutes, since, anHour, waiting),
			fix: "Users create objects in any order. Look for a dependency on every pass, " +
				"whatever the status says of an earlier one, and clear the failure once it is there.",
		})
	}
}
