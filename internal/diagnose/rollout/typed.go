package rollout

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/reasons"
)

// Typed converts an Unstructured workload, pod or claim, and returns any other
// object as it is. Its errors call the object name.
func Typed(obj metav1.Object, name string) (metav1.Object, error) {
	if access.IsNil(obj) {
		return nil, reasons.NotFound.Errorf("%s does not exist", name)
	}
	u, ok := obj.(runtime.Unstructured)
	if !ok {
		return obj, nil
	}
	var typed metav1.Object
	switch u.GetObjectKind().GroupVersionKind() {
	case appsv1.SchemeGroupVersion.WithKind("Deployment"):
		typed = &appsv1.Deployment{}
	case appsv1.SchemeGroupVersion.WithKind("DaemonSet"):
		typed = &appsv1.DaemonSet{}
	case appsv1.SchemeGroupVersion.WithKind("StatefulSet"):
		typed = &appsv1.StatefulSet{}
	case appsv1.SchemeGroupVersion.WithKind("ReplicaSet"):
		typed = &appsv1.ReplicaSet{}
	case batchv1.SchemeGroupVersion.WithKind("Job"):
		typed = &batchv1.Job{}
	case corev1.SchemeGroupVersion.WithKind("Pod"):
		typed = &corev1.Pod{}
	case corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"):
		typed = &corev1.PersistentVolumeClaim{}
	default:
		return obj, nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.UnstructuredContent(), typed); err != nil {
		return nil, reasons.ObservationFailed.Errorf("cannot read %s: %w", name, err)
	}
	return typed, nil
}

// Blank reports whether a typed workload, pod or claim is what a failed Get
// leaves behind. A test's fixture may lack a name too, but it has a spec or a status.
func Blank(obj metav1.Object) bool {
	v := reflect.ValueOf(obj).Elem()
	return obj.GetName() == "" && obj.GetGeneration() == 0 && v.FieldByName("Spec").IsZero() && v.FieldByName("Status").IsZero()
}
