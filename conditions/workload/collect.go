package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

const (
	// listTimeout bounds the list of pods, and all lists of events together.
	// A cached reader that may not watch would wait for its cache for ever.
	listTimeout = 10 * time.Second
	// maxEventLists bounds the requests, since a field selector can name only one object.
	// With the list of pods they stay within client-go's default burst of ten.
	maxEventLists = 8
)

// Collector is [Check] with the pods and events read from the API server. Make
// one with [FromReader] or [FromClientset]; the zero value reads nothing. It is
// safe for concurrent use. It needs these permissions:
//
//	// +kubebuilder:rbac:groups="",resources=pods;events,verbs=list
type Collector struct {
	pods   func(ctx context.Context, namespace string, opts metav1.ListOptions) (*corev1.PodList, error)
	events func(ctx context.Context, namespace string, opts metav1.ListOptions) (*corev1.EventList, error)
}

// Check makes no request while obj is healthy. Otherwise it lists its pods, and then
// the events of up to eight objects: obj, the pods that need explaining, and their claims.
// If a request fails, the error has the reason that the remaining evidence gives, and wraps the failure.
func (c Collector) Check(ctx context.Context, obj metav1.Object) error {
	s, err := read(obj)
	if err != nil {
		return err
	}
	if s.statusErr == nil || s.deleting() {
		return s.statusErr
	}
	pods, podsErr := c.listPods(ctx, s)
	log, eventsErr := c.listEvents(ctx, s.GetNamespace(), s.eventSubjects(pods))
	verdict := s.explain(pods, log)
	if podsErr != nil {
		verdict = incomplete(verdict, fmt.Errorf("cannot list pods: %w", podsErr))
	}
	if eventsErr != nil {
		verdict = incomplete(verdict, fmt.Errorf("cannot list events: %w", eventsErr))
	}
	return verdict
}

func (c Collector) listPods(ctx context.Context, s *subject) ([]corev1.Pod, error) {
	selector, invalid := s.podSelector()
	// A Job can lack a selector under a fake client. All pods of its namespace are then listed.
	hasPods := s.selector != nil || s.kind == "Job"
	if c.pods == nil || !hasPods || invalid != nil {
		return nil, nil //nolint:nilerr // the verdict reports an invalid selector
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list, err := c.pods(ctx, s.GetNamespace(), metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// eventSubjects returns the objects whose events can add to the verdict, the most useful first.
// The order does not follow the turns of a fault, or the message would change with them.
func (s *subject) eventSubjects(pods []corev1.Pod) (objects []object) {
	own, _ := s.ownPods(pods) // the verdict reports an invalid selector
	switch o := s.Object.(type) {
	case *corev1.Pod:
		own = []*corev1.Pod{o}
	case *appsv1.Deployment: // its status has all that its events say
	default:
		objects = append(objects, object{s.kind, s.GetName()})
	}
	survey := surveyPods(s, own, eventLog{asked: map[object]bool{}})
	// Events can show a fault where the status shows none. Where it shows one, they only add detail.
	var unexplained, explained []*pod
	for _, p := range slices.SortedFunc(slices.Values(survey.live), byAge) {
		if slices.ContainsFunc(p.faults, finding.failing) {
			explained = append(explained, p)
		} else if !p.ready() {
			unexplained = append(unexplained, p)
		}
	}
	if last := survey.lastFailed(); last != nil {
		explained = append(explained, last)
	}
	for _, p := range slices.Concat(unexplained, explained) {
		if p.Spec.NodeName != "" {
			objects = append(objects, object{podKind, p.Name})
			continue
		}
		for _, name := range p.claimNames() {
			objects = append(objects, object{claimKind, name})
		}
	}
	return objects
}

// listEvents reads the events of the first few objects. It stops at a request that fails.
func (c Collector) listEvents(ctx context.Context, namespace string, objects []object) (eventLog, error) {
	if c.events == nil {
		return eventLog{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var events []corev1.Event
	asked := map[object]bool{}
	for _, o := range objects {
		if asked[o] || len(asked) == maxEventLists {
			continue
		}
		selector := fields.AndSelectors(fields.OneTermEqualSelector("involvedObject.kind", o.kind),
			fields.OneTermEqualSelector("involvedObject.name", o.name))
		list, err := c.events(ctx, namespace, metav1.ListOptions{FieldSelector: selector.String()})
		if err != nil {
			return indexEvents(namespace, events), err
		}
		// A cache or a fake client ignores the selector, and has then given all there is.
		aboutAnother := func(e corev1.Event) bool { return o != object{e.InvolvedObject.Kind, e.InvolvedObject.Name} }
		if slices.ContainsFunc(list.Items, aboutAnother) {
			return indexEvents(namespace, list.Items), nil
		}
		events, asked[o] = append(events, list.Items...), true
	}
	log := indexEvents(namespace, events)
	log.asked = asked
	return log, nil
}
