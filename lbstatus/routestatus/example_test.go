package routestatus_test

import (
	"context"
	"fmt"

	routev1 "github.com/openshift/api/route/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/condkit/condkit/lbstatus/routestatus"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

func ExampleCheck() {
	route := &routev1.Route{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "web"}}
	route.Status.Ingress = []routev1.RouteIngress{{
		RouterName: "default",
		Conditions: []routev1.RouteIngressCondition{
			{Type: routev1.RouteAdmitted, Status: "False", Reason: "HostAlreadyClaimed", Message: "route other is older"},
		},
	}}

	err := routestatus.Check(route)
	fmt.Println(reasons.Of(err))
	fmt.Println(err)
	// Output:
	// HostAlreadyClaimed
	// Route demo/web: rejected by router "default" (HostAlreadyClaimed): route other is older
}

func ExampleChecker() {
	route := &routev1.Route{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "web"}}
	routestatus.Admit(route, routestatus.Admission{RouterName: "default", CanonicalHostname: "lb.example.com"})

	fmt.Println(routestatus.Checker{RouterName: "shard"}.Check(route))
	// Output: Route demo/web: no ingress status from router "shard", only from router "default"
}

func ExampleAddress() {
	route := &routev1.Route{}
	routestatus.Admit(route, routestatus.Admission{RouterName: "default", CanonicalHostname: "lb.example.com"})
	routestatus.Admit(route, routestatus.Admission{RouterName: "shard", CanonicalHostname: "shard.example.com"})

	fmt.Println(routestatus.Address(route))
	fmt.Println(routestatus.Checker{RouterName: "shard"}.Address(route))
	// Output:
	// lb.example.com
	// shard.example.com
}

func ExampleAdmit() {
	route := &routev1.Route{}

	admission := routestatus.Admission{RouterName: "router", CanonicalHostname: "lb.example.com", Writer: "shared-ingress"}
	fmt.Println(routestatus.Admit(route, admission))

	admission.CanonicalHostname = "" // the load balancer has lost its address
	fmt.Println(routestatus.Admit(route, admission), route.Status.Ingress[0].RouterCanonicalHostname)
	// Output:
	// true
	// false lb.example.com
}

func ExampleLastWriter() {
	route := &routev1.Route{}
	route.Annotations = map[string]string{"hypershift.openshift.io/route-status-writer": "hcp-router"}

	fmt.Println(routestatus.LastWriter(route, ""))
	// Output: hcp-router
}

func ExampleAdmit_publish() {
	ctx, scheme := context.Background(), runtime.NewScheme()
	if err := routev1.Install(scheme); err != nil {
		panic(err)
	}
	route := &routev1.Route{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "web"}}
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(route).WithStatusSubresource(route).Build()
	status := publish.New[*routev1.Route](c, nil, publish.Options{})
	admission := routestatus.Admission{RouterName: "router", CanonicalHostname: "lb.example.com", Writer: "shared-ingress"}

	_, err := status.Publish(ctx, route, nil, func(route *routev1.Route) { routestatus.Admit(route, admission) })

	stored := &routev1.Route{}
	fmt.Println(err, c.Get(ctx, client.ObjectKeyFromObject(route), stored), routestatus.Address(stored), routestatus.LastWriter(stored, ""))
	// Output: <nil> <nil> lb.example.com shared-ingress
}

func ExampleWithdraw() {
	route := &routev1.Route{}
	old := routestatus.Admission{RouterName: "old", CanonicalHostname: "old.example.com"}
	routestatus.Admit(route, old)
	routestatus.Admit(route, routestatus.Admission{RouterName: "new", CanonicalHostname: "new.example.com"})

	fmt.Println(routestatus.Withdraw(route, old), routestatus.Withdraw(route, old), routestatus.Address(route))
	// Output: true false new.example.com
}
