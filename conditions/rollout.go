package conditions

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/reasons"
)

// CheckRollout returns nil for a Deployment, DaemonSet or StatefulSet, typed or
// Unstructured, whose pods are all up to date and available. Otherwise the
// error's reason is the first of these that fits:
//
//   - NotFound or Deleting.
//   - NoPodsAvailable, except in a Deployment's first roll-out.
//   - RollingOut, when the workload's controller has not seen the latest spec.
//   - Why a Deployment cannot create pods, such as QuotaExceeded.
//   - ProgressDeadlineExceeded: a Deployment is stuck. The other kinds have no
//     deadline of their own, so give their leaf one.
//   - RollingOut.
//   - WorkloadUnavailable: the roll-out is over, and some pods are not available.
//     A DaemonSet does not tell this from waiting for a roll-out's last pods, and gives Pending.
func CheckRollout(obj metav1.Object) error {
	w, err := readWorkload(obj)
	if err != nil {
		return err
	}
	if obj.GetDeletionTimestamp() != nil {
		return reasons.Deleting.Errorf("%s is being deleted", w.name)
	}
	return w.check()
}

// CheckAvailable returns nil for a workload that has a pod available, or wants
// none, and else what [CheckRollout] returns. It suits an input to Available,
// which a rolling update should not disturb.
func CheckAvailable(obj metav1.Object) error {
	w, err := readWorkload(obj)
	if err != nil || w.available > 0 || w.desired == 0 && w.observed != 0 {
		return err
	}
	return CheckRollout(obj)
}

// workload is what the three kinds have in common.
type workload struct {
	name                 string
	observed, generation int64
	desired, available   int32
	updated, toUpdate    int32
	surplus              int32  // pods that have yet to go
	unfinished           bool   // the controller itself says that the roll-out goes on
	endUnknown           bool   // its status does not show when a roll-out ends
	first                bool   // it has never been rolled out
	held                 string // why the roll-out will not go on unaided
	stuck                reasons.Reason
	stuckBecause         string
}

func (w *workload) check() error {
	switch {
	case w.desired > 0 && w.available == 0 && !w.first && w.observed != 0:
		return w.fault(reasons.NoPodsAvailable, "is unavailable", w.stuckBecause)
	case w.observed < w.generation:
		return reasons.RollingOut.Errorf("%s is waiting for its controller (%s)", w.name, generations(w.observed, w.generation))
	case w.stuck != "":
		return w.fault(w.stuck, "is stuck", w.stuckBecause)
	case w.updated < w.toUpdate, w.surplus > 0, w.unfinished && w.available < w.desired:
		return w.fault(reasons.RollingOut, "is rolling out", w.held)
	case w.available < w.desired && w.endUnknown:
		// A failing reason would make the last seconds of every long roll-out a fault past its grace.
		return w.fault(reasons.Pending, "is waiting for pods", "")
	case w.available < w.desired:
		return w.fault(reasons.WorkloadUnavailable, "is short of pods", "")
	default:
		return nil
	}
}

func (w *workload) fault(r reasons.Reason, verdict, detail string) error {
	counts := fmt.Sprintf("%d of %d pods available", min(w.available, w.desired), w.desired)
	if w.updated < w.toUpdate {
		counts += fmt.Sprintf(", %d of %d updated", w.updated, w.toUpdate)
	}
	if w.surplus > 0 {
		counts += fmt.Sprintf(", %d still to remove", w.surplus)
	}
	if detail != "" {
		counts += "; " + detail
	}
	return r.Errorf("%s %s: %s", w.name, verdict, counts)
}

// replicaFailure finds the API server's refusal in a ReplicaFailure condition, which holds only its text.
func replicaFailure(reason, message string) reasons.Reason {
	switch {
	case strings.Contains(message, "exceeded quota"):
		return reasons.QuotaExceeded
	case strings.Contains(message, "failed calling webhook"):
		return reasons.WebhookFailed
	case strings.Contains(message, "is forbidden"):
		return reasons.Forbidden
	default:
		return cmp.Or(reasons.Reason(reason), reasons.Unspecified)
	}
}
