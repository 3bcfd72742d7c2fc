package fakeapi

import (
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
)

var success = metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}

// Delete deletes the object that r names, as kubectl would.
func (s *Server) Delete(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored := s.objects[r.key()]; stored != nil {
		s.startDeletion(byCluster("delete", stored), stored, metav1.DeletePropagationBackground)
		s.collect()
	}
}

func (s *Server) delete(c *call, stored *unstructured.Unstructured) (any, error) {
	var options metav1.DeleteOptions
	if err := json.Unmarshal(c.body, &options); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return s.deleteWith(c, stored, options)
}

func (s *Server) deleteWith(c *call, stored *unstructured.Unstructured, options metav1.DeleteOptions) (any, error) {
	demands := ptr.Deref(options.Preconditions, metav1.Preconditions{})
	if err := checkVersion(c, stored, ptr.Deref(demands.UID, ""), ptr.Deref(demands.ResourceVersion, "")); err != nil {
		return nil, err
	}
	c.query["dryRun"] = append(c.query["dryRun"], options.DryRun...)
	policy := metav1.DeletePropagationBackground
	if kind := c.key().kind.String(); kind == "Job.batch" || kind == "ReplicationController" {
		policy = metav1.DeletePropagationOrphan
	}
	if left := s.startDeletion(c, stored, ptr.Deref(options.PropagationPolicy, policy)); left != nil {
		return left, nil
	}
	return success, nil
}

// propagation holds the finalizers with which the server asks the garbage collector to act first.
var propagation = map[metav1.DeletionPropagation]string{
	metav1.DeletePropagationOrphan:     metav1.FinalizerOrphanDependents,
	metav1.DeletePropagationForeground: metav1.FinalizerDeleteDependents,
}

// startDeletion returns the object as it is then stored, or nil if no finalizer holds it.
func (s *Server) startDeletion(c *call, stored *unstructured.Unstructured, policy metav1.DeletionPropagation) *unstructured.Unstructured {
	if stored.GetDeletionTimestamp() != nil && len(stored.GetFinalizers()) > 0 {
		return stored
	}
	next := stored.DeepCopy()
	if finalizer := propagation[policy]; finalizer != "" && !slices.Contains(next.GetFinalizers(), finalizer) {
		next.SetFinalizers(append(next.GetFinalizers(), finalizer))
	}
	if len(next.GetFinalizers()) == 0 {
		s.remove(c, stored)
		return nil
	}
	next.SetDeletionTimestamp(ptr.To(metav1.NewTime(s.clock.Now())))
	if stored.GetGeneration() > 0 {
		next.SetGeneration(stored.GetGeneration() + 1)
	}
	if s.commit(c, stored, next); !c.isDryRun() {
		s.deleted[stored.GetUID()] = true
	}
	return next
}

func (s *Server) remove(c *call, stored *unstructured.Unstructured) {
	if c.isDryRun() {
		return
	}
	gone := keyOf(stored)
	delete(s.objects, gone)
	delete(s.madeFor, gone)
	maps.DeleteFunc(s.applied, func(a applier, _ map[string]any) bool { return a.object == gone })
	if gone.kind == podKind.GroupKind() {
		clear(s.rolledOut) // a workload may have to replace it
	}
	s.deleted[stored.GetUID()] = true
	s.changes = append(s.changes, Change{Request: c.Request, Before: stored, ByCluster: c.byCluster})
}

// collect does at once what the garbage collector would do.
//
// Only an owner that was deleted here counts as gone. A test's pod may name a ReplicaSet that the test leaves out.
func (s *Server) collect() {
	for again := len(s.deleted) > 0; again; {
		all := s.sorted(func(key) bool { return true })
		byUID := make(map[types.UID]*unstructured.Unstructured, len(all))
		for _, obj := range all {
			byUID[obj.GetUID()] = obj
		}
		before := len(s.changes)
		for _, obj := range all {
			s.followOwners(obj, byUID)
		}
		for _, obj := range all {
			if len(s.changes) == before && s.deleted[obj.GetUID()] {
				s.releaseOwner(obj, all)
			}
		}
		again = len(s.changes) > before
	}
}

// followOwners deletes obj if it has no owner left, and otherwise drops its references to the owners that go.
func (s *Server) followOwners(obj *unstructured.Unstructured, byUID map[types.UID]*unstructured.Unstructured) {
	var kept []metav1.OwnerReference
	var orphaned bool
	policy := metav1.DeletePropagationBackground
	owners := obj.GetOwnerReferences()
	for _, ref := range owners {
		switch owner := byUID[ref.UID]; {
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
func (s *Server) releaseOwner(owner *unstructured.Unstructured, all []*unstructured.Unstructured) {
	others := slices.DeleteFunc(owner.GetFinalizers(), func(finalizer string) bool {
		return finalizer == metav1.FinalizerOrphanDependents || finalizer == metav1.FinalizerDeleteDependents
	})
	blocks := func(ref metav1.OwnerReference) bool {
		return ref.UID == owner.GetUID() && ptr.Deref(ref.BlockOwnerDeletion, false)
	}
	isBlocker := func(obj *unstructured.Unstructured) bool {
		return slices.ContainsFunc(obj.GetOwnerReferences(), blocks)
	}
	if len(others) < len(owner.GetFinalizers()) && !slices.ContainsFunc(all, isBlocker) {
		next := owner.DeepCopy()
		next.SetFinalizers(others)
		s.replace(byCluster("patch", owner), owner, next)
	}
}
