package merge_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/internal/test/testenv"
)

func TestRealServerStoresGeneratedResultsUnchanged(t *testing.T) {
	server := testenv.Start(t, "../examples/operator/config/crd") // it has the standard schema
	site := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "demo.example.com/v1", "kind": "Site",
		"metadata": map[string]any{"namespace": "default", "name": "web"},
		"spec":     map[string]any{"port": int64(443)},
	}}
	require.NoError(t, server.Client.Create(t.Context(), site))

	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t, drawPolicy(t), drawStored(t)...)
		require.True(t, r.apply(drawPass(t, r.policy, true)...).Changed)
		sent, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&r.Status)
		require.NoError(t, err)
		site.Object["status"] = runtime.DeepCopyJSON(sent)
		require.NoError(t, server.Client.Status().Update(t.Context(), site))
		require.Equal(t, sent, site.Object["status"])
	})
}
