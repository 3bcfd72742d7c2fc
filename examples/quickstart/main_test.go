package main

import (
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite testdata/output.txt")

func TestTimeline(t *testing.T) {
	const golden = "testdata/output.txt"
	var out strings.Builder
	require.NoError(t, play(t.Context(), &out))
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(out.String()), 0o644))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	assert.Equal(t, string(want), out.String())
	for _, step := range story {
		assert.Contains(t, out.String(), step.says)
	}
}

func TestANewHostAloneIsWritten(t *testing.T) {
	w := newWorld()
	defer w.server.Close()
	w.provision()
	merger, err := newMerger(w)
	require.NoError(t, err)
	site := &Site{}
	changed := func() bool {
		result, err := reconcile(t.Context(), merger, site, w)
		require.NoError(t, err)
		return result.Changed
	}
	require.True(t, changed())
	require.False(t, changed())
	before := slices.Clone(site.Status.Conditions)

	w.service.Status.LoadBalancer.Ingress[0].Hostname = "lb2.example.com"
	assert.True(t, changed())
	assert.Equal(t, "lb2.example.com", site.Status.Host)
	assert.Equal(t, before, site.Status.Conditions)
}

func TestProbe(t *testing.T) {
	w := newWorld()
	defer w.server.Close()
	run := func(insecure bool) (string, error) {
		var out strings.Builder
		err := probe(t.Context(), &out, w.server.URL+"/healthz", insecure)
		return out.String(), err
	}

	out, err := run(true)
	require.NoError(t, err)
	assert.Equal(t, "APIHealthy=True (AsExpected)\n", out)

	out, err = run(false)
	require.ErrorIs(t, err, errUnhealthy)
	assert.Contains(t, out, "APIHealthy=False (CertificateInvalid)")

	w.etcdDown.Store(true)
	out, err = run(true)
	require.ErrorIs(t, err, errUnhealthy)
	assert.Contains(t, out, "APIHealthy=False (HealthCheckFailed)")
	assert.Contains(t, out, "etcd")
}

func TestNeedsNoClient(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(deps), "condkit/merge\n")
	assert.NotContains(t, string(deps), "controller-runtime")
	assert.NotContains(t, string(deps), "client-go")
}
