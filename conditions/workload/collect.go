package workload

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

const (
	// listTimeout bounds each list. A cached reader that may not watch would wait for its cache for ever.
	listTimeout = 10 * time.Second
	// telling leaves out the most common of the events that say nothing of a fault.
	telling = "reason!=Scheduled,reason!=Created,reason!=Started,reason!=SuccessfulDelete,reason!=ScalingReplicaSet"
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

// Check makes no request while obj is healthy, and else one for its pods and one
// for the events of its namespace. If a request fails, the error has the reason
// that the remaining evidence gives, and wraps the failure.
func (c Collector) Check(ctx context.Context, obj metav1.Object) error {
	s, err := read(obj)
	if err != nil {
		return err
	}
	if s.shown == nil || s.deleting() {
		return s.shown
	}
	pods, podsErr := c.listPods(ctx, s)
	events, eventsErr := c.listEvents(ctx, s)
	verdict := s.explain(pods, events)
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

func (c Collector) listEvents(ctx context.Context, s *subject) ([]corev1.Event, error) {
	if c.events == nil {
		return nil, nil
	}
	// A field selector cannot name several objects, and a request for each pod would not scale.
	selector := telling
	if _, isClaim := s.Object.(*corev1.PersistentVolumeClaim); isClaim {
		selector = fields.OneTermEqualSelector("involvedObject.name", s.GetName()).String()
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list, err := c.events(ctx, s.GetNamespace(), metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}
