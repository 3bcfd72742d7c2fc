package peers

import (
	"context"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/require"
	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const WebReady conditions.Positive = "WebReady"

var webPolicy = merge.Policy{
	Leaves: []merge.Leaf{{Type: WebReady, Deadline: 20 * time.Minute}},
	Rollups: []merge.Rollup{
		{Type: conditions.Positive("WebAvailable"), Grace: time.Minute},
		{Type: conditions.Neutral("WebProgressing")},
		{Type: conditions.Negative("WebDegraded")}, // the union adds the grace
	},
}

type webController struct {
	operator v1helpers.OperatorClient
	recorder events.Recorder
	merger   *merge.Merger    // merge.New(webPolicy)
	union    *openshift.Union // openshift.NewUnion(openshift.UnionOptions{})
}

// sync leaves co for the caller to write, if the result says that it changed.
func (c *webController) sync(ctx context.Context, co *configv1.ClusterOperator, webErr error) (merge.Result, error) {
	var own merge.Result
	status, _, err := v1helpers.UpdateStatus(ctx, c.operator, openshift.UpdateFunc(c.merger, "cluster", &own, WebReady.FromError(webErr)))
	if err != nil {
		return merge.Result{}, err
	}
	openshift.Record(c.recorder, "console/cluster", own.Transitions)

	result, err := c.union.Apply(co, openshift.Report{
		Conditions:     status.Conditions,
		Versions:       map[string]string{"operator": "4.20.1"},
		RelatedObjects: []configv1.ObjectReference{{Resource: "namespaces", Name: "web"}},
	})
	if own.RequeueAfter > 0 && (result.RequeueAfter == 0 || own.RequeueAfter < result.RequeueAfter) {
		result.RequeueAfter = own.RequeueAfter
	}
	return result, err
}

func TestWholeLibraryGoSync(t *testing.T) {
	union, err := openshift.NewUnion(openshift.UnionOptions{})
	require.NoError(t, err)
	c := &webController{newCluster(t).operator, events.NewInMemoryRecorder("test", clock.RealClock{}), newMerger(t, webPolicy), union}
	co := &configv1.ClusterOperator{}
	says := func() map[configv1.ClusterStatusConditionType]string {
		all := map[configv1.ClusterStatusConditionType]string{}
		for _, c := range co.Status.Conditions {
			all[c.Type] = string(c.Status) + " " + c.Reason
		}
		return all
	}

	result, err := c.sync(t.Context(), co, reasons.RollingOut.Errorf("0 of 2 pods"))
	require.NoError(t, err)
	require.Equal(t, "True Web_RollingOut", says()["Progressing"])
	require.Equal(t, "False AsExpected", says()["Degraded"])
	require.Empty(t, co.Status.Versions)
	require.Greater(t, result.RequeueAfter, 10*time.Minute)

	_, err = c.sync(t.Context(), co, nil)
	require.NoError(t, err)
	require.Equal(t, "True AsExpected", says()["Available"])
	require.Len(t, co.Status.Versions, 1)
}
