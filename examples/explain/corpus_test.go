package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/conditions/lint"
)

// shared returns a directory of real dumps that lies beside the checkout, or skips the test.
func shared(t *testing.T, name string) string {
	t.Helper()
	dir := filepath.Join("..", "..", "..", "shared", name)
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("no real dumps: %v", err)
	}
	return dir
}

func TestCorpus(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(shared(t, "corpus"), "*", "*"))
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(files), 349)
	counts := map[lint.RuleID]int{}
	for _, file := range files {
		reports := objects(t, "", file, "-now", "2026-12-01T00:00:00Z")
		assert.NotEmpty(t, reports, file)
		// The upstream projects named their healthy samples so. The other directories hold whole clusters.
		name := strings.ToLower(filepath.Base(file))
		name = name[strings.LastIndex(name, "__")+1:]
		healthy := strings.HasPrefix(name, "_healthy") || strings.Contains(name, "not-upgrading")
		for _, r := range reports {
			if healthy {
				assert.NotEqual(t, lint.Failing, r.Health, "%s: %v", file, r.Causes)
			}
			if healthy || filepath.Base(filepath.Dir(file)) != "crds" {
				assert.False(t, r.hasError(), "%s: %v", file, r.Findings)
			}
			for _, f := range r.Findings {
				counts[f.Rule]++
			}
		}
		code, _, stderr := explain("", "-v", file)
		assert.Equal(t, exitRead, code, stderr)
	}
	t.Logf("findings in %d files: %v", len(files), counts)
}

// The names of the files in crds begin with the health that Argo CD's contributors gave each object.
func TestCorpusHealthAgreesWithItsLabels(t *testing.T) {
	for label, want := range map[string]struct {
		health lint.Health
		share  float64
	}{
		"healthy":     {lint.Healthy, 0.8},
		"degraded":    {lint.Failing, 0.8},
		"progressing": {lint.Waiting, 0.6},
	} {
		files, err := filepath.Glob(filepath.Join(shared(t, "corpus"), "crds", "*__"+label+"*"))
		require.NoError(t, err)
		require.GreaterOrEqual(t, len(files), 20)
		agreed := 0
		for _, file := range files {
			if objects(t, "", file)[0].Health == want.health {
				agreed++
			}
		}
		t.Logf("%s: %d of %d", label, agreed, len(files))
		assert.GreaterOrEqual(t, float64(agreed)/float64(len(files)), want.share, label)
	}
}

func TestCapturedHealthAnswers(t *testing.T) {
	dir := shared(t, "healthz")
	index, err := os.ReadFile(filepath.Join(dir, "INDEX.tsv"))
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(string(index)), "\n")[1:]
	require.NotEmpty(t, rows)
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		file, status := cells[0], cells[2]
		if file == "kubectl-raw-401.txt" { // nothing in it speaks of a health endpoint
			code, _, stderr := explain("", filepath.Join(dir, file))
			assert.Equal(t, exitUnreadable, code)
			assert.Contains(t, stderr, "You must be logged in")
			continue
		}
		reports := objects(t, "", filepath.Join(dir, file))
		require.Len(t, reports, 1, file)
		want := map[byte][]lint.Health{'2': {lint.Healthy}, '4': {lint.Unknown}, '5': {lint.Failing}, 'e': {lint.Failing, lint.Unknown}}
		assert.Contains(t, want[status[0]], reports[0].Health, "%s (%s)", file, status)
	}
}
