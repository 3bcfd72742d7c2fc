package workload

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/condkit/condkit/internal/diagnose/event"
)

// eventLog holds one namespace's events. The zero value says that there are none.
type eventLog struct {
	byObject map[string]history // by the object's name, or by its UID if an event gives no name
	// asked, unless nil, holds the only objects whose events were read. The others may have any.
	asked map[object]bool
}

// object is what an event is about.
type object struct{ kind, name string }

const podKind, claimKind = "Pod", "PersistentVolumeClaim"

func (l eventLog) covers(kind, name string) bool {
	return l.asked == nil || l.asked[object{kind, name}]
}

func indexEvents(namespace string, events []corev1.Event) eventLog {
	log := map[string]history{}
	for i := range events {
		e := &events[i]
		if about := &e.InvolvedObject; compatible(cmp.Or(about.Namespace, e.Namespace), namespace) {
			key := cmp.Or(about.Name, string(about.UID))
			log[key] = append(log[key], e)
		}
	}
	delete(log, "")
	return eventLog{byObject: log}
}

// about leaves out the events of an earlier object of the same name, as a StatefulSet's pods have.
func (l eventLog) about(kind, name string, uid types.UID) history {
	byName := l.byObject[name].where(func(e *corev1.Event) bool {
		return compatible(e.InvolvedObject.Kind, kind) && compatible(e.InvolvedObject.UID, uid)
	})
	if string(uid) == name {
		return byName
	}
	return append(byName, l.byObject[string(uid)]...)
}

// history is the events of one object, in no order.
type history []*corev1.Event

func (h history) where(keep func(*corev1.Event) bool) history {
	var kept history
	for _, e := range h {
		if keep(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

func (h history) withReason(reasons ...string) history {
	return h.where(func(e *corev1.Event) bool { return slices.Contains(reasons, e.Reason) })
}

func (h history) withPrefix(prefix string) history {
	return h.where(func(e *corev1.Event) bool { return strings.HasPrefix(messageOf(e), prefix) })
}

// ofContainer also keeps the events that name no container.
func (h history) ofContainer(name string) history {
	return h.where(func(e *corev1.Event) bool {
		path := e.InvolvedObject.FieldPath
		return path == "" || strings.HasSuffix(path, "{"+name+"}")
	})
}

// after keeps the events that were last seen later than other, which may be nil.
func (h history) after(other *corev1.Event) history {
	if other == nil {
		return h
	}
	return h.where(func(e *corev1.Event) bool { return event.LastSeen(e).After(event.LastSeen(other)) })
}

// notBefore is after, and also keeps the events of the same second.
func (h history) notBefore(other *corev1.Event) history {
	if other == nil {
		return h
	}
	return h.since(event.LastSeen(other))
}

// since drops the events that are known to be older than t.
func (h history) since(t time.Time) history {
	return h.where(func(e *corev1.Event) bool {
		seen := event.LastSeen(e)
		return seen.IsZero() || !seen.Before(t)
	})
}

// newest returns nil if there is no event. The text breaks ties, so that the order of the list does not show.
func (h history) newest() *corev1.Event {
	if len(h) == 0 {
		return nil
	}
	return slices.MaxFunc(h, func(a, b *corev1.Event) int {
		return cmp.Or(event.LastSeen(a).Compare(event.LastSeen(b)), cmp.Compare(b.Reason, a.Reason),
			cmp.Compare(b.Message, a.Message))
	})
}

// prevailing is newest, except among failures that take turns, such as a time-out and a refusal.
// Of those it returns the one that began first, so that the message does not follow every turn.
func (h history) prevailing() *corev1.Event {
	chosen := h.newest()
	if chosen == nil || firstSeen(chosen).IsZero() {
		return chosen
	}
	since := later(firstSeen(chosen), event.LastSeen(chosen).Add(-settled))
	for _, e := range h {
		if firstSeen(e).IsZero() || !event.LastSeen(e).After(since) {
			continue
		}
		if cmp.Or(firstSeen(e).Compare(firstSeen(chosen)), cmp.Compare(e.Message, chosen.Message)) < 0 {
			chosen = e
		}
	}
	return chosen
}

func firstSeen(e *corev1.Event) time.Time { return later(e.FirstTimestamp.Time, e.EventTime.Time) }

// count returns how often the events were seen in all.
func (h history) count() int {
	total := 0
	for _, e := range h {
		n := max(e.Count, 1)
		if e.Series != nil {
			n = max(n, e.Series.Count)
		}
		total += int(n)
	}
	return total
}

// messageOf returns an event's message as its source wrote it.
func messageOf(e *corev1.Event) string {
	return strings.TrimPrefix(e.Message, "(combined from similar events): ")
}
