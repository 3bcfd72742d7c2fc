package peers

import (
	"math/rand/v2"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
)

const (
	probeEvery = 10 * time.Second
	grace      = 2 * time.Minute // library-go's default for Degraded
)

// BenchmarkFlapping counts the top-level transitions in an hour of probes, and the share of it
// reported as bad. Each figure is the mean of 50 seeded hours. Run it with -benchtime 1x.
func BenchmarkFlapping(b *testing.B) {
	libs := append([]library{{"condkit", dampedCondkit}, {"library-go-inertia", dampedLibraryGo}}, peers...)
	for _, probe := range []struct {
		name  string
		fails func(r *rand.Rand, i int) bool
	}{
		{"1-in-10-random", func(r *rand.Rand, _ int) bool { return r.IntN(10) == 0 }},
		{"4-in-5-cycle", func(_ *rand.Rand, i int) bool { return i%5 != 4 }},
		{"4-in-5-random", func(r *rand.Rand, _ int) bool { return r.IntN(5) != 0 }},
		{"always", func(*rand.Rand, int) bool { return true }},
	} {
		for _, lib := range libs {
			b.Run("fails="+probe.name+"/lib="+lib.name, func(b *testing.B) {
				const hours, probes = 50, int(time.Hour / probeEvery)
				for b.Loop() {
					var transitions, bad float64
					for seed := range uint64(hours) {
						random, good, facts := rand.New(rand.NewPCG(seed, 0)), healthyFacts(1)[0], healthyFacts(1)
						r := lib.start(b, newWidget("w"), facts)
						require.NoError(b, r.set())
						require.True(b, r.ready())
						for i := range probes {
							if facts[0] = good; probe.fails(random, i) {
								facts[0] = good.failing()
							}
							was := r.ready()
							require.NoError(b, r.set())
							if r.ready() != was {
								transitions++
							}
							if !r.ready() {
								bad++
							}
						}
					}
					if probe.name == "always" {
						require.InDelta(b, hours, transitions, 0, "a lasting failure must show, once")
					}
					b.ReportMetric(transitions/hours, "transitions")
					b.ReportMetric(100*bad/float64(hours*probes), "%bad")
				}
			})
		}
	}
}

func dampedCondkit(tb testing.TB, w *Widget, facts []fact) reconciler {
	clock := clocktesting.NewFakePassiveClock(longAgo.Time)
	apply := applying(newMerger(tb, merge.Policy{
		Leaves:  leaves(facts),
		Rollups: []merge.Rollup{{Type: conditions.Degraded, Grace: grace, Recovery: time.Minute}},
		Clock:   clock,
	}), w, facts)
	return reconciler{
		set: func() error {
			clock.SetTime(clock.Now().Add(probeEvery))
			_, err := apply()
			return err
		},
		ready: func() bool { return conditions.IsHealthy(w.Status.Conditions, conditions.Degraded) },
	}
}

func dampedLibraryGo(_ testing.TB, _ *Widget, facts []fact) reconciler {
	var list []operatorv1.OperatorCondition
	var union operatorv1.OperatorCondition
	inertia := libstatus.MustNewInertia(grace).Inertia
	return reconciler{
		set: func() error {
			// library-go reads the wall clock, so time passes by ageing what is stored.
			for i := range list {
				list[i].LastTransitionTime.Time = list[i].LastTransitionTime.Add(-probeEvery)
			}
			for _, f := range facts {
				v1helpers.SetOperatorCondition(&list, f.operatorCondition())
			}
			union = libstatus.UnionCondition("Ready", operatorv1.ConditionTrue, inertia, list...)
			return nil
		},
		ready: func() bool { return union.Status == operatorv1.ConditionTrue },
	}
}
