package librarygo_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	applyoperatorv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/genericoperatorclient"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/conditions/openshift/librarygo"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

var (
	shared  testenv.Shared
	errDown = errors.New("down")
	kiosk   = schema.GroupVersionKind{Group: "demo.example.com", Version: "v1", Kind: "Kiosk"}
)

func TestMain(m *testing.M) { shared.Main(m) }

// operator is library-go's own client on a real server. Its cache is either up to date, or frozen.
type operator struct {
	*testing.T
	v1helpers.OperatorClient
	server   *testenv.Server
	resource *unstructured.Unstructured
	clock    *clocktesting.FakeClock
	recorder events.InMemoryRecorder
	frozen   *operatorv1.OperatorStatus
	applies  int
	key      string
	queue    queue
}

type queue struct {
	workqueue.TypedRateLimitingInterface[any]
	after time.Duration
	keys  []any
}

func (q *queue) AddAfter(key any, after time.Duration) { q.after, q.keys = after, append(q.keys, key) }

func newOperator(t *testing.T) *operator {
	server := shared.Get(t, append(testenv.OpenShiftCRDs(t), "../../../examples/openshift-operator/manifests")...)
	o := &operator{T: t, server: server, clock: clocktesting.NewFakeClock(time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)), resource: &unstructured.Unstructured{}}
	o.recorder = events.NewInMemoryRecorder("test", o.clock)
	o.resource.SetGroupVersionKind(kiosk)
	o.resource.SetName(strings.ToLower(t.Name()))
	o.resource.Object["spec"] = map[string]any{"managementState": "Managed"}
	require.NoError(t, server.Client.Create(t.Context(), o.resource))
	c, informers, err := genericoperatorclient.NewClusterScopedOperatorClientWithConfigName(o.clock, server.Config, kiosk.GroupVersion().WithResource("kiosks"), kiosk, o.resource.GetName(),
		func(*unstructured.Unstructured, string) (*applyoperatorv1.OperatorSpecApplyConfiguration, error) {
			return nil, nil
		},
		func(*unstructured.Unstructured, string) (*applyoperatorv1.OperatorStatusApplyConfiguration, error) {
			return nil, nil
		})
	require.NoError(t, err)
	o.OperatorClient = c
	informers.Start(t.Context().Done())
	informers.WaitForCacheSync(t.Context().Done())
	return o
}

func (o *operator) GetOperatorState() (*operatorv1.OperatorSpec, *operatorv1.OperatorStatus, string, error) {
	spec, status, version, err := o.GetOperatorStateWithQuorum(o.Context())
	return spec, cmp.Or(o.frozen, status), version, err
}

func (o *operator) ApplyOperatorStatus(ctx context.Context, manager string, status *applyoperatorv1.OperatorStatusApplyConfiguration) error {
	o.applies++
	return o.OperatorClient.ApplyOperatorStatus(ctx, manager, status)
}

// These make the operator a SyncContext too.
func (o *operator) Queue() workqueue.RateLimitingInterface { return &o.queue } //nolint:staticcheck // library-go asks for this type
func (o *operator) QueueKey() string                       { return o.key }
func (o *operator) Recorder() events.Recorder              { return o.recorder }

func (o *operator) publisher(name string, retired ...string) *librarygo.Publisher {
	policy := librarygo.Policy(name, openshift.Leaves{Available: []merge.Leaf{{Type: conditions.Positive(name + "Ready")}}})
	policy.Clock, policy.Retired = o.clock, retired
	p, err := librarygo.NewPublisher(name, o, policy)
	require.NoError(o, err)
	return p
}

func (o *operator) sync(p *librarygo.Publisher, body func(*librarygo.Pass) error) (err error) {
	o.queue.after, o.queue.keys = 0, nil
	pass := p.Begin(o)
	defer pass.End(o.Context(), &err)
	return body(pass)
}

func (o *operator) step(p *librarygo.Publisher, leaf conditions.Positive, outcome error) {
	require.NoError(o, o.sync(p, func(pass *librarygo.Pass) error { pass.Step(leaf, outcome); return nil }))
}

