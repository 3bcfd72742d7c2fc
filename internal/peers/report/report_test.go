package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const sample = `cpu: Some CPU
pkg: example.com/peers
BenchmarkSteadyPass/containers=3/lib=condkit-2            100   900 ns/op  0 B/op  2 allocs/op
BenchmarkSteadyPass/containers=3/lib=condkit-2            100  9000 ns/op  0 B/op  2 allocs/op
BenchmarkSteadyPass/containers=3/lib=condkit-2            100  1000 ns/op  0 B/op  2 allocs/op
BenchmarkSteadyPass/containers=3/lib=condkit-no-policy-2  100   800 ns/op  0 B/op  2 allocs/op
BenchmarkSteadyPass/containers=3/lib=meta-2               100   500 ns/op  0 B/op  0 allocs/op
BenchmarkSteadyPass/containers=3/lib=flux-2               100 90000 ns/op  8 B/op  9 allocs/op
BenchmarkSteadyPass/containers=3/lib=knative-2            100 15000 ns/op  8 B/op  9 allocs/op
BenchmarkScaleBody/n=10-2   100  1000 ns/op  100 B/op  1 allocs/op
BenchmarkScaleBody/n=100-2  100 13000 ns/op  900 B/op  1 allocs/op
BenchmarkDay/token=known/lib=flux-2    1  5 ns/op  20 reconciles  40 writes
BenchmarkDay/token=unknown/lib=flux-2  1  5 ns/op  30 reconciles  60 writes
BenchmarkRetained-2  1  5 ns/op  0 B-before  2500000 B-deleted  10000 B-later  9 series-before  800 series-deleted  12 series-later
PASS
`

func TestTables(t *testing.T) {
	r := parse(sample)
	require.Contains(t, speed(r).String(), "| condkit | 1 (2) |  |  |  |")
	require.Contains(t, speed(r).String(), "| 15 times as fast as Knative |")
	require.Contains(t, growth(r).String(), "| peers: Body | 10 | 1 | 0.1 | 13× | 9× |")
	require.Contains(t, day(r).String(), "| Flux | 40 | 20 | 60 | 30 |")
	require.Contains(t, memory(r).String(), "| Heap, MB | 0 | 2.5 | 0.01 |\n| Series | 9 | 800 | 12 |")
}

func TestFillKeepsTheProse(t *testing.T) {
	page, err := os.ReadFile("../../../docs/performance.md")
	require.NoError(t, err)
	filled, err := fill(string(page), parse(sample))
	require.NoError(t, err)
	require.Contains(t, filled, "| Some CPU |")
	for line := range strings.Lines(string(page)) {
		if !strings.HasPrefix(line, "|") {
			require.Contains(t, filled, line)
		}
	}

	_, err = fill(strings.Replace(filled, "<!-- end -->\n", "", 1), parse(sample))
	require.ErrorContains(t, err, `no place for the table "speed"`)
}
