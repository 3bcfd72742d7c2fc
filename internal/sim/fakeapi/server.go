// Package fakeapi is an API server in memory, for controller-runtime's real client. It opens no socket.
//
// A test of status behaviour needs what controller-runtime's fake client leaves out: generations, UIDs,
// creation times, and a write that changes nothing leaving the resourceVersion alone. Working below the
// client also covers the methods that each release of controller-runtime adds.
//
// It also plays the garbage collector after each request and, when asked, the controllers of workloads. So when a
// client creates a Deployment, [Server.RollOut] gives it ready pods, and when the client deletes it, the pods go too.
package fakeapi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Request says what a client asked for. The verbs are those of RBAC.
type Request struct {
	Verb, Group, Kind, Namespace, Name, Subresource string
}

// Change is a write that altered what is stored. Before is nil for a new object, and After for one that is gone.
// Neither may be modified.
type Change struct {
	Request       Request
	Before, After *unstructured.Unstructured
	// ByCluster marks what no client has asked for, such as the work of the garbage collector.
	ByCluster bool
}

// Server stores objects. It is safe for concurrent use.
type Server struct {
	kinds *Kinds
	clock clock.PassiveClock

	mu          sync.Mutex
	objects     map[key]*unstructured.Unstructured // replaced, never modified
	applied     map[applier]map[string]any
	indexes     map[index]client.IndexerFunc
	deleted     map[types.UID]bool                 // the objects that are gone, or are being deleted
	rolledOut   map[key]*unstructured.Unstructured // each workload as RollOut has left it
	madeFor     map[key]key                        // the workload of each pod that RollOut has made
	stale       *unstructured.Unstructured
	exchanges   map[Request]exchange
	decoded     map[key]decoded
	version     int
	created     int
	changes     []Change
	unsupported error
}

type object = map[string]any

type key struct {
	kind schema.GroupKind
	types.NamespacedName
}

// call is one HTTP request, decoded.
type call struct {
	Request
	kind        schema.GroupVersionKind
	resource    schema.GroupResource
	query       url.Values
	contentType string
	body        []byte
	byCluster   bool
}

// byCluster returns the call with which the cluster itself changes obj.
func byCluster(verb string, obj *unstructured.Unstructured) *call {
	return &call{Request: RequestFor(verb, obj), byCluster: true}
}

// RequestFor returns the request with this verb that names obj.
func RequestFor(verb string, obj *unstructured.Unstructured) Request {
	k := keyOf(obj)
	return Request{Verb: verb, Group: k.kind.Group, Kind: k.kind.Kind, Namespace: k.Namespace, Name: k.Name}
}

func (c *call) isDryRun() bool { return c.query.Get("dryRun") != "" }

func (r Request) key() key {
	return key{schema.GroupKind{Group: r.Group, Kind: r.Kind}, types.NamespacedName{Namespace: r.Namespace, Name: r.Name}}
}

// New returns an empty server that stamps objects with the time of c.
func New(kinds *Kinds, c clock.PassiveClock) *Server {
	return &Server{
		kinds: kinds, clock: c,
		objects:   map[key]*unstructured.Unstructured{},
		applied:   map[applier]map[string]any{},
		indexes:   map[index]client.IndexerFunc{},
		deleted:   map[types.UID]bool{},
		rolledOut: map[key]*unstructured.Unstructured{},
		madeFor:   map[key]key{},
		exchanges: map[Request]exchange{},
		decoded:   map[key]decoded{},
	}
}

// TakeChanges returns the changes since it was last called.
func (s *Server) TakeChanges() []Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	changes := s.changes
	s.changes = nil
	return changes
}

// Changes returns what TakeChanges would, and leaves it there.
func (s *Server) Changes() []Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changes
}

// Unsupported describes the first request that a real cluster may have served and this server could not.
func (s *Server) Unsupported() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unsupported
}

func (s *Server) cannot(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	s.unsupported = cmp.Or(s.unsupported, err)
	return apierrors.NewBadRequest(err.Error())
}

// transport serves one client. An error from intercept is the answer to the request.
type transport struct {
	server    *Server
	intercept func(Request) error
}

