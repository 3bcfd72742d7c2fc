package publish_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/util/workqueue"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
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
	r.status = publish.New[*Shop](mgr.GetClient(), nil, publish.Options{}) // once, in SetupWithManager
	return ctrl.NewControllerManagedBy(mgr).For(&Shop{}).Complete(r)
}

func (r *ShopReconciler) Reconcile(ctx context.Context, req ctrl.Request) (result ctrl.Result, err error) {
	shop := &Shop{}
	if err := r.Get(ctx, req.NamespacedName, shop); err != nil {
		return result, client.IgnoreNotFound(err)
	}
	pass := r.status.Begin(shop)       // add this line
	defer pass.End(ctx, &result, &err) // and this one, and delete your status writes

	meta.SetStatusCondition(&shop.Status.Conditions, r.readiness(shop)) // as before
	return result, nil
}

func (*ShopReconciler) readiness(shop *Shop) metav1.Condition {
	return metav1.Condition{
		Type: "Ready", Status: metav1.ConditionFalse, Reason: "DatabaseDown", ObservedGeneration: shop.Generation,
		Message: "no answer from postgres://app:hunter2@db, request id: " + string(uuid.NewUUID()),
	}
}

// exampleShop returns a Shop, and a client that holds it.
func exampleShop() (*Shop, client.Client) {
	shop := &Shop{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "shop"}}
	return shop, fake.NewClientBuilder().WithObjects(shop).WithStatusSubresource(shop).Build()
}

func exampleClock() *clocktesting.FakeClock {
	return clocktesting.NewFakeClock(time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC))
}

// A reconciler that keeps its own helpers. Its message has a password, and a new request id on every pass.
func ExamplePublisher_Begin() {
	ctx := context.Background()
	shop, c := exampleShop()
	r := &ShopReconciler{Client: c, status: publish.New[*Shop](c, nil, publish.Options{})}

	key := client.ObjectKeyFromObject(shop)
	for range 3 {
		version := shop.ResourceVersion
		_, err := r.Reconcile(ctx, ctrl.Request{NamespacedName: key})
		_ = c.Get(ctx, key, shop)
		fmt.Println("written:", shop.ResourceVersion != version, err)
	}
	cause, _, _ := strings.Cut(shop.Status.Conditions[0].Message, ",")
	fmt.Println(cause)
	// Output:
	// written: true <nil>
	// written: false <nil>
	// written: false <nil>
	// no answer from postgres://app:[redacted]@db
}

func ExamplePass_Step() {
	const Reconciled conditions.Positive = "Reconciled"
	shop, c := exampleShop()
	status := publish.New[*Shop](c, nil, publish.Options{ErrorsTo: Reconciled})

	reconcile := func(ctx context.Context) (result ctrl.Result, err error) {
		pass := status.Begin(shop)
		defer pass.End(ctx, &result, &err)

		if !pass.Step(DatabaseReady, nil) {
			return result, nil
		}
		return result, reasons.QuotaExceeded.Errorf("no room for another Deployment")
	}
	_, err := reconcile(context.Background())

	fmt.Println(err)
	for _, c := range shop.Status.Conditions {
		fmt.Println(c.Type, c.Status, c.Reason)
	}
	// Output:
	// no room for another Deployment
	// DatabaseReady True AsExpected
	// Reconciled False QuotaExceeded
}

// End stores the status and the finalizer, and asks for the pass in which the deadline ends.
func ExamplePass_End() {
	ctx := context.Background()
	shop, c := exampleShop()
	merger, _ := merge.New(merge.Policy{
		Leaves:  []merge.Leaf{{Type: DatabaseReady, Deadline: 10 * time.Minute}},
		Rollups: []merge.Rollup{{Type: conditions.Degraded}},
		Clock:   exampleClock(),
	})
	status := publish.New[*Shop](c, merger, publish.Options{})

	reconcile := func() (result ctrl.Result, err error) {
		pass := status.Begin(shop)
		defer pass.End(ctx, &result, &err)

		controllerutil.AddFinalizer(shop, "example.com/database")
		pass.Step(DatabaseReady, reasons.Pending.Errorf("starting"))
		return result, nil
	}
	result, err := reconcile()

	stored := &Shop{}
	_ = c.Get(ctx, client.ObjectKeyFromObject(shop), stored)
	fmt.Println(stored.Finalizers, stored.Status.Conditions[0].Message)
	fmt.Println("next pass in", result.RequeueAfter, err)
	// Output:
	// [example.com/database] starting
	// next pass in 10m0s <nil>
}

