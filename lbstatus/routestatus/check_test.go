package routestatus_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/lbstatus/routestatus"
	"github.com/condkit/condkit/reasons"
)

const hyperShiftKey = "hypershift.openshift.io/route-status-writer"

var start = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)

func newRoute(entries ...routev1.RouteIngress) *routev1.Route {
	return &routev1.Route{
		ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "web", CreationTimestamp: metav1.NewTime(start)},
		Spec:       routev1.RouteSpec{Host: "www.example.com", To: routev1.RouteTargetReference{Kind: "Service", Name: "web"}},
		Status:     routev1.RouteStatus{Ingress: entries},
	}
}

func entry(router, hostname string, status corev1.ConditionStatus, reason, message string) routev1.RouteIngress {
	return routev1.RouteIngress{RouterName: router, RouterCanonicalHostname: hostname, Conditions: []routev1.RouteIngressCondition{
		{Type: routev1.RouteUnservableInFutureVersions, Status: corev1.ConditionTrue},
		{Type: routev1.RouteAdmitted, Status: status, Reason: reason, Message: message},
	}}
}

func TestCheck(t *testing.T) {
	type entries = []routev1.RouteIngress
	claimed := entry("default", "lb.example.com", "False", "HostAlreadyClaimed", "route other is older")
	serving := entry("shard", "lb.example.com", "True", "", "")
	const rejection = `rejected by router "default" (HostAlreadyClaimed): route other is older`

	for name, tc := range map[string]struct {
		router  string
		entries entries
		reason  reasons.Reason
		want    string
	}{
		"any router is enough":   {"", entries{claimed, serving}, reasons.AsExpected, ""},
		"the named router does":  {"shard", entries{claimed, serving}, reasons.AsExpected, ""},
		"the named one does not": {"default", entries{claimed, serving}, reasons.HostAlreadyClaimed, rejection},
		"no status":              {"", nil, reasons.RoutePending, "no ingress status since its creation at 2025-03-01T10:00:00Z"},
		"the named one is silent": {"edge", entries{claimed, serving}, reasons.RoutePending,
			`no ingress status from router "edge" since its creation at 2025-03-01T10:00:00Z, only from router "default", router "shard"`},
		"an empty entry":    {"", entries{{}}, reasons.RoutePending, "an unnamed router has not decided"},
		"an unknown status": {"", entries{entry("a", "h", "maybe", "", "")}, reasons.RoutePending, `router "a" has not decided`},
		"no reason":         {"", entries{entry("a", "", "False", "", "")}, reasons.RouteRejected, `rejected by router "a", which gave no reason`},
		"a foreign reason": {"", entries{entry("a", "", "False", "bad cert", "100%s\nexpired"), {RouterName: "b"}}, reasons.RouteRejected,
			`rejected by router "a" (bad cert): 100%s expired; router "b" has not decided`},
		"no host name": {"", entries{claimed, claimed, entry("shard", "", "True", "", "")}, reasons.RouteHostnameMissing,
			`admitted by router "shard" without a canonical host name; ` + rejection},
	} {
		t.Run(name, func(t *testing.T) {
			route := newRoute(tc.entries...)
			route.Annotations = map[string]string{hyperShiftKey: "hcp-router"}
			for range 2 {
				err := routestatus.Checker{RouterName: tc.router}.Check(route)
				assert.Equal(t, tc.reason, reasons.Of(err))
				if tc.want != "" {
					assert.EqualError(t, err, "Route demo/web for www.example.com: "+tc.want+"; last status writer: hcp-router")
				}
				slices.Reverse(route.Status.Ingress)
			}
		})
	}
}

func TestNilAndZeroRoutes(t *testing.T) {
	assert.Equal(t, reasons.NotFound, reasons.Of(routestatus.Check(nil)))
	assert.EqualError(t, routestatus.Check(&routev1.Route{}), "Route: no ingress status")
	assert.False(t, routestatus.Admit(nil, routestatus.Admission{CanonicalHostname: "lb"}))
	assert.Empty(t, routestatus.LastWriter(nil, ""))
}

func TestCheckBoundsItsMessage(t *testing.T) {
	route := newRoute()
	for i := range 20 {
		route.Status.Ingress = append(route.Status.Ingress, entry(fmt.Sprint(i), "", "False", "", strings.Repeat("long ", 20000)))
	}
	err := routestatus.Check(route)
	require.ErrorContains(t, err, "and 15 more")
	assert.Less(t, len(err.Error()), 6000)
}

func TestLastWriter(t *testing.T) {
	managed := func(manager string, after time.Duration, fields string) metav1.ManagedFieldsEntry {
		e := metav1.ManagedFieldsEntry{Manager: manager, Time: ptr.To(metav1.NewTime(start.Add(after))), FieldsV1: &metav1.FieldsV1{}}
		require.NoError(t, e.FieldsV1.UnmarshalJSON([]byte(fields)))
		return e
	}
	const ingress = `{"f:status":{"f:ingress":{}}}`
	route := newRoute()
	route.ManagedFields = []metav1.ManagedFieldsEntry{
		managed("new", time.Minute, ingress), managed("old", 0, ingress), {Manager: "bare"},
		managed("other-field", time.Hour, `{"f:status":{}}`), managed("spec", time.Hour, `{"f:spec":{"f:ingress":{}}}`),
	}
	assert.Equal(t, "new", routestatus.LastWriter(route, ""))
	route.ManagedFields = append(route.ManagedFields, managed("also-new", time.Minute, ingress))
	assert.Equal(t, "also-new or new", routestatus.LastWriter(route, ""))

	route.Annotations = map[string]string{hyperShiftKey: "shared-ingress", "example.com/by": "mine"}
	assert.Equal(t, "shared-ingress", routestatus.LastWriter(route, ""))
	assert.Equal(t, "shared-ingress", routestatus.LastWriter(route, hyperShiftKey))
	assert.ErrorContains(t, routestatus.Checker{WriterAnnotation: "example.com/by"}.Check(route), "last status writer: mine")
}

func TestAddressNeedsAnAdmission(t *testing.T) {
	entry := func(status corev1.ConditionStatus, hostname string) routev1.RouteIngress {
		return routev1.RouteIngress{RouterCanonicalHostname: hostname, Conditions: []routev1.RouteIngressCondition{{Type: routev1.RouteAdmitted, Status: status}}}
	}
	var r routev1.Route
	r.Status.Ingress = []routev1.RouteIngress{entry("False", "rejecting.example.com"), entry("True", " "), {RouterCanonicalHostname: "silent.example.com"}}
	assert.Empty(t, routestatus.Address(&r))
	assert.Empty(t, routestatus.Address(nil))

	r.Status.Ingress = append(r.Status.Ingress, entry("True", "lb.example.com"))
	assert.Equal(t, "lb.example.com", routestatus.Address(&r))
	assert.Empty(t, routestatus.Checker{RouterName: "shard"}.Address(&r))
}
