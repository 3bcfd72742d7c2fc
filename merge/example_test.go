package merge_test

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const (
	DatabaseReady conditions.Positive = "DatabaseReady"
	SchemaCurrent conditions.Positive = "SchemaCurrent"
)

func show(list []metav1.Condition) {
	for _, c := range list {
		fmt.Printf("%s=%s %s %q\n", c.Type, c.Status, c.Reason, c.Message)
	}
}

func Example() {
	shop := &Widget{} // any object with a status.conditions

	const DatabaseReady conditions.Positive = "DatabaseReady"

	merger, err := merge.New(merge.Policy{
		Leaves:  []merge.Leaf{{Type: DatabaseReady}},
		Rollups: []merge.Rollup{{Type: conditions.Ready}},
	})
	if err != nil {
		panic(err)
	}

	problem := reasons.Timeout.Errorf("no answer from postgres://app:hunter2@db")
	if _, err := merger.Apply(shop, DatabaseReady.FromError(problem)); err != nil {
		panic(err)
	}
	for _, c := range shop.Status.Conditions {
		fmt.Printf("%s=%s %s %q\n", c.Type, c.Status, c.Reason, c.Message)
	}
	// Output:
	// DatabaseReady=False Timeout "no answer from postgres://app:[redacted]@db"
	// Ready=False Timeout "DatabaseReady: no answer from postgres://app:[redacted]@db"
}

func ExampleMerger_Apply() {
	clock := clocktesting.NewFakeClock(time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC))
	policy := merge.Policy{
		Leaves: []merge.Leaf{
			{Type: DatabaseReady, Deadline: 10 * time.Minute, KeepLastKnown: 5 * time.Minute},
			{Type: SchemaCurrent, BlockedBy: []conditions.Type{DatabaseReady}},
		},
		Rollups: []merge.Rollup{
			{Type: conditions.Available, Grace: time.Minute},
			{Type: conditions.Progressing},
			{Type: conditions.Degraded, Grace: 2 * time.Minute, Recovery: time.Minute},
		},
		Retired: []string{"DBUp"},
	}
	policy.Clock = clock
	merger, _ := merge.New(policy)

	shop := &Widget{}
	_, _ = merger.Apply(shop, DatabaseReady.FromError(nil), SchemaCurrent.FromError(nil))
	for {
		result, _ := merger.Apply(shop, DatabaseReady.False(reasons.Timeout, "no answer"))
		for _, t := range result.Transitions {
			fmt.Println(clock.Now().Format(time.TimeOnly), t.Type, t.To.Status, t.To.Message)
		}
		if result.RequeueAfter == 0 {
			break
		}
		clock.Step(result.RequeueAfter)
	}
	// Output:
	// 10:00:00 DatabaseReady False no answer
	// 10:00:00 SchemaCurrent Unknown not checked, because DatabaseReady is unhealthy
	// 10:01:00 Available False DatabaseReady: no answer
	// 10:02:00 Degraded True DatabaseReady: no answer
}

func ExampleReadyRollups() {
	merger, err := merge.New(merge.Policy{
		Leaves:  []merge.Leaf{{Type: DatabaseReady}},
		Rollups: merge.ReadyRollups(5 * time.Minute),
	})
	if err != nil {
		panic(err)
	}
	shop := &Widget{}
	_, _ = merger.Apply(shop, DatabaseReady.FromError(reasons.Pending.Errorf("starting")))
	show(shop.Status.Conditions)
	// Output:
	// DatabaseReady=False Pending "starting"
	// Ready=False Pending "DatabaseReady: starting"
	// Reconciling=True Pending "DatabaseReady: starting"
	// Stalled=False AsExpected ""
}

func ExampleApplyList() {
	const Accepted conditions.Positive = "Accepted"
	merger, _ := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: Accepted}}})
	route := &Widget{}
	var parent struct {
		Name       string
		Conditions []metav1.Condition
	}

	subject := merge.Subject{Key: string(route.UID) + "/" + parent.Name, Generation: route.Generation}
	result, err := merge.ApplyList(merger, &parent.Conditions, subject, Accepted.FromError(nil))

	fmt.Println(result.Changed, err)
	show(parent.Conditions)
	// Output:
	// true <nil>
	// Accepted=True AsExpected ""
}

func ExampleKeep() {
	host, addresses, zones, port := "lb.example.com", []string{"192.0.2.1"}, map[string]int{"a": 1}, ptr.To(443)

	// The load balancer has lost its address for a moment.
	merge.Keep(&host, "")
	merge.KeepSlice(&addresses, nil)
	merge.KeepMap(&zones, nil)
	merge.KeepPointer(&port, nil)

	fmt.Println(host, addresses, zones, *port)
	// Output: lb.example.com [192.0.2.1] map[a:1] 443
}

func ExampleInput() {
	const DNSManaged, DNSReady, PodsReady conditions.Positive = "DNSManaged", "DNSReady", "PodsReady"
	policy := merge.Policy{
		Inputs: []merge.Input{
			{Type: DNSReady, OnlyIf: []conditions.Type{DNSManaged}, Ignore: []reasons.Reason{"UnmanagedZone"}},
			{Type: PodsReady, Deadline: time.Hour},
		},
		Rollups: []merge.Rollup{
			{Type: conditions.Degraded, From: []conditions.Type{DNSReady, PodsReady}, HealthyMessage: "All is well"},
		},
	}
	merger, err := merge.New(policy)
	if err != nil {
		panic(err)
	}
	theirs := []metav1.Condition{DNSManaged.False("NoZones", ""), DNSReady.False("NoZones", ""), PodsReady.FromError(nil)}
	var ours []metav1.Condition
	_, err = merge.ApplyList(merger, &ours, merge.Subject{Key: "default", Inputs: theirs})
	fmt.Println(err, ours[0].Type, ours[0].Status, ours[0].Message)
	// Output: <nil> Degraded False All is well
}

// The write met a conflict, and the object that was read again has a newer spec than the one that was checked.
func ExampleMerger_ApplyAsOf() {
	merger, _ := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: DatabaseReady}}})
	shop, reconciled := &Widget{}, int64(1)
	shop.Generation = 2

	_, err := merger.ApplyAsOf(shop, reconciled, DatabaseReady.FromError(nil))
	fmt.Println(shop.Status.Conditions[0].ObservedGeneration, err)
	// Output: 1 <nil>
}

// A test can run the operator's own policy on another clock.
func ExampleMerger_Policy() {
	merger, _ := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: DatabaseReady}}})

	policy := merger.Policy()
	policy.Clock = clocktesting.NewFakeClock(time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC))
	inTest, _ := merge.New(policy)

	shop := &Widget{}
	_, err := inTest.Apply(shop, DatabaseReady.FromError(nil))
	fmt.Println(shop.Status.Conditions[0].LastTransitionTime.UTC(), err)
	// Output: 2025-03-01 10:00:00 +0000 UTC <nil>
}
