package conditions

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/internal/valid"
)

// Set puts c in list and reports whether the list changed. It is a safe
// meta.SetStatusCondition, for operators that need no merge.Policy yet:
//
//   - The reason and message are repaired as the builders do it.
//   - A message that differs only in a request id, source port, time or age is no change.
//   - The transition time moves only with the status: to c's own time if that is
//     later than the stored one, and else to now.
//   - When the list changes, other entries that would get the write rejected are repaired.
//
// A condition with an illegal type or status is not stored, and Set returns false.
func Set(list *[]metav1.Condition, c metav1.Condition) (changed bool) {
	if list == nil || !valid.Status(c.Status) {
		return false
	}
	c.Reason, c.Message = valid.Reason(c.Reason), text.Message(c.Message)
	c.ObservedGeneration = max(c.ObservedGeneration, 0)

	var stored metav1.Condition
	i := index(*list, c.Type)
	if i >= 0 {
		stored = (*list)[i]
	}
	keepTime := stored.Status == c.Status && !valid.Placeholder(stored.LastTransitionTime.Time)
	if keepTime && stored.Reason == c.Reason && stored.ObservedGeneration == c.ObservedGeneration &&
		text.Same(stored.Message, c.Message) {
		return false
	}
	if !valid.Type(c.Type) {
		return false
	}

	now, own := time.Now(), valid.Stamp(c.LastTransitionTime.Time)
	switch {
	case keepTime:
		c.LastTransitionTime = stored.LastTransitionTime
	case !valid.Placeholder(own.Time) && own.After(stored.LastTransitionTime.Time):
		c.LastTransitionTime = own
	default:
		c.LastTransitionTime = valid.Stamp(now)
	}
	// The stored array may belong to an informer's cache.
	updated := slices.Clone(*list)
	if i >= 0 {
		updated[i] = c
	} else {
		updated = append(updated, c)
	}
	*list = valid.Repair(updated, now)
	return true
}
