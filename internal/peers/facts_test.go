package peers

import (
	"fmt"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

var longAgo = metav1.NewTime(time.Date(2025, time.March, 1, 12, 0, 0, 0, time.UTC))

// fact is what a reconcile found out about one component.
type fact struct {
	name            string
	status          metav1.ConditionStatus
	reason, message string
}

const refused = `Get "https://api.example.com:6443/healthz": dial tcp 10.0.0.7:6443: connect: connection refused`

// healthyFacts names its types so that library-go's union, which goes by suffix, finds them.
func healthyFacts(n int) []fact {
	facts := make([]fact, n)
	for i := range facts {
		facts[i] = fact{name: fmt.Sprintf("Part%04dReady", i), status: metav1.ConditionTrue, reason: "AsExpected"}
	}
	return facts
}

func (f fact) ok() bool { return f.status == metav1.ConditionTrue }

func (f fact) failing() fact {
	return fact{f.name, metav1.ConditionFalse, "ConnectionRefused", refused}
}

func (f fact) condition() metav1.Condition {
	return metav1.Condition{Type: f.name, Status: f.status, Reason: f.reason, Message: f.message}
}

func (f fact) stored() metav1.Condition {
	c := f.condition()
	c.ObservedGeneration, c.LastTransitionTime = 1, longAgo
	return c
}

func storedWidget(facts []fact) *Widget {
	w := newWidget("w")
	for _, f := range facts {
		w.Status.Conditions = append(w.Status.Conditions, f.stored())
	}
	return w
}

func (f fact) operatorCondition() operatorv1.OperatorCondition {
	return operatorv1.OperatorCondition{Type: f.name, Status: operatorv1.ConditionStatus(f.status), Reason: f.reason, Message: f.message}
}

// build makes the conditions as a condkit user would, so that the builders' checks are part of the work.
func build(observed []metav1.Condition, facts []fact) {
	for i := range facts {
		if f := &facts[i]; f.status == metav1.ConditionTrue {
			observed[i] = conditions.Positive(f.name).True(reasons.Reason(f.reason), f.message)
		} else {
			observed[i] = conditions.Positive(f.name).False(reasons.Reason(f.reason), f.message)
		}
	}
}

func names(facts []fact) []string {
	all := make([]string, len(facts))
	for i, f := range facts {
		all[i] = f.name
	}
	return all
}

func leaves(facts []fact) []merge.Leaf {
	all := make([]merge.Leaf, len(facts))
	for i, f := range facts {
		all[i] = merge.Leaf{Type: conditions.Positive(f.name)}
	}
	return all
}

// readyPolicy has one undamped roll-up, which is all that most peers can do.
func readyPolicy(facts []fact) merge.Policy {
	return merge.Policy{Leaves: leaves(facts), Rollups: []merge.Rollup{{Type: conditions.Ready}}}
}

func newMerger(tb testing.TB, p merge.Policy) *merge.Merger {
	tb.Helper()
	m, err := merge.New(p)
	require.NoError(tb, err)
	return m
}
