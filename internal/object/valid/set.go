package valid

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/messages"
)

// Absent is the status of the observation that a condition does not apply. It is never stored.
const Absent metav1.ConditionStatus = "Absent"

// Text returns c with a legal reason and generation, and its message cleaned, redacted and cut.
func Text(c metav1.Condition, p messages.Patterns) metav1.Condition {
	c.Reason, c.Message, c.ObservedGeneration = Reason(c.Reason), p.Message(c.Message), max(c.ObservedGeneration, 0)
	return c
}

// Over returns what to store when c is set over stored, which is zero if there
// is none. That is stored itself if c says nothing new. The transition time
// moves only with the status: to c's own if that is later, and else to now.
func Over(stored, c metav1.Condition, now time.Time, p messages.Patterns) metav1.Condition {
	sameStatus := stored.Status == c.Status
	if sameStatus && stored.Reason == c.Reason && stored.ObservedGeneration == c.ObservedGeneration &&
		p.Same(stored.Message, c.Message) {
		c.Message = stored.Message
	}
	switch own := Stamp(c.LastTransitionTime.Time); {
	case sameStatus && !Placeholder(stored.LastTransitionTime.Time):
		c.LastTransitionTime = stored.LastTransitionTime
	case !Placeholder(own.Time) && own.After(stored.LastTransitionTime.Time):
		c.LastTransitionTime = own
	default:
		c.LastTransitionTime = Stamp(now)
	}
	return c
}

// Usable returns t if a timer can run from it, and else zero: for a placeholder, and for a time in the future.
func Usable(t, now time.Time) time.Time {
	// A fake clock may itself start in 1970.
	standsForNoTime := Placeholder(t) && !Placeholder(now)
	if standsForNoTime || t.After(now) {
		return time.Time{}
	}
	return t
}

// Dated returns c with its transition time: that of stored while the status is
// the same, and else now. An unusable time is replaced, but one in the future
// only on an unhealthy condition, whose timers it would stretch.
func Dated(stored, c metav1.Condition, healthy bool, now time.Time) metav1.Condition {
	since := stored.LastTransitionTime.Time
	aheadButHealthy := healthy && since.After(now)
	canStay := aheadButHealthy || !Usable(since, now).IsZero()
	if stored.Status == c.Status && canStay {
		c.LastTransitionTime = stored.LastTransitionTime
	} else {
		c.LastTransitionTime = Stamp(now)
	}
	return c
}
