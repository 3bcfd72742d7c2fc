package fakeapi

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Add stores a copy of obj as if it had long been there: its status, UID, generation and times are kept.
// It returns the request that would read it.
func (s *Server) Add(obj client.Object) (Request, error) {
	kind, err := apiutil.GVKForObject(obj, s.kinds.scheme)
	if err != nil {
		return Request{}, err
	}
	if obj.GetName() == "" {
		return Request{}, fmt.Errorf("the %s has no name", kind.Kind)
	}
	data, err := json.Marshal(obj)
	if err != nil {
		return Request{}, err
	}
	c := &call{kind: kind, Request: Request{Verb: "get", Group: kind.Group, Kind: kind.Kind, Name: obj.GetName()}}
	if s.kinds.learnScope(kind, obj.GetNamespace()) {
		if c.Namespace = obj.GetNamespace(); c.Namespace == "" {
			return Request{}, fmt.Errorf("%s %s has no namespace", c.Kind, c.Name)
		}
	}
	added, err := s.kinds.decode(c, data)
	if err != nil {
		return Request{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects[c.key()] != nil {
		return Request{}, fmt.Errorf("%s %s is given twice", c.Kind, c.Name)
	}
	s.initialize(added)
	s.commit(c, nil, added)
	return c.Request, nil
}

// Stored returns the object that r names, or nil. It must not be modified.
func (s *Server) Stored(r Request) *unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[r.key()]
}

// Objects returns all that is stored, in order of kind and name. None of it may be modified.
func (s *Server) Objects() []*unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sorted(func(key) bool { return true })
}

