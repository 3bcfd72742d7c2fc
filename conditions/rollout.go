package conditions

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/diagnose/rollout"
)

// CheckRollout returns nil for a Deployment, DaemonSet, StatefulSet or ReplicaSet,
// typed or Unstructured, whose pods are all up to date and available. It reads
// only the workload; package workload also reads the pods, and names their fault.
// The error's reason is the first of these that fits:
//
//   - NotFound or Deleting.
//   - NoPodsAvailable, except in a Deployment's first roll-out, and in an update
//     whose strategy takes every pod down.
//   - RollingOut, when the workload's controller has not seen the latest spec.
//   - Why a Deployment or ReplicaSet cannot create pods, such as QuotaExceeded.
//   - ProgressDeadlineExceeded: a Deployment is stuck. The other kinds have no
//     deadline of their own, so give their leaf one.
//   - RollingOut, while pods of an older revision or of a larger size remain, or the controller says that a roll-out goes on.
//   - PodsStarting, while pods are only replaced or added, or a StatefulSet's wait out minReadySeconds.
//   - WorkloadUnavailable: the roll-out is over, and some pods are not available.
//     Where the status does not tell this from waiting for a roll-out's last pods, the reason is
//     PodsStarting: in a DaemonSet, and in a StatefulSet that was updated under OnDelete or a partition.
func CheckRollout(obj metav1.Object) error {
	s, err := rollout.Read(obj, describe(obj))
	if err != nil {
		return err
	}
	return s.Err()
}

// CheckAvailable returns nil for a workload that has a pod available, or wants
// none, and else what [CheckRollout] returns. It suits an input to Available,
// which a rolling update should not disturb.
//
// An OnDelete StatefulSet without its only pod gives NoPodsAvailable, even in an update:
// its status does not tell that from an outage.
func CheckAvailable(obj metav1.Object) error {
	s, err := rollout.Read(obj, describe(obj))
	if err != nil {
		return err
	}
	return s.AvailabilityErr()
}