// Observe takes conditions that are built already, such as a mirror of another object's.
func ExamplePass_Observe() {
	const HostReady conditions.Positive = "HostReady"
	shop, c := exampleShop()
	status := publish.New[*Shop](c, nil, publish.Options{})
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "b"}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: "Ready", Status: "False", Reason: "KubeletNotReady"}}

	reconcile := func(ctx context.Context) (result ctrl.Result, err error) {
		pass := status.Begin(shop)
		defer pass.End(ctx, &result, &err)

		pass.Observe(conditions.Mirror(HostReady, node, conditions.Ready, nil))
		return result, nil
	}
	_, err := reconcile(context.Background())

	host, _ := conditions.Get(shop, HostReady)
	fmt.Println(host.Status, host.Reason, host.Message, err)
	// Output: False KubeletNotReady Node b reports Ready=False <nil>
}

// Flush shows slow work while it goes on.
func ExamplePass_Flush() {
	ctx := context.Background()
	shop, c := exampleShop()
	status := publish.New[*Shop](c, nil, publish.Options{})
	showStored := func(when string) {
		stored := &Shop{}
		_ = c.Get(ctx, client.ObjectKeyFromObject(shop), stored)
		database, _ := conditions.Get(stored, DatabaseReady)
		fmt.Println(when, database.Status, database.Reason)
	}
	restore := func() error {
		showStored("during:")
		return nil
	}

	reconcile := func() (result ctrl.Result, err error) {
		pass := status.Begin(shop)
		defer pass.End(ctx, &result, &err)

		pass.Observe(DatabaseReady.False(reasons.Pending, "restoring a backup"))
		if err := pass.Flush(ctx); err != nil {
			return result, err
		}
		pass.Step(DatabaseReady, restore())
		return result, nil
	}
	if _, err := reconcile(); err != nil {
		panic(err)
	}
	showStored("after:")
	// Output:
	// during: False Pending
	// after: True AsExpected
}

// printingQueue stands for a controller's work queue.
type printingQueue struct {
	workqueue.TypedRateLimitingInterface[ctrl.Request]
}

func (printingQueue) AddAfter(request ctrl.Request, after time.Duration) {
	fmt.Println("next pass for", request, "in", after)
}

// Reconcile returns an error, so controller-runtime ignores its result. The deadline still ends on time.
func ExamplePublisher_Source() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	shop, c := exampleShop()
	merger, _ := merge.New(merge.Policy{
		Leaves:  []merge.Leaf{{Type: DatabaseReady, Deadline: 30 * time.Second}},
		Rollups: []merge.Rollup{{Type: conditions.Degraded}},
		Clock:   exampleClock(),
	})
	status := publish.New[*Shop](c, merger, publish.Options{})

	// A controller that is built with WatchesRawSource(status.Source()) makes this call.
	if err := status.Source().Start(ctx, printingQueue{}); err != nil {
		panic(err)
	}
	reconcile := func() (result ctrl.Result, err error) {
		pass := status.Begin(shop)
		defer pass.End(ctx, &result, &err)

		pass.Step(DatabaseReady, reasons.Pending.Errorf("starting"))
		return result, reasons.Timeout.Errorf("no answer from the cache")
	}
	_, err := reconcile()
	fmt.Println(err)
	// Output:
	// next pass for demo/shop in 30s
	// no answer from the cache
}

func ExamplePublisher_Forget() {
	ctx, registry := context.Background(), prometheus.NewRegistry()
	shop, c := exampleShop()
	observer, _ := metrics.New(registry, metrics.Options{})
	merger, _ := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: DatabaseReady}}})
	status := publish.New[*Shop](c, merger, publish.Options{Observer: observer})
	showSeries := func() {
		families, _ := registry.Gather()
		series := 0
		for _, family := range families {
			if family.GetName() == "condkit_status_condition" {
				series = len(family.GetMetric())
			}
		}
		fmt.Println(series, "series")
	}
	_, _ = status.Publish(ctx, shop, []metav1.Condition{DatabaseReady.FromError(nil)})
	showSeries()

	_ = c.Delete(ctx, shop)
	key := client.ObjectKeyFromObject(shop)
	if err := c.Get(ctx, key, shop); apierrors.IsNotFound(err) {
		status.Forget(key)
	}
	showSeries()
	// Output:
	// 3 series
	// 0 series
}

func ExamplePublisher_Publish() {
	ctx := context.Background()
	shop, c := exampleShop()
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
	shop, c := exampleShop()
	merger, _ := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: DatabaseReady}}})

	observer, err := metrics.New(ctrlmetrics.Registry, metrics.Options{})
	if err != nil {
		panic(err)
	}
	status := publish.New[*Shop](c, merger, publish.Options{Observer: observer})

	_, err = status.Publish(context.Background(), shop, []metav1.Condition{DatabaseReady.FromError(nil)})
	families, _ := ctrlmetrics.Registry.Gather()
	fmt.Println(len(families), "metrics", err)
	// Output: 5 metrics <nil>
}
