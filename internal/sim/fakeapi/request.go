package fakeapi

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Request says what a client asked for. The verbs are those of RBAC.
type Request struct {
	Verb, Group, Kind, Namespace, Name, Subresource string
}

// RequestFor returns the request with this verb that names obj.
func RequestFor(verb string, obj *unstructured.Unstructured) Request {
	k := keyOf(obj)
	return Request{Verb: verb, Group: k.kind.Group, Kind: k.kind.Kind, Namespace: k.Namespace, Name: k.Name}
}

func (r Request) key() key {
	return key{
		kind:           schema.GroupKind{Group: r.Group, Kind: r.Kind},
		NamespacedName: types.NamespacedName{Namespace: r.Namespace, Name: r.Name},
	}
}

// call is one HTTP request, decoded.
type call struct {
	origin
	kind        schema.GroupVersionKind
	resource    schema.GroupResource
	query       url.Values
	contentType string
	body        []byte
}

func (c *call) isApply() bool { return types.PatchType(c.contentType) == types.ApplyPatchType }

// defaultManager is what the server makes of client-go's User-Agent: the name of the program.
var defaultManager = filepath.Base(os.Args[0])

// manager returns the name under which managedFields records the call.
func (c *call) manager() string { return cmp.Or(c.query.Get("fieldManager"), defaultManager) }

func (c *call) notFound() error { return apierrors.NewNotFound(c.resource, c.Name) }

func (c *call) invalid(faults ...*field.Error) error {
	return apierrors.NewInvalid(c.kind.GroupKind(), c.Name, faults)
}

var verbs = map[string]string{"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}

func parse(r *http.Request, kinds *Kinds) (*call, error) {
	c := &call{query: r.URL.Query(), contentType: r.Header.Get("Content-Type")}
	c.dryRun = c.query.Get("dryRun") != ""
	var err error
	if r.Body != nil {
		c.body, err = io.ReadAll(r.Body)
		err = errors.Join(err, r.Body.Close())
	}
	if err := cmp.Or(err, r.Context().Err()); err != nil {
		return nil, err
	}

	// The path is /apis/GROUP/VERSION[/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE]].
	// For the core group it starts with /api/v1.
	path := strings.Split(strings.Replace(r.URL.Path, "/api/v1/", "/apis//v1/", 1), "/")
	version := schema.GroupVersion{Group: path[2], Version: path[3]}
	path = path[4:]
	if len(path) > 2 && path[0] == "namespaces" && path[2] != "status" && path[2] != "finalize" {
		c.Namespace, path = path[1], path[2:]
	}
	path = append(path, "", "")
	resource := version.WithResource(path[0])
	c.kind, c.resource = kinds.kindOf(resource), resource.GroupResource()
	c.Group, c.Kind = c.kind.Group, c.kind.Kind
	c.Name, c.Subresource = path[1], path[2]

	c.Verb = verbs[r.Method]
	switch {
	case c.Name != "":
	case c.Verb == "get":
		c.Verb = "list"
	case c.Verb == "delete":
		c.Verb = "deletecollection"
	case c.Verb == "create":
		var sent struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
		}
		err = json.Unmarshal(c.body, &sent)
		c.Name = cmp.Or(sent.Metadata.Name, sent.Metadata.GenerateName)
	}
	return c, err
}
