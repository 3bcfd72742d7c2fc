package librarygo_test

import (
	"errors"
	"testing"
	"time"

	applyoperatorv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions/openshift/librarygo"
	"github.com/condkit/condkit/merge"
)

// applyAsBefore applies under the field manager of the release before the Publisher.
func (o *operator) applyAsBefore(conditionTypes ...string) {
	status := applyoperatorv1.OperatorStatus().WithReadyReplicas(1)
	for _, t := range conditionTypes {
		status.WithConditions(applyoperatorv1.OperatorCondition().WithType(t).WithStatus("True").WithReason("AsBefore").WithMessage("as before"))
	}
	require.NoError(o, o.OperatorClient.ApplyOperatorStatus(o.Context(), "Web-Deployment", status))
}

func (o *operator) returns(p *librarygo.Publisher, err error) []string {
	require.Equal(o, err, o.sync(p, func(*librarygo.Pass) error { return err }))
	return o.stored()
}

func TestOldFieldManagerCanGoOnApplyingOtherFields(t *testing.T) {
	o := newOperator(t)
	o.applyAsBefore("WebAvailable")
	require.NoError(t, o.sync(o.publisher("Web"), func(pass *librarygo.Pass) error {
		o.applyAsBefore()
		assert.Equal(t, []string{"WebAvailable=True"}, o.stored())
		pass.Step(WebReady, errDown)
		return nil
	}))
	assert.Contains(t, o.stored(), "WebAvailable=True", "it is within its grace")
}

func TestFirstSyncThatFailsKeepsAvailable(t *testing.T) {
	o := newOperator(t)
	o.applyAsBefore("WebAvailable")
	web := o.publisher("Web")
	o.returns(web, errDown)
	o.clock.Step(time.Hour)
	assert.ElementsMatch(t, []string{"WebAvailable=True", "WebDegraded=False", "WebSyncDegraded=True"}, o.returns(web, errDown))
}

func TestControllerWithOnlyASyncError(t *testing.T) {
	o := newOperator(t)
	o.applyAsBefore("ConfigDegraded")
	start := func() *librarygo.Publisher {
		p, err := librarygo.NewPublisher("Config", o, merge.Policy{Clock: o.clock})
		require.NoError(t, err)
		return p
	}
	assert.Equal(t, []string{"ConfigSyncDegraded=False"}, o.returns(start(), factory.SyntheticRequeueError))
	joined := errors.Join(errDown, factory.SyntheticRequeueError)
	assert.Equal(t, []string{"ConfigSyncDegraded=False"}, o.returns(start(), joined))
	o.clock.Step(time.Minute)
	assert.Equal(t, []string{"ConfigSyncDegraded=True"}, o.returns(start(), joined), "the minute has outlived a restart")
	assert.Equal(t, []string{"ConfigSyncDegraded=False"}, o.returns(start(), nil))
}

func TestOperatorThatIsNotManagedLosesItsTrouble(t *testing.T) {
	o := newOperator(t)
	web := o.publisher("Web")
	o.step(web, WebReady, errDown)
	o.key = "another"
	o.returns(web, errors.New("refused"))
	o.clock.Step(time.Minute)
	require.Subset(t, o.returns(web, errors.New("refused")), []string{"WebDegraded=True", "WebSyncDegraded=True"})

	require.NoError(t, o.server.Client.Patch(t.Context(), o.resource, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"managementState":"Unmanaged"}}`))))
	o.key = ""
	assert.ElementsMatch(t, []string{"WebReady=True", "WebAvailable=True", "WebDegraded=False"}, o.returns(web, nil))
}

func TestUnmanagedOperatorLosesTheSyncErrorOfItsUnportedRelease(t *testing.T) {
	o := newOperator(t)
	o.applyAsBefore("ConfigDegraded")
	unmanaged := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"managementState":"Unmanaged"}}`))
	require.NoError(t, o.server.Client.Patch(t.Context(), o.resource, unmanaged))
	p, err := librarygo.NewPublisher("Config", o, merge.Policy{Clock: o.clock})
	require.NoError(t, err)
	assert.Equal(t, []string{"ConfigSyncDegraded=False"}, o.returns(p, nil))
}

func TestGoodSyncOfAnUnmanagedOperatorLeavesTheCleanUpOfAnotherKey(t *testing.T) {
	o := newOperator(t)
	unmanaged := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"managementState":"Unmanaged"}}`))
	require.NoError(t, o.server.Client.Patch(t.Context(), o.resource, unmanaged))
	web := o.publisher("Web")
	o.key = "clean-up"
	o.step(web, WebReady, errDown)
	o.key = "other"
	assert.Contains(t, o.returns(web, nil), "WebDegraded=True")
	o.key = "clean-up"
	assert.Contains(t, o.returns(web, nil), "WebDegraded=False")
}
