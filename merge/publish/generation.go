package publish

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/access"
)

// ownsGeneration reports whether status.observedGeneration follows the policy's conditions.
func (w *write) ownsGeneration() bool {
	return len(w.top.summaries) > 0 && !w.options.LeaveObservedGeneration && !isBuiltIn(w.kind.Group)
}

// nextObservedGeneration returns the status.observedGeneration that goes with the merged list, and whether that is a change.
func (w *write) nextObservedGeneration(list []metav1.Condition, limits access.Limits) (int64, bool) {
	if !w.ownsGeneration() {
		return 0, false
	}
	stored, has := access.ObservedGeneration(w.base)
	judged, ok := w.judgedGeneration(list, limits)
	// It falls only after a restore, or two writers could move it to and fro for ever.
	restored := stored > w.base.GetGeneration()
	moves := judged > stored || restored
	return judged, has && ok && moves
}

// judgedGeneration returns the generation that the summary conditions give a verdict on. A good verdict needs
// all of them. One that is unhealthy is verdict enough, unless another blames an older generation.
func (w *write) judgedGeneration(list []metav1.Condition, limits access.Limits) (int64, bool) {
	looked := len(w.observed) > 0
	if limits.NoGeneration {
		return w.generation, looked
	}
	oldest, oldestUnhealthy, anyUnhealthy := w.generation, w.generation, false
	for _, t := range w.top.summaries {
		c, found := conditions.Find(list, t)
		undecided := c.Status == metav1.ConditionUnknown && !looked
		if !found || undecided {
			return 0, false
		}
		oldest = min(oldest, c.ObservedGeneration)
		if isWarning(t, c.Status) && c.Status != metav1.ConditionUnknown {
			oldestUnhealthy, anyUnhealthy = min(oldestUnhealthy, c.ObservedGeneration), true
		}
	}
	if anyUnhealthy {
		return oldestUnhealthy, true
	}
	return oldest, true
}

// isBuiltIn reports whether a group is served by the API server itself. There
// status.observedGeneration belongs to Kubernetes' own controllers.
func isBuiltIn(group string) bool {
	return !strings.Contains(group, ".") || group == "admissionregistration.k8s.io" || group == "apiextensions.k8s.io"
}
