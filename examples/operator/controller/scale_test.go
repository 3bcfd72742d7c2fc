package controller_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/internal/test/testenv"
)

// bringUp takes every Site from pending to available.
func (c *cluster) bringUp(sites int) {
	awaitAll := func(status metav1.ConditionStatus) {
		require.EventuallyWithT(c.t, func(t *assert.CollectT) {
			list, count := &v1.SiteList{}, 0
			require.NoError(t, c.Client.List(c.t.Context(), list, client.InNamespace(c.namespace)))
			for _, site := range list.Items {
				if meta.IsStatusConditionPresentAndEqual(site.Status.Conditions, "Available", status) {
					count++
				}
			}
			assert.Equal(t, sites, count)
		}, 5*patience, 2*time.Second)
	}
	for i := range sites {
		c.createSite(fmt.Sprint("site-", i))
	}
	awaitAll(metav1.ConditionFalse)
	for i := range sites {
		c.setIngress(fmt.Sprint("site-", i), "127.0.0.1")
	}
	awaitAll(metav1.ConditionTrue)
	c.settle()
}

func TestManySites(t *testing.T) {
	const sites = 200
	c := newCluster(t, testenv.Start(t, crds(t)...))
	stop := c.startOperator()
	c.bringUp(sites)
	assert.LessOrEqual(t, c.statusWrites.Load(), int64(2*sites+sites/20), "two changes each, and few retries")

	// A new process looks at every Site and finds nothing to write.
	stop()
	written := func() int64 { return c.requests() - c.reads.Load() }
	before, probes := written(), c.probes.Load()
	c.startOperator()
	require.Eventually(t, func() bool { return c.probes.Load() >= probes+sites }, 5*patience, poll)
	c.settle()
	assert.Equal(t, before, written())
}

// BenchmarkThousandSites reports what one Site costs from creation to Available.
// The heap figure covers the whole operator: its caches of Sites, Services and Routes too.
func BenchmarkThousandSites(b *testing.B) {
	const sites = 1000
	heap := func() float64 {
		runtime.GC()
		runtime.GC() // the second empties the pools
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc)
	}
	for b.Loop() {
		b.StopTimer()
		c := newCluster(b, testenv.Start(b, crds(b)...))
		stop := c.startOperator()
		c.settle()
		before := heap()
		b.StartTimer()

		c.bringUp(sites)

		b.ReportMetric((heap()-before)/sites, "heap-B/object")
		b.ReportMetric(float64(c.statusWrites.Load())/sites, "status-writes/object")
		b.ReportMetric(float64(c.writes.Load())/sites, "child-writes/object")
		b.ReportMetric(float64(c.eventWrites.Load())/sites, "events/object")
		b.ReportMetric(float64(c.reads.Load())/sites, "reads/object")
		stop()
	}
}
