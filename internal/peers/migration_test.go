package peers

// The code of docs/migration.md. Each pair is run against the real API server.

import (
	"context"
	"testing"
	"time"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	flux "github.com/fluxcd/pkg/runtime/conditions"
	fluxpatch "github.com/fluxcd/pkg/runtime/patch"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capi "sigs.k8s.io/cluster-api/util/conditions"
	capipatch "sigs.k8s.io/cluster-api/util/patch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

const (
	SourceReady   conditions.Positive = "SourceReady"
	MachinesReady conditions.Positive = "MachinesReady"
	InfraReady    conditions.Positive = "InfraReady"
)

// world is what the examples' reconciles find.
type world struct {
	fetchErr error
	machines []*Widget
	infra    *Widget
}

type example func(ctx context.Context, c client.Client, obj *Widget, found world) error

func metaBefore(ctx context.Context, c client.Client, obj *Widget, found world) error {
	fetchErr := found.fetchErr

	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "AsExpected"}
	if fetchErr != nil {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, "FetchFailed", fetchErr.Error()
	}
	ready.ObservedGeneration = obj.Generation
	if meta.SetStatusCondition(&obj.Status.Conditions, ready) {
		return c.Status().Update(ctx, obj)
	}
	return nil
}

func metaKept(ctx context.Context, c client.Client, obj *Widget, found world) (err error) {
	var result reconcile.Result
	fetchErr := found.fetchErr
	status := publish.New[*Widget](c, nil, publish.Options{})

	pass := status.Begin(obj)
	defer pass.End(ctx, &result, &err)

	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "AsExpected"}
	if fetchErr != nil {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, "FetchFailed", fetchErr.Error()
	}
	ready.ObservedGeneration = obj.Generation
	meta.SetStatusCondition(&obj.Status.Conditions, ready)
	return nil
}

func metaAfter(ctx context.Context, c client.Client, obj *Widget, found world) (err error) {
	var result reconcile.Result
	fetchErr := found.fetchErr
	status := publish.New[*Widget](c, nil, publish.Options{})

	pass := status.Begin(obj)
	defer pass.End(ctx, &result, &err)

	pass.Step(conditions.Ready, reasons.Reason("FetchFailed").Wrap(fetchErr))
	return nil
}

func fluxBefore(ctx context.Context, c client.Client, obj *Widget, found world) error {
	fetchErr := found.fetchErr

	patcher := fluxpatch.NewSerialPatcher(obj, c)
	if fetchErr != nil {
		flux.MarkFalse(obj, "SourceReady", "FetchFailed", "%s", fetchErr)
		flux.MarkReconciling(obj, fluxmeta.ProgressingWithRetryReason, "retrying")
	} else {
		flux.MarkTrue(obj, "SourceReady", fluxmeta.SucceededReason, "fetched")
		flux.Delete(obj, fluxmeta.ReconcilingCondition)
	}
	flux.SetSummary(obj, fluxmeta.ReadyCondition, flux.WithConditions("SourceReady"))
	owned := fluxpatch.WithOwnedConditions{Conditions: []string{"SourceReady", "Ready", "Reconciling"}}
	return patcher.Patch(ctx, obj, owned, fluxpatch.WithStatusObservedGeneration{})
}

func fluxKept(ctx context.Context, c client.Client, obj *Widget, found world) (err error) {
	var result reconcile.Result
	fetchErr := found.fetchErr
	status := publish.New[*Widget](c, nil, publish.Options{})

	pass := status.Begin(obj)
	defer pass.End(ctx, &result, &err)

	if fetchErr != nil {
		flux.MarkFalse(obj, "SourceReady", "FetchFailed", "%s", fetchErr)
		flux.MarkReconciling(obj, fluxmeta.ProgressingWithRetryReason, "retrying")
	} else {
		flux.MarkTrue(obj, "SourceReady", fluxmeta.SucceededReason, "fetched")
		flux.Delete(obj, fluxmeta.ReconcilingCondition)
	}
	flux.SetSummary(obj, fluxmeta.ReadyCondition, flux.WithConditions("SourceReady"))
	obj.Status.ObservedGeneration = obj.Generation
	return nil
}

func fluxAfter(ctx context.Context, c client.Client, obj *Widget, found world) (err error) {
	var result reconcile.Result
	fetchErr := found.fetchErr

	// Once, at start-up.
	merger, err := merge.New(merge.Policy{
		Leaves:  []merge.Leaf{{Type: SourceReady, HealthyReason: "Succeeded", UnhealthyReason: "FetchFailed"}},
		Rollups: merge.ReadyRollups(10 * time.Minute),
	})
	if err != nil {
		return err
	}
	status := publish.New[*Widget](c, merger, publish.Options{})

	// In Reconcile.
	pass := status.Begin(obj)
	defer pass.End(ctx, &result, &err)

	pass.Step(SourceReady, fetchErr)
	return nil
}

