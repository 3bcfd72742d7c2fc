package routestatus_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/lbstatus/routestatus"
	"github.com/condkit/condkit/merge/publish"
)

// controller returns a reconcile function that admits a Route under the shared router name "router".
func controller(t *testing.T, c client.Client, name string) func(route *routev1.Route, address string) {
	publisher := publish.New[*routev1.Route](c, nil, publish.Options{FieldManager: name + "-manager", Reader: c})
	return func(route *routev1.Route, address string) {
		_, err := publisher.Publish(t.Context(), route, nil, func(r *routev1.Route) {
			routestatus.Admit(r, routestatus.Admission{
				RouterName: "router", CanonicalHostname: address, Writer: name, WriterAnnotation: hyperShiftKey,
			})
		})
		assert.NoError(t, err)
	}
}

func TestTwoControllersShareARoute(t *testing.T) {
	c, read := storedRoute(t)
	sharedIngress, hcpRouter := controller(t, c, "shared-ingress"), controller(t, c, "hcp-router")
	expect := func(hostname, writer string) {
		t.Helper()
		route := read()
		require.Len(t, route.Status.Ingress, 1)
		assert.Equal(t, hostname, route.Status.Ingress[0].RouterCanonicalHostname)
		assert.Equal(t, writer, routestatus.LastWriter(route, hyperShiftKey))
		route.Annotations = nil
		assert.Equal(t, writer+"-manager", routestatus.LastWriter(route, ""), "managedFields agrees")
	}

	stale := read()
	sharedIngress(read(), "shared.example.com")
	expect("shared.example.com", "shared-ingress")
	first := read()

	hcpRouter(stale.DeepCopy(), "") // no address yet, and a cache from before the first write
	hcpRouter(read(), "")
	hcpRouter(read(), "shared.example.com")
	assert.Equal(t, first, read(), "neither an empty nor an equal host name is written")

	hcpRouter(stale, "hcp.example.com")
	expect("hcp.example.com", "hcp-router")
	assert.Equal(t, first.Status.Ingress[0].Conditions, read().Status.Ingress[0].Conditions)
}

func TestNoRevisionOfASharedRouteIsBlank(t *testing.T) {
	c, read := storedRoute(t)
	controller(t, c, "shared-ingress")(read(), "first.example.com")
	first := read()
	revisions, err := c.Watch(t.Context(), &routev1.RouteList{}, client.InNamespace(first.Namespace),
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: first.ResourceVersion}})
	require.NoError(t, err)
	defer revisions.Stop()

	reconcilers := map[string]func(*routev1.Route, string){
		"shared-ingress": controller(t, c, "shared-ingress"), "hcp-router": controller(t, c, "hcp-router"),
	}
	const rounds = 10
	for round := range rounds {
		var wg sync.WaitGroup
		for name, reconcile := range reconcilers {
			route := read()
			wg.Add(1)
			go func() {
				defer wg.Done()
				reconcile(route, fmt.Sprintf("%s.%d.example.com", name, round))
				reconcile(route, "") // its load balancer loses the address
			}()
		}
		wg.Wait()
	}

	last, hostnames := read(), map[string]bool{}
	for seen := first; seen.ResourceVersion != last.ResourceVersion; {
		select {
		case event := <-revisions.ResultChan():
			require.IsType(t, seen, event.Object)
			seen = event.Object.(*routev1.Route)
		case <-time.After(time.Minute):
			t.Fatal("the watch did not reach the last revision")
		}
		require.NoError(t, routestatus.Check(seen))
		hostnames[seen.Status.Ingress[0].RouterCanonicalHostname] = true
	}
	assert.Len(t, hostnames, rounds*len(reconcilers), "every real address was stored in its turn")
	assert.Equal(t, fmt.Sprintf("%s.%d.example.com", routestatus.LastWriter(last, hyperShiftKey), rounds-1),
		last.Status.Ingress[0].RouterCanonicalHostname)
}

func TestWithdrawalOfTheLastEntryIsStored(t *testing.T) {
	c, read := storedRoute(t)
	controller(t, c, "first")(read(), "lb.example.com")
	_, err := publish.New[*routev1.Route](c, nil, publish.Options{}).Publish(t.Context(), read(), nil, func(r *routev1.Route) {
		routestatus.Withdraw(r, routestatus.Admission{RouterName: "router", Writer: "second", WriterAnnotation: hyperShiftKey})
	})
	require.NoError(t, err)
	assert.Empty(t, read().Status.Ingress)
	assert.Equal(t, "second", routestatus.LastWriter(read(), hyperShiftKey))
}
