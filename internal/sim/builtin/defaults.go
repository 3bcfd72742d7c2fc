package builtin

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Default fills in the fields that the server sets when it decodes an object.
func Default(obj runtime.Object) {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		fillPointer(&obj.Spec.Replicas, 1)
	case *appsv1.StatefulSet:
		fillPointer(&obj.Spec.Replicas, 1)
	case *appsv1.ReplicaSet:
		fillPointer(&obj.Spec.Replicas, 1)
	case *batchv1.Job:
		// A Job with a parallelism and no completions works off a queue.
		if obj.Spec.Parallelism == nil {
			fillPointer(&obj.Spec.Completions, 1)
		}
		fillPointer(&obj.Spec.Parallelism, 1)
		fillPointer(&obj.Spec.BackoffLimit, 6)
	case *corev1.Secret:
		defaultSecret(obj)
	}
}

// fillPointer sets a field that is nil.
func fillPointer[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

// defaultSecret also moves stringData, which can only be written, into data.
func defaultSecret(secret *corev1.Secret) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for name, value := range secret.StringData {
		secret.Data[name] = []byte(value)
	}
	secret.StringData = nil
}
