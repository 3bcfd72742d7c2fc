package plan

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/access"
)

// nextGeneration returns the status.observedGeneration that goes with the merged list, and whether that is a change.
func nextGeneration(summaries []conditions.Type, stored Object, r engine.Request, merged []metav1.Condition) (int64, bool) {
	was, has := access.ObservedGeneration(stored)
	judged, ok := judgedGeneration(summaries, r, merged)
	// It falls only after a restore, or two writers could move it to and fro for ever.
	restored := was > stored.GetGeneration()
	moves := judged > was || restored
	return judged, has && ok && moves
}

// judgedGeneration returns the generation that the summary conditions give a verdict on. A good verdict needs
// all of them. One that is unhealthy is verdict enough, unless another blames an older generation.
func judgedGeneration(summaries []conditions.Type, r engine.Request, list []metav1.Condition) (int64, bool) {
	looked := len(r.Observed) > 0
	if r.Limits.NoGeneration {
		return r.Generation, looked
	}
	oldest, oldestUnhealthy, anyUnhealthy := r.Generation, r.Generation, false
	for _, t := range summaries {
		c, found := conditions.Find(list, t)
		undecided := c.Status == metav1.ConditionUnknown && !looked
		if !found || undecided {
			return 0, false
		}
		oldest = min(oldest, c.ObservedGeneration)
		if IsUnhealthy(t, c.Status) && c.Status != metav1.ConditionUnknown {
			oldestUnhealthy, anyUnhealthy = min(oldestUnhealthy, c.ObservedGeneration), true
		}
	}
	if anyUnhealthy {
		return oldestUnhealthy, true
	}
	return oldest, true
}
