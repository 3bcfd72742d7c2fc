package rollout

import (
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/reasons"
)

// Empty returns an empty object of a kind that the checks for workloads know, or nil.
func Empty(kind string) metav1.Object {
	switch kind {
	case "Deployment":
		return &appsv1.Deployment{}
	case "StatefulSet":
		return &appsv1.StatefulSet{}
	case "DaemonSet":
		return &appsv1.DaemonSet{}
	case "ReplicaSet":
		return &appsv1.ReplicaSet{}
	case "Job":
		return &batchv1.Job{}
	case "Pod":
		return &corev1.Pod{}
	case "PersistentVolumeClaim":
		return &corev1.PersistentVolumeClaim{}
	}
	return nil
}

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
	kind := u.GetObjectKind().GroupVersionKind()
	typed := Empty(kind.Kind)
	// A custom resource can have the same kind, but its group has a dot.
	if typed == nil || kind.Version != "v1" || strings.Contains(kind.Group, ".") {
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
	return obj.GetName() == "" && obj.GetGeneration() == 0 && v.FieldByName("Spec").IsZero() &&
		v.FieldByName("Status").IsZero()
}
