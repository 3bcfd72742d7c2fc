package guide

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

// The conditions that the reconciler observes.
const (
	DatabaseReady conditions.Positive = "DatabaseReady"
	WebReady      conditions.Positive = "WebReady"
	Reconciled    conditions.Positive = "Reconciled"
)

// ShopReconciler reconciles a Shop.
type ShopReconciler struct {
	client.Client
	Scheme *runtime.Scheme

	status    *publish.Publisher[*Shop]
	workloads workload.Collector
}

// setUp is apart from SetupWithManager so that a test can pass its own clock.
func (r *ShopReconciler) setUp(apiReader client.Reader, clk clock.PassiveClock) error {
	merger, err := merge.New(merge.Policy{
		Leaves: []merge.Leaf{
			{Type: DatabaseReady, Deadline: 10 * time.Minute, Recheck: time.Minute},
			{Type: WebReady, Deadline: 10 * time.Minute, BlockedBy: []conditions.Type{DatabaseReady}},
			{Type: Reconciled},
		},
		Rollups: []merge.Rollup{
			{Type: conditions.Ready},
			{Type: conditions.Progressing},
			{Type: conditions.Degraded, Grace: 2 * time.Minute, Recovery: time.Minute},
		},
		Clock: clk,
	})
	if err != nil {
		return err
	}
	r.status = publish.New[*Shop](r.Client, merger, publish.Options{ErrorsTo: Reconciled, Reader: apiReader})
	r.workloads = workload.FromReader(apiReader)
	return nil
}

// SetupWithManager registers the controller.
func (r *ShopReconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := r.setUp(mgr.GetAPIReader(), clock.RealClock{}); err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&Shop{}).
		Owns(&appsv1.Deployment{}).
		WatchesRawSource(r.Source()).
		Complete(r)
}

// Source delivers the Publisher's timers, to the controller and to the audit.
func (r *ShopReconciler) Source() source.Source { return r.status.Source() }

// +kubebuilder:rbac:groups=example.com,resources=shops,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=example.com,resources=shops/status,verbs=patch
// +kubebuilder:rbac:groups=example.com,resources=shops/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods;events,verbs=list

// Reconcile runs one pass over a Shop.
func (r *ShopReconciler) Reconcile(ctx context.Context, req ctrl.Request) (result ctrl.Result, err error) {
	shop := &Shop{}
	if err := r.Get(ctx, req.NamespacedName, shop); err != nil {
		return result, client.IgnoreNotFound(err)
	}
	pass := r.status.Begin(shop)
	defer pass.End(ctx, &result, &err)

	if !pass.Step(DatabaseReady, r.checkDatabase(ctx, shop)) {
		return result, nil
	}

	deployment, err := r.ensureDeployment(ctx, shop)
	if err != nil {
		return result, fmt.Errorf("applying the Deployment: %w", err)
	}
	shop.Status.ReadyReplicas = deployment.Status.ReadyReplicas
	if !pass.Step(WebReady, r.workloads.Check(ctx, deployment)) {
		// A pod that starts to fail changes nothing in its Deployment, so look again.
		result.RequeueAfter = 15 * time.Second
	}
	return result, nil
}

func (r *ShopReconciler) checkDatabase(ctx context.Context, shop *Shop) error {
	if shop.Spec.DatabaseSecret == "" {
		return reasons.InvalidSpec.Errorf("spec.databaseSecret is empty")
	}
	secret := &corev1.Secret{}
	if err := r.Get(ctx, client.ObjectKey{Namespace: shop.Namespace, Name: shop.Spec.DatabaseSecret}, secret); err != nil {
		return fmt.Errorf("reading the database's Secret: %w", err)
	}
	if len(secret.Data["url"]) == 0 {
		return reasons.Pending.Errorf("Secret %s has no url yet", secret.Name)
	}
	return nil
}

func (r *ShopReconciler) ensureDeployment(ctx context.Context, shop *Shop) (*appsv1.Deployment, error) {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: shop.Namespace, Name: shop.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, d, func() error {
		if d.CreationTimestamp.IsZero() {
			labels := map[string]string{"shop": shop.Name}
			d.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
			d.Spec.Template.Labels = labels
			d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web"}}
		}
		d.Spec.Template.Spec.Containers[0].Image = shop.Spec.Image
		return ctrl.SetControllerReference(shop, d, r.Scheme)
	})
	return d, err
}
