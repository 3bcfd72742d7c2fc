package conditions_test

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/reasons"
)

func ExampleSet() {
	var status struct{ Conditions []metav1.Condition }
	generation := int64(3)
	err := fmt.Errorf("dialling postgres://app:hunter2@db: %w", context.DeadlineExceeded)

	ready := conditions.Ready.FromError(err)
	ready.ObservedGeneration = generation
	changed := conditions.Set(&status.Conditions, ready)

	stored, _ := conditions.Find(status.Conditions, conditions.Ready)
	fmt.Println(changed, stored.Status, stored.Reason, stored.Message)
	// Output: true False Timeout dialling postgres://app:[redacted]@db: context deadline exceeded
}

func ExamplePositive() {
	const ConfigLoaded conditions.Positive = "ConfigLoaded"
	missing := []string{"b.conf", "a.conf"}

	c := ConfigLoaded.False(reasons.NotFound, "missing: "+conditions.Names(missing...))
	fmt.Println(c.Type, c.Status, c.Reason, c.Message)
	// Output: ConfigLoaded False NotFound missing: a.conf, b.conf
}

func ExamplePositive_FromError() {
	for _, err := range []error{nil, errors.New("boom"), context.Canceled} {
		c := conditions.Ready.FromError(err)
		fmt.Println(c.Status, c.Reason)
	}
	// Output:
	// True AsExpected
	// False ReconcileError
	// Unknown Canceled
}

func ExampleNames() {
	fmt.Println(conditions.Names("b", "a", "b"))
	// Output: a, b
}

func ExampleRedact() {
	password := "open sesame"
	err := errors.New("the server does not know open sesame")

	c := conditions.Ready.FromError(conditions.Redact(err, password))
	fmt.Println(c.Message)
	// Output: the server does not know [redacted]
}

func ExampleFind() {
	list := []metav1.Condition{{Type: "Ready", Status: "True", ObservedGeneration: 2}}

	ready, found := conditions.Find(list, conditions.Ready)
	fmt.Println(ready.Status, found)
	fmt.Println("healthy:", conditions.IsHealthy(list, conditions.Ready), "stale:", conditions.IsStale(list, conditions.Ready, 3))
	// Output:
	// True true
	// healthy: true stale: true
}

func ExampleList() {
	// A Pod has a condition struct of its own.
	pod := &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue},
		{Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: "ContainersNotReady"},
	}}}

	list, err := conditions.List(pod)
	fmt.Println(len(list), conditions.IsHealthy(list, conditions.Ready), err)
	// Output: 2 false <nil>
}

func ExampleGet() {
	node := &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"},
	}}}

	ready, found := conditions.Get(node, conditions.Ready)
	fmt.Println(ready.Status, ready.Reason, found)
	// Output: True KubeletReady true
}

func ExamplePositive_Absent() {
	const BackupReady conditions.Positive = "BackupReady"
	var list []metav1.Condition
	conditions.Set(&list, BackupReady.FromError(nil))

	// The user has turned backups off.
	changed := conditions.Set(&list, BackupReady.Absent())
	fmt.Println(changed, len(list))
	// Output: true 0
}

// Which status is the healthy one is part of the type.
func ExampleNegative() {
	const DiskFull conditions.Negative = "DiskFull"
	list := []metav1.Condition{
		DiskFull.True(reasons.QuotaExceeded, "0 bytes are free"),
		DiskFull.False(reasons.AsExpected, ""),
		DiskFull.Unknown(reasons.ObservationFailed, "the agent does not answer"),
	}
	for _, c := range list {
		fmt.Println(c.Status, c.Reason, "healthy:", c.Status == DiskFull.HealthyStatus())
	}
	// Output:
	// True QuotaExceeded healthy: false
	// False AsExpected healthy: true
	// Unknown ObservationFailed healthy: false
}
