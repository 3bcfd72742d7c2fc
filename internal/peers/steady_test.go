package peers

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// tenFacts are healthy, and each has a message of its own.
func tenFacts() []fact {
	facts := healthyFacts(10)
	for i := range facts {
		facts[i].message = fmt.Sprintf("3 of 3 replicas of deployment shop/web-%d are available", i)
	}
	return facts
}

// BenchmarkSteadyPass is all that a reconciler does for its status when nothing has changed.
func BenchmarkSteadyPass(b *testing.B) {
	for _, containers := range []int{3, 30} {
		for _, lib := range libraries {
			b.Run(fmt.Sprintf("containers=%d/lib=%s", containers, lib.name), func(b *testing.B) {
				r := lib.start(b, newWidget("w").withContainers(containers), tenFacts())
				writes, err := r.pass()
				require.NoError(b, err)
				require.Positive(b, writes, "the first pass must write")
				b.ReportAllocs()
				for b.Loop() {
					if writes, err := r.pass(); writes > 0 || err != nil {
						b.Fatalf("writes = %d, error = %v", writes, err)
					}
				}
				require.True(b, r.ready())
			})
		}
	}
}

// BenchmarkApply only sets the conditions and rolls them up.
func BenchmarkApply(b *testing.B) {
	for _, lib := range append([]library{{"condkit", condkitReconciler}}, peers...) {
		b.Run("lib="+lib.name, func(b *testing.B) {
			facts := tenFacts()
			r := lib.start(b, newWidget("w").withContainers(3), facts)
			require.NoError(b, r.set())
			b.ReportAllocs()
			for b.Loop() {
				if err := r.set(); err != nil {
					b.Fatal(err)
				}
			}
			require.True(b, r.ready())
			facts[3] = facts[3].failing()
			require.NoError(b, r.set())
			require.False(b, r.ready())
		})
	}
}

// A reconciler that did less than the others would make the comparison worthless.
func TestReconcilersDoTheSameWork(t *testing.T) {
	for _, lib := range libraries {
		t.Run(lib.name, func(t *testing.T) {
			facts := tenFacts()
			r := lib.start(t, newWidget("w").withContainers(3), facts)
			expect := func(wantWrite, wantReady bool) {
				t.Helper()
				writes, err := r.pass()
				require.NoError(t, err)
				require.Equal(t, wantWrite, writes > 0, "write")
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
