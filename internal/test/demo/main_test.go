package main

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/condkit/condkit/internal/test/testenv"
)

func TestPrintedCommandsWork(t *testing.T) {
	testenv.Binary(t, "kubectl")
	ctrl.SetLogger(logr.Discard())
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	done := make(chan error, 1)
	go func() {
		err := run(ctx, writer, 500*time.Millisecond)
		done <- err
		writer.CloseWithError(err)
	}()
	defer func() {
		cancel()
		assert.NoError(t, <-done)
	}()

	var script []string
	for lines := bufio.NewScanner(reader); lines.Scan() && !strings.Contains(lines.Text(), "has an address"); {
		if command, ok := strings.CutPrefix(lines.Text(), "  "); ok {
			script = append(script, strings.TrimSuffix(command, " --watch"))
		}
	}
	go io.Copy(io.Discard, reader) //nolint:errcheck // only keeps the demo from blocking

	shell := exec.CommandContext(ctx, "sh", "-ec", strings.Join(script, "\n"))
	shell.Env = append(shell.Environ(), "KUBECACHEDIR="+t.TempDir())
	out, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "site.demo.example.com/web condition met")
	assert.Equal(t, 2, strings.Count(string(out), "service/web patched\n"), "%s", out)
}

func TestSaysHowToGetTheServers(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", "")
	assert.ErrorContains(t, run(t.Context(), io.Discard, time.Second), "make demo")
}
