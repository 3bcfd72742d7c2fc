package workload

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// datedError says since when the longest-waiting pod has not been ready, so that a deadline can count for each pod.
type datedError struct {
	error
	since time.Time
}

func (e datedError) Unwrap() error           { return e.error }
func (e datedError) WaitingSince() time.Time { return e.since }

// dated adds that time to a verdict, if any pod has one.
func dated(verdict error, pods []*pod) error {
	var oldest time.Time
	for _, p := range pods {
		since := p.CreationTimestamp.Time
		for _, c := range p.Status.Conditions {
			if c.Type == corev1.PodReady {
				since = later(since, c.LastTransitionTime.Time)
			}
		}
		if !p.ready() && !since.IsZero() && (oldest.IsZero() || since.Before(oldest)) {
			oldest = since
		}
	}
	if verdict == nil || oldest.IsZero() {
		return verdict
	}
	return datedError{verdict, oldest}
}
