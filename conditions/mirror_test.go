package conditions_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/conditions"
)

func TestMirror(t *testing.T) {
	tests := map[string]struct {
		condition        metav1.Condition
		statusGeneration int64
		want             string
	}{
		"healthy":           {metav1.Condition{Status: "True", Reason: "Up"}, 3, "True Up: Machine ns/a reports Ready=True"},
		"no generation":     {metav1.Condition{Status: "True"}, 0, "True AsExpected: Machine ns/a reports Ready=True"},
		"unhealthy":         {metav1.Condition{Status: "False", Reason: "no node", Message: "100%s"}, 3, "False NoNode: Machine ns/a reports Ready=False: 100%s"},
		"no reason":         {metav1.Condition{Status: "False"}, 3, "False Unspecified: Machine ns/a reports Ready=False"},
		"illegal status":    {metav1.Condition{Status: "maybe", Reason: "Odd"}, 3, "Unknown Odd: Machine ns/a reports Ready=maybe"},
		"stale condition":   {metav1.Condition{Status: "True", ObservedGeneration: 2}, 3, "Unknown Stale: Machine ns/a is stale (generation observed 2, current 3); it last reported Ready=True"},
		"stale status":      {metav1.Condition{Status: "True"}, 2, "Unknown Stale: Machine ns/a is stale (generation observed 2, current 3); it last reported Ready=True"},
		"status held back":  {metav1.Condition{Status: "False", Reason: "Broken", ObservedGeneration: 3}, 2, "False Broken: Machine ns/a reports Ready=False"},
		"restored from old": {metav1.Condition{Status: "True", Reason: "Up", ObservedGeneration: 9}, 9, "True Up: Machine ns/a reports Ready=True"},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			tt.condition.Type = "Ready"
			m := machine("a", tt.condition)
			m.Namespace, m.Status.ObservedGeneration = "ns", tt.statusGeneration
			got := conditions.Mirror(machinesReady, &m, conditions.Ready, nil)
			assert.Equal(t, tt.want, verdictOf(got))
			assert.Zero(t, got.ObservedGeneration, "the upstream's generation means nothing on the dependent")
			assert.Equal(t, got, conditions.Mirror(machinesReady, asUnstructured(t, &m, "example.com/v1", "Machine"), conditions.Ready, nil))
		})
	}
}

func TestMirrorAcrossPolarities(t *testing.T) {
	m := machine("a", conditions.Ready.False("Down", ""), conditions.Degraded.False("Fine", ""), conditions.Progressing.True("Busy", ""))
	for _, tt := range []struct {
		target, source conditions.Type
		want           metav1.ConditionStatus
	}{
		{conditions.Degraded, conditions.Ready, "True"},
		{conditions.Ready, conditions.Degraded, "True"},
		{conditions.Stalled, conditions.Degraded, "False"},
		{conditions.Ready, conditions.Progressing, "False"},
		{conditions.Reconciling, conditions.Progressing, "True"},
		{conditions.Degraded, conditions.Available, "Unknown"},
	} {
		got := conditions.Mirror(tt.target, &m, tt.source, nil)
		assert.Equal(t, tt.want, got.Status, "%s from %s", tt.target, tt.source)
		assert.Equal(t, tt.target.String(), got.Type)
	}
}

func TestMirrorOfNothing(t *testing.T) {
	bare := machine("a")
	for _, tt := range []struct {
		upstream metav1.Object
		err      error
		want     string
	}{
		{&bare, nil, "Unknown NotYetObserved: Machine a has no Ready condition"},
		{nil, nil, "False NotFound: the object does not exist"},
		{(*Machine)(nil), nil, "False NotFound: Machine does not exist"},
		{(*unstructured.Unstructured)(nil), nil, "False NotFound: the object does not exist"},
		{&corev1.Node{}, apierrors.NewNotFound(corev1.Resource("nodes"), "n"), `False NotFound: nodes "n" not found`},
		{&bare, errors.New("no cache"), "Unknown ObservationFailed: cannot read Machine a: no cache"},
		{&corev1.Secret{}, nil, "Unknown ObservationFailed: cannot read Secret: *v1.Secret has no list at status.conditions"},
	} {
		assert.Equal(t, tt.want, verdictOf(conditions.Mirror(machinesReady, tt.upstream, conditions.Ready, tt.err)))
	}
	assert.Contains(t, conditions.Mirror(nil, &bare, nil, nil).Message, "conditions: Mirror needs")
}
