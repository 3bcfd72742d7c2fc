package recipes

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
)

func (f *fixture) asShipped() *publish.Publisher[*Shop] {
	policy := merge.Policy{Leaves: []merge.Leaf{
		{Type: DatabaseReady, Optional: true, KeepLastKnown: 5 * time.Minute},
		{Type: conditions.Ready, Optional: true},
	}}
	options := publish.Options{LeaveErrors: true, LeaveObservedGeneration: true}
	return publish.New[*Shop](f.client, f.merger(policy), options)
}

const Reconciled conditions.Positive = "Reconciled"

func (f *fixture) withRollups() *publish.Publisher[*Shop] {
	policy := merge.Policy{
		Leaves: []merge.Leaf{{Type: DatabaseReady, KeepLastKnown: 5 * time.Minute}, {Type: Reconciled}},
		Rollups: []merge.Rollup{
			{Type: conditions.Ready, HealthyReason: "Open", UnhealthyReason: "Closed", HealthyMessage: "the shop is open"},
			{Type: conditions.Degraded, Grace: 2 * time.Minute},
		},
	}
	options := publish.Options{ErrorsTo: Reconciled, LeaveObservedGeneration: true}
	return publish.New[*Shop](f.client, f.merger(policy), options)
}

// setAsShipped is the operator's own code for its conditions.
func setAsShipped(shop *Shop, database metav1.ConditionStatus) {
	set := func(t conditions.Type, status metav1.ConditionStatus, reason, message string) {
		meta.SetStatusCondition(&shop.Status.Conditions, metav1.Condition{
			Type: t.String(), Status: status, Reason: reason, Message: message, ObservedGeneration: shop.Generation,
			LastTransitionTime: metav1.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC),
		})
	}
	set(DatabaseReady, database, "Probed", "2 replicas")
	set(conditions.Ready, "True", "Open", "the shop is open")
}

func TestShippedAPIStaysAsItIsAndGainsRollupsLater(t *testing.T) {
	f := setUp(t)
	shop := &Shop{ObjectMeta: f.meta}
	require.NoError(t, f.client.Create(t.Context(), shop))
	sync := func(p *publish.Publisher[*Shop], body func(*Shop) error) (err error) {
		shop := f.live()
		pass := p.Begin(shop)
		defer pass.End(t.Context(), &reconcile.Result{}, &err)
		return body(shop)
	}
	p := f.asShipped()
	require.Error(t, sync(p, func(*Shop) error { return reconcile.TerminalError(errors.New("down")) }))
	assert.Empty(t, f.live().Status.Conditions, "nothing is added")

	setAsShipped(shop, "True")
	require.NoError(t, f.client.Status().Update(t.Context(), shop))
	for _, database := range []metav1.ConditionStatus{"True", "Unknown"} {
		require.NoError(t, sync(p, func(shop *Shop) error { setAsShipped(shop, database); return nil }))
		assert.Equal(t, "DatabaseReady Ready (Open)", says(f.live().Status.Conditions))
	}

	p = f.withRollups()
	require.NoError(t, sync(p, func(shop *Shop) error { setAsShipped(shop, "True"); return nil }))
	assert.Equal(t, shop.Status.Conditions, f.live().Status.Conditions[:2])
	require.NoError(t, sync(p, func(shop *Shop) error { setAsShipped(shop, "False"); return nil }))
	assert.Equal(t, "Reconciled (Closed)", says(f.live().Status.Conditions))
	require.Error(t, sync(p, func(shop *Shop) error { setAsShipped(shop, "True"); return errors.New("down") }))
	assert.Equal(t, "DatabaseReady (Closed)", says(f.live().Status.Conditions))
}
