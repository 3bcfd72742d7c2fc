package fakeapi

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// mayLeaveGarbage reports whether a change can give the collector work.
func mayLeaveGarbage(s *store, change Change) bool {
	obj := change.After
	if obj == nil || obj.GetDeletionTimestamp() != nil {
		return true
	}
	ownersOf := func(obj *unstructured.Unstructured) any { return at(obj, "metadata", "ownerReferences") }
	if change.Before != nil && jsontree.Equal(ownersOf(obj), ownersOf(change.Before)) {
		return false
	}
	return len(s.deleted) > 0 || slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return isElsewhere(s, ref, obj)
	})
}

// isElsewhere reports whether the owner is in a namespace, and its dependent is not in that one.
func isElsewhere(s *store, ref metav1.OwnerReference, dependent *unstructured.Unstructured) bool {
	namespace := s.byUID[ref.UID].Namespace
	return namespace != "" && namespace != dependent.GetNamespace()
}

// collectGarbage does at once what the garbage collector and the namespace controller would do.
//
// Only an owner that was deleted here counts as gone. A test's pod may name a ReplicaSet that the test leaves out.
func collectGarbage(s *store) {
	for again := true; again; {
		all := s.all()
		byUID := make(map[types.UID]*unstructured.Unstructured, len(all))
		for _, obj := range all {
			byUID[obj.GetUID()] = obj
		}
		before := len(s.changes)
		for _, obj := range all {
			if s.isTerminating(obj.GetNamespace()) && obj.GetDeletionTimestamp() == nil {
				s.startDeletion(byCluster("delete", obj), obj, metav1.DeletePropagationBackground)
			} else {
				followOwners(s, obj, byUID)
			}
		}
		for _, obj := range all {
			if len(s.changes) == before && s.deleted[obj.GetUID()] {
				releaseOwner(s, obj, all)
			}
		}
		again = len(s.changes) > before
	}
}

// followOwners deletes obj if it has no owner left, and otherwise drops its references to the owners that go.
func followOwners(s *store, obj *unstructured.Unstructured, byUID map[types.UID]*unstructured.Unstructured) {
	var kept []metav1.OwnerReference
	var orphaned bool
	policy := metav1.DeletePropagationBackground
	owners := obj.GetOwnerReferences()
	for _, ref := range owners {
		switch owner := byUID[ref.UID]; {
		case isElsewhere(s, ref, obj) && obj.GetNamespace() == "":
			return // the collector cannot tell where to look for this owner, and gives up
		case isElsewhere(s, ref, obj):
			// It looks in the dependent's namespace, and finds none.
		case !s.deleted[ref.UID]:
			kept = append(kept, ref)
		case owner == nil:
		case slices.Contains(owner.GetFinalizers(), metav1.FinalizerOrphanDependents):
			orphaned = true
		case slices.Contains(owner.GetFinalizers(), metav1.FinalizerDeleteDependents):
			policy = metav1.DeletePropagationForeground
		default:
			kept = append(kept, ref)
		}
	}
	switch {
	case len(kept) == len(owners):
	case len(kept) == 0 && !orphaned:
		s.startDeletion(byCluster("delete", obj), obj, policy)
	default:
		next := obj.DeepCopy()
		next.SetOwnerReferences(kept)
		s.replace(byCluster("patch", obj), obj, next)
	}
}

// releaseOwner removes the collector's finalizers from an object that is being deleted, once no dependent blocks it.
// It also lets go of a namespace that has been emptied.
func releaseOwner(s *store, owner *unstructured.Unstructured, all []*unstructured.Unstructured) {
	others := slices.DeleteFunc(owner.GetFinalizers(), func(finalizer string) bool {
		return finalizer == metav1.FinalizerOrphanDependents || finalizer == metav1.FinalizerDeleteDependents
	})
	blocks := func(ref metav1.OwnerReference) bool {
		return ref.UID == owner.GetUID() && ptr.Deref(ref.BlockOwnerDeletion, false)
	}
	isBlocker := func(obj *unstructured.Unstructured) bool {
		return slices.ContainsFunc(obj.GetOwnerReferences(), blocks)
	}
	isEmptyNamespace := !s.isHeld(owner)
	if isEmptyNamespace || len(others) < len(owner.GetFinalizers()) && !slices.ContainsFunc(all, isBlocker) {
		next := owner.DeepCopy()
		next.SetFinalizers(others)
		s.replace(byCluster("patch", owner), owner, next)
	}
}
