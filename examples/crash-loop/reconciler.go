package main

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
)

// +kubebuilder:rbac:groups=demo.example.com,resources=shops,verbs=get;list;watch
// +kubebuilder:rbac:groups=demo.example.com,resources=shops/status,verbs=patch
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=pods;events,verbs=list

const webReady conditions.Positive = "WebReady"

type reconciler struct {
	client    client.Client
	workloads workload.Collector
	status    *publish.Publisher[*Shop]
}

// newReconciler takes a manager's GetClient and GetAPIReader.
func newReconciler(c client.Client, uncached client.Reader, now clock.PassiveClock) (*reconciler, error) {
	merger, err := merge.New(merge.Policy{
		Leaves:  []merge.Leaf{{Type: webReady, Deadline: 10 * time.Minute}},
		Rollups: []merge.Rollup{{Type: conditions.Ready, From: []conditions.Type{webReady}}},
		Clock:   now,
	})
	if err != nil {
		return nil, err
	}
	return &reconciler{
		client:    c,
		workloads: workload.FromReader(uncached),
		status:    publish.New[*Shop](c, merger, publish.Options{}),
	}, nil
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (result reconcile.Result, err error) {
	shop := &Shop{}
	if err := r.client.Get(ctx, req.NamespacedName, shop); err != nil {
		return result, client.IgnoreNotFound(err)
	}
	pass := r.status.Begin(shop)
	defer pass.End(ctx, &result, &err)

	if !pass.Step(webReady, r.ensureWeb(ctx, shop)) {
		// A pod that begins to fail changes nothing in its Deployment, so no watch would tell of it.
		result.RequeueAfter = 15 * time.Second
	}
	return result, nil
}

// ensureWeb returns nil once the shop's pods are up to date and available, and else why they are not.
func (r *reconciler) ensureWeb(ctx context.Context, shop *Shop) error {
	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: shop.Namespace, Name: shop.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.client, web, func() error {
		if web.Spec.Selector == nil {
			labels := map[string]string{"shop": shop.Name}
			web.Spec.Selector, web.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
			web.Spec.Template.Spec.Containers = []corev1.Container{{
				Name: "web",
				// With this, the end of the log says why the container crashed.
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			}}
		}
		web.Spec.Template.Spec.Containers[0].Image = shop.Spec.Image
		return controllerutil.SetControllerReference(shop, web, r.client.Scheme())
	})
	if err != nil {
		return err
	}
	return r.workloads.Check(ctx, web)
}
