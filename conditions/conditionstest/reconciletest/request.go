package reconciletest

import (
	"cmp"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/sim/fakeapi"
)

// Request is something that the reconciler asks of the API server, or of a [Service].
// For a call of a service, Verb is the operation, Group is "outside", and Kind is the service's name.
type Request struct {
	// Verb is get, list, create, update, patch, delete or deletecollection. An apply is a patch.
	Verb string
	// Group is empty for the core group.
	Group, Kind string
	// Name is empty for a list. For a new object without a name, it is the generateName.
	Namespace, Name string
	// Subresource is empty, or one such as "status".
	Subresource string
}

// String returns text such as "get Secret shop/credentials".
func (r Request) String() string { return r.Verb + " " + r.describe(r.Subresource) }

// target returns text such as "Secret shop/credentials".
func (r Request) target() string { return r.describe("") }

func (r Request) describe(subresource string) string {
	text := r.Kind
	if subresource != "" {
		text += "/" + subresource
	}
	switch {
	case r.Name != "":
		return text + " " + path.Join(r.Namespace, r.Name)
	case r.Namespace != "":
		return text + " in " + r.Namespace
	}
	return text
}

// requestFor returns the request that reads obj.
func requestFor(obj *unstructured.Unstructured) Request {
	return Request(fakeapi.RequestFor("get", obj))
}

// concerns reports whether r and other name one object.
func (r Request) concerns(other Request) bool {
	r.Verb, r.Subresource = other.Verb, other.Subresource
	return r == other
}

// covers reports whether other names the object that r names, or one that r lists.
func (r Request) covers(other Request) bool {
	if r.Name == "" {
		r.Name, r.Namespace = other.Name, cmp.Or(r.Namespace, other.Namespace)
	}
	return r.concerns(other)
}

func (r Request) reaches(obj *unstructured.Unstructured) bool { return r.covers(requestFor(obj)) }

// isAboutEvents reports whether r reads or records Events. By convention those are best effort, and wake nobody.
func (r Request) isAboutEvents() bool {
	return r.Kind == "Event" && slices.Contains([]string{"", "events.k8s.io"}, r.Group)
}

// among returns the objects that r reaches.
func (r Request) among(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(objects), func(obj *unstructured.Unstructured) bool { return !r.reaches(obj) })
}

func (r Request) isRead() bool { return !r.isCall() && (r.Verb == "get" || r.Verb == "list") }

func (r Request) isEdit() bool { return !r.isCall() && (r.Verb == "update" || r.Verb == "patch") }

func (r Request) isCall() bool { return r.Group == outside }
