package workload_test

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/reasons"
)

const (
	image = "registry.example.com/web:2"
	week  = 7 * 24 * 3600
)

// at returns a time so many seconds after the pods were created.
func at(second int) metav1.Time {
	return metav1.NewTime(time.Date(2025, 3, 1, 10, 0, second, 0, time.UTC))
}

func say(err error) string {
	if err == nil {
		return ""
	}
	return string(reasons.Of(err)) + ": " + err.Error()
}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: "shop", Name: name, UID: types.UID("uid." + name), Generation: 1,
		Labels: map[string]string{"app": "web"}, CreationTimestamp: at(0),
	}
}

func selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
}

// deployment has finished its roll-out, and has all its pods.
func deployment(replicas, available int32) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: meta("web"), Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector()},
		Status: appsv1.DeploymentStatus{
			ObservedGeneration: 1, Replicas: replicas, UpdatedReplicas: replicas, AvailableReplicas: available,
			Conditions: []appsv1.DeploymentCondition{{Type: "Progressing", Status: "True", Reason: "NewReplicaSetAvailable"}},
		},
	}
}

func job(edit func(*batchv1.Job)) *batchv1.Job {
	j := &batchv1.Job{ObjectMeta: meta("web"), Spec: batchv1.JobSpec{Selector: selector()}}
	edit(j)
	return j
}

// edit changes a pod as the kubelet would.
type edit func(*corev1.Pod)

// pod has a node, and is about to create its container.
func pod(name string, edits ...edit) corev1.Pod {
	p := corev1.Pod{ObjectMeta: meta(name), Spec: corev1.PodSpec{NodeName: "n1", Containers: []corev1.Container{{
		Name: "app", Image: image,
		Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": resource.MustParse("64Mi")}},
	}}}}
	waiting("ContainerCreating", "")(&p)
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

func setStatus(p *corev1.Pod, c corev1.ContainerStatus) {
	c.Name, c.Image, c.Started = "app", image, ptr.To(c.State.Running != nil)
	p.Status.Phase = corev1.PodRunning
	if c.State.Waiting != nil && c.LastTerminationState.Terminated == nil {
		p.Status.Phase = corev1.PodPending
	}
	ready := corev1.ConditionFalse
	if c.Ready {
		ready = corev1.ConditionTrue
	}
	p.Status.ContainerStatuses = []corev1.ContainerStatus{c}
	p.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: p.CreationTimestamp},
		{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: p.CreationTimestamp},
	}
}

func waiting(reason, message string) edit {
	return func(p *corev1.Pod) {
		setStatus(p, corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}})
	}
}

func running(since int, ready bool) edit {
	return func(p *corev1.Pod) {
		setStatus(p, corev1.ContainerStatus{Ready: ready, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at(since)}}})
	}
}

var isReady = running(1, true)

func exited(code int32, message string) *corev1.ContainerStateTerminated {
	return &corev1.ContainerStateTerminated{ExitCode: code, Reason: "Error", Message: message, StartedAt: at(1), FinishedAt: at(2)}
}

func exitedFor(reason string, code int32, message string) *corev1.ContainerStateTerminated {
	exit := exited(code, message)
	exit.Reason = reason
	return exit
}

func terminated(exit *corev1.ContainerStateTerminated) edit {
	return func(p *corev1.Pod) {
		setStatus(p, corev1.ContainerStatus{State: corev1.ContainerState{Terminated: exit}})
	}
}

// after gives the container an earlier run.
func after(exit *corev1.ContainerStateTerminated, restarts int32) edit {
	return func(p *corev1.Pod) {
		c := &p.Status.ContainerStatuses[0]
		c.LastTerminationState.Terminated, c.RestartCount, p.Status.Phase = exit, restarts, corev1.PodRunning
	}
}

func all(edits ...edit) edit {
	return func(p *corev1.Pod) {
		for _, edit := range edits {
			edit(p)
		}
	}
}

func backingOff(exit *corev1.ContainerStateTerminated) edit {
	return all(waiting("CrashLoopBackOff", "back-off 20s restarting failed container=app pod=web-a_shop(uid.web-a)"), after(exit, 2))
}

// asInit turns the container into an init container, behind which another waits.
func asInit(p *corev1.Pod) {
	p.Spec.InitContainers, p.Status.InitContainerStatuses = p.Spec.Containers, p.Status.ContainerStatuses
	p.Spec.Containers, p.Status.Phase = []corev1.Container{{Name: "main"}}, corev1.PodPending
	p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "PodInitializing"}}}}
}

func probed(p *corev1.Pod) {
	p.Spec.Containers[0].ReadinessProbe, p.Status.PodIP = &corev1.Probe{}, "192.0.2.7"
}

func createdAt(second int) edit { return func(p *corev1.Pod) { p.CreationTimestamp = at(second) } }

func failed(reason, message string) edit {
	return func(p *corev1.Pod) {
		p.Status.Phase, p.Status.Reason, p.Status.Message = corev1.PodFailed, reason, message
	}
}

func unplaced(reason, message string) edit {
	return func(p *corev1.Pod) {
		p.Spec.NodeName = ""
		p.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: reason, Message: message},
		}}
	}
}

func eventOf(kind, name string, second int, reason, message string) corev1.Event {
	return corev1.Event{
		InvolvedObject: corev1.ObjectReference{Kind: kind, Namespace: "shop", Name: name, UID: types.UID("uid." + name)},
		Reason:         reason, Message: message, Count: 1, LastTimestamp: at(second),
	}
}

// event is about the pod web-a.
func event(second int, reason, message string) corev1.Event {
	return eventOf("Pod", "web-a", second, reason, message)
}

func events(list ...corev1.Event) []corev1.Event { return list }

func leaving(p *corev1.Pod) { p.DeletionTimestamp = ptr.To(at(300)) }

// nodeLost follows isReady.
func nodeLost(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionFalse }

func noSandbox(p *corev1.Pod) {
	p.Status.Conditions = append(p.Status.Conditions, corev1.PodCondition{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionFalse})
}