func (o *operator) stored() (summary []string) {
	_, status, _, err := o.GetOperatorStateWithQuorum(o.Context())
	require.NoError(o, err)
	for _, c := range status.Conditions {
		summary = append(summary, c.Type+"="+string(c.Status))
	}
	return summary
}

func TestPassAppliesOnlyItsOwnConditions(t *testing.T) {
	o := newOperator(t)
	_, _, err := v1helpers.UpdateStatus(t.Context(), o, v1helpers.UpdateConditionFn(operatorv1.OperatorCondition{Type: "OldDegraded", Status: "True"}))
	require.NoError(t, err)
	web, db := o.publisher("Web", "OldDegraded"), o.publisher("DB")
	for range 3 {
		o.step(web, WebReady, nil)
		o.step(db, "DBReady", errDown)
	}
	assert.ElementsMatch(t, []string{"WebReady=True", "WebAvailable=True", "WebDegraded=False", "DBReady=False", "DBAvailable=False", "DBDegraded=True"}, o.stored())
	assert.Equal(t, 2, o.applies)
	assert.ErrorContains(t, o.sync(web, func(pass *librarygo.Pass) error { pass.Step(conditions.Positive("DBReady"), nil); return nil }), "not a leaf")
	assert.Contains(t, o.stored(), "DBReady=False")
}

func TestPassAsksForItsTimersAndRetries(t *testing.T) {
	o := newOperator(t)
	web := o.publisher("Web")
	o.step(web, WebReady, nil)
	assert.Zero(t, o.queue.after)
	o.step(web, WebReady, reasons.Pending.Errorf("starting"))
	assert.Equal(t, time.Minute, o.queue.after, "the grace of WebAvailable")
	for _, want := range []time.Duration{time.Second, 2 * time.Second} {
		o.step(web, WebReady, errDown)
		assert.Equal(t, want, o.queue.after)
	}
}

func TestCacheThatLagsCausesNoSecondTransition(t *testing.T) {
	o := newOperator(t)
	web := o.publisher("Web")
	o.step(web, WebReady, nil)
	_, o.frozen, _, _ = o.GetOperatorState()
	before := len(o.recorder.Events())
	for range 3 {
		o.step(web, WebReady, errDown)
		o.clock.Step(time.Second)
	}
	sent := o.recorder.Events()[before:]
	require.Len(t, sent, 2)
	assert.Equal(t, "Warning Status for controller Web changed: WebDegraded changed from False to True (WebReady: down)", sent[1].Type+" "+sent[1].Message)

	o.step(web, WebReady, nil)
	assert.Contains(t, o.stored(), "WebReady=True", "though the cache has shown that all along")
}

func TestLastingErrorShows(t *testing.T) {
	o := newOperator(t)
	web := o.publisher("Web")
	o.step(web, WebReady, nil)
	returns := func(p *librarygo.Publisher, err error) []string {
		require.Equal(t, err, o.sync(p, func(*librarygo.Pass) error { return err }))
		return o.stored()
	}
	assert.NotContains(t, returns(web, errDown), "WebSyncDegraded=True")
	o.clock.Step(o.queue.after)
	assert.Contains(t, returns(web, errDown), "WebSyncDegraded=True")
	assert.Contains(t, returns(o.publisher("Web"), errDown), "WebSyncDegraded=True", "a restart clears nothing")
	assert.Len(t, returns(o.publisher("Web"), factory.SyntheticRequeueError), 3)

	assert.PanicsWithValue(t, "oops", func() { _ = o.sync(o.publisher("Web"), func(*librarygo.Pass) error { panic("oops") }) })
	assert.Contains(t, o.stored(), "WebSyncDegraded=True")
}

func TestMisuseSaysSo(t *testing.T) {
	client := v1helpers.NewFakeOperatorClient(&operatorv1.OperatorSpec{}, &operatorv1.OperatorStatus{}, nil)
	policy := merge.Policy{Leaves: []merge.Leaf{{Type: conditions.Negative("WebSyncDegraded")}}}
	for want, name := range map[string]string{"cannot start a condition's type": "two words", "where the Publisher reports errors": "Web"} {
		_, err := librarygo.NewPublisher(name, client, policy)
		assert.ErrorContains(t, err, want)
	}
	_, err := librarygo.NewPublisher("DB", nil, policy)
	assert.ErrorContains(t, err, "OperatorClient is nil")
	_, err = librarygo.NewPublisher("Web", client, librarygo.Policy("Web", openshift.Leaves{Available: []merge.Leaf{{Type: conditions.Positive("PodsAvailable")}}}))
	assert.ErrorContains(t, err, "would read the leaf PodsAvailable")
	_, err = librarygo.NewStatusController("web", nil, nil, nil, client, nil, nil, librarygo.StatusOptions{})
	assert.ErrorContains(t, err, "may be nil")
}

