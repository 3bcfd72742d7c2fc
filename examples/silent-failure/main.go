// Silent-failure shows a credentials operator that cannot hide an error behind
// "4 of 7 provisioned". status.go is the part to copy; this file simulates a
// cluster and a clock.
package main

import (
	"fmt"
	"log"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/merge"
)

func newCluster() *cluster {
	return &cluster{
		cloud: "azure",
		webhook: &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: "credentials", Name: "webhook"},
			Status:     appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1},
		},
		requests: map[string]request{
			"disks": {"azure", true}, "ingress": {"azure", true}, "machines": {"azure", true}, "network": {"azure", true},
			"machines-aws": {"aws", false}, "machines-gcp": {"gcp", false},
		},
	}
}

var story = []struct {
	title  string
	change func(*cluster)
}{
	{"The root Secret is gone, but all that applies is provisioned.", func(*cluster) {}},
	{"A seventh request arrives, and needs the root Secret.", func(c *cluster) { c.requests["registry"] = request{"azure", false} }},
	{"The Secret is back.", func(c *cluster) { c.hasRootSecret, c.requests["registry"] = true, request{"azure", true} }},
	{"A renewal hangs, with no error.", func(c *cluster) { c.requests["disks"] = request{"azure", false} }},
}

func main() {
	clock := clocktesting.NewFakePassiveClock(time.Date(2025, time.March, 1, 9, 0, 0, 0, time.UTC))
	p := policy()
	p.Clock = clock
	merger, err := merge.New(p)
	if err != nil {
		log.Fatal(err)
	}

	c, operator := newCluster(), &configv1.ClusterOperator{}
	for _, scene := range story {
		fmt.Println(scene.title)
		scene.change(c)
		next := clock.Now().Add(time.Hour)
		for requeue := true; requeue; {
			result, err := merger.Apply(operator, c.observe()...)
			if err != nil {
				log.Fatal(err)
			}
			for _, t := range result.Transitions {
				fmt.Printf("  %s %s=%s (%s)\n", clock.Now().Format("15:04"), t.Type, t.To.Status, t.To.Reason)
				if t.To.Message != "" {
					fmt.Println("       ", t.To.Message)
				}
			}
			requeue = result.RequeueAfter > 0
			clock.SetTime(clock.Now().Add(result.RequeueAfter))
		}
		clock.SetTime(next)
	}
}
