package lint_test

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/lint"
)

func ExampleCheck() {
	list := []metav1.Condition{{
		Type: "Successful", Status: metav1.ConditionFalse, LastTransitionTime: metav1.Now(),
		Reason: "Successful", Message: "Last reconciliation succeeded",
	}}
	findings, err := lint.Check(list, lint.Options{})
	if err != nil {
		panic(err)
	}
	for _, f := range findings {
		fmt.Println(f)
	}
	// Output:
	// error CK013 conditions[0]: Successful=False is bad, but its reason is Successful
}

func ExampleAssess() {
	deployment := &appsv1.Deployment{}
	deployment.Status.Conditions = []appsv1.DeploymentCondition{
		{Type: "Available", Status: "True", Reason: "MinimumReplicasAvailable"},
		{Type: "Progressing", Status: "False", Reason: "ProgressDeadlineExceeded"},
	}
	a, err := lint.Assess(deployment, lint.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(a.Health, a.Causes[0].Reason)
	fmt.Println(a.Causes[0].Action)
	// Output:
	// Failing ProgressDeadlineExceeded
	// Look at the newest pods and their events.
}

func ExampleAssessment_Err() {
	database := map[string]any{"status": map[string]any{"phase": "Provisioning", "message": "waiting for a disk"}}

	const DatabaseReady conditions.Positive = "DatabaseReady"
	a, err := lint.Assess(database, lint.Options{})
	if err == nil {
		err = a.Err()
	}
	c := DatabaseReady.FromError(err)
	fmt.Println(c.Status, c.Reason, c.Message)
	// Output: False Pending status.phase is Provisioning: waiting for a disk
}

func ExampleConvert() {
	dumped := map[string]any{"status": map[string]any{"conditions": []any{
		map[string]any{"type": "Available", "status": true, "lastTransitionTime": "2025-03-01 10:00:00"},
	}}}
	var deployment appsv1.Deployment
	if err := lint.Convert(dumped, &deployment); err != nil {
		panic(err)
	}
	c := deployment.Status.Conditions[0]
	fmt.Println(c.Status, c.LastTransitionTime.UTC())
	// Output: True 2025-03-01 10:00:00 +0000 UTC
}

func ExampleRules() {
	rule := lint.Rules()[4]
	fmt.Println(rule.ID, rule.Name, rule.Level(lint.Metav1), rule.Level(lint.OpenShift))
	// Output: CK005 missing-reason error note
}

// Compare ranks the causes of several objects, as Assess does those of one.
func ExampleCause_Compare() {
	causes := []lint.Cause{
		{Health: lint.Waiting, Type: "Progressing", Reason: "RollingOut"},
		{Health: lint.Failing, Type: "Degraded", Reason: "Throttled"},
		{Health: lint.Failing, Type: "Available", Reason: "NoPodsAvailable"},
	}
	slices.SortFunc(causes, lint.Cause.Compare)
	for _, c := range causes {
		fmt.Println(c.Reason)
	}
	// Output:
	// NoPodsAvailable
	// Throttled
	// RollingOut
}
