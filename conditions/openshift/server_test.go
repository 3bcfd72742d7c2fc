package openshift_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/metrics"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

func TestOnTheServer(t *testing.T) {
	c := testenv.Start(t, testenv.OpenShiftCRDs(t)...).Client
	for name, test := range map[string]func(*testing.T, client.Client){
		"union": testPublishUnion, "events and metrics": testUnionEventsAndMetrics, "policy": testPublishPolicy, "failing": testPublishFailing,
	} {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

func create(t *testing.T, c client.Client, name string) *configv1.ClusterOperator {
	co := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: name}}
	require.NoError(t, c.Create(t.Context(), co))
	return co
}

func read(t *testing.T, c client.Client, name string) *configv1.ClusterOperator {
	co := &configv1.ClusterOperator{}
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: name}, co))
	return co
}

func testPublishUnion(t *testing.T, c client.Client) {
	op, co := newOperator(t, openshift.UnionOptions{}), create(t, c, "dns")
	status := publish.New[*configv1.ClusterOperator](c, nil, publish.Options{FieldManager: "dns-operator"})
	ctx, union := t.Context(), op.union
	sync := func() merge.Result {
		report := op.report
		result, err := union.Publish(ctx, status, co, report)
		require.NoError(t, err)
		return result
	}

	op.set("WebAvailable", "True", "", "")
	op.set("WebProgressing", "True", "NewVersion", "1 of 3 updated")
	op.set("Degraded", "False", "", "")
	op.report.Versions = map[string]string{"operator": "2"}
	op.report.RelatedObjects = []configv1.ObjectReference{{Resource: "namespaces", Name: "openshift-dns"}}
	assert.Len(t, sync().Transitions, 5)
	stored := read(t, c, "dns")
	assert.Equal(t, "True Web_NewVersion|WebProgressing: 1 of 3 updated", says(stored, openshift.Progressing))
	assert.Equal(t, op.report.RelatedObjects, stored.Status.RelatedObjects)
	assert.Empty(t, stored.Status.Versions)
	op.Step(1500 * time.Millisecond)
	assert.Equal(t, merge.Result{RequeueAfter: 20*time.Minute - 1500*time.Millisecond}, sync(), "the version is held back")
	assert.Equal(t, stored.ResourceVersion, co.ResourceVersion)

	// Another writer gets in first.
	stored.Status.Conditions = append(stored.Status.Conditions, configv1.ClusterOperatorStatusCondition{Type: "Disabled", Status: "False", LastTransitionTime: metav1.NewTime(start)})
	require.NoError(t, c.Status().Update(t.Context(), stored))
	op.set("WebProgressing", "False", "", "")
	assert.Len(t, sync().Transitions, 1)
	stored = read(t, c, "dns")
	assert.Equal(t, "False |", says(stored, conditions.Negative("Disabled")))
	assert.Equal(t, []configv1.OperandVersion{{Name: "operator", Version: "2"}}, stored.Status.Versions)

	op.set("Degraded", "True", "Sync Error", "\xff\x00"+strings.Repeat("é", 40_000))
	op.Step(sync().RequeueAfter)
	assert.Contains(t, says(read(t, c, "dns"), openshift.Degraded), "False AsExpected|Failure pending")
	sync()
	co = read(t, c, "dns")
	assert.Contains(t, says(co, openshift.Degraded), "True _Sync Error|Degraded: ")
	assert.Zero(t, sync(), "what is read back must be what was sent")

	require.NoError(t, c.Delete(t.Context(), co.DeepCopy()))
	op.set("WebAvailable", "False", "", "")
	result, err := union.Publish(ctx, status, co, op.report)
	assert.True(t, apierrors.IsNotFound(err), err)
	assert.Zero(t, result)
}

type recorder []string

func (r *recorder) Eventf(_, _ runtime.Object, severity, reason, _, note string, args ...any) {
	*r = append(*r, severity+" "+reason+" "+fmt.Sprintf(note, args...))
}

