// Package rollout judges a Deployment, DaemonSet, StatefulSet or ReplicaSet by its own status.
package rollout

import (
	"cmp"
	"fmt"

	"github.com/condkit/condkit/internal/diagnose/refusal"
	"github.com/condkit/condkit/reasons"
)

// Status is what the kinds have in common.
type Status struct {
	Desired, Available int32
	// Created counts the pods that the controller has made and not yet deleted.
	Created int32
	// Refusal is why the API server refuses new pods. Only a Deployment and a ReplicaSet say so.
	Refusal Refusal
	// Overdue is set when a Deployment has passed its progress deadline.
	Overdue bool

	name                 string
	deleting             bool
	observed, generation int64
	updated, toUpdate    int32
	surplus              int32  // pods that have yet to go
	unfinished           bool   // the controller itself says that the roll-out goes on
	oneRevision          bool   // no pod of an older revision is known, nor a roll-out that goes on
	endUnknown           bool   // the status does not show when a roll-out ends
	first                bool   // it has never been rolled out
	plannedGap           bool   // it is in a change that is meant to leave it without pods for a time
	possibleGap          bool   // it is in such a change, or has lost its pod at any time since
	held                 string // why the roll-out will not go on unaided
	overdueBecause       string
}

// Refusal is the API server's answer to a controller that could not create a pod. The zero value is none.
type Refusal struct {
	Reason  reasons.Reason
	Message string
}

// ReadRefusal finds the cause in a controller's report, which holds only the text of the server's answer.
func ReadRefusal(reason, message string) Refusal {
	return Refusal{cmp.Or(reasons.Reason(refusal.OfAPIMessage(message)), reasons.Reason(reason), reasons.Unspecified), message}
}

// AvailabilityErr returns nil if a pod is available, or none is wanted.
// Otherwise it is Err, except that an update which may have ended long ago is no excuse.
func (s *Status) AvailabilityErr() error {
	wantsNone := s.Desired == 0 && s.observed != 0
	if s.Available > 0 || wantsNone {
		return nil
	}
	strict := *s
	strict.possibleGap = false
	return strict.Err()
}

// Short reports whether fewer pods are available than are wanted.
func (s *Status) Short() bool { return s.Available < s.Desired }

// SetOldPods corrects a StatefulSet's status by the number of its pods that are of an older revision.
// The status alone does not distinguish them from pods that are terminating.
func (s *Status) SetOldPods(n int32) {
	switch partition := s.Desired - s.toUpdate; {
	case n > partition:
		s.oneRevision = false
	case s.endUnknown || s.oneRevision:
		s.oneRevision, s.held = true, ""
	}
}

// Err returns nil if every pod is up to date and available.
func (s *Status) Err() error {
	switch {
	case s.deleting:
		return reasons.Deleting.Errorf("%s is being deleted", s.name)
	case s.down():
		return s.Fault(reasons.NoPodsAvailable, "is unavailable", cmp.Or(s.Refusal.Message, s.overdueBecause))
	case s.unseen():
		return reasons.RollingOut.Errorf("%s is waiting for its controller (generation observed %d, current %d)",
			s.name, s.observed, s.generation)
	case s.Refusal.Reason != "":
		return s.Fault(s.Refusal.Reason, "is stuck", s.Refusal.Message)
	case s.Overdue:
		return s.Fault(reasons.ProgressDeadlineExceeded, "is stuck", s.overdueBecause)
	case s.rolling():
		return s.Starting(s.held)
	case !s.Short():
		return nil
	case s.endUnknown:
		// A failing reason would make the last seconds of every long roll-out a fault past its grace.
		return s.Starting("")
	default:
		return s.Fault(reasons.WorkloadUnavailable, "is short of pods", "")
	}
}

// Starting returns the error for pods that are on their way.
// It distinguishes a roll-out from pods that are only replaced or added.
func (s *Status) Starting(detail string) error {
	if s.unseen() || s.first || s.surplus > 0 || s.rolling() && !s.oneRevision {
		return s.Fault(reasons.RollingOut, "is rolling out", detail)
	}
	return s.Fault(reasons.PodsStarting, "is waiting for pods", detail)
}

func (s *Status) unseen() bool { return s.observed < s.generation }

func (s *Status) rolling() bool {
	lastPodsStarting := s.unfinished && s.Short()
	return s.updated < s.toUpdate || s.surplus > 0 || lastPodsStarting
}

// down reports whether no pod is available, and no roll-out accounts for that.
func (s *Status) down() bool {
	if s.Desired == 0 || s.Available > 0 || s.first || s.observed == 0 {
		return false
	}
	if s.Refusal.Reason != "" || s.Overdue {
		return true
	}
	if s.unseen() {
		return s.Created > 0 // without pods, it was scaled to zero until now
	}
	return !s.plannedGap && !s.possibleGap
}

// Fault returns an error that gives the workload's name, the verdict, its counts and the detail, if any.
func (s *Status) Fault(r reasons.Reason, verdict, detail string) error {
	counts := fmt.Sprintf("%d of %d pods available", min(s.Available, s.Desired), s.Desired)
	if s.updated < s.toUpdate {
		counts += fmt.Sprintf(", %d of %d updated", s.updated, s.toUpdate)
	}
	if s.surplus > 0 {
		counts += fmt.Sprintf(", %d still to remove", s.surplus)
	}
	if detail != "" {
		counts += "; " + detail
	}
	return r.Errorf("%s %s: %s", s.name, verdict, counts)
}
