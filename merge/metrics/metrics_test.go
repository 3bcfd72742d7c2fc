package metrics_test

import (
	"fmt"
	"slices"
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

// tracked returns "name/type" for each condition that has series.
func tracked(t *testing.T, registry prometheus.Gatherer) (all []string) {
	t.Helper()
	families, err := registry.Gather()
	require.NoError(t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			labels := map[string]string{}
			for _, label := range metric.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			if labels["name"] != "" {
				all = append(all, labels["name"]+"/"+labels["type"])
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestSeriesExpireWithoutForget(t *testing.T) {
	// The series live for between one and two periods, so the object's last pass falls at each hour of one.
	for lastPass := range 12 {
		registry, clock := prometheus.NewRegistry(), clocktesting.NewFakeClock(start)
		r, err := metrics.New(registry, metrics.Options{MaxObjects: 2, Clock: clock})
		require.NoError(t, err)
		for hour := range lastPass + 25 {
			if hour%10 == 0 { // controller-runtime's resync
				transition(r, web, "Ready", "Timeout")
			}
			if hour <= lastPass {
				transition(r, types.NamespacedName{Name: "deleted"}, "Ready", "Timeout")
			}
			series := tracked(t, registry)
			require.Contains(t, series, "web/Ready", "hour %d", hour)
			if hour <= lastPass+11 {
				require.Contains(t, series, "deleted/Ready", "hour %d", hour)
			}
			if hour == lastPass+24 {
				require.NotContains(t, series, "deleted/Ready", "a day after hour %d", lastPass)
			}
			clock.Step(time.Hour)
		}
		transition(r, types.NamespacedName{Name: "new"}, "Ready", "Timeout")
		assert.Equal(t, []string{"new/Ready", "web/Ready"}, tracked(t, registry), "an expired object makes room under MaxObjects")
	}
}

func TestRemoved(t *testing.T) {
	registry := prometheus.NewRegistry()
	r, err := metrics.New(registry, metrics.Options{MaxObjects: 2})
	require.NoError(t, err)
	db, cache := types.NamespacedName{Name: "db"}, types.NamespacedName{Name: "cache"}
	transition(r, web, "Ready", "Timeout")
	transition(r, web, "Stalled", "Timeout")
	transition(r, db, "Stalled", "Timeout")

	r.Removed(site, web, []string{"Stalled", "NeverSet"})
	r.Removed(site, cache, []string{"Ready"})
	r.Removed(schema.GroupKind{Kind: "Other"}, web, []string{"Ready"})
	assert.Equal(t, []string{"db/Stalled", "web/Ready"}, tracked(t, registry))

	r.Removed(site, db, []string{"Stalled"})
	transition(r, cache, "Ready", "Timeout")
	assert.Equal(t, []string{"cache/Ready", "web/Ready"}, tracked(t, registry), "an object without conditions makes room under MaxObjects")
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
	// condkit_status_untracked_total 1
	// condkit_status_writes_total 1
}
