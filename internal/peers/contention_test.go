package peers

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkContention has 8 controllers change two conditions each on one object, all at
// the same moment, for 25 rounds. A change is lost if its writer saw no error and the
// server does not hold it. Run it with -benchtime 1x.
func BenchmarkContention(b *testing.B) {
	const controllers, rounds = 8, 25
	for _, lib := range writers {
		b.Run("lib="+lib.name, func(b *testing.B) {
			for b.Loop() {
				c, good := newCluster(b), healthyFacts(2*controllers)
				var writes [controllers]write
				for i := range writes {
					writes[i] = lib.start(b, c, good[2*i:][:2])
				}
				var lost, failed float64
				var took time.Duration
				w, _ := c.read(b)
				for round := range rounds {
					// Far enough apart that condkit does not hold a change back as flapping.
					c.clock.SetTime(c.clock.Now().Add(time.Hour))
					facts := make([]fact, len(good))
					for i, f := range good {
						if round%2 == 0 {
							f = f.failing()
						}
						f.message = fmt.Sprint("round ", round)
						facts[i] = f
					}

					var errs [controllers]error
					var all sync.WaitGroup
					start := time.Now()
					for i, write := range writes {
						all.Go(func() { errs[i] = write(b.Context(), w.DeepCopy(), facts[2*i:][:2], 0) })
					}
					all.Wait()
					took += time.Since(start)

					var stored map[fact]bool
					w, stored = c.read(b)
					for i, err := range errs {
						if err != nil {
							failed++
						} else if !stored[facts[2*i]] || !stored[facts[2*i+1]] {
							lost++
						}
					}
				}
				require.LessOrEqual(b, lost+failed, float64((controllers-1)*rounds), "one writer must win each round")
				if strings.HasPrefix(lib.name, "condkit") {
					require.Zero(b, lost)
				}
				b.ReportMetric(lost, "lost")
				b.ReportMetric(failed, "errors")
				b.ReportMetric(float64(c.requests.Load()), "requests")
				b.ReportMetric(float64(took.Milliseconds())/rounds, "ms/round")
			}
		})
	}
}

// BenchmarkOneChange counts the requests that store a failed condition and a new count of replicas. Run it with -benchtime 1x.
func BenchmarkOneChange(b *testing.B) {
	for _, lib := range writers {
		b.Run("lib="+lib.name, func(b *testing.B) {
			for b.Loop() {
				c, facts := newCluster(b), healthyFacts(2)
				write := lib.start(b, c, facts)
				w, _ := c.read(b)
				require.NoError(b, write(b.Context(), w, facts, 3))

				w, _ = c.read(b)
				c.clock.SetTime(c.clock.Now().Add(time.Hour))
				c.requests.Store(0)
				c.writes.Store(0)
				facts[1] = facts[1].failing()
				require.NoError(b, write(b.Context(), w, facts, 2))
				b.ReportMetric(float64(c.requests.Load()), "requests")
				b.ReportMetric(float64(c.writes.Load()), "writes")

				w, stored := c.read(b)
				require.Equal(b, map[fact]bool{facts[0]: true, facts[1]: true}, stored)
				_, console, _, err := c.operator.GetOperatorState()
				require.NoError(b, err)
				require.ElementsMatch(b, []int32{0, 2}, []int32{w.Status.ReadyReplicas, console.ReadyReplicas}, "each library writes to one of the two")
			}
		})
	}
}
