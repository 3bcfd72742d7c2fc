package metrics_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/metrics"
)

var (
	site  = schema.GroupKind{Group: "example.com", Kind: "Site"}
	web   = types.NamespacedName{Namespace: "demo", Name: "web"}
	start = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)
)

func transition(r *metrics.Observer, key types.NamespacedName, conditionType, reason string) {
	c := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, LastTransitionTime: metav1.NewTime(start)}
	r.Published(site, key, []metav1.Condition{c}, merge.Result{Changed: true, Transitions: []merge.Transition{{To: c}}})
}

// Dashboards and alerts depend on these names and labels: they never change.
func TestSeries(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	r, err := metrics.New(registry, metrics.Options{MaxObjects: 1, Clock: clocktesting.NewFakePassiveClock(start.Add(90 * time.Second))})
	require.NoError(t, err)
	transition(r, web, "Ready", "Timeout")
	r.Published(site, types.NamespacedName{Name: "one-too-many"}, []metav1.Condition{{Type: "Ready"}}, merge.Result{})

	require.NoError(t, testutil.GatherAndCompare(registry, strings.NewReader(`
# HELP condkit_status_condition 1 for a condition's current status, 0 for the other two.
# TYPE condkit_status_condition gauge
condkit_status_condition{group="example.com",kind="Site",name="web",namespace="demo",status="False",type="Ready"} 1
condkit_status_condition{group="example.com",kind="Site",name="web",namespace="demo",status="True",type="Ready"} 0
condkit_status_condition{group="example.com",kind="Site",name="web",namespace="demo",status="Unknown",type="Ready"} 0
# HELP condkit_status_condition_current_status_seconds Time since a condition took its current status.
# TYPE condkit_status_condition_current_status_seconds gauge
condkit_status_condition_current_status_seconds{group="example.com",kind="Site",name="web",namespace="demo",reason="Timeout",status="False",type="Ready"} 90
# HELP condkit_status_condition_transitions_total Stored transitions, by the status entered.
# TYPE condkit_status_condition_transitions_total counter
condkit_status_condition_transitions_total{group="example.com",kind="Site",reason="Timeout",status="False",type="Ready"} 1
# HELP condkit_status_untracked_total Publishes of objects that have no series, because the limit on objects was reached.
# TYPE condkit_status_untracked_total counter
condkit_status_untracked_total{group="example.com",kind="Site"} 1
# HELP condkit_status_writes_total Successful publishes, by whether they were written or skipped.
# TYPE condkit_status_writes_total counter
condkit_status_writes_total{group="example.com",kind="Site",result="skipped"} 1
condkit_status_writes_total{group="example.com",kind="Site",result="written"} 1
`)))
	problems, err := testutil.GatherAndLint(registry)
	require.NoError(t, err)
	assert.Empty(t, problems)

	transition(r, web, "Synced\xff", "Timeout")
	assert.Equal(t, 6, testutil.CollectAndCount(registry, "condkit_status_condition"), "a second writer's type joins the first")
	r.Forget(site, web)
	assert.Zero(t, testutil.CollectAndCount(registry, "condkit_status_condition", "condkit_status_condition_current_status_seconds"))
}

func TestReasonsAreBounded(t *testing.T) {
	registry := prometheus.NewRegistry()
	r, err := metrics.New(registry, metrics.Options{})
	require.NoError(t, err)
	for i := range 1000 {
		transition(r, web, "Ready", fmt.Sprint("Error", i))
	}
	transition(r, web, "Ready", "Timeout")
	assert.Equal(t, 100+2, testutil.CollectAndCount(registry, "condkit_status_condition_transitions_total"))

	_, err = metrics.New(registry, metrics.Options{})
	assert.ErrorContains(t, err, "a registry takes one Observer")
}

func ExampleNew() {
	registry := prometheus.NewRegistry() // in an operator: controller-runtime's metrics.Registry
	observer, err := metrics.New(registry, metrics.Options{})
	if err != nil {
		panic(err)
	}
	// A Publisher with Options{Observer: observer} makes this call.
	observer.Published(site, web, []metav1.Condition{{Type: "Ready", Status: metav1.ConditionTrue}}, merge.Result{Changed: true})

	families, _ := registry.Gather()
	for _, family := range families {
		fmt.Println(family.GetName(), len(family.GetMetric()))
	}
	// Output:
	// condkit_status_condition 3
	// condkit_status_writes_total 1
}
