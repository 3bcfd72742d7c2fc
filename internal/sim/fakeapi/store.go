package fakeapi

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/internal/sim/builtin"
)

// Change is a write that altered what is stored. Before is nil for a new object, and After for one that is gone.
// Neither may be modified.
type Change struct {
	Request       Request
	Before, After *unstructured.Unstructured
	// ByCluster marks what no client has asked for, such as the work of the garbage collector.
	ByCluster bool
}

// origin says who asks for a write, and how.
type origin struct {
	Request
	dryRun, byCluster bool
}

// byCluster is the origin of a change that the cluster itself makes to obj.
func byCluster(verb string, obj *unstructured.Unstructured) origin {
	return origin{Request: RequestFor(verb, obj), byCluster: true}
}

// store holds the objects, keeps their versions and generations, and logs each change. It checks nothing.
type store struct {
	clock    clock.PassiveClock
	objects  map[key]*unstructured.Unstructured // each is replaced, and never modified
	byUID    map[types.UID]key                  // of every object that has ever been stored
	deleted  map[types.UID]bool                 // the objects that are gone, or are being deleted
	removals map[schema.GroupKind]int
	version  int
	created  int
	changes  []Change
}

func newStore(c clock.PassiveClock) *store {
	return &store{
		clock:    c,
		objects:  map[key]*unstructured.Unstructured{},
		byUID:    map[types.UID]key{},
		deleted:  map[types.UID]bool{},
		removals: map[schema.GroupKind]int{},
	}
}

func (s *store) now() string { return s.clock.Now().UTC().Format(time.RFC3339) }

func (s *store) all() []*unstructured.Unstructured { return s.sorted(func(key) bool { return true }) }

// sorted returns the objects that keep accepts, in order of kind and name.
func (s *store) sorted(keep func(key) bool) []*unstructured.Unstructured {
	var keys []key
	for k := range s.objects {
		if keep(k) {
			keys = append(keys, k)
		}
	}
	slices.SortFunc(keys, func(a, b key) int {
		return cmp.Or(
			cmp.Compare(a.kind.Kind, b.kind.Kind), cmp.Compare(a.kind.Group, b.kind.Group),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
		)
	})
	found := make([]*unstructured.Unstructured, len(keys))
	for i, k := range keys {
		found[i] = s.objects[k]
	}
	return found
}

// serverFields are the metadata that a client cannot write.
var serverFields = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
}

// initialize fills in the metadata that the server owns. UIDs are numbered, so that two runs agree.
func (s *store) initialize(obj *unstructured.Unstructured) {
	s.created++
	obj.SetUID(cmp.Or(obj.GetUID(), types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", s.created))))
	if created := obj.GetCreationTimestamp(); created.IsZero() {
		obj.SetCreationTimestamp(metav1.NewTime(s.clock.Now()))
	}
	obj.SetGeneration(max(obj.GetGeneration(), builtin.FirstGeneration(obj.GroupVersionKind())))
}

// commit stores after as the next version. before is nil for a new object.
func (s *store) commit(by origin, before, after *unstructured.Unstructured) {
	if by.dryRun {
		return
	}
	s.version++
	after.SetResourceVersion(strconv.Itoa(s.version))
	s.objects[keyOf(after)] = after
	s.byUID[after.GetUID()] = keyOf(after)
	s.changes = append(s.changes, Change{by.Request, before, after, by.byCluster})
}

// replace stores next if it differs, or removes an object whose last finalizer has gone.
func (s *store) replace(by origin, stored, next *unstructured.Unstructured) {
	switch {
	case stored.GetDeletionTimestamp() != nil && !s.isHeld(next):
		s.remove(by, stored)
	case !reflect.DeepEqual(stored.Object, next.Object):
		changesSpec := by.Subresource != "status" && !reflect.DeepEqual(builtin.SpecOf(stored), builtin.SpecOf(next))
		if changesSpec && builtin.CountsGenerations(stored.GroupVersionKind()) {
			next.SetGeneration(stored.GetGeneration() + 1)
		}
		s.commit(by, stored, next)
	}
}

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// isHeld reports whether a finalizer keeps obj from going, or what a namespace contains.
func (s *store) isHeld(obj *unstructured.Unstructured) bool {
	return len(obj.GetFinalizers()) > 0 ||
		keyOf(obj).kind == namespaceKind && len(s.sorted(func(k key) bool { return k.Namespace == obj.GetName() })) > 0
}

// isTerminating reports whether a namespace is being deleted. One that does not exist is taken to be there.
func (s *store) isTerminating(namespace string) bool {
	obj := s.objects[key{namespaceKind, types.NamespacedName{Name: namespace}}]
	return obj != nil && obj.GetDeletionTimestamp() != nil
}

// propagation holds the finalizers with which the server asks the garbage collector to act first.
var propagation = map[metav1.DeletionPropagation]string{
	metav1.DeletePropagationOrphan:     metav1.FinalizerOrphanDependents,
	metav1.DeletePropagationForeground: metav1.FinalizerDeleteDependents,
}

// startDeletion returns the object as it is then stored, or nil if nothing holds it.
func (s *store) startDeletion(
	by origin, stored *unstructured.Unstructured, policy metav1.DeletionPropagation,
) *unstructured.Unstructured {
	if stored.GetDeletionTimestamp() != nil && s.isHeld(stored) {
		return stored
	}
	next := shallowCopy(stored)
	if finalizer := propagation[policy]; finalizer != "" && !slices.Contains(next.GetFinalizers(), finalizer) {
		next.SetFinalizers(append(next.GetFinalizers(), finalizer))
	}
	if !s.isHeld(next) {
		s.remove(by, stored)
		return nil
	}
	next.SetDeletionTimestamp(ptr.To(metav1.NewTime(s.clock.Now())))
	if keyOf(stored).kind == namespaceKind {
		next.Object["status"] = object{"phase": "Terminating"}
	} else {
		next.SetDeletionGracePeriodSeconds(ptr.To[int64](0))
	}
	if stored.GetGeneration() > 0 {
		next.SetGeneration(stored.GetGeneration() + 1)
	}
	s.commit(by, stored, next)
	if !by.dryRun {
		s.deleted[stored.GetUID()] = true
	}
	return next
}

func (s *store) remove(by origin, stored *unstructured.Unstructured) {
	if by.dryRun {
		return
	}
	gone := keyOf(stored)
	delete(s.objects, gone)
	s.removals[gone.kind]++
	s.deleted[stored.GetUID()] = true
	s.changes = append(s.changes, Change{Request: by.Request, Before: stored, ByCluster: by.byCluster})
}
