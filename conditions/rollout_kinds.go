package conditions

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/reasons"
)

const onDelete = "its pods are replaced only when someone deletes them"

func readWorkload(obj metav1.Object) (workload, error) {
	name := describe(obj)
	if access.IsNil(obj) {
		return workload{}, reasons.NotFound.Errorf("%s does not exist", name)
	}
	typed, err := typedWorkload(obj)
	if err != nil {
		return workload{}, reasons.ObservationFailed.Errorf("cannot read %s: %w", name, err)
	}
	var w workload
	switch o := typed.(type) {
	case *appsv1.Deployment:
		w = ofDeployment(o)
	case *appsv1.DaemonSet:
		w = ofDaemonSet(o)
	case *appsv1.StatefulSet:
		w = ofStatefulSet(o)
	default:
		return w, reasons.ObservationFailed.Errorf("%s is not an apps/v1 Deployment, DaemonSet or StatefulSet", name)
	}
	if obj.GetName() == "" && obj.GetGeneration() == 0 && w.observed == 0 { // what a failed Get leaves behind
		return w, reasons.NotFound.Errorf("%s does not exist", name)
	}
	w.name, w.generation = name, obj.GetGeneration()
	return w, nil
}

// typedWorkload converts an Unstructured workload, and returns anything else as it is.
func typedWorkload(obj metav1.Object) (any, error) {
	u, ok := obj.(runtime.Unstructured)
	if !ok {
		return obj, nil
	}
	var typed any
	switch u.GetObjectKind().GroupVersionKind() {
	case appsv1.SchemeGroupVersion.WithKind("Deployment"):
		typed = &appsv1.Deployment{}
	case appsv1.SchemeGroupVersion.WithKind("DaemonSet"):
		typed = &appsv1.DaemonSet{}
	case appsv1.SchemeGroupVersion.WithKind("StatefulSet"):
		typed = &appsv1.StatefulSet{}
	default:
		return obj, nil
	}
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(u.UnstructuredContent(), typed)
}

func ofDeployment(d *appsv1.Deployment) workload {
	s := d.Status
	w := workload{observed: s.ObservedGeneration, desired: replicas(d.Spec.Replicas), available: s.AvailableReplicas, updated: s.UpdatedReplicas}
	w.toUpdate, w.surplus = w.desired, s.Replicas-min(w.updated, w.desired)
	if d.Spec.Paused {
		w.held = "it is paused"
	}
	for _, c := range s.Conditions {
		switch {
		case c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue:
			w.stuck, w.stuckBecause = replicaFailure(c.Reason, c.Message), c.Message
		case c.Type == appsv1.DeploymentProgressing:
			// Progressing stays True at rest; only the reason tells. Paused, it tells nothing.
			w.unfinished = c.Reason != "NewReplicaSetAvailable" && c.Status != corev1.ConditionUnknown
			if c.Reason == string(reasons.ProgressDeadlineExceeded) && w.stuck == "" {
				w.stuck, w.stuckBecause = reasons.ProgressDeadlineExceeded, c.Message
			}
		}
	}
	// Annotations and scaling move a Deployment's generation too, so the revision is the better witness.
	revision := d.Annotations["deployment.kubernetes.io/revision"]
	w.first = w.unfinished && (revision == "1" || revision == "" && d.Generation <= 1)
	return w
}

func ofDaemonSet(d *appsv1.DaemonSet) workload {
	s := d.Status
	w := workload{
		observed: s.ObservedGeneration, desired: s.DesiredNumberScheduled, available: s.NumberAvailable,
		updated: s.UpdatedNumberScheduled, toUpdate: s.DesiredNumberScheduled, endUnknown: true,
	}
	if d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		w.held = onDelete
	}
	return w
}

func ofStatefulSet(set *appsv1.StatefulSet) workload {
	s, strategy := set.Status, set.Spec.UpdateStrategy
	w := workload{observed: s.ObservedGeneration, desired: replicas(set.Spec.Replicas), available: s.AvailableReplicas, updated: s.UpdatedReplicas}
	w.toUpdate, w.surplus = w.desired, s.Replicas-w.desired
	switch rolling := strategy.RollingUpdate; {
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		if w.updated < s.Replicas {
			w.held = onDelete
		}
	case rolling != nil && rolling.Partition != nil && *rolling.Partition > 0:
		w.toUpdate -= *rolling.Partition
	default:
		// Under the other two strategies the revisions can differ for ever.
		w.unfinished = s.CurrentRevision != s.UpdateRevision
	}
	w.unfinished = w.unfinished || s.Replicas < w.desired
	return w
}

func replicas(n *int32) int32 {
	if n == nil {
		return 1
	}
	return *n
}
