package fakeapi

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/condkit/condkit/internal/sim/builtin"
)

// add stores an object that a test has given.
func (a *api) add(obj client.Object) (Request, error) {
	kind, err := apiutil.GVKForObject(obj, a.kinds.scheme)
	if err != nil {
		return Request{}, err
	}
	if obj.GetName() == "" {
		return Request{}, fmt.Errorf("the %s has no name", kind.Kind)
	}
	c := &call{kind: kind}
	c.Request = Request{Verb: "get", Group: kind.Group, Kind: kind.Kind, Name: obj.GetName()}
	namespaced := a.kinds.learnScope(kind, obj.GetNamespace())
	if namespaced {
		c.Namespace = obj.GetNamespace()
	}
	switch {
	case namespaced && c.Namespace == "":
		return Request{}, fmt.Errorf("%s %s has no namespace", c.Kind, c.Name)
	case a.store.objects[c.key()] != nil:
		return Request{}, fmt.Errorf("%s %s is given twice", c.Kind, c.Name)
	}
	data, err := json.Marshal(obj)
	if err != nil {
		return Request{}, err
	}
	added, err := a.kinds.decode(c, data)
	if err != nil {
		return Request{}, err
	}
	a.store.initialize(added)
	a.store.commit(c.origin, nil, added)
	return c.Request, nil
}

func (a *api) create(c *call, data []byte) (any, error) {
	obj, err := a.kinds.decode(c, data)
	if err != nil {
		return nil, err
	}
	if obj.GetName() == "" && obj.GetGenerateName() != "" {
		obj.SetName(fmt.Sprintf("%.58s%05d", obj.GetGenerateName(), a.store.created))
	}
	switch {
	case obj.GetName() == "":
		return nil, c.invalid(field.Required(field.NewPath("metadata", "name"), "name or generateName is required"))
	case obj.GetResourceVersion() != "":
		return nil, apierrors.NewInternalError(errors.New("resourceVersion should not be set on objects to be created"))
	case a.store.objects[keyOf(obj)] != nil:
		return nil, apierrors.NewAlreadyExists(c.resource, obj.GetName())
	}
	copyFields(metadataOf(obj), nil, serverFields...)
	if faults := metadataFaults(obj); len(faults) > 0 {
		return nil, c.invalid(faults...)
	}
	delete(obj.Object, "status")
	a.store.initialize(obj)
	a.store.commit(c.origin, nil, obj)
	return obj, nil
}

func (a *api) update(c *call, stored *unstructured.Unstructured, data []byte) (any, error) {
	sent, err := a.kinds.decode(c, data)
	if err != nil {
		return nil, err
	}
	if sent.GetResourceVersion() == "" && c.Verb == "update" && !builtin.Has(c.kind) {
		return nil, c.invalid(field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"))
	}
	if err := checkVersion(c, stored, sent.GetUID(), sent.GetResourceVersion()); err != nil {
		return nil, err
	}
	stored = inVersion(stored, c.kind)
	next := sent
	if c.Subresource == "status" {
		next = shallowCopy(stored)
		copyFields(next.Object, sent.Object, "status")
	} else {
		copyFields(next.Object, stored.Object, "status")
		copyFields(metadataOf(next), metadataOf(stored), serverFields...)
	}
	isNew := func(finalizer string) bool { return !slices.Contains(stored.GetFinalizers(), finalizer) }
	if stored.GetDeletionTimestamp() != nil && slices.ContainsFunc(next.GetFinalizers(), isNew) {
		return nil, c.invalid(field.Forbidden(field.NewPath("metadata", "finalizers"), "no new finalizers can be added if the object is being deleted"))
	}
	// A test's own objects may start with faults that no server would take.
	if !reflect.DeepEqual(metadataOf(stored), metadataOf(next)) {
		if faults := metadataFaults(next); len(faults) > len(metadataFaults(stored)) {
			return nil, c.invalid(faults...)
		}
	}
	a.store.replace(c.origin, stored, next)
	return next, nil
}

func metadataFaults(obj *unstructured.Unstructured) field.ErrorList {
	return validation.ValidateObjectMetaAccessor(obj, obj.GetNamespace() != "", builtin.NameRule(keyOf(obj).kind), field.NewPath("metadata"))
}

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// checkVersion refuses a write that was meant for another object, or for an older version. An empty value is no demand.
func checkVersion(c *call, stored *unstructured.Unstructured, uid types.UID, version string) error {
	switch {
	case uid != "" && uid != stored.GetUID():
		err := fmt.Errorf("the UID in the request is %s, and the object's is %s", uid, stored.GetUID())
		return apierrors.NewConflict(c.resource, c.Name, err)
	case version != "" && version != stored.GetResourceVersion():
		return apierrors.NewConflict(c.resource, c.Name, errModified)
	}
	return nil
}
