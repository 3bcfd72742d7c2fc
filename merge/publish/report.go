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

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/grade"
	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// The events API's limits, in bytes.
const (
	maxEventNote = 1024
	maxEventWord = 128
)

// transition is a change of status in one of an object's lists.
type transition struct {
	merge.Transition
	list listID
}

// transitions returns the changes of status between two statuses, in each list in the order of its policy.
func (w *write) transitions(before, after object) (all []transition) {
	stored := listsIn(before)
	eachList(after, func(id listID, list []any) {
		was, is, first := lastByType(readConditions(stored[id])), readConditions(list), len(all)
		last := lastByType(is)
		for _, c := range is {
			if from := was[c.Type].Status; from != c.Status && c == last[c.Type] {
				all = append(all, transition{merge.Transition{Type: w.typeNamed(id, c.Type), From: from, To: c}, id})
			}
		}
		own := w.policyFor(id).own
		slices.SortStableFunc(all[first:], func(a, b transition) int { return own[a.To.Type].rank - own[b.To.Type].rank })
	})
	return all
}

func (w *write) policyFor(id listID) *policy {
	if id.field == topLevel {
		return &w.top
	}
	return &w.nested
}

// typeNamed returns a condition's type with its polarity: as the policy or a step has declared it, or else as its name suggests.
func (w *write) typeNamed(id listID, name string) conditions.Type {
	if own, declared := w.policyFor(id).own[name]; declared {
		return own.Type
	}
	if t, stepped := w.types[name]; stepped {
		return t
	}
	if name == string(conditions.Paused) { // The linter reads a pause by other rules, so the table of names lacks it.
		return conditions.Paused
	}
	switch polarity, _ := grade.PolarityOfName(name); polarity {
	case grade.Negative:
		return conditions.Negative(name)
	case grade.Neutral:
		return conditions.Neutral(name)
	default:
		return conditions.Positive(name)
	}
}

// isWarning reports whether a status is trouble, and not health or mere activity.
func isWarning(t conditions.Type, status metav1.ConditionStatus) bool {
	_, neutral := t.(conditions.Neutral)
	return !neutral && status != t.HealthyStatus()
}

// announce adds a stored write to the result, and sends its transitions to the context's logger and the event recorders.
func (w *write) announce(ctx context.Context, p *plan) {
	w.result.Changed = true
	w.removed = append(w.removed, removedBetween(p.before, p.after)...)
	for _, t := range p.transitions {
		w.result.Transitions = append(w.result.Transitions, t.Transition)
		name := t.list.qualify(t.To.Type)
		log.FromContext(ctx).Info("Condition changed", "kind", w.kind.Kind, "object", text.Qualified(w.key.Namespace, w.key.Name),
			"type", name, "from", t.From, "to", t.To.Status, "reason", t.To.Reason, "message", t.To.Message)

		severity := corev1.EventTypeNormal
		if isWarning(t.Type, t.To.Status) {
			severity = corev1.EventTypeWarning
		}
		note := name + " is " + string(t.To.Status)
		if t.To.Message != "" {
			note += ": " + t.To.Message
		}
		reason, note := text.Head(cmp.Or(t.To.Reason, string(reasons.Unspecified)), maxEventWord), text.Cut(note, maxEventNote)
		if w.options.Recorder != nil {
			// The recorder folds events that differ only in their note, so the type goes in the action.
			w.options.Recorder.Eventf(w.base, nil, severity, reason, text.Head("Set"+name, maxEventWord), "%s", note)
		}
		if w.options.LegacyRecorder != nil {
			w.options.LegacyRecorder.Event(w.base, severity, reason, note)
		}
	}
}

func removedBetween(before, after object) (names []string) {
	lists := listsIn(after)
	eachList(before, func(id listID, list []any) {
		kept := entriesByType(lists[id])
		for _, entry := range list {
			if kept[typeOf(entry)] == nil {
				names = append(names, id.qualify(typeOf(entry)))
			}
		}
	})
	return names
}

// removalObserver is an Observer that also wants to know of conditions that are gone, as a metrics.Observer does.
type removalObserver interface {
	Removed(kind schema.GroupKind, key types.NamespacedName, conditionTypes []string)
}

// report tells the Observer what is stored, even if a later request of the write has failed.
func (w *write) report(err error) {
	observer, kind := w.options.Observer, w.kind.GroupKind()
	if observer == nil {
		return
	}
	finalized := w.base.GetDeletionTimestamp() != nil && len(w.base.GetFinalizers()) == 0 && !w.metadata.isEmpty()
	switch {
	case isGone(err), finalized:
		observer.Forget(kind, w.key)
	case err == nil, w.result.Changed:
		if o, ok := observer.(removalObserver); ok && len(w.removed) > 0 {
			o.Removed(kind, w.key, w.removed)
		}
		observer.Published(kind, w.key, w.ownConditions(), w.result)
	}
}

// ownConditions returns the stored conditions that the write speaks for. Only a Publish with a policy knows that some are not its own.
func (w *write) ownConditions() (own []metav1.Condition) {
	if list, err := access.Find(w.base); err == nil {
		stored, _ := list.Read() // A malformed list has no series.
		own = slices.Clone(stored)
	}
	if !w.inPass && w.top.merger != nil {
		own = slices.DeleteFunc(own, func(c metav1.Condition) bool { return w.top.own[c.Type].Type == nil })
	}
	if w.nested.merger == nil && w.options.ControllerName == "" {
		return own
	}
	status, _ := statusOf(w.base) // Likewise.
	eachList(status, func(id listID, list []any) {
		if id.field == topLevel || w.isForeign(id) {
			return
		}
		for _, c := range readConditions(list) {
			c.Type = id.qualify(c.Type)
			own = append(own, c)
		}
	})
	return own
}
