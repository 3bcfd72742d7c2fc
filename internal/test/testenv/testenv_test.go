package testenv_test

import (
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/test/testenv"
)

func TestServerServesRoutes(t *testing.T) {
	s := testenv.Start(t, testenv.OpenShiftCRDs(t)...)
	require.NoError(t, s.Client.List(t.Context(), &routev1.RouteList{}, client.InNamespace(s.Namespace(t))))
}
