package testenv

import (
	"os"
	"path/filepath"
	"time"

	"k8s.io/utils/ptr"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Environment describes a local server that is not started yet. It never uses an existing cluster.
func Environment(crds ...string) *envtest.Environment {
	env := &envtest.Environment{
		CRDDirectoryPaths:     crds,
		ErrorIfCRDPathMissing: true,
		UseExistingCluster:    ptr.To(false),
		// Generous, because tests share few cores with the compiler.
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
	}
	// Without these the server needs a default route, and has room for only 254 Services.
	env.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "10.0.0.0/16")
	// Otherwise one connection that is still open holds up the shutdown for a minute.
	env.ControlPlane.GetAPIServer().Configure().Set("shutdown-send-retry-after", "true")
	return env
}

// RouteCRD returns the file of the Route CRD, given the directory of openshift/api's route/v1.
// Older versions have one for each feature set.
func RouteCRD(dir string) string {
	manifests := filepath.Join(dir, "zz_generated.crd-manifests")
	if _, err := os.Stat(filepath.Join(manifests, "routes.crd.yaml")); err != nil {
		return filepath.Join(manifests, "routes-Default.crd.yaml")
	}
	return filepath.Join(manifests, "routes.crd.yaml")
}
