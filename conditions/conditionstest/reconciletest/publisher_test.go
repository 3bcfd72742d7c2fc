package reconciletest_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
)

// withPass is a reconciler between Begin and End. Its finalizer is written by End.
func withPass(
	merger func(clock.PassiveClock) *merge.Merger,
	report func(*publish.Pass[*Shop], *Shop, error) error,
) reconciletest.Setup {
	return setupOf(func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
		status := publish.New[*Shop](c, merger(clk), publish.Options{})
		return reconcile.Func(func(ctx context.Context, req reconcile.Request) (result reconcile.Result, err error) {
			shop := &Shop{}
			if err := c.Get(ctx, req.NamespacedName, shop); err != nil {
				return result, err
			}
			pass := status.Begin(shop)
			defer pass.End(ctx, &result, &err)
			if shop.DeletionTimestamp != nil {
				shop.Finalizers = nil
				return result, nil
			}
			controllerutil.AddFinalizer(shop, "example.com/shop")
			return result, report(pass, shop, c.Get(ctx, webKey, &corev1.Secret{}))
		})
	})
}

func byStep(pass *publish.Pass[*Shop], _ *Shop, err error) error {
	pass.Step(SecretReady, err)
	return nil
}

func TestAuditPassesAPublisher(t *testing.T) {
	t.Parallel()
	reconciletest.Audit(t, withPass(newMerger, byStep))
}

// Quoting the error is a hot loop without a Publisher.
func TestAuditPassesAPublisherWithoutAMerger(t *testing.T) {
	t.Parallel()
	none := func(clock.PassiveClock) *merge.Merger { return nil }
	reconciletest.Audit(t, withPass(none, func(_ *publish.Pass[*Shop], shop *Shop, err error) error {
		ready := metav1.Condition{Type: "Ready", Status: isTrue, Reason: "Deployed", ObservedGeneration: shop.Generation}
		if err != nil {
			ready.Status, ready.Reason, ready.Message = isFalse, "DeployError", err.Error()
		}
		meta.SetStatusCondition(&shop.Status.Conditions, ready)
		return err
	}))
}

// When the reconciler's own Update fails, End stores the finalizer, and the status is true.
func TestAuditPassesAFinalizerThatEndStores(t *testing.T) {
	t.Parallel()
	var c client.Client
	s := withPass(newMerger, func(pass *publish.Pass[*Shop], shop *Shop, err error) error {
		stored := &Shop{}
		readErr := c.Get(t.Context(), webKey, stored)
		if readErr == nil && stored.Finalizers == nil {
			if err := c.Update(t.Context(), shop); err != nil {
				return err
			}
		}
		return byStep(pass, shop, err)
	})
	inner := s.New
	s.New = func(given client.Client, clk clock.PassiveClock) reconcile.Reconciler {
		c = given
		return inner(given, clk)
	}
	reconciletest.Audit(t, s)
}

// This is the recipe for a finalizer, over an outside service.
func TestAuditPassesAPublisherWithAService(t *testing.T) {
	published := func(merger func(clock.PassiveClock) *merge.Merger, o publish.Options) reconciletest.Setup {
		var body func(*step, *fakeCloud) error
		s := withCloud(func(s *step, c *fakeCloud) error { return body(s, c) }, scalingUp)
		inner := s.New
		s.New = func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
			status := publish.New[*Shop](c, merger(clk), o)
			body = func(s *step, cloud *fakeCloud) (err error) {
				pass := status.Begin(s.shop)
				defer pass.End(s.ctx, &s.result, &err)
				if s.shop.DeletionTimestamp != nil {
					if err := deprovision(s, cloud); err != nil {
						return err
					}
					controllerutil.RemoveFinalizer(s.shop, finalizer)
					return nil
				}
				if controllerutil.AddFinalizer(s.shop, finalizer) {
					if err := pass.Flush(s.ctx); err != nil {
						return client.IgnoreNotFound(err)
					}
				}
				pass.Step(SecretReady, errors.Join(s.readSecret(), s.configure(false), provision(s, cloud)))
				return nil
			}
			return inner(c, clk)
		}
		return s
	}
	expectVerdicts(t, map[string]verdict{
		"with a policy":          {setup: published(newMerger, publish.Options{})},
		"with server-side apply": {setup: published(newMerger, publish.Options{ServerSideApply: true, FieldManager: "shop"})},
		"without a policy":       {setup: published(func(clock.PassiveClock) *merge.Merger { return nil }, publish.Options{})},
	})
}

func TestPublisherOnAnotherClockIsNoticedAtOnce(t *testing.T) {
	t.Parallel()
	for _, other := range []clock.PassiveClock{nil, clocktesting.NewFakePassiveClock(time.Now())} {
		spied := &spy{}
		reconciletest.NewTimeline(spied, withPass(func(clock.PassiveClock) *merge.Merger { return newMerger(other) }, byStep)).
			Reconcile()
		if assert.Len(t, spied.failures, 1) {
			assert.Contains(t, spied.failures[0], "Merger is not on the simulated clock")
		}
	}
}
