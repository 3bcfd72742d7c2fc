package builtin

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// PrepareNew sets what the server chooses for a new object, which has its defaults, its name and its UID.
// It reports whether the kind has anything of that sort.
func PrepareNew(obj runtime.Object, from *Allocator) bool {
	switch obj := obj.(type) {
	case *corev1.Service:
		allocate(&obj.Spec, from)
	case *corev1.Pod:
		admitPod(&obj.Spec)
	case *corev1.Namespace:
		metav1.SetMetaDataLabel(&obj.ObjectMeta, corev1.LabelMetadataName, obj.Name)
		obj.Spec.Finalizers = []corev1.FinalizerName{corev1.FinalizerKubernetes}
	case *batchv1.Job:
		generateSelector(obj)
	case *appsv1.DaemonSet:
		metav1.SetMetaDataAnnotation(&obj.ObjectMeta, appsv1.DeprecatedTemplateGeneration, "1")
	default:
		return false
	}
	return true
}

// PrepareUpdate is PrepareNew for an object that replaces old, which has the same type.
func PrepareUpdate(obj, old runtime.Object, from *Allocator) bool {
	switch obj := obj.(type) {
	case *corev1.Service:
		keepAllocated(&obj.Spec, &old.(*corev1.Service).Spec)
		allocate(&obj.Spec, from)
		if obj.Spec.Type != old.(*corev1.Service).Spec.Type && obj.Spec.Type != corev1.ServiceTypeLoadBalancer {
			obj.Status.LoadBalancer = corev1.LoadBalancerStatus{}
		}
	case *corev1.Namespace:
		obj.Spec.Finalizers = old.(*corev1.Namespace).Spec.Finalizers
	case *appsv1.DaemonSet:
		was := old.(*appsv1.DaemonSet)
		generation, _ := strconv.Atoi(was.Annotations[appsv1.DeprecatedTemplateGeneration]) // the server has written it
		if !equality.Semantic.DeepEqual(obj.Spec.Template, was.Spec.Template) {
			generation++
		}
		metav1.SetMetaDataAnnotation(&obj.ObjectMeta, appsv1.DeprecatedTemplateGeneration, strconv.Itoa(generation))
	default:
		return false
	}
	return true
}

var firstPhases = map[string]string{
	"Pod": "Pending", "PersistentVolumeClaim": "Pending", "PersistentVolume": "Pending", "Namespace": "Active",
}

// FirstStatus returns the status of a new object, or nil if it has none.
func FirstStatus(kind schema.GroupVersionKind) any {
	if phase, ok := firstPhases[kind.GroupKind().String()]; ok {
		return map[string]any{"phase": phase}
	}
	empty, err := Scheme().New(kind)
	if err != nil {
		return nil
	}
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(empty) // every built-in type converts
	return content["status"]
}
