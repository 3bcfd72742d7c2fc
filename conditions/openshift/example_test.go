package openshift_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

func ExamplePolicy() {
	const Serving, RolledOut conditions.Positive = "Serving", "RolledOut"
	merger, err := merge.New(openshift.Policy(openshift.Leaves{
		Available:   []merge.Leaf{{Type: Serving}},
		Progressing: []merge.Leaf{{Type: RolledOut}},
	}))
	if err != nil {
		log.Fatal(err)
	}

	co := &configv1.ClusterOperator{}
	rollout := reasons.RollingOut.Errorf("1 of 3 updated")
	if _, err := merger.Apply(co, Serving.FromError(nil), RolledOut.FromError(rollout)); err != nil {
		log.Fatal(err)
	}
	for _, c := range co.Status.Conditions {
		fmt.Println(c.Type, c.Status, c.Reason)
	}
	// Output:
	// Serving True AsExpected
	// RolledOut False RollingOut
	// Available True AsExpected
	// Progressing True RollingOut
	// Degraded False AsExpected
}

func ExampleSetVersion() {
	co := &configv1.ClusterOperator{}
	openshift.SetVersion(co, "operator", "4.20.0", nil)
	openshift.SetVersion(co, "operator", "4.21.0", reasons.RollingOut.Errorf("1 of 3 updated"))
	fmt.Println(co.Status.Versions)
	// Output: [{operator 4.20.0}]
}

func ExampleSetRelatedObjects() {
	co := &configv1.ClusterOperator{}
	openshift.SetRelatedObjects(co, configv1.ObjectReference{Resource: "namespaces", Name: "openshift-dns"})
	changed := openshift.SetRelatedObjects(co)
	fmt.Println(changed, co.Status.RelatedObjects[0].Name)
	// Output: false openshift-dns
}

func ExampleUnion() {
	clock := clocktesting.NewFakeClock(time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC))
	union, err := openshift.NewUnion(openshift.UnionOptions{Clock: clock})
	if err != nil {
		log.Fatal(err)
	}

	co := &configv1.ClusterOperator{}
	report := openshift.Report{Conditions: []operatorv1.OperatorCondition{{
		Type: "StorageDegraded", Status: "True", Reason: "SyncError", Message: "disk full", LastTransitionTime: metav1.NewTime(clock.Now()),
	}}}
	for range 2 {
		result, err := union.Apply(co, report)
		if err != nil {
			log.Fatal(err)
		}
		c := co.Status.Conditions[0]
		fmt.Printf("%s=%s %s, requeue after %v\n%s\n", c.Type, c.Status, c.Reason, result.RequeueAfter, c.Message)
		clock.Step(result.RequeueAfter)
	}
	// Output:
	// Degraded=False AsExpected, requeue after 2m0s
	// Failure pending, within its grace period: StorageDegraded=True
	// StorageDegraded: disk full
	// Degraded=True Storage_SyncError, requeue after 0s
	// StorageDegraded: disk full
}

type printer struct{}

func (printer) Event(reason, message string)   { fmt.Println("Normal", reason, message) }
func (printer) Warning(reason, message string) { fmt.Println("Warning", reason, message) }

func ExampleUpdateFunc() {
	const SyncDegraded conditions.Negative = "SyncDegraded"
	merger, err := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: SyncDegraded}}})
	if err != nil {
		log.Fatal(err)
	}
	syncErr, recorder := errors.New("disk full"), printer{}

	var result merge.Result
	update := openshift.UpdateFunc(merger, "cluster", &result, SyncDegraded.FromError(syncErr))
	// An operator calls v1helpers.UpdateStatus(ctx, operatorClient, update) here.
	if err := update(&operatorv1.OperatorStatus{}); err == nil {
		openshift.Record(recorder, "operator dns", result.Transitions)
	}
	// Output: Warning OperatorStatusChanged Status for operator dns changed: SyncDegraded set to True (disk full)
}

func ExampleRecord() {
	openshift.Record(printer{}, "clusteroperator/dns", []merge.Transition{
		{Type: openshift.Degraded, From: "True", To: openshift.Degraded.False(reasons.AsExpected, "All is well")},
	})
	// Output: Normal OperatorStatusChanged Status for clusteroperator/dns changed: Degraded changed from True to False (All is well)
}

func ExampleClusterFailing() {
	operators := configv1.ClusterOperatorList{Items: []configv1.ClusterOperator{{
		ObjectMeta: metav1.ObjectMeta{Name: "ingress"},
		Status: configv1.ClusterOperatorStatus{Conditions: []configv1.ClusterOperatorStatusCondition{
			{Type: "Available", Status: "True"},
			{Type: "Degraded", Status: "True", Reason: "Unschedulable", Message: "no node fits the router"},
		}},
	}}}
	manifestErr := errors.New("could not update an alert rule")

	failing, severity := openshift.ClusterFailing(operators.Items, manifestErr)
	fmt.Println(failing.Status, failing.Reason, severity)
	fmt.Println(failing.Message)
	// Output:
	// True ClusterOperatorDegraded Degraded
	// Cluster operator ingress is degraded
	// * ingress: Unschedulable: no node fits the router
	// could not update an alert rule
}

func ExampleCheckVersion() {
	co := &configv1.ClusterOperator{}
	openshift.SetVersion(co, "operator", "4.20.0", nil)
	fmt.Println(openshift.CheckVersion(co, "operator", "4.20.1"))

	openshift.SetVersion(co, "operator", "4.20.1", nil)
	fmt.Println(openshift.CheckVersion(co, "operator", "4.20.1"))
	// Output:
	// operator is moving to version 4.20.1
	// <nil>
}

func ExampleUnion_Publish() {
	scheme := runtime.NewScheme()
	if err := configv1.Install(scheme); err != nil {
		log.Fatal(err)
	}
	co := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "dns"}}
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(co).WithStatusSubresource(co).Build()

	status := publish.New[*configv1.ClusterOperator](c, nil, publish.Options{})
	union, err := openshift.NewUnion(openshift.UnionOptions{})
	if err != nil {
		log.Fatal(err)
	}
	report := openshift.Report{Conditions: []operatorv1.OperatorCondition{{Type: "DNSAvailable", Status: "True"}}}
	for range 2 {
		result, err := union.Publish(context.Background(), status, co, report)
		fmt.Println("written:", result.Changed, err)
	}
	// Output:
	// written: true <nil>
	// written: false <nil>
}
