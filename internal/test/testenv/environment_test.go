package testenv_test

import (
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/condkit/condkit/internal/test/testenv"
)

func TestServerStopsWhileAWatchIsOpen(t *testing.T) {
	testenv.Binary(t, "kube-apiserver")
	env := testenv.Environment(testenv.OpenShiftCRDs(t)...)
	config, err := env.Start()
	require.NoError(t, err)
	defer func() { assert.NoError(t, env.Stop()) }()

	routes := dynamic.NewForConfigOrDie(config).Resource(routev1.GroupVersion.WithResource("routes"))
	watch, err := routes.Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	require.NoError(t, err)
	t.Cleanup(watch.Stop)
}
