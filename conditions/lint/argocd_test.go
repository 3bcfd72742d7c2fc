package lint_test

import (
	"io/fs"
	"os"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/conditions/lint"
)

// Argo CD's contributors have labelled objects of many kinds for its health checks. This test gives the figures of
// docs/lint.md, if ARGOCD names a checkout of github.com/argoproj/argo-cd. Their Unknown and Missing are left out.
func TestAssessAgreesWithArgoCD(t *testing.T) {
	checkout := os.Getenv("ARGOCD")
	if checkout == "" {
		t.Skip("ARGOCD does not name a checkout of Argo CD")
	}
	files := os.DirFS(checkout)
	decode := func(name string, into any) {
		content, err := fs.ReadFile(files, name)
		require.NoError(t, err)
		require.NoError(t, yaml.Unmarshal(content, into), name)
	}
	healths := map[string]lint.Health{"Healthy": lint.Healthy, "Degraded": lint.Failing, "Progressing": lint.Waiting, "Suspended": lint.Waiting}
	var all, withConditions agreement
	require.NoError(t, fs.WalkDir(files, "resource_customizations", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Base(name) != "health_test.yaml" {
			return err
		}
		var labelled struct {
			Tests []struct {
				InputPath    string
				HealthStatus struct{ Status string }
			}
		}
		decode(name, &labelled)
		for _, test := range labelled.Tests {
			want, judged := healths[test.HealthStatus.Status]
			if !judged {
				continue
			}
			var object map[string]any
			decode(path.Join(path.Dir(name), test.InputPath), &object)
			a, err := lint.Assess(object, lint.Options{})
			require.NoError(t, err, name)
			all.add(want, a.Health)
			status, _ := object["status"].(map[string]any)
			if list, _ := status["conditions"].([]any); len(list) > 0 {
				withConditions.add(want, a.Health)
			}
		}
		return nil
	}))
	t.Logf("with conditions: %+v; all: %+v", withConditions, all)
	assert.Greater(t, withConditions.same, withConditions.objects*3/4)
}

type agreement struct{ objects, same, failingCalledHealthy int }

func (a *agreement) add(want, got lint.Health) {
	a.objects++
	if got == want {
		a.same++
	}
	if want == lint.Failing && got == lint.Healthy {
		a.failingCalledHealthy++
	}
}
