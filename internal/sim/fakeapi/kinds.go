package fakeapi

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/sim/builtin"
)

// Kinds stands in for discovery. Every kind is served, whether or not the scheme has a type for it.
// Servers may share one.
type Kinds struct {
	meta.RESTMapper
	given, scheme *runtime.Scheme

	resources  sync.Map // of schema.GroupVersionResource to schema.GroupVersionKind
	namespaced sync.Map // of schema.GroupKind to bool
	managers   sync.Map // of a kind and subresource to its field managers
}

// NewKinds returns the kinds of given, which it does not change.
func NewKinds(given *runtime.Scheme) *Kinds {
	// A real client needs the options types in each group, which a scheme made for tests often lacks.
	complete, versions := runtime.NewScheme(), map[schema.GroupVersion]bool{}
	for kind, goType := range given.AllKnownTypes() {
		if kind.Version != runtime.APIVersionInternal {
			complete.AddKnownTypeWithName(kind, reflect.New(goType).Interface().(runtime.Object))
			versions[kind.GroupVersion()] = true
		}
	}
	for version := range versions {
		if !complete.Recognizes(version.WithKind("GetOptions")) || version == metav1.Unversioned {
			metav1.AddToGroupVersion(complete, version)
		}
	}
	return &Kinds{RESTMapper: testrestmapper.TestOnlyStaticRESTMapper(complete), given: given, scheme: complete}
}

// RESTMapping maps any kind whose version is given or known.
func (k *Kinds) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if len(versions) == 0 || versions[0] == "" {
		known, err := k.RESTMapper.RESTMapping(kind)
		if err != nil {
			return nil, err
		}
		versions = []string{known.GroupVersionKind.Version}
	}
	versioned := kind.WithVersion(versions[0])
	resource, _ := meta.UnsafeGuessKindToResource(versioned)
	k.resources.Store(resource, versioned)
	return &meta.RESTMapping{Resource: resource, GroupVersionKind: versioned, Scope: scope{k, versioned}}, nil
}

func (k *Kinds) kindOf(resource schema.GroupVersionResource) schema.GroupVersionKind {
	kind, _ := k.resources.Load(resource)
	return kind.(schema.GroupVersionKind) // a client maps a kind before it asks for it
}

// scope answers afresh each time, because a client keeps a mapping and the scope may be learnt later.
type scope struct {
	kinds *Kinds
	kind  schema.GroupVersionKind
}

func (s scope) Name() meta.RESTScopeName {
	if namespaced, known := s.kinds.knownScope(s.kind); namespaced || !known {
		return meta.RESTScopeNameNamespace
	}
	return meta.RESTScopeNameRoot
}

func (k *Kinds) knownScope(kind schema.GroupVersionKind) (namespaced, known bool) {
	if r, ok := builtin.ResourceOf(kind.GroupKind()); ok {
		return r.Namespaced, true
	}
	// These have clientsets of their own.
	if kind.Group == "apiextensions.k8s.io" || kind.Group == "apiregistration.k8s.io" {
		return false, true
	}
	learnt, known := k.namespaced.Load(kind.GroupKind())
	return learnt == true, known
}

// learnScope reports whether a kind is namespaced. The Go type of a custom kind does not say,
// so the first object that is named decides.
func (k *Kinds) learnScope(kind schema.GroupVersionKind, namespace string) bool {
	if namespaced, known := k.knownScope(kind); known {
		return namespaced
	}
	learnt, _ := k.namespaced.LoadOrStore(kind.GroupKind(), namespace != "")
	return learnt == true
}

// newTyped returns an empty object of the kind's Go type, or nil if it has none.
func (k *Kinds) newTyped(kind schema.GroupVersionKind) client.Object {
	for _, s := range []*runtime.Scheme{k.scheme, builtin.Scheme()} {
		made, _ := s.New(kind)
		_, isUnstructured := made.(runtime.Unstructured)
		if typed, ok := made.(client.Object); ok && !isUnstructured {
			return typed
		}
	}
	return nil
}

// Typed returns a copy of obj, in its Go type if it has one.
func (k *Kinds) Typed(obj *unstructured.Unstructured) client.Object {
	typed := k.newTyped(obj.GroupVersionKind())
	if typed == nil {
		return obj.DeepCopy()
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed); err != nil {
		return obj.DeepCopy()
	}
	return typed
}

// HasStatus reports whether the kind has a status, and so the subresource for it.
func (k *Kinds) HasStatus(kind schema.GroupVersionKind) bool { return k.hasField(kind, "status") }
