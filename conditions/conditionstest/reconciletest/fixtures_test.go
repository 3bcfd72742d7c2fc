package reconciletest_test

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
)

// Audits make much garbage and keep little, so the default would spend a fifth of the time on collecting it.
func TestMain(m *testing.M) {
	debug.SetGCPercent(800)
	m.Run()
}

type Shop struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              ShopSpec   `json:"spec"`
	Status            ShopStatus `json:"status,omitzero"`
}

type ShopSpec struct {
	Replicas int32 `json:"replicas"`
}

type ShopStatus struct {
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Phase              string             `json:"phase,omitempty"`
	Passes             int                `json:"passes,omitempty"`
	Names              []string           `json:"names,omitempty"`
	Members            map[string]string  `json:"members,omitempty"`
	Since              *metav1.Time       `json:"since,omitempty"`
	Attempts           int                `json:"attempts,omitempty"`
}

func (s *Shop) DeepCopyObject() runtime.Object {
	out := *s
	s.DeepCopyInto(&out.ObjectMeta)
	out.Status.Conditions = slices.Clone(s.Status.Conditions)
	out.Status.Names, out.Status.Members, out.Status.Since = slices.Clone(
		s.Status.Names,
	), maps.Clone(
		s.Status.Members,
	), s.Status.Since.DeepCopy()
	return &out
}

var (
	shopKind = schema.GroupVersionKind{Group: "test.example.com", Version: "v1", Kind: "Shop"}
	web      = metav1.ObjectMeta{Namespace: "demo", Name: "web"}
	webKey   = client.ObjectKey{Namespace: "demo", Name: "web"}
	scheme   = newScheme()
)

// newScheme leaves out the list and the options types, as a scheme that is made for a test may.
func newScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	s.AddKnownTypeWithName(shopKind, &Shop{})
	utilruntime.Must(corev1.AddToScheme(s))
	utilruntime.Must(appsv1.AddToScheme(s))
	utilruntime.Must(batchv1.AddToScheme(s))
	return s
}

func setupOf(newReconciler func(client.Client, clock.PassiveClock) reconcile.Reconciler) reconciletest.Setup {
	return reconciletest.Setup{
		Scheme: scheme,
		Object: &Shop{ObjectMeta: web, Spec: ShopSpec{Replicas: 1}},
		Others: []client.Object{&corev1.Secret{ObjectMeta: web}},
		New:    newReconciler,
	}
}

// plant edits the status, the result or the error of a correct pass, before the status is written. was is the status as it was read.
type plant func(p *outcome)

type outcome struct {
	shop   *Shop
	was    ShopStatus
	clock  clock.PassiveClock
	result reconcile.Result
	err    error
}

func (o *outcome) set(typ string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&o.shop.Status.Conditions, metav1.Condition{
		Type: typ, Status: status, Reason: reason, Message: message, ObservedGeneration: o.shop.Generation,
	})
}

// replace undoes what the pass did to the status, and sets one condition.
func (o *outcome) replace(typ string, status metav1.ConditionStatus, reason, message string) {
	o.shop.Status = o.was
	o.set(typ, status, reason, message)
}

// handWritten is a correct reconciler that knows nothing of condkit. It stamps wall-clock times, and writes on every pass.
func handWritten(bug plant) reconciletest.Setup {
	return setupOf(func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
		return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			shop := &Shop{}
			if err := c.Get(ctx, req.NamespacedName, shop); err != nil {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			if shop.DeletionTimestamp != nil {
				shop.Finalizers = nil
				return reconcile.Result{}, c.Update(ctx, shop)
			}
			o := &outcome{shop: shop, was: shop.DeepCopyObject().(*Shop).Status, clock: clk}
			var available bool
			switch available, o.err = deploy(ctx, c, shop); {
			case o.err != nil:
				o.set("Ready", metav1.ConditionFalse, "DeployError", "see the log")
			case !available:
				o.set("Ready", metav1.ConditionFalse, "NotReady", "no pod is available")
			default:
				o.set("Ready", metav1.ConditionTrue, "Deployed", "")
			}
			shop.Status.ObservedGeneration = shop.Generation
			if bug != nil {
				bug(o)
			}
			if err := c.Status().Update(ctx, shop); err != nil {
				return reconcile.Result{}, err
			}
			return o.result, o.err
		})
	})
}

func deploy(ctx context.Context, c client.Client, shop *Shop) (available bool, err error) {
	withFinalizer := shop.DeepCopyObject().(*Shop)
	if controllerutil.AddFinalizer(withFinalizer, "example.com/shop") {
		if err := c.Update(ctx, withFinalizer); err != nil {
			return false, err
		}
		shop.ObjectMeta = withFinalizer.ObjectMeta
	}
	if err := c.Get(ctx, webKey, &corev1.Secret{}); err != nil {
		return false, err
	}
	if err := c.List(ctx, &corev1.PodList{}, client.InNamespace("demo"), client.MatchingLabels{"app": "web"}); err != nil {
		return false, err
	}
	d := &appsv1.Deployment{ObjectMeta: web}
	_, err = controllerutil.CreateOrUpdate(ctx, c, d, func() error {
		d.Spec.Replicas = &shop.Spec.Replicas
		return controllerutil.SetControllerReference(shop, d, c.Scheme())
	})
	return d.Status.AvailableReplicas > 0, err
}

func markAvailable(ctx context.Context, c client.Client) error {
	d := &appsv1.Deployment{}
	if err := c.Get(ctx, webKey, d); err != nil {
		return err
	}
	d.Status.AvailableReplicas = 1
	return c.Status().Update(ctx, d)
}

type spy struct{ failures []string }

func (*spy) Helper() {}

func (s *spy) Errorf(format string, args ...any) {
	s.failures = append(s.failures, fmt.Sprintf(format, args...))
}

// together runs all cases at once, so that the second for which each audit waits is the same one.
func together[C any](t *testing.T, cases map[string]C, test func(*testing.T, C)) {
	var all sync.WaitGroup
	for name, c := range cases {
		all.Add(1)
		go func() {
			defer all.Done()
			t.Run(name, func(t *testing.T) { test(t, c) })
		}()
	}
	all.Wait()
}

const grace = 2 * time.Minute
