package lint_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/internal/test/testenv"
)

func TestErrorsAreWhatTheServerRejects(t *testing.T) {
	server := testenv.Start(t, "testdata/widgets.yaml")
	sound := map[string]any{"type": "Frozen", "status": "True", "reason": "Cold", "message": "", "lastTransitionTime": "2025-03-01T09:00:00Z"}
	lists := []any{[]any{sound}, []any{sound, sound}, map[string]any{}, []any{"Frozen"}}
	for field, values := range map[string][]any{
		"type":               {nil, "", "Is up", "example.com/Up", "Example.com/Up", "a.b_c-d", "Up-", strings.Repeat("A", 316), strings.Repeat("A", 317)},
		"status":             {nil, "", "true", true, "Unknown"},
		"reason":             {nil, "", "It works", "A_X::B_Y", "no_pool", "A:", "1A", int64(7), strings.Repeat("A", 1024), strings.Repeat("A", 1025)},
		"message":            {nil, int64(7), strings.Repeat("x", 32768), strings.Repeat("x", 32769)},
		"lastTransitionTime": {nil, "", "yesterday", "2021-01-01T00:00:00+0000", "2021-01-01T00:00:00.5+01:00", "2021-01-01 00:00:00Z", "1970-01-01T00:00:00Z"},
		"observedGeneration": {int64(-1), int64(0), int64(99), "1", 1.5},
	} {
		for _, value := range values {
			c := maps.Clone(sound)
			c[field] = value
			lists = append(lists, []any{c})
		}
	}
	for i, list := range lists {
		widget := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "lint.example.com/v1", "kind": "Widget",
			"metadata": map[string]any{"name": fmt.Sprint("w", i)}, "status": map[string]any{"conditions": list},
		}}
		findings := check(t, widget, lint.Options{Profile: lint.Metav1})
		err := server.Client.Create(t.Context(), widget)
		require.True(t, err == nil || apierrors.IsInvalid(err), "%v", err)
		flagged := slices.ContainsFunc(findings, func(f lint.Finding) bool { return f.Level == lint.Error })
		assert.Equal(t, err != nil, flagged, "%.200s\nserver: %v\nlint: %v", fmt.Sprint(list), err, findings)
	}
}