func capiBefore(ctx context.Context, c client.Client, obj *Widget, found world) error {
	machines, infra := found.machines, found.infra

	helper, err := capipatch.NewHelper(obj, c)
	if err != nil {
		return err
	}
	capi.SetMirrorCondition(infra, obj, "Ready", capi.TargetConditionType("InfraReady"))
	if err := capi.SetAggregateCondition(machines, obj, "Ready", capi.TargetConditionType("MachinesReady")); err != nil {
		return err
	}
	if err := capi.SetSummaryCondition(obj, obj, "Ready", capi.ForConditionTypes{"InfraReady", "MachinesReady"}); err != nil {
		return err
	}
	return helper.Patch(ctx, obj, capipatch.WithOwnedConditions{Conditions: []string{"InfraReady", "MachinesReady", "Ready"}})
}

func capiKept(ctx context.Context, c client.Client, obj *Widget, found world) (err error) {
	var result reconcile.Result
	machines, infra := found.machines, found.infra
	status := publish.New[*Widget](c, nil, publish.Options{})

	pass := status.Begin(obj)
	defer pass.End(ctx, &result, &err)

	capi.SetMirrorCondition(infra, obj, "Ready", capi.TargetConditionType("InfraReady"))
	if err := capi.SetAggregateCondition(machines, obj, "Ready", capi.TargetConditionType("MachinesReady")); err != nil {
		return err
	}
	return capi.SetSummaryCondition(obj, obj, "Ready", capi.ForConditionTypes{"InfraReady", "MachinesReady"})
}

func capiAfter(ctx context.Context, c client.Client, obj *Widget, found world) (err error) {
	var result reconcile.Result
	machines, infra := found.machines, found.infra
	var getErr error

	// Once, at start-up.
	merger, err := merge.New(merge.Policy{
		Leaves:  []merge.Leaf{{Type: InfraReady}, {Type: MachinesReady}},
		Rollups: []merge.Rollup{{Type: conditions.Ready, HealthyReason: "Ready", UnhealthyReason: "NotReady"}},
	})
	if err != nil {
		return err
	}
	status := publish.New[*Widget](c, merger, publish.Options{})

	// In Reconcile.
	pass := status.Begin(obj)
	defer pass.End(ctx, &result, &err)

	pass.Observe(
		conditions.Mirror(InfraReady, infra, conditions.Ready, getErr),
		conditions.Aggregate(MachinesReady, machines, conditions.Ready, conditions.AggregateOptions{}),
	)
	return nil
}

// An upgrade from before to after moves no status and no transition time, and after goes on from there.
func TestMigration(t *testing.T) {
	ready := fact{name: "Ready", status: metav1.ConditionTrue, reason: "AsExpected"}
	good, bad := storedWidget([]fact{ready}), storedWidget([]fact{ready.failing()})
	well := world{machines: []*Widget{good, good}, infra: good}
	ill := world{reasons.Forbidden.Errorf("no access"), []*Widget{good, bad}, good}

	for name, pair := range map[string][2]example{
		"meta": {metaBefore, metaAfter}, "Flux": {fluxBefore, fluxAfter}, "Cluster API": {capiBefore, capiAfter},
		"meta's helper": {metaBefore, metaKept}, "Flux's helpers": {fluxBefore, fluxKept}, "Cluster API's helpers": {capiBefore, capiKept},
	} {
		t.Run(name, func(t *testing.T) {
			for _, order := range [][2]world{{well, ill}, {ill, well}} {
				c := newCluster(t)
				run := func(e example, found world) *Widget {
					w, _ := c.read(t)
					require.NoError(t, e(t.Context(), c.client, w, found))
					w, _ = c.read(t)
					require.Equal(t, found.fetchErr == nil, w.ready())
					return w
				}
				before := run(pair[0], order[0])
				for i := range before.Status.Conditions {
					before.Status.Conditions[i].LastTransitionTime.Time = time.Now().Add(-time.Minute)
				}
				require.NoError(t, c.admin.Status().Update(t.Context(), before))

				after := run(pair[1], order[0])
				for _, old := range before.Status.Conditions {
					now := meta.FindStatusCondition(after.Status.Conditions, old.Type)
					require.NotNil(t, now, old.Type)
					// Under ReadyRollups, a failure that is being retried is not Reconciling.
					if old.Type != "Reconciling" {
						require.Equal(t, old.Status, now.Status, old.Type)
						require.Equal(t, old.LastTransitionTime, now.LastTransitionTime, old.Type)
					}
				}
				require.Equal(t, kstatusOf(t, before), kstatusOf(t, after))
				run(pair[1], order[1])
			}
		})
	}
}
