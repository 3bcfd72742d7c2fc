// Package event reads core events, whichever of the two event APIs wrote them.
package event

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// LastSeen returns when e last happened, to the second, since that is all that some of its fields hold.
func LastSeen(e *corev1.Event) time.Time {
	at := e.CreationTimestamp.Time
	switch {
	case e.Series != nil && !e.Series.LastObservedTime.IsZero():
		at = e.Series.LastObservedTime.Time
	case !e.LastTimestamp.IsZero():
		at = e.LastTimestamp.Time
	case !e.EventTime.IsZero():
		at = e.EventTime.Time
	case at.IsZero():
		at = e.FirstTimestamp.Time
	}
	return at.Truncate(time.Second)
}