// withoutMeta is an OperatorClient as some operators write it by hand.
type withoutMeta struct{ *operator }

func (withoutMeta) GetObjectMeta() (*metav1.ObjectMeta, error) {
	return nil, errors.New("not implemented")
}

func TestClientNeedsNoObjectMeta(t *testing.T) {
	o := newOperator(t)
	web, err := librarygo.NewPublisher("Web", withoutMeta{o}, merge.Policy{Leaves: []merge.Leaf{{Type: WebReady}}})
	require.NoError(t, err)
	o.step(web, WebReady, nil)
	assert.Equal(t, []string{"WebReady=True"}, o.stored())
}

func TestRenamedAvailableKeepsItsGrace(t *testing.T) {
	o := newOperator(t)
	_, _, err := v1helpers.UpdateStatus(t.Context(), o, v1helpers.UpdateConditionFn(operatorv1.OperatorCondition{Type: "Available", Status: "True"}))
	require.NoError(t, err)
	web := o.publisher("Web", "Available")
	o.step(web, WebReady, errDown)
	assert.ElementsMatch(t, []string{"WebReady=False", "WebAvailable=True", "WebDegraded=True"}, o.stored())
	o.clock.Step(time.Minute)
	o.step(web, WebReady, errDown)
	assert.Contains(t, o.stored(), "WebAvailable=False")
}

func TestIdleSyncOfAnUnmanagedOperatorWritesNothing(t *testing.T) {
	o := newOperator(t)
	require.NoError(t, o.server.Client.Patch(t.Context(), o.resource, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"managementState":"Unmanaged"}}`))))
	web := o.publisher("Web")
	require.NoError(t, o.sync(web, func(*librarygo.Pass) error { return nil }))
	assert.Empty(t, o.stored())
	assert.Zero(t, o.queue.after)
	o.step(web, WebReady, nil)
	assert.Contains(t, o.stored(), "WebReady=True")
}

func TestGoodSyncLeavesTheErrorOfAnotherKey(t *testing.T) {
	o := newOperator(t)
	web := o.publisher("Web")
	returns := func(key string, err error) []string {
		o.key = key
		require.Equal(t, err, o.sync(web, func(*librarygo.Pass) error { return err }))
		o.clock.Step(30 * time.Second)
		return o.stored()
	}
	returns("a", errDown)
	returns("b", nil)
	assert.Contains(t, returns("a", errDown), "WebSyncDegraded=True")
	assert.Contains(t, returns("b", nil), "WebSyncDegraded=True")
	assert.Contains(t, o.queue.keys, "a", "it may be cured too")
	assert.NotContains(t, returns("a", nil), "WebSyncDegraded=True")
}

func TestKeysThatEachFailBrieflyDoNotAddUp(t *testing.T) {
	o := newOperator(t)
	web := o.publisher("Web")
	for node := range 6 {
		o.key = fmt.Sprint(node + 1)
		o.returns(web, errDown)
		o.clock.Step(10 * time.Second)
		o.key = fmt.Sprint(node)
		assert.NotContains(t, o.returns(web, nil), "WebSyncDegraded=True")
		o.clock.Step(20 * time.Second)
	}
}

func TestOneKeysStepHidesNoErrorOfAnother(t *testing.T) {
	o := newOperator(t)
	web, wait := o.publisher("Web"), reasons.PodsStarting.Errorf("starting")
	for range 2 {
		o.key = "a"
		_ = o.sync(web, func(pass *librarygo.Pass) error { pass.Step(WebReady, wait); return wait })
		o.key = "b"
		o.returns(web, errDown)
		o.clock.Step(time.Minute)
	}
	assert.Contains(t, o.stored(), "WebSyncDegraded=True")
}
