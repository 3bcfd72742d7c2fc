package workload_test

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	clientgofake "k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/reasons"
)

func crashingWeb() (*appsv1.Deployment, []corev1.Pod, []corev1.Event) {
	crash := exited(1, "cannot reach the database")
	return deployment(3, 1), []corev1.Pod{
		pod("web-a", isReady), pod("web-b", backingOff(crash)), pod("web-c", backingOff(crash)),
	}, nil
}

func ExampleCheck() {
	deployment, pods, events := crashingWeb()

	const WebReady conditions.Positive = "WebReady"
	c := WebReady.FromError(workload.Check(deployment, pods, events))
	fmt.Println(c.Status, c.Reason)
	fmt.Println(c.Message)
	// Output:
	// False CrashLoopBackOff
	// Deployment shop/web: 1 of 3 pods healthy; 2 failing: web-b, web-c (CrashLoopBackOff: container "app" ended with exit code 1: cannot reach the database)
}

func ExampleFromReader() {
	ctx := context.Background()
	deployment, pods, _ := crashingWeb()
	reader := fake.NewClientBuilder().WithLists(&corev1.PodList{Items: pods}).Build()

	workloads := workload.FromReader(reader) // mgr.GetAPIReader()
	err := workloads.Check(ctx, deployment)
	fmt.Println(reasons.Of(err))
	// Output: CrashLoopBackOff
}

func ExampleFromClientset() {
	ctx := context.Background()
	deployment, pods, _ := crashingWeb()
	clientset := clientgofake.NewClientset(&corev1.PodList{Items: pods})

	workloads := workload.FromClientset(clientset.CoreV1())
	err := workloads.Check(ctx, deployment)
	fmt.Println(reasons.Of(err))
	// Output: CrashLoopBackOff
}
