package lbstatus_test

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const syncFailed = "Error syncing load balancer: failed to ensure load balancer: "

var created = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)

func after(seconds int) metav1.Time {
	return metav1.NewTime(created.Add(time.Duration(seconds) * time.Second))
}

// service returns a LoadBalancer Service with the given ingress entries.
func service(entries ...corev1.LoadBalancerIngress) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "web", UID: "u1", CreationTimestamp: after(0)},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer},
		Status:     corev1.ServiceStatus{LoadBalancer: corev1.LoadBalancerStatus{Ingress: entries}},
	}
}

func warning(second int, reason, message string) corev1.Event {
	return corev1.Event{
		InvolvedObject: corev1.ObjectReference{Kind: "Service", Namespace: "demo", Name: "web", UID: "u1"},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, LastTimestamp: after(second),
	}
}

func normal(second int, reason, message string) corev1.Event {
	e := warning(second, reason, message)
	e.Type = corev1.EventTypeNormal
	return e
}

func with[T any](v T, edit func(*T)) T {
	edit(&v)
	return v
}
