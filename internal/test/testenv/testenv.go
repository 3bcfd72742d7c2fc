// Package testenv runs a real kube-apiserver and etcd on loopback for tests.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Server is a running API server with an administrator's client.
type Server struct {
	*envtest.Environment
	Client client.WithWatch
}

// Slow skips the test under -short, except where CI is set.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() && os.Getenv("CI") == "" {
		t.Skip("takes seconds")
	}
}

// Binary returns the path of a program in KUBEBUILDER_ASSETS. Without it the
// test is skipped, or fails where CI is set. A test that needs one is [Slow].
func Binary(t testing.TB, name string) string {
	t.Helper()
	Slow(t)
	dir := os.Getenv("KUBEBUILDER_ASSETS")
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil || dir == "" {
		missing := fmt.Sprintf("%s is not in KUBEBUILDER_ASSETS (%q): run `make test`, which installs the servers", name, dir)
		if os.Getenv("CI") != "" {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
	return path
}

// Start runs a server of the test's own, with the CRDs in the given files or directories.
func Start(t testing.TB, crds ...string) *Server {
	t.Helper()
	s := start(t, crds)
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Logf("stopping the API server: %v", err)
		}
	})
	return s
}

// Shared is one server for all the tests of a package, started on first use.
// Run the tests with [Shared.Main].
type Shared struct {
	mu     sync.Mutex
	server *Server
}

// Get returns the server. The CRDs of the first call are installed.
func (s *Shared) Get(t testing.TB, crds ...string) *Server {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil {
		s.server = start(t, crds)
	}
	return s.server
}

// Main runs the tests and then stops the server.
func (s *Shared) Main(m *testing.M) {
	m.Run()
	if s.server != nil {
		if err := s.server.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stopping the API server:", err)
		}
	}
}

func start(t testing.TB, crds []string) *Server {
	t.Helper()
	Binary(t, "etcd")
	Binary(t, "kube-apiserver")
	log.SetLogger(logr.Discard())

	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, routev1.Install, configv1.Install)
	require.NoError(t, builder.AddToScheme(scheme))

	env := Environment(crds...)
	env.Scheme = scheme
	config, err := env.Start()
	require.NoError(t, err)
	config.QPS = -1 // tests count requests; client-side throttling would only slow them
	c, err := client.NewWithWatch(config, client.Options{Scheme: scheme})
	require.NoError(t, err)
	return &Server{Environment: env, Client: c}
}

// Namespace creates a namespace with a fresh name.
func (s *Server) Namespace(t testing.TB) string {
	t.Helper()
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	require.NoError(t, s.Client.Create(t.Context(), ns))
	return ns.Name
}

// OpenShiftCRDs returns the files of openshift/api's own Route, ClusterOperator and ClusterVersion CRDs.
func OpenShiftCRDs(t testing.TB) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Module.Dir}}", "github.com/openshift/api/route/v1").Output()
	require.NoError(t, err, "finding openshift/api in the module cache")
	dir := strings.TrimSpace(string(out))
	const config = "config/v1/zz_generated.crd-manifests/0000_00_cluster-version-operator_01_"
	return []string{
		RouteCRD(filepath.Join(dir, "route/v1")),
		filepath.Join(dir, config+"clusteroperators.crd.yaml"),
		filepath.Join(dir, config+"clusterversions-Default.crd.yaml"),
	}
}
