package publish_test

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/metrics"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

// Shop stands for your API type.
type Shop = corev1.Service

const DatabaseReady conditions.Positive = "DatabaseReady"

type ShopReconciler struct {
	client.Client
	status *publish.Publisher[*Shop]
}

func (r *ShopReconciler) SetupWithManager(mgr ctrl.Manager) error {
	merger, err := merge.New(merge.Policy{
		Leaves:  []merge.Leaf{{Type: DatabaseReady, Recheck: time.Minute}},
		Rollups: []merge.Rollup{{Type: conditions.Ready}},
	})
	if err != nil {
		return err
	}
	r.status = publish.New[*Shop](mgr.GetClient(), merger, publish.Options{
		FieldManager:   "shop",
		Reader:         mgr.GetAPIReader(),
		LegacyRecorder: mgr.GetEventRecorderFor("shop"),
	})
	return ctrl.NewControllerManagedBy(mgr).For(&Shop{}).Complete(r)
}

func (r *ShopReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	shop := &Shop{}
	if err := r.Get(ctx, req.NamespacedName, shop); err != nil {
		if apierrors.IsNotFound(err) {
			r.status.Forget(req.NamespacedName)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	result, err := r.status.Publish(ctx, shop, []metav1.Condition{
		DatabaseReady.FromError(r.ensureDatabase(ctx, shop)),
	})
	return ctrl.Result{RequeueAfter: result.RequeueAfter}, client.IgnoreNotFound(err)
}

func (*ShopReconciler) ensureDatabase(context.Context, *Shop) error {
	return reasons.Pending.Errorf("the database is starting")
}

func ExamplePublisher_Publish() {
	ctx := context.Background()
	shop := &Shop{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "shop"}}
	c := fake.NewClientBuilder().WithObjects(shop).WithStatusSubresource(shop).Build()
	merger, _ := merge.New(merge.Policy{
		Leaves:  []merge.Leaf{{Type: DatabaseReady}},
		Rollups: []merge.Rollup{{Type: conditions.Ready}},
	})
	status := publish.New[*Shop](c, merger, publish.Options{})

	for _, id := range []string{"1a", "2b"} {
		problem := reasons.Throttled.Errorf("slow down, request id: %s", id)
		result, err := status.Publish(ctx, shop, []metav1.Condition{DatabaseReady.FromError(problem)})
		fmt.Println("written:", result.Changed, err)
	}
	fmt.Println(shop.Status.Conditions[1].Message)
	// Output:
	// written: true <nil>
	// written: false <nil>
	// DatabaseReady: slow down, request id: 1a
}

func ExampleOptions_metrics() {
	defer func(registry ctrlmetrics.RegistererGatherer) { ctrlmetrics.Registry = registry }(ctrlmetrics.Registry)
	ctrlmetrics.Registry = prometheus.NewRegistry()
	shop := &Shop{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "shop"}}
	c := fake.NewClientBuilder().WithObjects(shop).WithStatusSubresource(shop).Build()
	merger, _ := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: DatabaseReady}}})

	observer, err := metrics.New(ctrlmetrics.Registry, metrics.Options{})
	if err != nil {
		panic(err)
	}
	status := publish.New[*Shop](c, merger, publish.Options{Observer: observer})

	_, err = status.Publish(context.Background(), shop, []metav1.Condition{DatabaseReady.FromError(nil)})
	families, _ := ctrlmetrics.Registry.Gather()
	fmt.Println(len(families), "metrics", err)
	// Output: 4 metrics <nil>
}

// ShopStatus is all that an API type needs.
type ShopStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
