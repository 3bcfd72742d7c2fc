package rollout

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/reasons"
)

const onDelete = "its pods are replaced only when someone deletes them"

// Read returns the status of a typed or Unstructured workload. Its messages call the workload name.
func Read(obj metav1.Object, name string) (Status, error) {
	typed, err := Typed(obj, name)
	if err != nil {
		return Status{}, err
	}
	var s Status
	switch o := typed.(type) {
	case *appsv1.Deployment:
		s = ofDeployment(o)
	case *appsv1.DaemonSet:
		s = ofDaemonSet(o)
	case *appsv1.StatefulSet:
		s = ofStatefulSet(o)
	case *appsv1.ReplicaSet:
		s = ofReplicaSet(o)
	default:
		return s, reasons.ObservationFailed.Errorf("%s is not an apps/v1 Deployment, DaemonSet or StatefulSet", name)
	}
	if Blank(typed) {
		return s, reasons.NotFound.Errorf("%s does not exist", name)
	}
	s.name, s.generation, s.deleting = name, obj.GetGeneration(), obj.GetDeletionTimestamp() != nil
	return s, nil
}

func ofDeployment(d *appsv1.Deployment) Status {
	s := Status{
		Desired: ptr.Deref(d.Spec.Replicas, 1), Available: d.Status.AvailableReplicas, Created: d.Status.Replicas,
		observed: d.Status.ObservedGeneration, updated: d.Status.UpdatedReplicas,
	}
	s.toUpdate, s.surplus = s.Desired, s.Created-min(s.updated, s.Desired)
	if d.Spec.Paused {
		s.held = "it is paused"
	}
	awaitsPods := false
	for _, c := range d.Status.Conditions {
		switch {
		case c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue:
			s.Refusal = ReadRefusal(c.Reason, c.Message)
		case c.Type == appsv1.DeploymentProgressing && c.Reason == "ReplicaSetCreateError":
			// The controller has seen the spec, but gives up before it records that.
			s.Refusal, s.observed, s.unfinished = ReadRefusal(string(reasons.FailedCreate), c.Message), d.Generation, true
		case c.Type == appsv1.DeploymentProgressing:
			// Progressing stays True at rest; only its reason shows a roll-out, and not while paused.
			s.unfinished = c.Reason != "NewReplicaSetAvailable" && c.Status != corev1.ConditionUnknown
			if c.Reason == string(reasons.ProgressDeadlineExceeded) {
				s.Overdue, s.overdueBecause = true, c.Message
			}
			// The reason does not change while Recreate waits for the old pods to go, or on scaling up from zero.
			awaitsPods = s.Created == 0
			s.oneRevision = !s.unfinished && s.updated >= max(s.Created, s.Available)
		}
	}
	// Annotations and scaling move a Deployment's generation too, so the revision is the better witness.
	revision := d.Annotations["deployment.kubernetes.io/revision"]
	if revision == "" && d.Generation <= 1 {
		revision = "1"
	}
	s.first = s.unfinished && revision == "1"

	replacesAll := d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
	if rolling := d.Spec.Strategy.RollingUpdate; rolling != nil {
		unavailable := scaled(rolling.MaxUnavailable, 0, s.Desired, false)
		if scaled(rolling.MaxSurge, 1, s.Desired, true) == 0 {
			unavailable = max(unavailable, 1) // or the update could not begin
		}
		replacesAll = replacesAll || unavailable >= s.Desired
	}
	// Nothing takes back the verdict on the deadline while a Deployment is paused, even once its pods are all up.
	s.Overdue = s.Overdue && (!d.Spec.Paused || s.rolling())
	updating := !d.Spec.Paused && s.rolling()
	s.plannedGap = awaitsPods || (replacesAll && updating)
	return s
}

func ofDaemonSet(d *appsv1.DaemonSet) Status {
	s := Status{
		Desired: d.Status.DesiredNumberScheduled, Available: d.Status.NumberAvailable, Created: d.Status.CurrentNumberScheduled,
		observed: d.Status.ObservedGeneration, updated: d.Status.UpdatedNumberScheduled, endUnknown: true,
	}
	s.toUpdate, s.oneRevision = s.Desired, s.updated >= max(s.Created, s.Available)
	if d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		s.held = onDelete
		return s
	}
	// The status does not show when an update ends, so any DaemonSet that has had one may be in it.
	rolling := ptr.Deref(d.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
	s.plannedGap = d.Generation > 1 && scaled(rolling.MaxUnavailable, 1, s.Desired, true) >= s.Desired
	return s
}

// ofStatefulSet reads a status that counts a terminating pod as created, but as of no revision.
func ofStatefulSet(set *appsv1.StatefulSet) Status {
	s := Status{
		Desired: ptr.Deref(set.Spec.Replicas, 1), Available: set.Status.AvailableReplicas, Created: set.Status.Replicas,
		observed: set.Status.ObservedGeneration, updated: set.Status.UpdatedReplicas,
	}
	s.toUpdate, s.surplus = s.Desired, s.Created-s.Desired
	revisionsDiffer := set.Status.CurrentRevision != set.Status.UpdateRevision
	ready := set.Status.ReadyReplicas
	rolling := ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	partition := ptr.Deref(rolling.Partition, 0)

	// Under OnDelete or with a partition the revisions can differ for ever, so nothing shows when the last pod is up.
	switch {
	case set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		if s.updated < s.Created {
			s.held = onDelete
		}
		s.endUnknown = revisionsDiffer
		s.possibleGap = revisionsDiffer && s.Desired == 1 && set.Status.CurrentReplicas == 0
	case set.Spec.UpdateStrategy.Type == "Recreate": // from Kubernetes 1.37
		s.unfinished, s.plannedGap = revisionsDiffer, revisionsDiffer
	case partition > 0:
		s.toUpdate -= partition
		s.endUnknown = revisionsDiffer && s.toUpdate > 0
	default:
		s.unfinished = revisionsDiffer
		replacesAll := max(scaled(rolling.MaxUnavailable, 1, s.Desired, false), 1) >= s.Desired
		s.plannedGap = revisionsDiffer && (replacesAll || ready > 0)
	}
	// The controller joins the revisions once the pods are ready, which is before they are available.
	if set.Spec.MinReadySeconds > 0 && ready >= s.Desired {
		s.endUnknown, s.plannedGap = true, true
	}
	missing := max(s.Desired-s.Created, 0)
	lacksOnlyNewPods := !s.unfinished && s.updated+missing >= s.toUpdate
	s.oneRevision = set.Status.UpdateRevision != "" && (!revisionsDiffer || lacksOnlyNewPods)
	s.unfinished = s.unfinished || missing > 0
	return s
}

func ofReplicaSet(rs *appsv1.ReplicaSet) Status {
	s := Status{
		Desired: ptr.Deref(rs.Spec.Replicas, 1), Available: rs.Status.AvailableReplicas, Created: rs.Status.Replicas,
		observed: rs.Status.ObservedGeneration,
	}
	s.surplus, s.unfinished, s.plannedGap = s.Created-s.Desired, s.Created < s.Desired, s.Created == 0
	s.oneRevision = true
	for _, c := range rs.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue {
			s.Refusal = ReadRefusal(c.Reason, c.Message)
		}
	}
	return s
}

// scaled resolves a number or a percentage of total. One that is unset or malformed gives fallback.
func scaled(v *intstr.IntOrString, fallback, total int32, roundUp bool) int32 {
	n, err := intstr.GetScaledValueFromIntOrPercent(v, int(total), roundUp)
	if err != nil {
		return fallback
	}
	return int32(min(n, int(total)))
}
