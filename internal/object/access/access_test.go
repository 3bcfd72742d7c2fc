package access_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/object/access"
)

var (
	now   = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)
	ready = metav1.Condition{Type: "Ready", Status: "True", Reason: "R", Message: "m", ObservedGeneration: 2, LastTransitionTime: metav1.NewTime(now.Add(-time.Hour))}
)

type status struct {
	Generation int32              `json:"observedGeneration"`
	Conditions []metav1.Condition `json:"conditions"`
}

type (
	plain struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              []int  `json:"spec"`
		Status            status `json:"status"`
	}
	behindAPointer struct {
		metav1.ObjectMeta `json:"metadata"`
		Status            *status `json:"status"`
	}
	inlined struct {
		metav1.ObjectMeta `json:"metadata"`
		Status            struct{ status } `json:"status"`
	}
	withUntaggedTwin struct {
		metav1.ObjectMeta `json:"metadata"`
		Status            string
		State             status `json:"status"`
	}
)

func statusJSON(t *testing.T, obj any) string {
	data, err := json.Marshal(access.Status(obj))
	require.NoError(t, err)
	return string(data)
}

func write(t *testing.T, obj any, change access.Change) []metav1.Condition {
	list, err := access.Find(obj)
	require.NoError(t, err)
	change.Now = now
	require.NoError(t, list.Write(change))
	stored, err := list.Read()
	require.NoError(t, err)
	return stored
}

func TestFindsTheListWhereJSONHasIt(t *testing.T) {
	u := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"observedGeneration": int64(1)}}}
	for _, obj := range []any{&plain{}, &behindAPointer{}, &inlined{}, &withUntaggedTwin{}, u} {
		assert.Equal(t, []metav1.Condition{ready}, write(t, obj, access.Change{Set: []metav1.Condition{ready}}), "%T", obj)
		access.SetObservedGeneration(obj, 2)
		assert.JSONEq(t, `{"observedGeneration": 2, "conditions": [{"type": "Ready", "status": "True", "reason": "R", "message": "m",
			"observedGeneration": 2, "lastTransitionTime": "2025-03-01T09:00:00Z"}]}`, statusJSON(t, obj), "%T", obj)
	}
}

func TestWriteKeepsOrderAndSharesNothing(t *testing.T) {
	shared := &status{Conditions: []metav1.Condition{{Type: "Old"}, {Type: "Ready"}, {Type: "odd one"}, {Type: "Ready"}}}
	stored := write(t, &behindAPointer{Status: shared}, access.Change{Set: []metav1.Condition{{Type: "New"}, ready}, Drop: []string{"Old"}})
	assert.Equal(t, []metav1.Condition{ready, {Type: "odd one"}, {Type: "New"}}, stored)
	assert.Equal(t, []metav1.Condition{{Type: "Old"}, {Type: "Ready"}, {Type: "odd one"}, {Type: "Ready"}}, shared.Conditions)

	stored = write(t, &behindAPointer{Status: shared}, access.Change{Set: []metav1.Condition{ready}, Repair: true})
	assert.Equal(t, "OddOne", stored[2].Type)
}

func TestWriteStampsOnlyTheEntriesThatItSets(t *testing.T) {
	pod := &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: "Other"}}}}
	write(t, pod, access.Change{Set: []metav1.Condition{ready}})
	assert.Zero(t, pod.Status.Conditions[0].LastProbeTime)
	assert.Equal(t, now, pod.Status.Conditions[1].LastProbeTime.Time)

	entries := []any{map[string]any{"type": "Ready", "lastUpdateTime": "2020-01-01T00:00:00Z"}}
	list, err := access.Slice(&entries)
	require.NoError(t, err)
	require.NoError(t, list.Write(access.Change{Set: []metav1.Condition{ready}, Now: now}))
	assert.Equal(t, "2025-03-01T10:00:00Z", entries[0].(map[string]any)["lastUpdateTime"])
	assert.NotContains(t, entries[0], "lastProbeTime")
}

func TestLimits(t *testing.T) {
	list, err := access.Of([]struct{ Type, Status, Message string }{{"Ready", "True", "m"}})
	require.NoError(t, err)
	limits := list.Limits()
	stored, found, err := list.Get("Ready")
	require.NoError(t, err)
	assert.True(t, found)
	assert.Equal(t, stored, limits.Fit(ready))

	limits.MaxMessage = 20
	assert.Equal(t, "a mes... [truncated]", limits.Fit(metav1.Condition{Message: "a message that is too long"}).Message)
}

func TestIsNil(t *testing.T) {
	type wrapper struct{ *plain }
	type holder struct{ metav1.Object }
	for _, v := range []any{nil, (*plain)(nil), wrapper{}, &wrapper{}, &struct{ wrapper }{}, holder{}, holder{(*plain)(nil)}} {
		assert.True(t, access.IsNil(v), "%#v", v)
		_, err := access.Find(v)
		assert.ErrorContains(t, err, "nil")
	}
	for _, v := range []any{&plain{}, wrapper{&plain{}}, holder{&plain{}}, 0, []int(nil)} {
		assert.False(t, access.IsNil(v), "%#v", v)
	}
}

func TestStatusAndSpecMoveBetweenObjects(t *testing.T) {
	from, to := &plain{Spec: []int{1}, Status: status{Generation: 3, Conditions: []metav1.Condition{ready}}}, &plain{}
	assert.False(t, access.HasSameStatus(from, to))
	access.SetStatus(to, access.Status(from))
	assert.True(t, access.HasSameStatus(from, to))
	access.CopySpec(to, from)
	assert.Equal(t, from, to)

	to.Status.Conditions = []metav1.Condition{{Type: "Other"}}
	assert.False(t, access.HasSameStatus(from, to))
	to.Status = status{Generation: 4, Conditions: from.Status.Conditions}
	assert.False(t, access.HasSameStatus(from, to))
	assert.Nil(t, access.Status(&behindAPointer{}))
	assert.Nil(t, access.Status(&corev1.Secret{}))
}

func TestWhatIsNoListIsRefused(t *testing.T) {
	for want, subject := range map[string]any{"has no list at status.conditions": &corev1.Secret{}, "string is no condition": []string{}} {
		_, err := access.Of(subject)
		assert.ErrorContains(t, err, want)
	}
	list, err := access.Find(plain{})
	require.NoError(t, err)
	assert.ErrorContains(t, list.Write(access.Change{}), "pass a pointer")
}
