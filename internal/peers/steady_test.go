package peers

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkSteady10(b *testing.B)  { benchmarkSteady(b, healthyFacts(10), libraries) }
func BenchmarkSteady200(b *testing.B) { benchmarkSteady(b, healthyFacts(200), libraries) }

func BenchmarkSteadyFailing(b *testing.B) {
	facts := healthyFacts(10)
	facts[3] = facts[3].failing()
	benchmarkSteady(b, facts, libraries)
}

// BenchmarkSteadyMessages shows what it costs that condkit redacts and cleans every message.
func BenchmarkSteadyMessages(b *testing.B) {
	facts := healthyFacts(10)
	for i := range facts {
		facts[i].message = "3 of 3 replicas of deployment shop/web are available"
	}
	benchmarkSteady(b, facts, libraries)
}

// BenchmarkSteadyOpenShift works on OperatorConditions, which of the peers only library-go can.
func BenchmarkSteadyOpenShift(b *testing.B) {
	benchmarkSteady(b, healthyFacts(10), []library{{"condkit", condkitOpenShiftReconciler}, {"library-go", libraryGoReconciler}})
}

func benchmarkSteady(b *testing.B, facts []fact, libs []library) {
	for _, lib := range libs {
		b.Run("lib="+lib.name, func(b *testing.B) {
			r := lib.start(b, facts)
			write, err := r.pass()
			require.NoError(b, err)
			require.True(b, write, "the first pass must write")
			b.ReportAllocs()
			for b.Loop() {
				if write, err := r.pass(); write || err != nil {
					b.Fatalf("steady pass: write = %v, error = %v", write, err)
				}
			}
			require.Equal(b, !slices.ContainsFunc(facts, func(f fact) bool { return !f.ok() }), r.ready())
		})
	}
}

// A reconciler that did less than the others would make the comparison worthless.
func TestReconcilersDoTheSameWork(t *testing.T) {
	for _, lib := range append(slices.Clone(libraries), library{"condkit on OpenShift", condkitOpenShiftReconciler}) {
		t.Run(lib.name, func(t *testing.T) {
			facts := healthyFacts(10)
			r := lib.start(t, facts)
			expect := func(wantWrite, wantReady bool) {
				t.Helper()
				write, err := r.pass()
				require.NoError(t, err)
				require.Equal(t, wantWrite, write, "write")
				require.Equal(t, wantReady, r.ready(), "ready")
			}
			expect(true, true)
			expect(false, true)
			facts[3] = facts[3].failing()
			expect(true, false)
			expect(false, false)
		})
	}
}
