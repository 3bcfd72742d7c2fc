package routestatus_test

import (
	"testing"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/lbstatus/routestatus"
)

func TestAdmitTouchesOnlyItsOwn(t *testing.T) {
	route := newRoute(entry("other", "other.example.com", "True", "", ""), entry("mine", "", "False", "HostAlreadyClaimed", "older"))
	route.Spec.WildcardPolicy = routev1.WildcardPolicyNone
	want := route.DeepCopy()
	mine := &want.Status.Ingress[1]
	mine.Host, mine.WildcardPolicy, mine.RouterCanonicalHostname = "www.example.com", routev1.WildcardPolicyNone, "lb-1"
	mine.Conditions[1] = routev1.RouteIngressCondition{Type: routev1.RouteAdmitted, Status: "True", LastTransitionTime: ptr.To(metav1.NewTime(start))}

	admit := func(hostname string, after time.Duration) bool {
		return routestatus.Admit(route, routestatus.Admission{RouterName: "mine", CanonicalHostname: hostname, Now: start.Add(after)})
	}
	assert.True(t, admit("lb-1", 700*time.Millisecond))
	assert.Equal(t, want, route)

	for _, hostname := range []string{"lb-1", "", " "} {
		assert.False(t, admit(hostname, time.Hour))
		assert.Equal(t, want, route)
	}

	route.Spec.Host, want.Spec.Host = "", ""
	mine.RouterCanonicalHostname = "lb-2"
	assert.True(t, admit("lb-2", time.Hour))
	assert.Equal(t, want, route, "the time and the known host stay")
}

func TestAdmitWithoutAHostNameAddsNothing(t *testing.T) {
	route := newRoute()
	assert.False(t, routestatus.Admit(route, routestatus.Admission{RouterName: "a", Writer: "me"}))
	assert.Equal(t, newRoute(), route)
}

func TestAdmitMendsEveryEntryOfItsName(t *testing.T) {
	route := newRoute(entry("a", "old", "True", "", ""), routev1.RouteIngress{RouterName: "a"})
	require.True(t, routestatus.Admit(route, routestatus.Admission{RouterName: "a", CanonicalHostname: "new"}))
	require.Len(t, route.Status.Ingress, 2)
	for _, e := range route.Status.Ingress {
		assert.Equal(t, "new", e.RouterCanonicalHostname)
		assert.False(t, e.Conditions[len(e.Conditions)-1].LastTransitionTime.IsZero())
	}
}

func TestAdmitRecordsOnlyAWriterThatChangedSomething(t *testing.T) {
	route := newRoute()
	for _, step := range []struct{ writer, hostname, want string }{
		{"first", "lb-1", "first"},
		{"second", "lb-1", "first"},
		{"second", "", "first"},
		{"second", "lb-2", "second"},
		{"", "lb-3", ""},
	} {
		routestatus.Admit(route, routestatus.Admission{RouterName: "router", CanonicalHostname: step.hostname, Writer: step.writer})
		assert.Equal(t, step.want, route.Annotations[routestatus.DefaultWriterAnnotation], step)
		assert.Equal(t, step.want, routestatus.LastWriter(route, ""), step)
	}
}
