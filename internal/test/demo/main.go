// Demo runs the example operator against a local API server until it is interrupted.
// Run it from the checkout, with kube-apiserver and etcd in KUBEBUILDER_ASSETS.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/examples/operator/controller"
	"github.com/condkit/condkit/internal/test/testenv"
)

const instructions = `The operator is running. In another terminal:

  export KUBECONFIG=%q PATH=%q:"$PATH"
  kubectl get sites --watch
  kubectl wait site/web --for=condition=Available --timeout=5m
  kubectl describe site web

Take the address away. The host stays, and Available holds for a minute:

  kubectl patch service web --subresource=status --type=merge -p '{"status":{"loadBalancer":{"ingress":[{}]}}}'

Give it back:

  kubectl patch service web --subresource=status --type=merge -p '{"status":{"loadBalancer":{"ingress":[{"ip":"127.0.0.1"}]}}}'

Press Ctrl-C to stop.

`

func main() {
	pause := flag.Duration("pause", 30*time.Second, "time between the steps of the pretend cloud")
	flag.Parse()
	ctrl.SetLogger(logr.Discard())
	if err := run(ctrl.SetupSignalHandler(), os.Stdout, *pause); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, pause time.Duration) (err error) {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" {
		return errors.New("KUBEBUILDER_ASSETS is not set: run `make demo`, which installs the servers")
	}
	crds, err := findCRDs(ctx)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "condkit-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	fmt.Fprintln(out, "Starting kube-apiserver and etcd on loopback...")
	env := testenv.Environment(crds...)
	if _, err := env.Start(); err != nil {
		_ = env.Stop() // whatever part of it did start
		return err
	}
	defer func() { err = errors.Join(err, env.Stop()) }()

	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := writeKubeconfig(kubeconfig, env); err != nil {
		return err
	}
	mgr, err := newOperator(ctx, env, out, pause)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, instructions, kubeconfig, assets)
	return mgr.Start(ctx)
}

func writeKubeconfig(path string, env *envtest.Environment) error {
	admin, err := env.AddUser(envtest.User{Name: "demo", Groups: []string{"system:masters"}}, nil)
	if err != nil {
		return err
	}
	data, err := admin.KubeConfig()
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// newOperator also creates a Site, whose API server is the local one itself.
func newOperator(ctx context.Context, env *envtest.Environment, out io.Writer, pause time.Duration) (ctrl.Manager, error) {
	probes, err := rest.HTTPClientFor(rest.AnonymousClientConfig(env.Config))
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseInt(env.ControlPlane.GetAPIServer().Port, 10, 32)
	if err != nil {
		return nil, err
	}
	o := controller.Options{Registry: prometheus.NewRegistry(), HTTP: probes}
	o.Manager.Metrics.BindAddress = "0"
	o.Manager.Controller.SkipNameValidation = ptr.To(true)
	mgr, err := controller.NewManager(ctx, env.Config, o)
	if err != nil {
		return nil, err
	}
	site := &v1.Site{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}, Spec: v1.SiteSpec{Port: int32(port)}}
	if err := mgr.GetClient().Create(ctx, site); err != nil {
		return nil, err
	}
	return mgr, mgr.Add(manager.RunnableFunc(cloud{mgr.GetClient(), site, out, pause}.run))
}

func findCRDs(ctx context.Context) ([]string, error) {
	out, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}",
		"github.com/condkit/condkit/examples/operator", "github.com/openshift/api/route/v1").Output()
	if err != nil {
		return nil, fmt.Errorf("finding the CRDs with `go list`, which must run in the checkout: %w", err)
	}
	operator, route, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	return []string{filepath.Join(operator, "config/crd"), testenv.RouteCRD(route)}, nil
}