// verdictKey holds, in a context, what intercept has already said of the request.
type verdictKey struct{}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	c, err := t.server.parse(r)
	if err != nil {
		return nil, err
	}
	var body []byte
	if verdict, decided := r.Context().Value(verdictKey{}).(*error); decided {
		err = *verdict
	} else {
		err = t.intercept(c.Request)
	}
	if err == nil {
		body, err = t.server.answer(c)
	}
	code := http.StatusOK
	if err != nil {
		var refusal apierrors.APIStatus
		if !errors.As(err, &refusal) {
			return nil, err // as a broken connection would
		}
		status := refusal.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		code = int(cmp.Or(status.Code, http.StatusInternalServerError))
		if body, err = json.Marshal(status); err != nil {
			return nil, err
		}
	}
	header := http.Header{"Content-Type": {runtime.ContentTypeJSON}}
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(bytes.NewReader(body)), Request: r}, nil
}

func (s *Server) parse(r *http.Request) (*call, error) {
	c := &call{query: r.URL.Query(), contentType: r.Header.Get("Content-Type")}
	var err error
	if r.Body != nil {
		c.body, err = io.ReadAll(r.Body)
		err = errors.Join(err, r.Body.Close())
	}
	if err = cmp.Or(err, r.Context().Err()); err != nil {
		return nil, err
	}

	// The path is /apis/GROUP/VERSION[/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE]], or /api/v1/… for the core group.
	path := strings.Split(strings.Replace(r.URL.Path, "/api/v1/", "/apis//v1/", 1), "/")
	version, path := schema.GroupVersion{Group: path[2], Version: path[3]}, path[4:]
	if len(path) > 2 && path[0] == "namespaces" && path[2] != "status" && path[2] != "finalize" {
		c.Namespace, path = path[1], path[2:]
	}
	path = append(path, "", "")
	resource := version.WithResource(path[0])
	c.kind, c.resource = s.kinds.kindOf(resource), resource.GroupResource()
	c.Group, c.Kind, c.Name, c.Subresource = c.kind.Group, c.kind.Kind, path[1], path[2]

	c.Verb = map[string]string{"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}[r.Method]
	switch {
	case c.Name != "":
	case c.Verb == "get":
		c.Verb = "list"
	case c.Verb == "delete":
		c.Verb = "deletecollection"
	case c.Verb == "create":
		var sent metav1.PartialObjectMetadata
		err = json.Unmarshal(c.body, &sent)
		c.Name = cmp.Or(sent.Name, sent.GenerateName)
	}
	return c, err
}

func (s *Server) serve(c *call) (any, error) {
	before := len(s.changes)
	answer, err := s.route(c)
	if len(s.changes) > before {
		s.collect()
	}
	return answer, err
}

func (s *Server) route(c *call) (any, error) {
	served := resources()[c.key().kind]
	switch {
	case served.isReview:
		return review(c, s.kinds)
	case served.namespaced && c.Namespace == "" && c.Verb == "deletecollection":
		return nil, apierrors.NewMethodNotSupported(c.resource, c.Verb)
	case served.namespaced && c.Namespace == "" && c.Verb != "list":
		return nil, apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)
	case c.Subresource == "status" && !s.kinds.HasStatus(c.kind):
		return nil, apierrors.NewNotFound(c.resource, c.Name)
	case c.Subresource != "" && c.Subresource != "status":
		if stored := s.objects[c.key()]; stored != nil {
			return s.action(c, stored)
		}
		return nil, apierrors.NewNotFound(c.resource, c.Name)
	case c.Verb == "list":
		return s.list(c)
	case c.Verb == "deletecollection":
		return s.deleteCollection(c)
	case c.Verb == "patch":
		return s.patch(c)
	case c.Verb == "create":
		return s.create(c, c.body)
	}
	stored := s.objects[c.key()]
	if c.Verb == "get" {
		stored = s.read(c.key())
	}
	switch {
	case stored == nil:
		return nil, apierrors.NewNotFound(c.resource, c.Name)
	case c.Verb == "update":
		return s.update(c, stored, c.body)
	case c.Verb == "delete":
		return s.delete(c, stored)
	}
	return inVersion(stored, c.kind), nil
}

// inVersion relabels obj. As for a CRD without a conversion webhook, no field is converted.
func inVersion(obj *unstructured.Unstructured, kind schema.GroupVersionKind) *unstructured.Unstructured {
	if obj.GroupVersionKind() != kind {
		obj = obj.DeepCopy()
		obj.SetGroupVersionKind(kind)
	}
	return obj
}
