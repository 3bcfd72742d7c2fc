package testkit_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	applypolicyv1 "k8s.io/client-go/applyconfigurations/policy/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
)

// applying writes a child and its own status with the Apply methods that controller-runtime 0.19 lacks.
func applying(reportsErrors bool) reconciletest.Setup {
	const owner = client.FieldOwner("test")
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "web"}}
	return reconciletest.Setup{Scheme: scheme.Scheme, Object: budget, New: func(c client.Client, _ clock.PassiveClock) reconcile.Reconciler {
		return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			obj := &metav1.PartialObjectMetadata{}
			obj.SetGroupVersionKind(policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"))
			if err := c.Get(ctx, req.NamespacedName, obj); err != nil {
				return reconcile.Result{}, err
			}
			err := errors.Join(
				c.Apply(ctx, applycorev1.ConfigMap(req.Name, req.Namespace).WithData(map[string]string{"a": "b"}), owner),
				client.IgnoreNotFound(c.Delete(ctx, &corev1.Secret{ObjectMeta: budget.ObjectMeta})),
			)
			ready := applymetav1.Condition().WithType("Ready").WithStatus(metav1.ConditionTrue).WithReason("Applied").
				WithObservedGeneration(obj.Generation).WithLastTransitionTime(metav1.NewTime(obj.CreationTimestamp.Add(time.Second)))
			if err != nil && reportsErrors {
				ready.WithStatus(metav1.ConditionFalse).WithReason("ApplyFailed")
			}
			status := applypolicyv1.PodDisruptionBudget(req.Name, req.Namespace).WithStatus(applypolicyv1.PodDisruptionBudgetStatus().WithConditions(ready))
			return reconcile.Result{}, errors.Join(err, c.Status().Apply(ctx, status, owner))
		})
	}}
}

type spy []string

func (*spy) Helper() {}

func (s *spy) Errorf(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

func TestAuditSeesApply(t *testing.T) {
	reconciletest.Audit(t, applying(true))

	var failures spy
	require.False(t, reconciletest.Audit(&failures, applying(false)))
	require.Len(t, failures, 1, "failures with one fix share a report")
	assert.Contains(t, failures[0], `ShowsTrouble: "patch ConfigMap demo/web" failed`)
	assert.Contains(t, failures[0], `"delete Secret demo/web" failed`)
}
