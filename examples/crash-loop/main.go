// Crash-loop shows an operator whose Ready says which container crashes and
// why, and is written once for the whole crash loop. reconciler.go is the part
// to copy; this file simulates a cluster and a clock.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
)

var (
	creating   = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}
	running    = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	crashed    = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "cannot reach the database"}}
	backingOff = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "back-off 20s"}}
)

var story = []struct {
	title     string
	container corev1.ContainerStatus
}{
	{"The pod starts.", corev1.ContainerStatus{State: creating}},
	{"Its container crashes.", corev1.ContainerStatus{State: crashed}},
	{"The kubelet restarts it.", corev1.ContainerStatus{State: running, LastTerminationState: crashed, RestartCount: 1}},
	{"It crashes again, and the kubelet backs off.", corev1.ContainerStatus{State: backingOff, LastTerminationState: crashed, RestartCount: 1}},
	{"The database is back.", corev1.ContainerStatus{State: running, LastTerminationState: crashed, RestartCount: 2, Ready: true}},
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(groupVersion, &Shop{})
	if err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme)); err != nil {
		return err
	}
	shop := &Shop{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "books", Generation: 1}, Spec: ShopSpec{Image: "books:2"}}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "books-x7k2p", Labels: map[string]string{"shop": "books"}}}
	cluster := fake.NewClientBuilder().WithScheme(scheme).WithObjects(shop, pod).WithStatusSubresource(shop).Build()
	clock := clocktesting.NewFakeClock(time.Date(2025, time.March, 1, 9, 0, 0, 0, time.UTC))
	r, err := newReconciler(cluster, cluster, clock)
	if err != nil {
		return err
	}

	request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(shop)}
	if _, err := r.Reconcile(ctx, request); err != nil { // creates the Deployment
		return err
	}
	for _, scene := range story {
		clock.Step(time.Minute)
		if err := report(ctx, cluster, pod, scene.container); err != nil {
			return err
		}
		if _, err := r.Reconcile(ctx, request); err != nil {
			return err
		}
		version := shop.ResourceVersion
		if err := cluster.Get(ctx, request.NamespacedName, shop); err != nil {
			return err
		}
		fmt.Println(scene.title)
		if ready := meta.FindStatusCondition(shop.Status.Conditions, string(conditions.Ready)); shop.ResourceVersion == version {
			fmt.Println("  nothing is written")
		} else {
			fmt.Println(strings.TrimRight(fmt.Sprintf("  Ready=%s (%s) %s", ready.Status, ready.Reason, ready.Message), " "))
		}
	}
	return nil
}

// report plays the kubelet and the Deployment's controller.
func report(ctx context.Context, cluster client.Client, pod *corev1.Pod, container corev1.ContainerStatus) error {
	web := &appsv1.Deployment{}
	if err := cluster.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels["shop"]}, web); err != nil {
		return err
	}
	container.Name = "web"
	pod.Status = corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{container}}
	web.Status = appsv1.DeploymentStatus{ObservedGeneration: web.Generation, Replicas: 1, UpdatedReplicas: 1}
	web.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "ReplicaSetUpdated"}}
	if container.Ready {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		web.Status.AvailableReplicas = 1
	}
	return errors.Join(cluster.Status().Update(ctx, pod), cluster.Status().Update(ctx, web))
}
