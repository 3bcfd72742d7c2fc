package fakeapi

import (
	"maps"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kinds stands in for discovery. Every kind is served, whether or not the scheme has a type for it.
// Servers may share one.
type Kinds struct {
	meta.RESTMapper
	given, scheme *runtime.Scheme

	resources  sync.Map // of schema.GroupVersionResource to schema.GroupVersionKind
	namespaced sync.Map // of schema.GroupKind to bool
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
	namespaced, learnt := s.kinds.namespaced.Load(s.kind.GroupKind())
	if !learnt {
		namespaced = !s.kinds.isKnownGlobal(s.kind)
	}
	if namespaced.(bool) {
		return meta.RESTScopeNameNamespace
	}
	return meta.RESTScopeNameRoot
}

// learnScope reports whether a kind is namespaced. A Go type does not say, so the first object that is named decides.
func (k *Kinds) learnScope(kind schema.GroupVersionKind, namespace string) bool {
	namespaced, learnt := k.namespaced.Load(kind.GroupKind())
	if !learnt {
		namespaced, _ = k.namespaced.LoadOrStore(kind.GroupKind(), namespace != "" && !k.isKnownGlobal(kind))
	}
	return namespaced.(bool)
}

func (k *Kinds) isKnownGlobal(kind schema.GroupVersionKind) bool {
	mapping, err := k.RESTMapper.RESTMapping(kind.GroupKind(), kind.Version)
	return err == nil && mapping.Scope.Name() == meta.RESTScopeNameRoot
}

func isBuiltIn(kind schema.GroupVersionKind) bool { return builtIn().Recognizes(kind) }

// builtIn is not client-go's own scheme, to which many programs add their types.
var builtIn = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	_ = scheme.AddToScheme(s) // client-go does the same when it is loaded, and panics on an error
	return s
})

// newTyped returns an empty object of the kind's Go type, or nil if it has none.
func (k *Kinds) newTyped(kind schema.GroupVersionKind) client.Object {
	for _, s := range []*runtime.Scheme{k.scheme, builtIn()} {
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
	if typed == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed) != nil {
		return obj.DeepCopy()
	}
	return typed
}

func (k *Kinds) hasStatus(kind schema.GroupVersionKind) bool { return k.hasField(kind, "status") }

// hasField reports whether the kind's Go type has a field at this JSON path. A kind without a type may have any.
func (k *Kinds) hasField(kind schema.GroupVersionKind, path ...string) bool {
	typed := k.newTyped(kind)
	if typed == nil {
		return true
	}
	var fields strategicpatch.LookupPatchMeta
	fields, err := strategicpatch.NewPatchMetaFromStruct(typed)
	for i := 0; i < len(path) && err == nil; i++ {
		fields, _, err = fields.LookupPatchMetadataForStruct(path[i])
	}
	return err == nil
}

// decode returns the object in data in the form in which it would be stored.
func (k *Kinds) decode(c *call, data []byte) (*unstructured.Unstructured, error) {
	var err error
	typed := k.newTyped(c.kind)
	if typed != nil {
		err = json.Unmarshal(data, typed)
	}
	if err == nil && isBuiltIn(c.kind) {
		foldStringData(typed)
		data, err = json.Marshal(typed)
	}
	obj := &unstructured.Unstructured{}
	if err == nil {
		err = json.Unmarshal(data, &obj.Object)
	}
	if err != nil {
		return nil, invalid(c, field.TypeInvalid(field.NewPath("<object>"), field.OmitValueType{}, err.Error()))
	}
	dropNulls(obj.Object)
	if metadataOf(obj) == nil {
		return nil, apierrors.NewBadRequest("the object has no metadata")
	}
	if c.Verb != "create" && obj.GetName() != c.Name {
		return nil, apierrors.NewBadRequest("the name of the object does not match the name on the URL")
	}
	maps.DeleteFunc(metadataOf(obj), func(_ string, value any) bool { return isEmpty(value) })
	obj.SetGroupVersionKind(c.kind)
	obj.SetNamespace(c.Namespace)
	return obj, nil
}

// foldStringData moves a Secret's stringData, which can only be written, into its data.
func foldStringData(obj client.Object) {
	secret, ok := obj.(*corev1.Secret)
	if !ok {
		return
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for name, value := range secret.StringData {
		secret.Data[name] = []byte(value)
	}
	secret.StringData = nil
}

func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			if dropNulls(inner); inner == nil {
				delete(value, name)
			}
		}
	case []any:
		for _, entry := range value {
			dropNulls(entry)
		}
	}
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return false
}
