package peers

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	applyoperatorv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

func applyConditions(ctx context.Context, operator v1helpers.OperatorClient, fieldManager string, merger *merge.Merger, observed ...metav1.Condition) (merge.Result, error) {
	_, stored, _, err := operator.GetOperatorState()
	if err != nil {
		return merge.Result{}, err
	}
	list := slices.Clone(stored.Conditions)
	result, err := merge.ApplyList(merger, &list, merge.Subject{Key: "cluster"}, observed...)
	if err != nil {
		return merge.Result{}, err
	}
	policy, status := merger.Policy(), applyoperatorv1.OperatorStatus()
	for _, c := range list {
		isLeaf := slices.ContainsFunc(policy.Leaves, func(l merge.Leaf) bool { return l.Type.String() == c.Type })
		isRollup := slices.ContainsFunc(policy.Rollups, func(r merge.Rollup) bool { return r.Type.String() == c.Type })
		if isLeaf || isRollup {
			status.WithConditions(applyoperatorv1.OperatorCondition().WithType(c.Type).WithStatus(c.Status).
				WithReason(c.Reason).WithMessage(c.Message).WithLastTransitionTime(c.LastTransitionTime))
		}
	}
	return result, operator.ApplyOperatorStatus(ctx, fieldManager, status)
}

func TestApplyOperatorStatusWithLibraryGo(t *testing.T) {
	ctx, c := t.Context(), newCluster(t)
	applyTheirs := func(list ...*applyoperatorv1.OperatorConditionApplyConfiguration) {
		require.NoError(t, c.operator.ApplyOperatorStatus(ctx, "DNS", applyoperatorv1.OperatorStatus().WithConditions(list...).WithReadyReplicas(1)))
		c.read(t)
	}
	stored := func() (words []string) {
		c.read(t)
		_, status, _, err := c.operator.GetOperatorState()
		require.NoError(t, err)
		for _, c := range status.Conditions {
			words = append(words, c.Type+"="+string(c.Status))
		}
		slices.Sort(words)
		return words
	}
	policy := webPolicy
	policy.Clock = c.clock
	merger := newMerger(t, policy)
	sync := func(webErr error) merge.Result {
		result, err := applyConditions(ctx, c.operator, "Web", merger, WebReady.FromError(webErr))
		require.NoError(t, err)
		c.read(t)
		return result
	}

	applyTheirs(applyoperatorv1.OperatorCondition().WithType("DNSDegraded").WithStatus(operatorv1.ConditionTrue))
	require.Len(t, sync(nil).Transitions, 4)
	c.clock.SetTime(c.clock.Now().Add(time.Hour))
	require.Equal(t, time.Minute, sync(reasons.RouteRejected.Errorf("refused, request id: a1b2c3d4")).RequeueAfter)
	require.Equal(t, "DNSDegraded=True WebAvailable=True WebDegraded=True WebProgressing=False WebReady=False", strings.Join(stored(), " "))

	c.writes.Store(0)
	c.clock.SetTime(c.clock.Now().Add(20 * time.Second))
	merger = newMerger(t, policy)
	require.Equal(t, merge.Result{RequeueAfter: 40 * time.Second}, sync(reasons.RouteRejected.Errorf("refused, request id: e5f6a7b8")), "a restart moves no grace")
	require.Zero(t, c.writes.Load())

	c.clock.SetTime(c.clock.Now().Add(40 * time.Second))
	sync(reasons.RouteRejected.Errorf("refused, request id: e5f6a7b8"))
	applyTheirs() // Their condition goes only if we have taken no share in it.
	require.Equal(t, "WebAvailable=False WebDegraded=True WebProgressing=False WebReady=False", strings.Join(stored(), " "))
}
