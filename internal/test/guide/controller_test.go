package guide

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
	"github.com/condkit/condkit/reasons"
)

func shopSetup(t testing.TB) reconciletest.Setup {
	scheme := runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	require.NoError(t, AddToScheme(scheme)) // from your API package
	return reconciletest.Setup{
		Scheme: scheme,
		Object: &Shop{
			ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "shop"},
			Spec:       ShopSpec{Image: "shop:1", DatabaseSecret: "db"},
		},
		Others: []client.Object{&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "db"},
			Data:       map[string][]byte{"url": []byte("postgres://db")},
		}},
		New: func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
			r := &ShopReconciler{Client: c, Scheme: scheme}
			require.NoError(t, r.setUp(c, clk))
			return r
		},
	}
}

func TestAudit(t *testing.T) {
	reconciletest.Audit(t, shopSetup(t))
}

func TestAuditWithANewImage(t *testing.T) {
	setup := shopSetup(t)
	setup.Edit = func(obj client.Object) { obj.(*Shop).Spec.Image = "shop:2" }
	reconciletest.Audit(t, setup)
}

func BenchmarkAuditOfTheGuide(b *testing.B) {
	for b.Loop() {
		reconciletest.Audit(b, shopSetup(b))
	}
}

func TestMissingSecretDegradesAfterTheGrace(t *testing.T) {
	setup := shopSetup(t)
	setup.Others = nil
	tl := reconciletest.NewTimeline(t, setup)

	tl.Advance(time.Minute)
	expect(t, tl.Object(), conditionstest.HaveCondition(conditions.Degraded, metav1.ConditionFalse))
	tl.Advance(time.Minute)
	expect(t, tl.Object(), conditionstest.HaveCondition(conditions.Degraded, metav1.ConditionTrue).WithReason(reasons.NotFound))
}

// expect is g.Expect(obj).To(want) for tests without Gomega.
func expect(t *testing.T, obj client.Object, want *conditionstest.Matcher) {
	t.Helper()
	matches, err := want.Match(obj)
	require.NoError(t, err)
	require.True(t, matches, want.FailureMessage(obj))
}

func TestShopBecomesReady(t *testing.T) {
	setup := shopSetup(t)
	setup.OtherControllers = reconciletest.RollOut
	tl := reconciletest.NewTimeline(t, setup)
	tl.Advance(time.Minute)

	expect(t, tl.Object(), conditionstest.HaveCondition(conditions.Ready, metav1.ConditionTrue))
	status := tl.Object().(*Shop).Status
	require.EqualValues(t, 1, status.ReadyReplicas)
	require.EqualValues(t, 1, status.ObservedGeneration)
}
