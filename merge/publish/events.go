package publish

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// The events API's limits, in bytes.
const (
	maxEventNote = 1024
	maxEventWord = 128
)

// announce sends stored transitions to the context's logger and the event recorder.
func (c *call[T]) announce(ctx context.Context, transitions []merge.Transition) {
	for _, t := range transitions {
		log.FromContext(ctx).Info("Condition changed", "kind", c.kind.Kind, "object", c.name(),
			"type", t.To.Type, "from", t.From, "to", t.To.Status, "reason", t.To.Reason, "message", t.To.Message)
		severity := corev1.EventTypeWarning
		if _, neutral := t.Type.(conditions.Neutral); neutral || t.To.Status == t.Type.HealthyStatus() {
			severity = corev1.EventTypeNormal
		}
		note := t.To.Type + " is " + string(t.To.Status)
		if t.To.Message != "" {
			note += ": " + t.To.Message
		}
		// The recorder folds events that differ only in their note, so the type goes in the action.
		reason, action := cmp.Or(t.To.Reason, string(reasons.Unspecified)), "Set"+t.To.Type
		reason, note = text.Head(reason, maxEventWord), text.Cut(note, maxEventNote)
		if c.options.Recorder != nil {
			c.options.Recorder.Eventf(c.base, nil, severity, reason, text.Head(action, maxEventWord), "%s", note)
		}
		if c.options.LegacyRecorder != nil {
			c.options.LegacyRecorder.Event(c.base, severity, reason, note)
		}
	}
}
