package librarygo_test

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	configfake "github.com/openshift/client-go/config/clientset/versioned/fake"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/conditions/openshift/librarygo"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const WebReady conditions.Positive = "WebReady"

type webController struct {
	status *librarygo.Publisher
	check  func() error
}

func (c *webController) sync(ctx context.Context, syncCtx factory.SyncContext) (err error) {
	pass := c.status.Begin(syncCtx)
	defer pass.End(ctx, &err)

	pass.Step(WebReady, c.check())
	return nil
}

func Example() {
	ctx, recorder := context.Background(), events.NewInMemoryRecorder("web", clock.RealClock{})
	operatorClient := v1helpers.NewFakeOperatorClient(&operatorv1.OperatorSpec{}, &operatorv1.OperatorStatus{}, nil)
	configClient := configfake.NewSimpleClientset() //nolint:staticcheck // the oldest supported version has no other
	configInformers, versions := configinformers.NewSharedInformerFactory(configClient, 0), status.NewVersionGetter()
	related := []configv1.ObjectReference{{Resource: "namespaces", Name: "web"}}

	policy := librarygo.Policy("Web", openshift.Leaves{Available: []merge.Leaf{{Type: WebReady}}})
	publisher, err := librarygo.NewPublisher("Web", operatorClient, policy)
	if err != nil {
		panic(err)
	}
	statusController, err := librarygo.NewStatusController("web", related, configClient.ConfigV1(), configInformers.Config().V1().ClusterOperators(),
		operatorClient, versions, recorder, librarygo.StatusOptions{Release: "4.20.1"})
	if err != nil {
		panic(err)
	}

	web := &webController{status: publisher, check: func() error { return reasons.RollingOut.Errorf("0 of 2 pods available") }}
	syncCtx := factory.NewSyncContext("web", recorder)
	fmt.Println(web.sync(ctx, syncCtx), statusController.Sync(ctx, syncCtx))

	co, _ := configClient.ConfigV1().ClusterOperators().Get(ctx, "web", metav1.GetOptions{})
	for _, c := range co.Status.Conditions[:3] {
		fmt.Printf("%s=%s: %s\n", c.Type, c.Status, c.Message)
	}
	// Output:
	// <nil> <nil>
	// Degraded=False: All is well
	// Progressing=True: VersionProgressing: operator is moving to version 4.20.1; held back by WebAvailable=False
	// Available=False: WebAvailable: WebReady: 0 of 2 pods available
}

func ExamplePass_Observe() {
	operatorClient := v1helpers.NewFakeOperatorClient(&operatorv1.OperatorSpec{}, &operatorv1.OperatorStatus{}, nil)
	const CertDegraded conditions.Negative = "CertDegraded" // A condition that you have today can stay, as a leaf.
	publisher, err := librarygo.NewPublisher("Cert", operatorClient, merge.Policy{Leaves: []merge.Leaf{{Type: CertDegraded}}})
	if err != nil {
		panic(err)
	}
	pass := publisher.Begin(factory.NewSyncContext("cert", events.NewInMemoryRecorder("cert", clock.RealClock{})))
	pass.Observe(CertDegraded.True(reasons.CertificateInvalid, "it has expired"))
	pass.End(context.Background(), &err)

	_, stored, _, _ := operatorClient.GetOperatorState()
	fmt.Println(err, stored.Conditions[0].Status, stored.Conditions[0].Reason)
	// Output: <nil> True CertificateInvalid
}

// A controller keeps the type and the reason that it has today. The cause's own reason leads the message.
func ExamplePass_Step() {
	ctx, syncCtx := context.Background(), factory.NewSyncContext("route", events.NewInMemoryRecorder("route", clock.RealClock{}))
	operatorClient := v1helpers.NewFakeOperatorClient(&operatorv1.OperatorSpec{}, &operatorv1.OperatorStatus{}, nil)
	syncErr := reasons.RouteRejected.Errorf("the host is not allowed")

	const RouteDegraded conditions.Negative = "RouteDegraded"
	policy := merge.Policy{Leaves: []merge.Leaf{{Type: RouteDegraded, UnhealthyReason: "SyncError"}}}
	publisher, err := librarygo.NewPublisher("Route", operatorClient, policy)
	if err != nil {
		panic(err)
	}
	sync := func() (err error) {
		pass := publisher.Begin(syncCtx)
		defer pass.End(ctx, &err)

		pass.Step(RouteDegraded, syncErr)
		return nil
	}
	fmt.Println(sync())

	_, stored, _, _ := operatorClient.GetOperatorState()
	c := stored.Conditions[0]
	fmt.Println(c.Type, c.Status, c.Reason, c.Message)
	// Output:
	// <nil>
	// RouteDegraded True SyncError RouteRejected: the host is not allowed
}
