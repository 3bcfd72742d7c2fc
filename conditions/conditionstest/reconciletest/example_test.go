package reconciletest_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
)

// printer stands in for a *testing.T, and prints the first line of each failure.
type printer struct{}

func (printer) Helper() {}

func (printer) Errorf(format string, args ...any) {
	first, _, _ := strings.Cut(fmt.Sprintf(format, args...), "\n")
	fmt.Println(first)
}

var t printer

func newShopReconciler(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
	return &applier{c, newMerger(clk)}
}

func ExampleAudit() {
	passed := reconciletest.Audit(t, reconciletest.Setup{
		Scheme: scheme,
		Object: &Shop{ObjectMeta: web},
		Others: []client.Object{&corev1.Secret{ObjectMeta: web}},
		New:    newShopReconciler,
	})
	fmt.Println(passed)
	// Output: true
}

func ExampleAudit_silentFailure() {
	setup := handWritten(func(o *outcome) {
		if o.err != nil {
			o.shop.Status = o.was // the error is returned, and the status stays as it was
		}
	})
	setup.Excuse = func(_ reconciletest.Check, r reconciletest.Request) bool { return r.Kind != "Secret" }
	reconciletest.Audit(t, setup)
	// Output: ShowsTrouble: "get Secret demo/web" failed for 10m after the reconciler had settled, and the status shows no trouble
}

// fakeRegistry stands in for the client of an outside service.
type fakeRegistry struct {
	service      reconciletest.Service
	repositories []string
}

func (f *fakeRegistry) Create(name string) error {
	if err := f.service.Call("Create"); err != nil {
		return err
	}
	f.repositories = append(f.repositories, name)
	return nil
}

func ExampleService_Call() {
	registry := &fakeRegistry{}
	// This reconciler creates a repository unless its status says that it has. It never deletes one.
	setup := stepped(func(s *step) (err error) {
		if s.reason() != "Done" {
			err = registry.Create(s.shop.Name)
		}
		return s.finish(err)
	})

	registry.service.Name = "registry"
	registry.service.Holds = func() []string { return registry.repositories }
	setup.Services = []*reconciletest.Service{&registry.service}
	setup.Reset = func() { registry.repositories = nil }
	reconciletest.Audit(t, setup)

	fmt.Println("outside the audit:", registry.service.Call("Create"))
	// Output:
	// SurvivesCrash: the process died after a call, "Create registry", and 1h after a new one started, registry holds 2 (web, web) and not 1
	// SurvivesStaleRead: one pass read the object as it was before its write 1, "update Shop/status demo/web", and 1h later, registry holds 2 (web, web) and not 1
	// CleansUp: 1h after the object was deleted, registry holds 1 (web) and not 0
	// outside the audit: <nil>
}

func ExampleRollOut() {
	setup := handWritten(nil) // it creates a Deployment, and is Ready once that has a pod
	setup.OtherControllers = reconciletest.RollOut

	tl := reconciletest.NewTimeline(t, setup)
	tl.Reconcile()
	ready := tl.Object().(*Shop).Status.Conditions[0]
	fmt.Println(ready.Type, ready.Status)
	// Output: Ready True
}

func ExampleNewTimeline() {
	setup := setupOf(newShopReconciler)

	tl := reconciletest.NewTimeline(t, setup)
	tl.Advance(time.Hour)
	tl.Fail(func(r reconciletest.Request) error {
		if r.Kind == "Secret" {
			return apierrors.NewUnauthorized("the token has expired")
		}
		return nil
	})
	tl.Reconcile()
	tl.Restart(30 * time.Second)
	tl.Advance(5 * time.Minute)

	fmt.Print(tl) // in a test: tl.Golden("testdata/outage.timeline", conditionstest.GoldenOptions{})
	// Output:
	// # condkit timeline v1
	// 0s        start
	//     metadata.generation: 1
	// 0s        observe: write
	//     SecretReady: absent -> True (AsExpected) gen 1
	//     Degraded: absent -> False (AsExpected) gen 1
	// 1h        observe: write, requeue in 2m
	//     SecretReady: True -> False (Unauthorized) gen 1
	//       | the token has expired
	//     Degraded: False (AsExpected) gen 1
	//       | Pending, within the grace period: SecretReady: the token has expired
	// 1h0m30s   restart: no write, requeue in 1m30s
	// 1h2m      requeue: write, requeue in 1m
	//     Degraded: False -> True (Unauthorized) gen 1
	//       | SecretReady: the token has expired
	// 1h5m      requeue x3: no write, requeue in 1m
}

func ExampleTimeline_Edit() {
	tl := reconciletest.NewTimeline(t, setupOf(newShopReconciler))
	tl.Advance(time.Hour)

	tl.Note("An administrator deletes the Secret.")
	tl.Edit(func(ctx context.Context, c client.Client) error {
		return c.Delete(ctx, &corev1.Secret{ObjectMeta: web})
	})
	tl.Advance(2 * time.Minute)

	fmt.Println(tl.Now().Format(time.TimeOnly), tl.Err())
	tl.Golden("testdata/deleted-secret.timeline", conditionstest.GoldenOptions{})
	// Output: 01:02:00 <nil>
}
