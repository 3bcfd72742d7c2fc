package workload

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

// checkResize returns nil for a bound claim that has the size it asks for.
func (s *subject) checkResize(claim *corev1.PersistentVolumeClaim, events history) error {
	conditions := map[corev1.PersistentVolumeClaimConditionType]*corev1.PersistentVolumeClaimCondition{}
	for i, c := range claim.Status.Conditions {
		if c.Status == corev1.ConditionTrue {
			conditions[c.Type] = &claim.Status.Conditions[i]
		}
	}
	failure := cmp.Or(conditions[corev1.PersistentVolumeClaimControllerResizeError],
		conditions[corev1.PersistentVolumeClaimNodeResizeError])
	onNode := conditions[corev1.PersistentVolumeClaimFileSystemResizePending]
	progress := string(claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage])

	// The sizes decide where both are known, since a condition can be left over from an earlier resize.
	resize := "resize"
	unfinished := progress != "" || cmp.Or(failure, onNode, conditions[corev1.PersistentVolumeClaimResizing]) != nil
	has, wants := claim.Status.Capacity.Storage(), claim.Spec.Resources.Requests.Storage()
	if !has.IsZero() && !wants.IsZero() {
		resize, unfinished = fmt.Sprintf("resize from %s to %s", has, wants), has.Cmp(*wants) < 0
	}
	if !unfinished {
		return nil
	}

	if failure != nil {
		return reasons.VolumeResizeFailed.Errorf("%s", because(s.name+" has failed to "+resize, quote(failure.Message)))
	}
	// The mark lets a Merger keep a cause that only events show, once they have expired.
	marked := s.name + " " + text.UIDMark(string(claim.UID))
	if e := resizeFailure(events, onNode); e != nil {
		return reasons.VolumeResizeFailed.Errorf("%s", because(marked+" has failed to "+resize, quote(messageOf(e))))
	}
	switch {
	case strings.HasSuffix(progress, "Infeasible"), strings.HasSuffix(progress, "Failed"): // its name before Kubernetes 1.31
		return reasons.VolumeResizeFailed.Errorf("%s has failed to %s: %s", s.name, resize, quote(progress))
	case onNode != nil:
		return reasons.Pending.Errorf("%s", because(s.name+" is waiting for a node to finish its "+resize, quote(onNode.Message)))
	default:
		return reasons.ClaimPending.Errorf("%s is waiting for its %s", marked, resize)
	}
}

// resizeFailure returns the failure that no success has followed, or nil. A resizer announces every retry,
// so only the end of its part counts as one. That is also when the claim begins to wait for a node.
func resizeFailure(events history, onNode *corev1.PersistentVolumeClaimCondition) *corev1.Event {
	success := events.withReason("VolumeResizeSuccessful", "FileSystemResizeRequired", "FileSystemResizeSuccessful").newest()
	failures := events.withReason("VolumeResizeFailed", "FileSystemResizeFailed").after(success)
	if onNode != nil {
		failures = failures.since(onNode.LastTransitionTime.Time)
	}
	// The resizer also warns when it has only lost a race to write the claim, and then tries again.
	lasting := func(e *corev1.Event) bool { return !strings.Contains(e.Message, "the object has been modified") }
	return failures.where(lasting).prevailing()
}
