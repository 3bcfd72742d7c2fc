// Package user is a golden test as a user writes it. `make test-install` runs it in a module of its own.
package user

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const DatabaseReady conditions.Positive = "DatabaseReady"

type Shop struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func TestOutage(t *testing.T) {
	policy := merge.Policy{Leaves: []merge.Leaf{{Type: DatabaseReady}}, Rollups: merge.ReadyRollups(time.Minute)}
	shop := &Shop{}
	timeline := conditionstest.NewTimeline(t, policy, shop)
	timeline.Observe(DatabaseReady.FromError(reasons.Timeout.Errorf("no answer")))
	timeline.Advance(2 * time.Minute)

	timeline.Golden("testdata/outage.txt", conditionstest.GoldenOptions{})
	conditionstest.Golden(t, "testdata/outage.yaml", shop, conditionstest.GoldenOptions{})
}
