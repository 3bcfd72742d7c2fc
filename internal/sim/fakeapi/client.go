package fakeapi

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Client returns a client of s that is also a client.FieldIndexer. intercept, if not nil, sees each request first.
// An API status that it returns is the server's answer, and any other error is the connection's.
func (s *Server) Client(intercept func(Request) error) (client.Client, error) {
	if intercept == nil {
		intercept = func(Request) error { return nil }
	}
	config := &rest.Config{Host: "http://simulation.invalid", QPS: -1, WarningHandler: rest.NoWarnings{}}
	config.ContentType = runtime.ContentTypeJSON
	direct, err := client.New(config, client.Options{
		HTTPClient: &http.Client{Transport: transport{s, intercept}},
		Scheme:     s.api.kinds.scheme,
		Mapper:     s.api.kinds,
	})
	return &managerClient{direct, s, s.api.kinds, intercept}, err
}

// ServerOf returns the server of a client that [Server.Client] has made, and otherwise nil.
func ServerOf(c client.Client) *Server {
	if own, ok := c.(*managerClient); ok {
		return own.server
	}
	return nil
}

// managerClient adds what a manager's cache gives its client: indexes, and the kind on each typed object that is read.
// It also shows the server each kind's scope.
type managerClient struct {
	client.Client
	server    *Server
	kinds     *Kinds
	intercept func(Request) error
}

func (c *managerClient) Scheme() *runtime.Scheme { return c.kinds.given }

func (c *managerClient) learnScope(obj client.Object, namespace string) {
	if kind, err := c.GroupVersionKindFor(obj); err == nil {
		c.kinds.learnScope(kind, namespace)
	}
}

func (c *managerClient) Get(
	ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption,
) error {
	kind, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return err
	}
	namespaced := key.Name != "" && c.kinds.learnScope(kind, key.Namespace)
	_, isUnstructured := obj.(runtime.Unstructured)
	isTyped := !isUnstructured && reflect.TypeOf(obj).Elem() == c.kinds.scheme.AllKnownTypes()[kind]
	if isTyped && namespaced && key.Namespace != "" && ctx.Err() == nil {
		r := Request{Verb: "get", Group: kind.Group, Kind: kind.Kind, Namespace: key.Namespace, Name: key.Name}
		verdict := c.intercept(r)
		if verdict == nil {
			c.server.mu.Lock()
			copied := c.server.cache.copyInto(obj, kind, r.key())
			c.server.mu.Unlock()
			if copied {
				return nil
			}
		}
		ctx = context.WithValue(ctx, verdictKey{}, &verdict)
	}
	if err := c.Client.Get(ctx, key, obj, opts...); err != nil {
		return err
	}
	obj.GetObjectKind().SetGroupVersionKind(kind)
	return nil
}

func (c *managerClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	kind, err := c.GroupVersionKindFor(list)
	if err != nil {
		return err
	}
	if err := c.Client.List(ctx, list, opts...); err != nil {
		return err
	}
	// A cache serves no pages.
	options := (&client.ListOptions{}).ApplyOptions(opts)
	if options.Limit == 0 && options.Continue == "" {
		c.server.mu.Lock()
		defer c.server.mu.Unlock()
		if err := c.server.cache.shuffle(list); err != nil {
			return err
		}
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	return meta.EachListItem(list, func(item runtime.Object) error {
		item.GetObjectKind().SetGroupVersionKind(kind)
		return nil
	})
}

func (c *managerClient) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	c.learnScope(obj, obj.GetNamespace())
	return c.Client.Create(ctx, obj, opts...)
}

func (c *managerClient) Patch(
	ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption,
) error {
	c.learnScope(obj, obj.GetNamespace())
	return c.Client.Patch(ctx, obj, patch, opts...)
}

func (c *managerClient) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	c.learnScope(obj, obj.GetNamespace())
	return c.Client.Delete(ctx, obj, opts...)
}

func (c *managerClient) IndexField(
	_ context.Context, obj client.Object, field string, extract client.IndexerFunc,
) error {
	kind, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return err
	}
	_, wantsUnstructured := obj.(runtime.Unstructured)
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.server.cache.indexes[index{kind.GroupKind(), field}] = func(stored client.Object) []string {
		if wantsUnstructured {
			return extract(stored)
		}
		return extract(c.kinds.Typed(stored.(*unstructured.Unstructured)))
	}
	return nil
}
