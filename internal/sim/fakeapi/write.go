package fakeapi

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/condkit/condkit/internal/message/scan"
	"github.com/condkit/condkit/internal/object/jsontree"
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
	added, err := decode(a.kinds, c, data)
	if err != nil {
		return Request{}, err
	}
	a.store.initialize(added.Unstructured)
	// A test's own objects may have faults that no server would take.
	admitted, _ := admit(a.kinds, &a.allocator, nil, added.Unstructured)
	a.store.commit(c.origin, nil, admitted)
	a.given[admitted.GetUID()] = true
	delete(a.store.deleted, admitted.GetUID()) // it may be coming back
	a.templates.note(added.template, nil, admitted)
	return c.Request, nil
}

func (a *api) create(c *call, data []byte) (any, error) {
	sent, err := decode(a.kinds, c, data)
	if err != nil {
		return nil, err
	}
	obj := sent.Unstructured
	isGenerated := obj.GetName() == "" && obj.GetGenerateName() != ""
	if isGenerated {
		obj.SetName(fmt.Sprintf("%.58s%05d", obj.GetGenerateName(), a.store.created))
	}
	err = checkNew(a.kinds, a.store, c, obj)
	if isGenerated && apierrors.IsInvalid(err) {
		// A real server's refusal has a new name each time, which can keep a reconciler in a hot loop.
		a.refusedNames++
		obj.SetName(fmt.Sprintf("%.58s%s", obj.GetGenerateName(), randomSuffix(a.refusedNames)))
		err = cmp.Or(checkNew(a.kinds, a.store, c, obj), err)
	}
	if err != nil {
		return nil, err
	}
	copyFields(metadataOf(obj), nil, serverFields...)
	delete(obj.Object, "status")
	if !c.isApply() {
		obj = a.track(c, emptyOf(a.kinds, c.kind), obj)
	}
	obj.Object = jsontree.With(obj.Object, "status", builtin.FirstStatus(c.kind))
	a.store.initialize(obj)
	obj, _ = admit(a.kinds, &a.allocator, nil, obj) // checkNew has looked for faults
	a.store.commit(c.origin, nil, obj)
	a.templates.note(sent.template, nil, obj)
	return obj, nil
}

// randomSuffix returns what a real server might add to a generateName. It depends only on n, so that two runs agree.
func randomSuffix(n int) string {
	sum := sha256.Sum256(fmt.Append(nil, n))
	suffix := sum[:5]
	for i, b := range suffix {
		suffix[i] = scan.SuffixAlphabet[int(b)%len(scan.SuffixAlphabet)]
	}
	return string(suffix)
}

// checkNew refuses an object that cannot be created. It uses up no UID and no address, as those are numbered.
func checkNew(kinds *Kinds, s *store, c *call, obj *unstructured.Unstructured) error {
	if s.isTerminating(c.Namespace) {
		cause := fmt.Errorf("unable to create new content in namespace %s because it is being terminated", c.Namespace)
		err := apierrors.NewForbidden(c.resource, c.Name, cause)
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause}}
		return err
	}
	trial := shallowCopy(obj)
	copyFields(metadataOf(trial), nil, serverFields...)
	trial.SetUID("unknown")
	_, faults := admit(kinds, &builtin.Allocator{}, nil, trial)
	switch {
	case len(faults) > 0:
		return apierrors.NewInvalid(c.kind.GroupKind(), cmp.Or(obj.GetName(), c.Name), faults)
	case obj.GetResourceVersion() != "":
		return serverError("resourceVersion should not be set on objects to be created")
	case s.objects[keyOf(obj)] != nil:
		return apierrors.NewAlreadyExists(c.resource, obj.GetName())
	}
	return nil
}

// emptyOf returns what a creation is compared with, to see which fields it sets.
func emptyOf(kinds *Kinds, kind schema.GroupVersionKind) *unstructured.Unstructured {
	empty := blank(kind)
	if builtin.Has(kind) {
		content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(kinds.newTyped(kind)) // it is built in
		empty.Object = jsontree.Without(content, "status")
		empty.SetGroupVersionKind(kind)
	}
	return empty
}

func (a *api) update(c *call, stored *unstructured.Unstructured, data []byte) (any, error) {
	sent, err := decode(a.kinds, c, data)
	if err != nil {
		return nil, err
	}
	if err := checkIdentity(c, stored, sent.Unstructured); err != nil {
		return nil, err
	}
	stored = inVersion(stored, c.kind)
	next := sent.Unstructured
	if c.Subresource == "status" {
		next = shallowCopy(stored)
		copyFields(next.Object, sent.Object, "status")
		taken := append(builtin.MetadataInStatus(c.kind), "managedFields")
		copyFields(metadataOf(next), metadataOf(sent.Unstructured), taken...)
	} else {
		copyFields(next.Object, stored.Object, "status")
		copyFields(metadataOf(next), metadataOf(stored), serverFields...)
	}
	if !c.isApply() {
		next = a.track(c, stored, next)
	}
	next, faults := admit(a.kinds, &a.allocator, stored, next)
	if len(faults) > 0 {
		return nil, c.invalid(faults...)
	}
	// A write that would only move a time in managedFields is none.
	timeless := func(obj *unstructured.Unstructured) object {
		return withEntries(obj, withoutTimes(entriesOf(obj))).Object
	}
	if reflect.DeepEqual(timeless(stored), timeless(next)) {
		next = stored
	}
	a.store.replace(c.origin, stored, next)
	if !c.dryRun {
		a.templates.note(sent.template, stored, next)
	}
	return next, nil
}

// checkIdentity refuses an update or a patch that was meant for another object, or for another version of it.
func checkIdentity(c *call, stored, sent *unstructured.Unstructured) error {
	uid, version := sent.GetUID(), strings.TrimLeft(sent.GetResourceVersion(), "0")
	if version == "" && builtin.NeedsVersion(c.kind) {
		path := field.NewPath("metadata", "resourceVersion")
		return c.invalid(field.Invalid(path, 0, "must be specified for an update"))
	}
	if c.Verb == "update" {
		return checkVersion(c, stored, uid, version)
	}
	if err := checkVersion(c, stored, "", version); err != nil {
		return err
	}
	// The status subresource of a custom kind ignores the metadata.
	ignoresUID := c.Subresource == "status" && !builtin.Has(c.kind)
	if uid != "" && uid != stored.GetUID() && !ignoresUID {
		return c.invalid(field.Invalid(field.NewPath("metadata", "uid"), uid, "field is immutable"))
	}
	return nil
}

var errModified = errors.New(
	"the object has been modified; please apply your changes to the latest version and try again")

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
