package fakeapi

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file holds what the real server does differently for one built-in kind than for another.

// IsBuiltIn reports whether Kubernetes itself defines the kind.
func IsBuiltIn(kind schema.GroupVersionKind) bool { return builtIn().Recognizes(kind) }

// builtIn is not client-go's own scheme, to which many programs add their types.
var builtIn = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	_ = scheme.AddToScheme(s) // client-go does the same when it is loaded, and panics on an error
	return s
})

// resource says how a built-in kind is served.
type resource struct {
	namespaced bool
	// isReview marks a question to the server, which is answered and not stored.
	isReview bool
}

// resources are read from the methods of client-go's clientset, so that they are right for whichever version is linked.
// Pods(namespace) takes a namespace and Nodes() does not, and a review has Create but no Get.
var resources = sync.OnceValue(func() map[schema.GroupKind]resource {
	all := map[schema.GroupKind]resource{}
	for _, group := range methodsOf(reflect.TypeFor[kubernetes.Interface]()) {
		for _, getter := range methodsOf(group.Out(0)) {
			verbs := methodsOf(getter.Out(0))
			if verbs["Create"] == nil {
				continue
			}
			kinds, _, _ := builtIn().ObjectKinds(reflect.New(verbs["Create"].Out(0).Elem()).Interface().(runtime.Object))
			for _, kind := range kinds {
				all[kind.GroupKind()] = resource{namespaced: getter.NumIn() == 1, isReview: verbs["Get"] == nil}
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

// These built-in groups and kinds count generations, as Kubernetes 1.34 does.
var (
	groupsWithGenerations = []string{"admissionregistration.k8s.io", "batch", "flowcontrol.apiserver.k8s.io"}
	kindsWithGenerations  = []string{
		"CSIDriver", "DaemonSet", "Deployment", "DeviceClass", "DeviceTaintRule", "EndpointSlice", "Ingress", "IngressClass", "NetworkPolicy",
		"Pod", "PodDisruptionBudget", "PodTemplate", "ReplicaSet", "ReplicationController", "ResourceSlice", "StatefulSet",
	}
)

// CountsGenerations reports whether an edit of the spec raises metadata.generation.
func CountsGenerations(kind schema.GroupVersionKind) bool {
	return !IsBuiltIn(kind) || slices.Contains(groupsWithGenerations, kind.Group) || slices.Contains(kindsWithGenerations, kind.Kind)
}

func firstGeneration(kind schema.GroupVersionKind) int64 {
	switch name := kind.GroupKind().String(); {
	case name == "CSIDriver.storage.k8s.io":
		return 0
	case name == "PriorityClass.scheduling.k8s.io", CountsGenerations(kind):
		return 1
	}
	return 0
}

// specOf returns the fields whose change makes a new generation.
func specOf(obj *unstructured.Unstructured) map[string]any {
	spec := maps.Clone(obj.Object)
	copyFields(spec, nil, "metadata", "status")
	switch keyOf(obj).kind.String() {
	case "Deployment.apps":
		spec["metadata"] = metadataOf(obj)["annotations"]
	case "EndpointSlice.discovery.k8s.io":
		spec["metadata"] = metadataOf(obj)["labels"]
	}
	return spec
}

// nameRule returns the check of a kind's names. Where the rule is not known, any name passes.
func nameRule(kind schema.GroupKind) validation.ValidateNameFunc {
	switch {
	case kind.String() == "Service":
		return validation.NameIsDNS1035Label
	case kind.String() == "Namespace", kind.String() == "StatefulSet.apps":
		return validation.NameIsDNSLabel
	case kind.String() != "Event" && slices.Contains([]string{"", "apps", "batch"}, kind.Group):
		return validation.NameIsDNSSubdomain
	}
	return func(string, bool) []string { return nil }
}

// defaultCounts are the counts in a spec that a reconciler may read through a pointer without a check for nil.
var defaultCounts = map[string]map[string]int64{
	"Deployment.apps": {"replicas": 1}, "StatefulSet.apps": {"replicas": 1}, "ReplicaSet.apps": {"replicas": 1},
	"Job.batch": {"completions": 1, "parallelism": 1, "backoffLimit": 6},
}

func setDefaultCounts(obj *unstructured.Unstructured) {
	spec, _ := obj.Object["spec"].(map[string]any)
	// A Job with a parallelism and no completions works off a queue.
	isQueue := spec["parallelism"] != nil
	for name, count := range defaultCounts[keyOf(obj).kind.String()] {
		if spec != nil && spec[name] == nil && (name != "completions" || !isQueue) {
			spec[name] = count
		}
	}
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
