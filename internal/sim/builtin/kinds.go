// Package builtin holds what kube-apiserver does differently for one of its own kinds than for another,
// as of Kubernetes 1.34. Package fakeapi does what is the same for all kinds, and tests both against a real server.
package builtin

import (
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// Has reports whether Kubernetes itself defines the kind.
func Has(kind schema.GroupVersionKind) bool { return Scheme().Recognizes(kind) }

// Scheme returns the built-in kinds. It is not client-go's own scheme, to which many programs add their types.
var Scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	_ = scheme.AddToScheme(s) // client-go does the same when it is loaded, and panics on an error
	return s
})

// Resource says how a built-in kind is served.
type Resource struct {
	Namespaced bool
	// IsReview marks a question to the server, which is answered and not stored.
	IsReview bool
}

// ResourceOf returns how a kind is served, and whether it is built in.
func ResourceOf(kind schema.GroupKind) (Resource, bool) {
	r, ok := resources()[kind]
	return r, ok
}

// resources are read from the methods of client-go's clientset, so that they are right for whichever version is linked.
// Pods(namespace) takes a namespace and Nodes() does not, and a review has Create but no Get.
var resources = sync.OnceValue(func() map[schema.GroupKind]Resource {
	all := map[schema.GroupKind]Resource{}
	for _, group := range methodsOf(reflect.TypeFor[kubernetes.Interface]()) {
		for _, getter := range methodsOf(group.Out(0)) {
			verbs := methodsOf(getter.Out(0))
			if verbs["Create"] == nil {
				continue
			}
			example := reflect.New(verbs["Create"].Out(0).Elem()).Interface().(runtime.Object)
			kinds, _, _ := Scheme().ObjectKinds(example)
			for _, kind := range kinds {
				all[kind.GroupKind()] = Resource{Namespaced: getter.NumIn() == 1, IsReview: verbs["Get"] == nil}
			}
		}
	}
	return all
})

func methodsOf(t reflect.Type) map[string]reflect.Type {
	methods := map[string]reflect.Type{}
	for i := range t.NumMethod() {
		methods[t.Method(i).Name] = t.Method(i).Type
	}
	return methods
}

// These groups and kinds count generations.
var (
	groupsWithGenerations = []string{"admissionregistration.k8s.io", "batch", "flowcontrol.apiserver.k8s.io"}
	kindsWithGenerations  = []string{
		"CSIDriver", "DaemonSet", "Deployment", "DeviceClass", "DeviceTaintRule", "EndpointSlice", "Ingress",
		"IngressClass", "NetworkPolicy", "Pod", "PodDisruptionBudget", "PodTemplate", "ReplicaSet",
		"ReplicationController", "ResourceSlice", "StatefulSet",
	}
)

// CountsGenerations reports whether an edit of the spec raises metadata.generation. It does for every custom kind.
func CountsGenerations(kind schema.GroupVersionKind) bool {
	return !Has(kind) ||
		slices.Contains(groupsWithGenerations, kind.Group) ||
		slices.Contains(kindsWithGenerations, kind.Kind)
}

// FirstGeneration returns the generation of a new object.
func FirstGeneration(kind schema.GroupVersionKind) int64 {
	switch name := kind.GroupKind().String(); {
	case name == "CSIDriver.storage.k8s.io":
		return 0
	case name == "PriorityClass.scheduling.k8s.io", CountsGenerations(kind):
		return 1
	}
	return 0
}

// SpecOf returns the fields whose change makes a new generation.
func SpecOf(obj *unstructured.Unstructured) map[string]any {
	spec := jsontree.Without(obj.Object, "metadata", "status")
	metadata := jsontree.AsObject(obj.Object["metadata"])
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps":
		spec["metadata"] = metadata["annotations"]
	case "EndpointSlice.discovery.k8s.io":
		spec["metadata"] = metadata["labels"]
	}
	return spec
}

// These groups and kinds refuse an update that names no resourceVersion, as every custom kind does.
var (
	groupsThatNeedVersions = []string{"admissionregistration.k8s.io", "coordination.k8s.io", "node.k8s.io", "policy"}
	kindsThatNeedVersions  = []string{"CSIDriver", "CSINode", "VolumeAttachment"}
)

// NeedsVersion reports whether an update must name a resourceVersion.
func NeedsVersion(kind schema.GroupVersionKind) bool {
	return !Has(kind) ||
		slices.Contains(groupsThatNeedVersions, kind.Group) ||
		slices.Contains(kindsThatNeedVersions, kind.Kind)
}

var kindsCreatedOnUpdate = []string{
	"ClusterRole", "ClusterRoleBinding", "Endpoints", "Event", "Lease", "LimitRange", "Role", "RoleBinding", "Service",
}

// CreatesOnUpdate reports whether an update of an object that does not exist creates it.
func CreatesOnUpdate(kind schema.GroupVersionKind) bool {
	return Has(kind) && slices.Contains(kindsCreatedOnUpdate, kind.Kind)
}

// MetadataInStatus returns the fields of the metadata that a write of the status subresource stores too.
func MetadataInStatus(kind schema.GroupVersionKind) []string {
	switch {
	case !Has(kind):
		return nil
	case kind.Kind == "Deployment":
		return []string{"annotations", "finalizers"}
	}
	return []string{"annotations", "finalizers", "labels"}
}
