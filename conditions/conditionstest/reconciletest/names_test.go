package reconciletest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
)

// Users' golden files hold the names, addresses and UIDs that the simulation chooses. No release may change them.
func TestChosenNamesStayTheSame(t *testing.T) {
	t.Parallel()
	s := stepped(func(s *step) error {
		d := deployment("web")
		service := &corev1.Service{ObjectMeta: web, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
		err := errors.Join(client.IgnoreAlreadyExists(s.Create(s.ctx, service)), s.ensure(job()), s.ensure(statefulSet()))
		_, updateErr := controllerutil.CreateOrUpdate(s.ctx, s.Client, d, func() error {
			container := &d.Spec.Template.Spec.Containers[0]
			container.Image = fmt.Sprint("shop:", s.shop.Spec.Replicas)
			container.ImagePullPolicy = corev1.PullIfNotPresent // the default too
			return nil
		})
		return errors.Join(err, updateErr)
	})
	s.OtherControllers = reconciletest.RollOut
	tl := reconciletest.NewTimeline(t, s)
	var names []string
	note := func(ctx context.Context, c client.Client) error {
		pods := &corev1.PodList{}
		err := c.List(ctx, pods)
		for _, pod := range pods.Items {
			names = append(names, fmt.Sprint(pod.Name, " ", pod.Status.PodIP, " ", pod.UID[32:], " ", pod.ResourceVersion))
		}
		return err
	}
	tl.Edit(note)
	tl.Edit(func(ctx context.Context, c client.Client) error {
		shop := tl.Object().(*Shop)
		shop.Spec.Replicas++
		generated := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", GenerateName: "a-"}}
		return errors.Join(c.Update(ctx, shop), c.Create(ctx, generated))
	})
	tl.Edit(note)
	assert.Equal(t, []string{
		"web-0 192.0.2.10 0009 11", "web-1 192.0.2.11 0010 12",
		"web-2 192.0.2.12 0011 13", "web-518e4372-00000  0008 9",
		"web-e4c57173-00000 192.0.2.8 0007 7", "a-00011  0012 16",
		"web-0 192.0.2.10 0009 11", "web-1 192.0.2.11 0010 12",
		"web-2 192.0.2.12 0011 13", "web-4b83d915-00000 192.0.2.14 0013 18",
		"web-518e4372-00000  0008 9",
	}, names)
}
