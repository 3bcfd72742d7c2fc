package grade

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/diagnose/errtree"
	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/reasons"
)

// FromError returns the status, reason and message that stand for an error, and the class of that reason.
// Nil is healthy, as are a nil pointer and a reason whose class is Healthy. The message is not masked yet.
func FromError(p Polarity, err error, v reasons.Vocabulary) (metav1.Condition, reasons.Class) {
	if errtree.IsNil(err) {
		return metav1.Condition{Status: p.Status(true), Reason: string(reasons.AsExpected)}, reasons.Healthy
	}
	entry := worstIn(err, v, 0)
	c := metav1.Condition{
		Status:  p.Status(entry.Class == reasons.Healthy),
		Reason:  string(entry.Reason),
		Message: messages.OfError(err),
	}
	if IsWaitForPods(entry.Reason) {
		c.LastTransitionTime.Time = waitingSince(err, 0)
	}
	if entry.Class == reasons.Unobserved {
		c.Status = metav1.ConditionUnknown
	}
	return c, entry.Class
}

// worstIn is reasons.Of, but it chooses among joined errors by the given vocabulary.
func worstIn(err error, v reasons.Vocabulary, depth int) reasons.Entry {
	worst, _ := v.Lookup(reasons.Of(err))
	if depth == errtree.ShallowDepth {
		return worst
	}
	parts := errtree.Parts(err)
	// If no part has the whole error's reason, a wrapper has given it one.
	if !slices.ContainsFunc(parts, func(part error) bool { return reasons.Of(part) == worst.Reason }) {
		return worst
	}
	for _, part := range parts {
		if entry := worstIn(part, v, depth+1); entry.Class.Severity() > worst.Class.Severity() {
			worst = entry
		}
	}
	return worst
}

// IsWaitForPods reports whether a reason is one that a workload's pods give in turn while their nodes reboot.
func IsWaitForPods(r reasons.Reason) bool {
	switch r {
	case reasons.PodsStarting, reasons.PodPending, reasons.WorkloadUnavailable,
		reasons.Unschedulable, reasons.NodeNotReady, reasons.NetworkNotReady:
		return true
	default:
		return false
	}
}

// waitingSince returns the earliest time from which a part of err says that a pod has not been ready, or zero.
func waitingSince(err error, depth int) (since time.Time) {
	if dated, ok := err.(interface{ WaitingSince() time.Time }); ok { //nolint:errorlint // one link at a time
		return dated.WaitingSince()
	}
	if depth == errtree.ShallowDepth {
		return since
	}
	for _, part := range errtree.Parts(err) {
		if at := waitingSince(part, depth+1); since.IsZero() || !at.IsZero() && at.Before(since) {
			since = at
		}
	}
	return since
}
