package routestatus_test

import (
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/lbstatus/routestatus"
	"github.com/condkit/condkit/reasons"
)

var shared testenv.Shared

func TestMain(m *testing.M) { shared.Main(m) }

// storedRoute creates a Route on the real server, and returns a function that reads it back.
func storedRoute(t *testing.T) (client.WithWatch, func() *routev1.Route) {
	testenv.Binary(t, "kube-apiserver")
	server := shared.Get(t, testenv.OpenShiftCRDs(t)...)
	route := newRoute()
	route.Namespace, route.CreationTimestamp = server.Namespace(t), metav1.Time{}
	require.NoError(t, server.Client.Create(t.Context(), route))
	return server.Client, func() *routev1.Route {
		stored := &routev1.Route{}
		require.NoError(t, server.Client.Get(t.Context(), client.ObjectKeyFromObject(route), stored))
		return stored
	}
}

func TestDiagnosesAStoredRoute(t *testing.T) {
	c, read := storedRoute(t)
	route := read()
	subject := "Route " + route.Namespace + "/web for www.example.com: "
	assert.EqualError(t, routestatus.Check(route),
		subject+"no ingress status since its creation at "+route.CreationTimestamp.UTC().Format(time.RFC3339))

	write := func(manager string, e routev1.RouteIngress) {
		route := read()
		route.Status.Ingress = []routev1.RouteIngress{e}
		require.NoError(t, c.Status().Update(t.Context(), route, client.FieldOwner(manager)))
	}
	write("openshift-router", entry("default", "", "False", "HostAlreadyClaimed", "route other is older"))
	assert.EqualError(t, routestatus.Check(read()),
		subject+`rejected by router "default" (HostAlreadyClaimed): route other is older; last status writer: openshift-router`)

	write("careless", entry("default", "", "True", "", ""))
	route = read()
	route.Labels = map[string]string{"touched": "later"}
	require.NoError(t, c.Update(t.Context(), route, client.FieldOwner("labeller")))
	assert.EqualError(t, routestatus.Check(read()),
		subject+`admitted by router "default" without a canonical host name; last status writer: careless`)

	admission := routestatus.Admission{RouterName: "default", CanonicalHostname: "lb.example.com"}
	require.True(t, routestatus.Admit(route, admission))
	require.NoError(t, c.Status().Update(t.Context(), route, client.FieldOwner("careful")))
	assert.NoError(t, routestatus.Check(read()))
	assert.Equal(t, "careful", routestatus.LastWriter(read(), ""))
	assert.False(t, routestatus.Admit(read(), admission), "the server stores what Admit wrote")

	emptied := client.RawPatch(types.MergePatchType, []byte(`{"status":{"ingress":[]}}`))
	require.NoError(t, c.Status().Patch(t.Context(), route, emptied, client.FieldOwner("eraser")))
	assert.Equal(t, reasons.RoutePending, reasons.Of(routestatus.Check(read())))
	assert.ErrorContains(t, routestatus.Check(read()), "last status writer: eraser")
}

func TestIgnoresTheAnnotationOfAnEarlierWriter(t *testing.T) {
	c, read := storedRoute(t)
	write := func(manager, host string) {
		route := read()
		route.Status.Ingress = []routev1.RouteIngress{entry("default", host, "True", "", "")}
		require.NoError(t, c.Status().Update(t.Context(), route, client.FieldOwner(manager)))
	}
	route := read()
	route.Annotations = map[string]string{routestatus.DefaultWriterAnnotation: "hcp-router"}
	require.NoError(t, c.Update(t.Context(), route, client.FieldOwner("careful")))
	for i := range route.ManagedFields { // The server counts whole seconds.
		route.ManagedFields[i].Time = &metav1.Time{Time: start}
	}
	route.Labels = map[string]string{"touched": "later"} // It ignores a change of nothing but those times.
	require.NoError(t, c.Update(t.Context(), route))

	write("careful", "lb.example.com")
	assert.Equal(t, "hcp-router", routestatus.LastWriter(read(), ""))
	write("careless", "")
	assert.Equal(t, "careless", routestatus.LastWriter(read(), ""))
	write("careful", "lb.example.com")
	assert.Equal(t, "hcp-router", routestatus.LastWriter(read(), ""))
}

func TestFindsAWriterThatApplies(t *testing.T) {
	c, read := storedRoute(t)
	apply := client.RawPatch(types.ApplyPatchType, []byte(
		`{"apiVersion":"route.openshift.io/v1","kind":"Route","metadata":{"name":"web"},"status":{"ingress":[{"routerName":"a"}]}}`))
	for _, manager := range []string{"writer", "agrees"} { // the second shares the field, but changes nothing
		require.NoError(t, c.Status().Patch(t.Context(), read(), apply, client.FieldOwner(manager)))
		assert.Equal(t, "writer", routestatus.LastWriter(read(), ""))
	}
}
