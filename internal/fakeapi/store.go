package fakeapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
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
		c.Namespace = obj.GetNamespace()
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

// RaiseGeneration gives the object that r names a new generation, as an edit of its spec would.
func (s *Server) RaiseGeneration(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored := s.objects[r.key()]; stored != nil {
		next := stored.DeepCopy()
		next.SetGeneration(stored.GetGeneration() + 1)
		s.commit(&call{Request: r}, stored, next)
	}
}

// initialize fills in the metadata that the server owns. UIDs are numbered, so that two runs agree.
func (s *Server) initialize(obj *unstructured.Unstructured) {
	s.created++
	obj.SetUID(cmp.Or(obj.GetUID(), types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", s.created))))
	if created := obj.GetCreationTimestamp(); created.IsZero() {
		obj.SetCreationTimestamp(metav1.NewTime(s.clock.Now()))
	}
	if kind := obj.GroupVersionKind(); !isBuiltIn(kind) || s.kinds.hasStatus(kind) {
		obj.SetGeneration(max(obj.GetGeneration(), 1))
	}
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
	if sent.GetResourceVersion() == "" && c.Verb == "update" && !isBuiltIn(c.kind) {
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
	if stored.GetGeneration() > 0 && !reflect.DeepEqual(specOf(stored), specOf(next)) {
		next.SetGeneration(stored.GetGeneration() + 1)
	}
	isNew := func(finalizer string) bool { return !slices.Contains(stored.GetFinalizers(), finalizer) }
	switch deleting := stored.GetDeletionTimestamp() != nil; {
	case deleting && slices.ContainsFunc(next.GetFinalizers(), isNew):
		return nil, invalid(c, field.Forbidden(field.NewPath("metadata", "finalizers"), "no new finalizers can be added if the object is being deleted"))
	case deleting && len(next.GetFinalizers()) == 0:
		s.remove(c, stored)
	case !reflect.DeepEqual(stored.Object, next.Object):
		s.commit(c, stored, next)
	}
	return next, nil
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

var success = metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}

func (s *Server) delete(c *call, stored *unstructured.Unstructured) (any, error) {
	var options metav1.DeleteOptions
	if err := json.Unmarshal(c.body, &options); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	demands := ptr.Deref(options.Preconditions, metav1.Preconditions{})
	if err := checkVersion(c, stored, ptr.Deref(demands.UID, ""), ptr.Deref(demands.ResourceVersion, "")); err != nil {
		return nil, err
	}
	c.query["dryRun"] = options.DryRun
	switch {
	case len(stored.GetFinalizers()) == 0:
		s.remove(c, stored)
		return success, nil
	case stored.GetDeletionTimestamp() != nil:
		return stored, nil
	}
	next := stored.DeepCopy()
	next.SetDeletionTimestamp(ptr.To(metav1.NewTime(s.clock.Now())))
	if stored.GetGeneration() > 0 {
		next.SetGeneration(stored.GetGeneration() + 1)
	}
	s.commit(c, stored, next)
	return next, nil
}

func (s *Server) commit(c *call, before, after *unstructured.Unstructured) {
	if c.isDryRun() {
		return
	}
	s.version++
	after.SetResourceVersion(strconv.Itoa(s.version))
	s.objects[keyOf(after)] = after
	s.changes = append(s.changes, Change{c.Request, before, after})
}

func (s *Server) remove(c *call, stored *unstructured.Unstructured) {
	if c.isDryRun() {
		return
	}
	delete(s.objects, keyOf(stored))
	maps.DeleteFunc(s.applied, func(a applier, _ map[string]any) bool { return a.object == keyOf(stored) })
	s.changes = append(s.changes, Change{c.Request, stored, nil})
}

func keyOf(obj *unstructured.Unstructured) key {
	return key{obj.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(obj)}
}

func metadataOf(obj *unstructured.Unstructured) map[string]any {
	metadata, _ := obj.Object["metadata"].(map[string]any)
	return metadata
}

// specOf returns the fields whose change makes a new generation.
func specOf(obj *unstructured.Unstructured) map[string]any {
	spec := maps.Clone(obj.Object)
	copyFields(spec, nil, "metadata", "status")
	return spec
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

func invalid(c *call, err *field.Error) error {
	return apierrors.NewInvalid(c.kind.GroupKind(), c.Name, field.ErrorList{err})
}
