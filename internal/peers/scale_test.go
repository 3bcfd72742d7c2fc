package peers

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
)

// BenchmarkScaleConditions is a pass that changes nothing, with a tenth of the conditions bad.
func BenchmarkScaleConditions(b *testing.B) { benchmarkScale(b, false) }

// BenchmarkScaleConditionsFirstPass fills an empty status.
func BenchmarkScaleConditionsFirstPass(b *testing.B) { benchmarkScale(b, true) }

func benchmarkScale(b *testing.B, empty bool) {
	for _, n := range []int{200, 2000} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			facts, w := tenthBad(n), newWidget("w")
			pass := condkitPass(newMerger(b, readyPolicy(facts)), w, facts)
			_, err := pass()
			require.NoError(b, err)
			b.ReportAllocs()
			for b.Loop() {
				if empty {
					w.Status.Conditions = nil
				}
				if write, err := pass(); write != empty || err != nil {
					b.Fatalf("write = %v, error = %v", write, err)
				}
			}
			require.Len(b, w.Status.Conditions, n+1)
			require.Equal(b, metav1.ConditionFalse, w.readyStatus())
		})
	}
}

// dampedPolicy uses everything for which a Merger has to remember.
func dampedPolicy(facts []fact) merge.Policy {
	p := merge.Policy{Leaves: leaves(facts), Rollups: []merge.Rollup{
		{Type: conditions.Available, Grace: time.Minute},
		{Type: conditions.Progressing},
		{Type: conditions.Degraded, Grace: 2 * time.Minute, Recovery: time.Minute},
	}}
	p.Leaves[0].KeepLastKnown = 5 * time.Minute
	return p
}

// BenchmarkConcurrent shares one Merger among goroutines with objects of their own. Run it with -cpu 1,2.
func BenchmarkConcurrent(b *testing.B) {
	for _, state := range []string{"healthy", "failing"} {
		b.Run("objects="+state, func(b *testing.B) {
			facts := healthyFacts(10)
			if state == "failing" {
				facts[3] = facts[3].failing()
			}
			m := newMerger(b, dampedPolicy(facts))
			const each = 64
			var passes []func() (bool, error)
			for _, w := range widgets(each * runtime.GOMAXPROCS(0)) {
				pass := condkitPass(m, w, facts)
				_, err := pass()
				require.NoError(b, err)
				require.Equal(b, state == "healthy", conditions.IsHealthy(w.Status.Conditions, conditions.Available))
				passes = append(passes, pass)
			}
			var workers atomic.Int64
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				mine := passes[each*(workers.Add(1)-1):][:each]
				for i := 0; pb.Next(); i++ {
					if _, err := mine[i%each](); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}

// BenchmarkRetained measures the heap that a Merger holds for 100,000 objects,
// and what is left an hour after they have all been deleted. Run it with -benchtime 1x.
func BenchmarkRetained(b *testing.B) {
	const objects = 100_000
	good := healthyFacts(3)
	bad := append([]fact{good[0].failing()}, good[1:]...)
	for _, history := range []struct {
		name   string
		passes [][]fact
	}{
		{"healthy", [][]fact{good, good}},
		{"flapping", [][]fact{good, bad, good, bad, good, bad}},
	} {
		b.Run("objects="+history.name, func(b *testing.B) {
			for b.Loop() {
				clock, policy := clocktesting.NewFakePassiveClock(longAgo.Time), dampedPolicy(good)
				policy.Clock = clock
				m := newMerger(b, policy)
				apply := func(w *Widget, facts []fact) {
					if _, err := condkitPass(m, w, facts)(); err != nil {
						b.Fatal(err)
					}
				}

				before, all := liveHeap(), widgets(objects)
				for _, facts := range history.passes {
					clock.SetTime(clock.Now().Add(10 * time.Second))
					for _, w := range all {
						apply(w, facts)
					}
				}
				require.Equal(b, history.name == "healthy", conditions.IsHealthy(all[0].Status.Conditions, conditions.Positive(good[0].name)))
				b.ReportMetric(max(liveHeap()-before, 0)/objects, "held-B/object")

				// A Merger has no goroutine: it forgets during later calls.
				clock.SetTime(clock.Now().Add(time.Hour))
				for _, w := range widgets(1000) {
					apply(w, good)
				}
				b.ReportMetric(max(liveHeap()-before, 0)/objects, "left-B/object")
				runtime.KeepAlive(m)
			}
		})
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // a sync.Pool takes two
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
