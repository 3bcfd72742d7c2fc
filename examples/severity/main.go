// Severity shows that a ClusterVersion's Failing=True may be a nuisance or an
// outage, and that the cause tells which. status.go is the part to copy; this
// file simulates a cluster and a clock.
package main

import (
	"fmt"
	"log"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

type condition = configv1.ClusterOperatorStatusCondition

var start = time.Date(2025, time.March, 1, 9, 0, 0, 0, time.UTC)

func newCluster() *cluster {
	return &cluster{operators: []configv1.ClusterOperator{healthy("console"), healthy("ingress")}}
}

func healthy(name string) configv1.ClusterOperator {
	co := configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: name}}
	co.Status.Conditions = []condition{fine("Available", "True"), fine("Degraded", "False"), fine("Progressing", "False")}
	return co
}

func fine(t configv1.ClusterStatusConditionType, status configv1.ConditionStatus) condition {
	return condition{Type: t, Status: status, Reason: "AsExpected", LastTransitionTime: metav1.NewTime(start)}
}

var story = []struct {
	title  string
	change func(*cluster)
}{
	{"All is well.", func(*cluster) {}},
	{"An alert rule does not apply.", func(c *cluster) {
		c.manifestErr = reasons.Invalid.Errorf("PrometheusRule monitoring/disk-alerts: the expression does not parse")
	}},
	{"An operator is degraded, too.", func(c *cluster) {
		c.operators[0].Status.Conditions[1] = condition{Type: "Degraded", Status: "True", Reason: "WorkloadUnavailable", Message: "1 of 2 pods is available"}
	}},
	{"Another is not available.", func(c *cluster) {
		c.operators[1].Status.Conditions[0] = condition{Type: "Available", Status: "False", Reason: "Unschedulable", Message: "no node can take the router"}
	}},
	{"All is mended.", func(c *cluster) { *c = *newCluster() }},
}

func main() {
	clock := clocktesting.NewFakePassiveClock(start)
	p := policy()
	p.Clock = clock
	merger, err := merge.New(p)
	if err != nil {
		log.Fatal(err)
	}

	c, version := newCluster(), &configv1.ClusterVersion{}
	for _, scene := range story {
		scene.change(c)
		severity, _, err := reconcile(merger, version, c)
		if err != nil {
			log.Fatal(err)
		}
		failing := version.Status.Conditions[0]
		fmt.Println(clock.Now().Format("15:04"), scene.title)
		fmt.Printf("  Failing=%s (%s), severity %s: %s\n", failing.Status, failing.Reason, severity, response(severity))
		for line := range strings.Lines(failing.Message) {
			fmt.Println("   ", strings.TrimSpace(line))
		}
		clock.SetTime(clock.Now().Add(10 * time.Minute))
	}

	fmt.Println("The linter, on each kind with the other's type:")
	operator := healthy("console")
	operator.Status.Conditions = append(operator.Status.Conditions, fine("Failing", "False"))
	version.Status.Conditions = append(version.Status.Conditions, fine("Degraded", "False"))
	for _, obj := range []any{&operator, version} {
		findings, err := lint.Check(obj, lint.Options{Now: clock.Now()})
		if err != nil {
			log.Fatal(err)
		}
		for _, f := range findings {
			fmt.Println(" ", f)
		}
	}
}
