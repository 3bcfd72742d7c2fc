package placement

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/diagnose/scheduler"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
)

// CheckPods returns the scheduler's verdict on the pods that it could not
// place, with the pods that share their causes reported once. It returns nil if
// there are none; pods that are bound, finished, being deleted or not yet
// looked at do not count. The reason is the first of these that fits some pod:
//
//   - HostPortConflict: only host ports keep it off its nodes, as when two k3s
//     load balancers share a port.
//   - Unschedulable: no node fits for any other cause.
//   - SchedulerError: the scheduler itself failed, so more nodes would not help.
//   - Pending: it waits for scheduling gates, its nominated node or an ephemeral volume's claim.
func CheckPods(pods []corev1.Pod) error {
	pointers := make([]*corev1.Pod, len(pods))
	for i := range pods {
		pointers[i] = &pods[i]
	}
	groups := scheduler.Unplaced(pointers)
	if len(groups) == 0 {
		return nil
	}

	unplaced := 0
	for _, g := range groups {
		unplaced += len(g.Pods)
	}
	var parts []string
	for _, g := range groups[:min(len(groups), maxListed)] {
		names := make([]string, len(g.Pods))
		for i, pod := range g.Pods {
			names[i] = text.Qualified(pod.Namespace, pod.Name)
		}
		parts = append(parts, redact.List(names, maxListed)+": "+g.Message)
	}
	subject := "pods have"
	if unplaced == 1 {
		subject = "pod has"
	}
	causes := strings.Join(text.AndMore(parts, len(groups), "causes"), "; ")
	return groups[0].Reason.Errorf("%d %s no node: %s", unplaced, subject, causes)
}
