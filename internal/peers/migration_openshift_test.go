package peers

import (
	"context"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	cohelpers "github.com/openshift/library-go/pkg/config/clusteroperator/v1helpers"
	"github.com/openshift/library-go/pkg/operator/events"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/require"
	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const RouteDegraded conditions.Negative = "RouteDegraded"

func libraryGoBefore(ctx context.Context, operator v1helpers.OperatorClient, syncErr error) error {
	degraded := operatorv1.OperatorCondition{Type: "RouteDegraded", Status: operatorv1.ConditionFalse}
	if syncErr != nil {
		degraded.Status, degraded.Reason, degraded.Message = operatorv1.ConditionTrue, "SyncError", syncErr.Error()
	}
	_, _, err := v1helpers.UpdateStatus(ctx, operator, v1helpers.UpdateConditionFn(degraded))
	return err
}

func libraryGoAfter(ctx context.Context, operator v1helpers.OperatorClient, merger *merge.Merger, recorder events.Recorder, syncErr error) error {
	// In sync. The policy of merger has the leaf RouteDegraded.
	var result merge.Result
	update := openshift.UpdateFunc(merger, "cluster", &result, RouteDegraded.FromError(syncErr))
	if _, _, err := v1helpers.UpdateStatus(ctx, operator, update); err != nil {
		return err
	}
	openshift.Record(recorder, "console/cluster", result.Transitions)
	return nil
}

// racing lets another writer in between UpdateStatus's read and its first write.
type racing struct {
	v1helpers.OperatorClient

	other  func()
	writes int
}

func (r *racing) UpdateOperatorStatus(ctx context.Context, version string, s *operatorv1.OperatorStatus) (*operatorv1.OperatorStatus, error) {
	if r.writes++; r.writes == 1 {
		r.other()
	}
	return r.OperatorClient.UpdateOperatorStatus(ctx, version, s)
}

func TestUpdateFuncWithLibraryGo(t *testing.T) {
	ctx, c := t.Context(), newCluster(t)
	require.NoError(t, libraryGoBefore(ctx, c.operator, nil))
	c.read(t)

	merger := newMerger(t, merge.Policy{Leaves: []merge.Leaf{{Type: RouteDegraded}}})
	recorder := events.NewInMemoryRecorder("test", clock.RealClock{})
	foreign := fact{name: "DNSDegraded", status: "False", reason: "left as it is"}
	operator := &racing{OperatorClient: c.operator, other: func() {
		_, _, err := v1helpers.UpdateStatus(ctx, c.operator, v1helpers.UpdateConditionFn(foreign.operatorCondition()))
		require.NoError(t, err)
	}}

	require.NoError(t, libraryGoAfter(ctx, operator, merger, recorder, reasons.RouteRejected.Errorf("refused, request id: a1b2c3d4")))
	require.Equal(t, 2, operator.writes, "a conflict, and its retry")
	_, stored := c.read(t)
	require.Equal(t, map[fact]bool{foreign: true, {"RouteDegraded", "True", "RouteRejected", "refused, request id: a1b2c3d4"}: true}, stored)

	require.NoError(t, libraryGoAfter(ctx, operator, merger, recorder, reasons.RouteRejected.Errorf("refused, request id: e5f6a7b8")))
	require.Equal(t, 2, operator.writes, "a new request id is no change")

	require.Len(t, recorder.Events(), 1)
	event := recorder.Events()[0]
	require.Equal(t, "Warning OperatorStatusChanged", event.Type+" "+event.Reason)
	require.Contains(t, event.Message, "RouteDegraded changed from False to True")
}

func TestUnionTakesOverFromLibraryGo(t *testing.T) {
	co, status := &configv1.ClusterOperator{}, &operatorv1.OperatorStatus{Conditions: []operatorv1.OperatorCondition{
		{Type: "RouteDegraded", Status: "True", Reason: "SyncError", Message: refused, LastTransitionTime: longAgo},
	}}

	inertia := libstatus.MustNewInertia(2 * time.Minute).Inertia
	degraded := libstatus.UnionClusterCondition(configv1.OperatorDegraded, operatorv1.ConditionFalse, inertia, status.Conditions...)
	cohelpers.SetStatusCondition(&co.Status.Conditions, degraded, clock.RealClock{})
	// And so on for the other four types.

	co.Status.Conditions[0].LastTransitionTime = longAgo
	before := co.Status.Conditions[0]

	union, err := openshift.NewUnion(openshift.UnionOptions{})
	require.NoError(t, err)

	// In sync. union is from openshift.NewUnion, made once.
	result, err := union.Apply(co, openshift.Report{
		Conditions: status.Conditions,
		Versions:   map[string]string{"operator": "4.20.1"},
	})
	require.NoError(t, err)
	require.Equal(t, before, co.Status.Conditions[0])
	require.Len(t, result.Transitions, 4, "only the other four are new")
}