func testUnionEventsAndMetrics(t *testing.T, c client.Client) {
	op := newOperator(t, openshift.UnionOptions{})
	create(t, c, "console")
	var status *publish.Publisher[*configv1.ClusterOperator]
	var registry *prometheus.Registry
	var sent recorder
	restart := func() {
		op.restart(openshift.UnionOptions{})
		registry = prometheus.NewRegistry()
		observer, err := metrics.New(registry, metrics.Options{Clock: op.FakeClock})
		require.NoError(t, err)
		status = publish.New[*configv1.ClusterOperator](c, nil, publish.Options{Recorder: &sent, Observer: observer})
	}
	sync := func() merge.Result {
		sent = nil
		result, err := op.union.Publish(t.Context(), status, read(t, c, "console"), op.report)
		require.NoError(t, err)
		return result
	}

	restart()
	op.set("WebAvailable", "True", "", "")
	op.set("WebProgressing", "True", "NewVersion", "")
	op.set("WebUpgradeable", "True", "", "")
	op.set("WebEvaluationConditionsDetected", "False", "", "")
	op.set("WebDegraded", "True", "Down", "no pod")
	after := sync().RequeueAfter
	assert.Len(t, sent, 5)
	assert.NotContains(t, strings.Join(sent, "\n"), "Warning")

	op.Step(after)
	sync()
	assert.Equal(t, recorder{"Warning Web_Down Degraded is True: WebDegraded: no pod"}, sent)
	assert.Contains(t, samples(t, registry, "condkit_status_condition_transitions_total"), "Degraded=True 1")

	op.Step(time.Minute)
	restart()
	assert.Zero(t, sync())
	assert.Empty(t, sent)
	assert.Empty(t, samples(t, registry, "condkit_status_condition_transitions_total"))
	assert.ElementsMatch(t, []string{"Degraded=True 60", "Progressing=True 180", "Available=True 180", "Upgradeable=True 180", "EvaluationConditionsDetected=False 180"},
		samples(t, registry, "condkit_status_condition_current_status_seconds"))
}

// samples returns the series of one metric as "Type=Status value".
func samples(t *testing.T, registry *prometheus.Registry, metric string) (all []string) {
	families, err := registry.Gather()
	require.NoError(t, err)
	for _, family := range families {
		if family.GetName() != metric {
			continue
		}
		for _, m := range family.GetMetric() {
			labels := map[string]string{}
			for _, label := range m.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			all = append(all, fmt.Sprint(labels["type"], "=", labels["status"], " ", m.GetGauge().GetValue()+m.GetCounter().GetValue()))
		}
	}
	return all
}

func testPublishPolicy(t *testing.T, c client.Client) {
	const Serving, RolledOut conditions.Positive = "Serving", "RolledOut"
	merger, err := merge.New(openshift.Policy(openshift.Leaves{Available: []merge.Leaf{{Type: Serving}}, Progressing: []merge.Leaf{{Type: RolledOut}}}))
	require.NoError(t, err)
	ctx, co := t.Context(), create(t, c, "ingress")
	sync := func(version string, serving, rollout error) string {
		status := publish.New[*configv1.ClusterOperator](c, merger, publish.Options{FieldManager: "ingress-operator"})
		_, err := status.Publish(ctx, co, []metav1.Condition{Serving.FromError(serving), RolledOut.FromError(rollout)},
			func(co *configv1.ClusterOperator) { openshift.SetVersion(co, "operator", version, rollout) })
		require.NoError(t, err)
		stored := read(t, c, "ingress")
		return fmt.Sprint(stored.Status.Versions, " Progressing=", says(stored, openshift.Progressing))
	}
	assert.Contains(t, sync("1", nil, nil), "[{operator 1}] Progressing=False")
	assert.Contains(t, sync("2", nil, reasons.RollingOut.Errorf("1 of 3 updated")), "[{operator 1}] Progressing=True RollingOut")
	assert.Contains(t, sync("2", nil, nil), "[{operator 2}] Progressing=False")

	sync("2", reasons.InvalidSpec.Errorf("no router can run"), nil)
	mirrored := conditions.Mirror(conditions.Positive("IngressAvailable"), read(t, c, "ingress"), openshift.Available, nil)
	assert.Equal(t, "InvalidSpec", mirrored.Reason)
	assert.Contains(t, mirrored.Message, "ClusterOperator ingress reports Available=False")
}

func testPublishFailing(t *testing.T, c client.Client) {
	cv := &configv1.ClusterVersion{ObjectMeta: metav1.ObjectMeta{Name: "version"}, Spec: configv1.ClusterVersionSpec{ClusterID: "00000000-0000-4000-8000-000000000000"}}
	require.NoError(t, c.Create(t.Context(), cv))
	cv.Status.VersionHash = "hash" // the CRD takes no conditions before the rest of the status
	require.NoError(t, c.Status().Update(t.Context(), cv))
	merger, err := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: conditions.Failing}}})
	require.NoError(t, err)

	failing, _ := openshift.ClusterFailing([]configv1.ClusterOperator{clusterOperator("etcd", "False", "False", "")}, errors.New("bad alert rule"))
	_, err = publish.New[*configv1.ClusterVersion](c, merger, publish.Options{}).Publish(t.Context(), cv, []metav1.Condition{failing})
	require.NoError(t, err)
	stored := &configv1.ClusterVersion{}
	require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(cv), stored))
	require.Len(t, stored.Status.Conditions, 1)
	assert.Equal(t, "ClusterOperatorNotAvailable", stored.Status.Conditions[0].Reason)
}
