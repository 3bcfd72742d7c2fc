package lbstatus

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/condkit/condkit/reasons"
)

// EventLister lists core events, which include those written through events.k8s.io.
// client-go's clientset.CoreV1().Events(namespace) is one; [ListFunc] makes one of any other client.
type EventLister interface {
	List(ctx context.Context, opts metav1.ListOptions) (*corev1.EventList, error)
}

// ListFunc is an [EventLister] that fills in a list, as controller-runtime's clients do.
type ListFunc func(ctx context.Context, into *corev1.EventList, opts metav1.ListOptions) error

// List implements [EventLister]. It calls f with an empty list.
func (f ListFunc) List(ctx context.Context, opts metav1.ListOptions) (*corev1.EventList, error) {
	list := &corev1.EventList{}
	if err := f(ctx, list, opts); err != nil {
		return nil, err
	}
	return list, nil
}

// Collector gathers the evidence for a check. Every field is optional.
type Collector struct {
	// Events is asked once for the object's events, and only while it has no address.
	// If that fails, the check still reports what the object shows, and wraps the error.
	Events EventLister
	// Pods may hold k3s's svclb pods, whose failure to find a node no event reports. Other pods are ignored.
	Pods []corev1.Pod
	// Nodes are all the cluster's nodes. The message says so if each is excluded from load balancers.
	Nodes []corev1.Node
	// Codes maps more error codes or phrases to reasons, and goes before the built-in table.
	// They match whole words in any case, and the longest match wins.
	Codes map[string]reasons.Reason
}

// Check is [Check] with the collector's evidence.
func (c Collector) Check(ctx context.Context, svc *corev1.Service) error {
	return c.service(svc, eventSource{ctx: ctx, lister: c.Events})
}

// CheckIngress is [CheckIngress] with the collector's events and codes.
func (c Collector) CheckIngress(ctx context.Context, ing *networkingv1.Ingress) error {
	return c.ingress(ing, eventSource{ctx: ctx, lister: c.Events})
}

// eventSource is the events of one check: at hand, or a request away.
type eventSource struct {
	events []corev1.Event
	ctx    context.Context
	lister EventLister
}

func given(events []corev1.Event) eventSource { return eventSource{events: events} }

func (s eventSource) get(b *balancer) ([]corev1.Event, error) {
	if s.lister == nil || b.addressed {
		return s.events, nil
	}
	selector := fields.OneTermEqualSelector("involvedObject.uid", string(b.meta.UID))
	if b.meta.UID == "" {
		selector = fields.OneTermEqualSelector("involvedObject.name", b.meta.Name)
	}
	list, err := s.lister.List(s.ctx, metav1.ListOptions{FieldSelector: selector.String()})
	if err != nil || list == nil {
		return nil, err
	}
	return list.Items, nil
}

// CoreEvents converts events that were read through events.k8s.io to the form that [Check] takes.
// The result shares maps and pointers with events.
func CoreEvents(events []eventsv1.Event) []corev1.Event {
	core := make([]corev1.Event, len(events))
	for i := range events {
		e := &events[i]
		core[i] = corev1.Event{
			ObjectMeta:          e.ObjectMeta,
			InvolvedObject:      e.Regarding,
			Related:             e.Related,
			Type:                e.Type,
			Reason:              e.Reason,
			Action:              e.Action,
			Message:             e.Note,
			EventTime:           e.EventTime,
			ReportingController: e.ReportingController,
			ReportingInstance:   e.ReportingInstance,
			Source:              e.DeprecatedSource,
			FirstTimestamp:      e.DeprecatedFirstTimestamp,
			LastTimestamp:       e.DeprecatedLastTimestamp,
			Count:               e.DeprecatedCount,
		}
		if s := e.Series; s != nil {
			core[i].Series = &corev1.EventSeries{Count: s.Count, LastObservedTime: s.LastObservedTime}
		}
	}
	return core
}