func (s *Server) sorted(keep func(key) bool) []*unstructured.Unstructured {
	var keys []key
	for k := range s.objects {
		if keep(k) {
			keys = append(keys, k)
		}
	}
	slices.SortFunc(keys, func(a, b key) int {
		return cmp.Or(cmp.Compare(a.kind.Kind, b.kind.Kind), cmp.Compare(a.kind.Group, b.kind.Group), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	found := make([]*unstructured.Unstructured, len(keys))
	for i, k := range keys {
		found[i] = s.objects[k]
	}
	return found
}

// Skip leaves out n numbers, so that later UIDs, generated names, addresses and versions differ from those of another run.
func (s *Server) Skip(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.created += n
	s.version += n
}

// ServeOnce makes the next read of obj by name return it, whatever is stored, as a cache that lags would. Nil cancels that.
func (s *Server) ServeOnce(obj *unstructured.Unstructured) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stale = obj
}

// read returns what a get finds, or nil.
func (s *Server) read(k key) *unstructured.Unstructured {
	if stale := s.stale; stale != nil && keyOf(stale) == k {
		s.stale = nil
		return stale
	}
	return s.objects[k]
}

// RaiseGeneration gives the object that r names a new generation, as an edit of its spec would.
func (s *Server) RaiseGeneration(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored := s.objects[r.key()]; stored != nil {
		next := stored.DeepCopy()
		next.SetGeneration(stored.GetGeneration() + 1)
		s.commit(byCluster("update", stored), stored, next)
	}
}

// initialize fills in the metadata that the server owns. UIDs are numbered, so that two runs agree.
func (s *Server) initialize(obj *unstructured.Unstructured) {
	s.created++
	obj.SetUID(cmp.Or(obj.GetUID(), types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", s.created))))
	if created := obj.GetCreationTimestamp(); created.IsZero() {
		obj.SetCreationTimestamp(metav1.NewTime(s.clock.Now()))
	}
	obj.SetGeneration(max(obj.GetGeneration(), firstGeneration(obj.GroupVersionKind())))
}

// serverFields are the metadata that a client cannot write.
var serverFields = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"}

func (s *Server) create(c *call, data []byte) (any, error) {
	obj, err := s.kinds.decode(c, data)
	if err != nil {
		return nil, err
	}
	if obj.GetName() == "" && obj.GetGenerateName() != "" {
		obj.SetName(fmt.Sprintf("%.58s%05d", obj.GetGenerateName(), s.created))
	}
	switch {
	case obj.GetName() == "":
		return nil, invalid(c, field.Required(field.NewPath("metadata", "name"), "name or generateName is required"))
	case obj.GetResourceVersion() != "":
		return nil, apierrors.NewInternalError(errors.New("resourceVersion should not be set on objects to be created"))
	case s.objects[keyOf(obj)] != nil:
		return nil, apierrors.NewAlreadyExists(c.resource, obj.GetName())
	}
	copyFields(metadataOf(obj), nil, serverFields...)
	if faults := metadataFaults(obj); len(faults) > 0 {
		return nil, invalid(c, faults...)
	}
	delete(obj.Object, "status")
	s.initialize(obj)
	s.commit(c, nil, obj)
	return obj, nil
}

func (s *Server) update(c *call, stored *unstructured.Unstructured, data []byte) (any, error) {
	sent, err := s.kinds.decode(c, data)
	if err != nil {
		return nil, err
	}
	if sent.GetResourceVersion() == "" && c.Verb == "update" && !IsBuiltIn(c.kind) {
		return nil, invalid(c, field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"))
	}
	if err := checkVersion(c, stored, sent.GetUID(), sent.GetResourceVersion()); err != nil {
		return nil, err
	}
	stored = inVersion(stored, c.kind)
	next := sent
	if c.Subresource == "status" {
		next = stored.DeepCopy()
		copyFields(next.Object, sent.Object, "status")
	} else {
		copyFields(next.Object, stored.Object, "status")
		copyFields(metadataOf(next), metadataOf(stored), serverFields...)
	}
	isNew := func(finalizer string) bool { return !slices.Contains(stored.GetFinalizers(), finalizer) }
	if stored.GetDeletionTimestamp() != nil && slices.ContainsFunc(next.GetFinalizers(), isNew) {
		return nil, invalid(c, field.Forbidden(field.NewPath("metadata", "finalizers"), "no new finalizers can be added if the object is being deleted"))
	}
	// A test's own objects may start with faults that no server would take.
	if !reflect.DeepEqual(metadataOf(stored), metadataOf(next)) {
		if faults := metadataFaults(next); len(faults) > len(metadataFaults(stored)) {
			return nil, invalid(c, faults...)
		}
	}
	s.replace(c, stored, next)
	return next, nil
}

// replace stores next if it differs, or removes an object whose last finalizer has gone.
func (s *Server) replace(c *call, stored, next *unstructured.Unstructured) {
	switch {
	case stored.GetDeletionTimestamp() != nil && len(next.GetFinalizers()) == 0:
		s.remove(c, stored)
	case !reflect.DeepEqual(stored.Object, next.Object):
		if CountsGenerations(stored.GroupVersionKind()) && !reflect.DeepEqual(specOf(stored), specOf(next)) {
			next.SetGeneration(stored.GetGeneration() + 1)
		}
		s.commit(c, stored, next)
	}
}

func metadataFaults(obj *unstructured.Unstructured) field.ErrorList {
	return validation.ValidateObjectMetaAccessor(obj, obj.GetNamespace() != "", nameRule(keyOf(obj).kind), field.NewPath("metadata"))
}

// checkVersion refuses a write that was meant for another object, or for an older version. An empty value is no demand.
func checkVersion(c *call, stored *unstructured.Unstructured, uid types.UID, version string) error {
	switch {
	case uid != "" && uid != stored.GetUID():
		return apierrors.NewConflict(c.resource, c.Name, fmt.Errorf("the UID in the request is %s, and the object's is %s", uid, stored.GetUID()))
	case version != "" && version != stored.GetResourceVersion():
		return apierrors.NewConflict(c.resource, c.Name, errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	}
	return nil
}

func (s *Server) commit(c *call, before, after *unstructured.Unstructured) {
	if c.isDryRun() {
		return
	}
	s.version++
	after.SetResourceVersion(strconv.Itoa(s.version))
	s.objects[keyOf(after)] = after
	s.changes = append(s.changes, Change{c.Request, before, after, c.byCluster})
}

func keyOf(obj *unstructured.Unstructured) key {
	return key{obj.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(obj)}
}

func metadataOf(obj *unstructured.Unstructured) map[string]any {
	metadata, _ := obj.Object["metadata"].(map[string]any)
	return metadata
}

// at returns the value at a path, or nil.
func at(obj *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	return value
}

func countAt(obj *unstructured.Unstructured, path ...string) int64 {
	count, _ := at(obj, path...).(int64)
	return count
}

// copyFields makes the named fields of to what they are in from, absent ones included.
func copyFields(to, from map[string]any, names ...string) {
	for _, name := range names {
		if value, ok := from[name]; ok {
			to[name] = value
		} else {
			delete(to, name)
		}
	}
}

func invalid(c *call, faults ...*field.Error) error {
	return apierrors.NewInvalid(c.kind.GroupKind(), c.Name, faults)
}
