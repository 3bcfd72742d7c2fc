package main

import (
	"context"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
)

// cloud plays a provider that first refuses the Site's load balancer and then grants it.
type cloud struct {
	client client.Client
	site   *v1.Site
	out    io.Writer
	pause  time.Duration
}

func (c cloud) run(ctx context.Context) error {
	fmt.Fprintln(c.out, "cloud: the load balancer is pending")
	if !c.step(ctx, "cloud: a quota is used up", func(svc *corev1.Service) error {
		return c.emit(ctx, svc, corev1.EventTypeWarning, "SyncLoadBalancerFailed", "TooManyLoadBalancers: Exceeded quota of account 000000000000")
	}) {
		return nil
	}
	c.step(ctx, "cloud: the load balancer has an address", func(svc *corev1.Service) error {
		if err := c.emit(ctx, svc, corev1.EventTypeNormal, "EnsuredLoadBalancer", "Ensured load balancer"); err != nil {
			return err
		}
		const address = `{"status":{"loadBalancer":{"ingress":[{"ip":"127.0.0.1"}]}}}`
		return c.client.Status().Patch(ctx, svc, client.RawPatch(types.MergePatchType, []byte(address)))
	})
	return nil
}

// step tries act after each pause until it works. It returns false if the demo ends first.
func (c cloud) step(ctx context.Context, says string, act func(*corev1.Service) error) bool {
	return wait.PollUntilContextCancel(ctx, c.pause, false, func(ctx context.Context) (bool, error) {
		svc := &corev1.Service{}
		err := c.client.Get(ctx, client.ObjectKeyFromObject(c.site), svc)
		if err == nil {
			err = act(svc)
		}
		if err == nil {
			fmt.Fprintln(c.out, says)
		} else {
			fmt.Fprintln(c.out, "cloud: will try again:", err)
		}
		return err == nil, nil
	}) == nil
}

func (c cloud) emit(ctx context.Context, svc *corev1.Service, kind, reason, message string) error {
	return c.client.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: svc.Namespace, GenerateName: svc.Name + "."},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Service", Namespace: svc.Namespace, Name: svc.Name, UID: svc.UID},
		Source:         corev1.EventSource{Component: "service-controller"},
		Type:           kind, Reason: reason, Message: message, LastTimestamp: metav1.Now(), Count: 1,
	})
}
