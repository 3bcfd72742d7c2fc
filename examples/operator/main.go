// Operator is a controller-runtime operator to copy. Its status logic is in controller/status.go.
package main

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0 object crd rbac:roleName=site-operator paths=./... output:crd:dir=config/crd output:rbac:dir=config/rbac

import (
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/client-go/transport"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/condkit/condkit/examples/operator/controller"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "operator:", err)
		os.Exit(1)
	}
}

func run() error {
	options := controller.Options{Registry: metrics.Registry}
	caFile := flag.String("ca-file", "", "CA bundle for the Sites' certificates (default: the system's)")
	flag.StringVar(&options.Manager.Metrics.BindAddress, "metrics-bind-address", "127.0.0.1:8080", "where to serve metrics, or 0 for nowhere")
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))

	probes, err := transport.New(&transport.Config{TLS: transport.TLSConfig{CAFile: *caFile}})
	if err != nil {
		return err
	}
	options.HTTP = &http.Client{Transport: probes}
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	ctx := ctrl.SetupSignalHandler()
	mgr, err := controller.NewManager(ctx, config, options)
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}
