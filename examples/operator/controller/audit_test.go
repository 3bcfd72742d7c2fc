package controller_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/examples/operator/controller"
	"github.com/condkit/condkit/merge/publish"
)

// simulated is one Site in a cluster in memory, with a cloud that works and an API server that is healthy.
func simulated(t *testing.T) reconciletest.Setup {
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(corev1.AddToScheme, routev1.Install, v1.AddToScheme)
	require.NoError(t, types.AddToScheme(scheme))
	site := &v1.Site{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "web"}, Spec: v1.SiteSpec{Port: 6443}}
	healthy := &http.Client{Transport: roundTripper(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("ok"))}, nil
	})}

	return reconciletest.Setup{
		Scheme: scheme,
		Object: site,
		New: func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
			r, err := controller.NewReconciler(c, clk, healthy, publish.Options{})
			require.NoError(t, err)
			return r
		},
		Edit: func(obj client.Object) { obj.(*v1.Site).Spec.Port = 8443 },
		OtherControllers: func(ctx context.Context, c client.Client) error {
			svc := &corev1.Service{}
			if err := c.Get(ctx, client.ObjectKeyFromObject(site), svc); err != nil {
				return err
			}
			svc.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "127.0.0.1"}}
			return c.Status().Update(ctx, svc)
		},
	}
}

func TestAudit(t *testing.T) {
	reconciletest.Audit(t, simulated(t))
}

func TestAuditWhileNoAddressComes(t *testing.T) {
	setup := simulated(t)
	setup.OtherControllers = nil
	reconciletest.Audit(t, setup)
}

func TestGraceEndsOnTimeWhileReconcileFails(t *testing.T) {
	tl := reconciletest.NewTimeline(t, simulated(t))
	tl.Advance(time.Hour)
	tl.Fail(func(r reconciletest.Request) error {
		if r.Kind == "Service" {
			return apierrors.NewUnauthorized("the token has expired")
		}
		return nil
	})
	tl.Reconcile()
	tl.Advance(5 * time.Minute)
	tl.Note("The fault ends, and nothing says so.")
	tl.Fail(nil)
	tl.Advance(10 * time.Minute)
	tl.Golden("testdata/outage.timeline", conditionstest.GoldenOptions{})
}
