package peers

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkContention has 8 controllers change two conditions each on one object, all at
// the same moment, for 50 rounds. A change is lost if its writer saw no error and the
// server does not hold it. Run it with -benchtime 1x.
func BenchmarkContention(b *testing.B) {
	const controllers, rounds = 8, 50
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
						all.Go(func() { errs[i] = write(b.Context(), w.DeepCopy(), facts[2*i:][:2]) })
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
				b.ReportMetric(lost, "lost")
				b.ReportMetric(failed, "errors")
				b.ReportMetric(float64(c.requests.Load()), "requests")
				b.ReportMetric(float64(took.Milliseconds())/rounds, "ms/round")
			}
		})
	}
}

// BenchmarkChurn counts the writes of 200 reconciles, 10 s apart, that fail for
// one cause with a new request id each time. Run it with -benchtime 1x.
func BenchmarkChurn(b *testing.B) {
	for _, lib := range writers {
		b.Run("lib="+lib.name, func(b *testing.B) {
			for b.Loop() {
				c, facts, random := newCluster(b), healthyFacts(1), rand.New(rand.NewPCG(1, 0))
				write := lib.start(b, c, facts)
				for i := range 200 {
					c.clock.SetTime(c.clock.Now().Add(probeEvery))
					facts[0] = facts[0].failing()
					facts[0].message = fmt.Sprintf("creating the load balancer: status code: 503, request id: %08x-7a3e-4c1b-9d2f-%012x",
						random.Uint32(), random.Uint64()>>16)
					w, _ := c.read(b)
					require.NoError(b, write(b.Context(), w, facts))
					if i == 0 {
						_, stored := c.read(b)
						require.Contains(b, stored, facts[0])
					}
				}
				b.ReportMetric(float64(c.writes.Load()), "writes")
			}
		})
	}
}
