package fakeapi

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/condkit/condkit/internal/sim/builtin"
)

// api serves requests, as kube-apiserver does.
type api struct {
	kinds *Kinds
	store *store
	cache *cache

	given       map[types.UID]bool // the objects that a test has added
	templates   templates
	allocator   builtin.Allocator
	exchanges   map[Request]exchange
	unsupported error

	refusedNames int // how many objects with a generated name were invalid
}

func newAPI(kinds *Kinds, objects *store, reads *cache, written templates) *api {
	return &api{
		kinds: kinds, store: objects, cache: reads,
		templates: written,
		given:     map[types.UID]bool{},
		exchanges: map[Request]exchange{},
	}
}

// exchange is a request that left its object as it was, with the answer. Nearly all requests of an audit repeat
// an earlier one on an object that has not changed, and serving them again would take most of its time.
type exchange struct {
	call   *call
	stored *unstructured.Unstructured
	answer []byte
}

func (e exchange) repeats(c *call, stored *unstructured.Unstructured) bool {
	return e.stored == stored && e.call.kind == c.kind && e.call.contentType == c.contentType &&
		bytes.Equal(e.call.body, c.body) && reflect.DeepEqual(e.call.query, c.query)
}

// answer serves c, and encodes the result.
func (a *api) answer(c *call) ([]byte, error) {
	stored := a.store.objects[c.key()]
	// A token differs each time, and a stale read is not of what is stored.
	canRepeat := stored != nil && c.Verb != "create" && a.cache.stale == nil
	if last := a.exchanges[c.Request]; canRepeat && last.repeats(c, stored) {
		return last.answer, nil
	}
	before := len(a.store.changes)
	result, err := a.route(c)
	if slices.ContainsFunc(a.store.changes[before:], func(made Change) bool { return mayLeaveGarbage(a.store, made) }) {
		collectGarbage(a.store)
	}
	if err != nil {
		return nil, err
	}
	answer, err := json.Marshal(result)
	if canRepeat && err == nil && a.store.objects[c.key()] == stored {
		a.exchanges[c.Request] = exchange{c, stored, answer}
	}
	return answer, err
}

func (a *api) route(c *call) (any, error) {
	served, _ := builtin.ResourceOf(c.kind.GroupKind())
	lacksNamespace := served.Namespaced && c.Namespace == ""
	stored := a.store.objects[c.key()]
	isAction := c.Subresource != "" && c.Subresource != "status"
	if c.Verb == "get" && !isAction {
		stored = a.cache.read(c.key())
	}
	switch {
	case served.IsReview:
		return review(c, a.kinds)
	case lacksNamespace && c.Verb == "deletecollection":
		return nil, apierrors.NewMethodNotSupported(c.resource, c.Verb)
	case lacksNamespace && c.Verb != "list":
		return nil, genericRefusal(http.StatusNotFound, "")
	case c.Subresource == "status" && !a.kinds.HasStatus(c.kind), isAction && stored == nil:
		return nil, c.notFound()
	case isAction:
		return a.action(c, stored)
	case c.Verb == "list":
		return a.list(c)
	case c.Verb == "deletecollection":
		return a.deleteCollection(c)
	case c.Verb == "patch":
		return a.patch(c, stored)
	case c.Verb == "create":
		return a.create(c, c.body)
	case stored == nil && c.Verb == "update" && c.Subresource == "" && builtin.CreatesOnUpdate(c.kind):
		return a.create(c, c.body)
	case stored == nil:
		return nil, c.notFound()
	case c.Verb == "update":
		return a.update(c, stored, c.body)
	case c.Verb == "delete":
		return a.delete(c, stored)
	}
	return inVersion(stored, c.kind), nil
}

// cannot refuses a request that a real cluster may have served.
func (a *api) cannot(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	a.unsupported = cmp.Or(a.unsupported, err)
	return apierrors.NewBadRequest(err.Error())
}

// serverError is the answer for an error that the server has not foreseen. It has no reason.
func serverError(message string) error {
	status := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: message}
	return &apierrors.StatusError{ErrStatus: status}
}

// genericRefusal is the answer to a request that fails before it reaches an object.
func genericRefusal(code int, message string) error {
	return apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", message, 0, false)
}
