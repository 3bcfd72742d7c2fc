package publish

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/internal/write/send"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// The events API's limits, in bytes.
const (
	maxEventNote = 1024
	maxEventWord = 128
)

// announce adds a stored write to the result, and sends its events to the context's logger and the event recorders.
func (w *write) announce(ctx context.Context, p *plan.Plan) {
	w.result.Changed = true
	w.removed = append(w.removed, p.Removed()...)
	for _, t := range p.Events() {
		if t.IsTransition() {
			w.result.Transitions = append(w.result.Transitions, merge.Transition(t.Transition))
		}
		name := t.List.Qualify(t.To.Type)
		t.To.Message = grammar.Unsigned(t.To.Message)
		log.FromContext(ctx).Info("Condition changed", "kind", w.Kind.Kind, "object", text.Qualified(w.Key.Namespace, w.Key.Name),
			"type", name, "from", t.From, "to", t.To.Status, "reason", t.To.Reason, "message", t.To.Message)

		severity := corev1.EventTypeNormal
		if t.IsFailure {
			severity = corev1.EventTypeWarning
		}
		note := name + " is " + string(t.To.Status)
		if t.To.Message != "" {
			note += ": " + t.To.Message
		}
		reason, note := text.Head(cmp.Or(t.To.Reason, string(reasons.Unspecified)), maxEventWord), text.Cut(note, maxEventNote)
		if w.writer.options.Recorder != nil {
			// The recorder folds events that differ only in their note, so the type goes in the action.
			w.writer.options.Recorder.Eventf(w.Object, nil, severity, reason, text.Head("Set"+name, maxEventWord), "%s", note)
		}
		if w.writer.options.LegacyRecorder != nil {
			w.writer.options.LegacyRecorder.Event(w.Object, severity, reason, note)
		}
	}
}

// removalObserver is an Observer that also wants to know of conditions that are gone, as a metrics.Observer does.
type removalObserver interface {
	Removed(kind schema.GroupKind, key types.NamespacedName, conditionTypes []string)
}

// report tells the Observer what is stored, even if a later request of the write has failed.
func (w *write) report(err error, onlyDeclared bool) {
	observer, kind := w.writer.options.Observer, w.Kind.GroupKind()
	finalized := w.Object.GetDeletionTimestamp() != nil && len(w.Object.GetFinalizers()) == 0 && w.wroteMetadata
	w.isGone = send.IsGone(err) || finalized
	switch {
	case observer == nil:
	case w.isGone:
		observer.Forget(kind, w.Key)
	case err == nil, w.result.Changed:
		if o, ok := observer.(removalObserver); ok && len(w.removed) > 0 {
			o.Removed(kind, w.Key, w.removed)
		}
		observer.Published(kind, w.Key, w.ownConditions(onlyDeclared), w.result)
	}
}

// ownConditions returns the stored conditions that the write speaks for.
func (w *write) ownConditions(onlyDeclared bool) (own []metav1.Condition) {
	if list, err := access.Find(w.Object); err == nil {
		stored, _ := list.Read() // A malformed list has no series.
		own = slices.Clone(stored)
	}
	if onlyDeclared {
		own = slices.DeleteFunc(own, func(c metav1.Condition) bool { return w.rules.Top.Declared(c.Type) == nil })
	}
	return append(own, w.rules.NestedConditions(w.Object)...)
}
