package openshift

import (
	"cmp"
	"errors"
	"fmt"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/merge"
)

// UpdateFunc returns a function to pass to library-go's v1helpers.UpdateStatus.
// It merges observed into the operator's conditions, afresh on each retry. key
// tells apart the resources that share m. The last try's outcome is stored in
// result, if that is not nil; use it only when UpdateStatus succeeded.
func UpdateFunc(m *merge.Merger, key string, result *merge.Result, observed ...metav1.Condition) func(*operatorv1.OperatorStatus) error {
	return func(status *operatorv1.OperatorStatus) error {
		if m == nil || status == nil {
			return errors.New("openshift: UpdateFunc needs a Merger and a status")
		}
		outcome, err := merge.ApplyList(m, &status.Conditions, merge.Subject{Key: key}, observed...)
		if result != nil {
			*result = outcome
		}
		return err
	}
}

// Recorder is the part of library-go's events.Recorder that [Record] needs.
type Recorder interface {
	Event(reason, message string)
	Warning(reason, message string)
}

// Record sends one OperatorStatusChanged event for each transition, a warning
// for a change to an unhealthy status. Call it after the write succeeded.
// name names the object, as in "clusteroperator/dns".
func Record(r Recorder, name string, transitions []merge.Transition) {
	const reason, maxNote = "OperatorStatusChanged", 1024
	if r == nil {
		return
	}
	for _, t := range transitions {
		change := fmt.Sprintf("changed from %s to %s", t.From, t.To.Status)
		if t.From == "" {
			change = fmt.Sprintf("set to %s", t.To.Status)
		}
		note := fmt.Sprintf("Status for %s changed: %s %s (%s)", name, t.To.Type, change, cmp.Or(t.To.Message, t.To.Reason))
		send := r.Event
		if _, activity := t.Type.(conditions.Neutral); t.Type != nil && !activity && t.To.Status == opposite(t.Type) {
			send = r.Warning
		}
		send(reason, redact.Bounded(note, maxNote))
	}
}
