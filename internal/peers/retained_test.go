package peers

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/metrics"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

// BenchmarkRetained measures the heap and the series that 100,000 objects leave behind if each
// fails once and is deleted with no Forget, and what is left a day later. Run it with -benchtime 1x.
func BenchmarkRetained(b *testing.B) {
	const database conditions.Positive = "DatabaseReady"
	for b.Loop() {
		clock, registry := clocktesting.NewFakePassiveClock(longAgo.Time), prometheus.NewRegistry()
		observer, err := metrics.New(registry, metrics.Options{Clock: clock})
		require.NoError(b, err)
		c := newInMemory(newWidget("first"))
		status := publish.New[*Widget](c, newMerger(b, merge.Policy{
			Leaves:  []merge.Leaf{{Type: database}},
			Rollups: []merge.Rollup{{Type: conditions.Degraded, Grace: 2 * time.Minute, Recovery: time.Minute}},
			Clock:   clock,
		}), publish.Options{Observer: observer})
		reconcile := func(w *Widget, outcome error) {
			var err error
			c.create(w)
			pass := status.Begin(w)
			pass.Step(database, outcome)
			pass.End(b.Context(), nil, &err)
			require.NoError(b, err)
			require.Equal(b, outcome == nil, conditions.IsHealthy(c.stored.Status.Conditions, database))
		}
		survivor := newWidget("survivor")
		reconcile(survivor, nil)
		baseline := liveHeap()
		measure := func(when string) (objects int) {
			series, objects := scrape(b, registry)
			b.ReportMetric(float64(series), "series-"+when)
			b.ReportMetric(max(liveHeap()-baseline, 0), "B-"+when)
			return objects
		}
		require.Equal(b, 1, measure("before"))

		for i := range 100_000 {
			clock.SetTime(clock.Now().Add(time.Millisecond))
			w := newWidget(fmt.Sprintf("widget-%06d", i))
			w.UID = types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", i))
			// As on a real server, this shows that there is no status yet, and so spares the Publisher a read.
			w.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubectl"}}
			reconcile(w, reasons.Timeout.Errorf("the database does not answer"))
		}
		require.Equal(b, 100_001, c.takeWrites())
		require.Greater(b, measure("deleted"), 1)

		// Nothing here has a goroutine: entries expire during the passes over other objects.
		for range 24 {
			clock.SetTime(clock.Now().Add(time.Hour))
			reconcile(survivor, nil)
		}
		require.Equal(b, 1, measure("later"), "only the survivor has series")
		runtime.KeepAlive(status)
	}
}

// scrape counts all series, and the objects that have some.
func scrape(tb testing.TB, registry prometheus.Gatherer) (series, objects int) {
	families, err := registry.Gather()
	require.NoError(tb, err)
	names := map[string]bool{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			series++
			for _, label := range metric.GetLabel() {
				if label.GetName() == "name" {
					names[label.GetValue()] = true
				}
			}
		}
	}
	return series, len(names)
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // a sync.Pool takes two
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
