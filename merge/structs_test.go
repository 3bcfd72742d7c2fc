package merge_test

import (
	"encoding/json"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/merge"
)

type (
	namedList []metav1.Condition
	embedding struct {
		metav1.Condition `json:",inline"`
		Extra            string `json:"extra,omitempty"`
	}
	pointers struct {
		Kind    string                      `json:"type"`
		State   *string                     `json:"status"`
		Reason  *string                     `json:"reason,omitempty"`
		Message *string                     `json:"message,omitempty"`
		Time    *metav1.Time                `json:"lastTransitionTime,omitempty"`
		Extra   string                      `json:"extra,omitempty"`
		Gen     *int64                      `json:"observedGeneration,omitempty"`
		Result  map[string]*json.RawMessage `json:"ansibleResult,omitempty"`
	}
	stringTime struct {
		Type               string `json:"type"`
		Status             string `json:"status"`
		LastTransitionTime string `json:"lastTransitionTime"`
	}
	bare struct {
		Type   string `json:"type"`
		Status string `json:"status"`
	}
	object[L any] struct {
		metav1.ObjectMeta `json:"metadata"`
		State             *struct {
			List L `json:"conditions"`
		} `json:"status,omitempty"`
	}
)

func entriesOf(t *testing.T, obj any) []map[string]any {
	data, err := json.Marshal(obj)
	require.NoError(t, err)
	var decoded struct {
		Status struct{ Conditions []map[string]any }
	}
	require.NoError(t, json.Unmarshal(data, &decoded))
	return decoded.Status.Conditions
}

func TestAnyConditionStruct(t *testing.T) {
	const before = `{apiVersion: v1, kind: K, metadata: {generation: 3}, status: {conditions: [
	  {type: Theirs, status: "True", reason: "not legal", extra: theirs},
	  {type: A, status: "True", lastTransitionTime: "2024-01-01T00:00:00Z", extra: ours, ansibleResult: {ok: 2},
	   lastUpdateTime: "2024-01-02T00:00:00Z", lastHeartbeatTime: "2024-01-02T00:00:00Z"}]}}`
	for name, blank := range map[string]func() metav1.Object{
		"core":            func() metav1.Object { return &corev1.Node{} },
		"apps":            func() metav1.Object { return &appsv1.Deployment{} },
		"ClusterOperator": func() metav1.Object { return &configv1.ClusterOperator{} },
		"operator":        func() metav1.Object { return &operatorv1.KubeAPIServer{} },
		"route":           func() metav1.Object { return &object[[]routev1.RouteIngressCondition]{} },
		"named list":      func() metav1.Object { return &object[namedList]{} },
		"embedding":       func() metav1.Object { return &object[[]embedding]{} },
		"pointers":        func() metav1.Object { return &object[[]*pointers]{} },
		"string time":     func() metav1.Object { return &object[[]stringTime]{} },
		"bare":            func() metav1.Object { return &object[[]bare]{} },
		"unstructured":    func() metav1.Object { return &unstructured.Unstructured{} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, policyOf(leaves(A), merge.Rollup{Type: degraded, Grace: time.Minute}))
			apply := func(obj metav1.Object) merge.Result {
				result, err := r.merger.Apply(obj, down)
				require.NoError(t, err)
				return result
			}
			empty := blank()
			empty.SetName("empty")
			assert.True(t, apply(empty).Changed)
			assert.Len(t, entriesOf(t, empty), 2)

			obj := blank()
			require.NoError(t, yaml.Unmarshal([]byte(before), obj))
			old := entriesOf(t, obj)
			assert.Len(t, apply(obj).Transitions, 2)
			r.step(40 * time.Second)
			assert.Equal(t, merge.Result{RequeueAfter: 20 * time.Second}, apply(obj))
			r.step(20 * time.Second)
			assert.True(t, apply(obj).Changed)

			now := entriesOf(t, obj)
			require.Len(t, now, 3)
			assert.Equal(t, []any{"False", "True"}, []any{now[1]["status"], now[2]["status"]})
			if name != "named list" { // only metav1.Conditions are repaired
				assert.Equal(t, old[0], now[0])
			}
			for _, extra := range []string{"extra", "ansibleResult"} {
				assert.Equal(t, old[1][extra], now[1][extra])
			}
			for _, stamp := range []string{"lastUpdateTime", "lastHeartbeatTime"} {
				if old[1][stamp] != nil {
					assert.Equal(t, "2025-03-01T10:00:00Z", now[1][stamp], "%s moves with a write of its entry, and only then", stamp)
				}
			}
			if name != "bare" {
				assert.Equal(t, "2025-03-01T10:00:00Z", now[1]["lastTransitionTime"])
			}
		})
	}
}

func TestMalformedStatusIsLeftAlone(t *testing.T) {
	r := newRig(t, policyOf(leaves(A)))
	for status, want := range map[string]string{
		`oops`:                            "status is a string, not an object",
		`{conditions: {}}`:                "status.conditions is an object, not a list",
		`{conditions: [{type: B}, null]}`: "status.conditions[1] is null",
		`{conditions: [{type: B, status: True}]}`:            "status.conditions[0].status is a boolean",
		`{conditions: [{type: A, observedGeneration: 1.5}]}`: "not a whole number",
	} {
		u := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte("{kind: K, status: "+status+"}"), u))
		before := u.DeepCopy()
		_, err := r.merger.Apply(u, up)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, before, u)
	}
}

func TestWhatHoldsNoConditionsIsRefused(t *testing.T) {
	m := newRig(t, policyOf(leaves(A))).merger
	errorOf := func(_ merge.Result, err error) error { return err }
	assert.ErrorContains(t, errorOf(m.Apply(nil)), "nil")
	assert.ErrorContains(t, errorOf(m.Apply((*Widget)(nil))), "nil")
	assert.ErrorContains(t, errorOf(m.Apply(&corev1.Secret{})), "has no list at status.conditions")
	assert.ErrorContains(t, errorOf(new(merge.Merger).Apply(&Widget{})), "not made by New")
	assert.ErrorContains(t, errorOf(merge.ApplyList(m, &[]string{}, merge.Subject{})), "is no condition")
	assert.ErrorContains(t, errorOf(merge.ApplyList[bare](m, nil, merge.Subject{})), "non-nil")
}

func TestListsOfOneObjectAreApart(t *testing.T) {
	r := newRig(t, policyOf([]merge.Leaf{{Type: A, KeepLastKnown: time.Minute}}))
	parents := [2][]metav1.Condition{{stored(up, hourAgo, 0)}, {stored(up, hourAgo, 0)}}
	for i, key := range []string{"gw-a", "gw-b"} {
		result, err := merge.ApplyList(r.step(time.Minute).merger, &parents[i], merge.Subject{Key: key}, A.Unknown("R", ""))
		require.NoError(t, err)
		assert.Equal(t, time.Minute, result.RequeueAfter)
	}
}

func TestSharedMemoryIsNotChanged(t *testing.T) {
	m := newRig(t, policyOf(leaves(A))).merger
	cached := []*pointers{{Kind: "A", State: ptr.To("True")}}
	list := cached
	_, err := merge.ApplyList(m, &list, merge.Subject{}, down)
	require.NoError(t, err)
	assert.Equal(t, []string{"True", "False"}, []string{*cached[0].State, *list[0].State})
}
