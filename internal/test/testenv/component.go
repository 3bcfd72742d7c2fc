package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// RunComponent runs kube-scheduler or kube-controller-manager against a started
// server until the test ends. The component serves nothing itself.
func RunComponent(t testing.TB, env *envtest.Environment, name string, flags ...string) {
	t.Helper()
	program := Binary(t, name)
	user, err := env.AddUser(envtest.User{Name: name, Groups: []string{"system:masters"}}, nil)
	require.NoError(t, err)
	credentials, err := user.KubeConfig()
	require.NoError(t, err)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, credentials, 0o600))

	cmd := exec.CommandContext(t.Context(), program, "--kubeconfig="+kubeconfig, "--bind-address=127.0.0.1",
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=5000", "--kube-api-burst=5000")
	cmd.Args = append(cmd.Args, flags...)
	var log bytes.Buffer
	cmd.Stderr = &log
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		if err := cmd.Wait(); t.Failed() { // the end of the test has killed it
			t.Logf("%s: %v\n%s", name, err, log.Bytes()[max(log.Len()-4096, 0):])
		}
	})
}
