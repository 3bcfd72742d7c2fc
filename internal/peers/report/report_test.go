package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const sample = `cpu: Some CPU
BenchmarkSteady10/lib=condkit-2   100  900 ns/op  0 B/op  0 allocs/op
BenchmarkSteady10/lib=condkit-2   100 9000 ns/op  0 B/op  0 allocs/op
BenchmarkSteady10/lib=condkit-2   100 1000 ns/op  0 B/op  0 allocs/op
BenchmarkSteady10/lib=meta-2      100  500 ns/op  0 B/op  0 allocs/op
BenchmarkSteady10/lib=flux-2      100 90000 ns/op  8 B/op  9 allocs/op
BenchmarkSteady10/lib=knative-2   100 15000 ns/op  8 B/op  9 allocs/op
BenchmarkScaleBody/n=10-2         100 1000 ns/op  100 B/op  1 allocs/op
BenchmarkScaleBody/n=100-2        100 13000 ns/op  900 B/op  1 allocs/op
BenchmarkConcurrent/objects=healthy    100 1000 ns/op
BenchmarkConcurrent/objects=healthy-2  100  500 ns/op
PASS
`

func TestTargets(t *testing.T) {
	got := targets(parse(sample)).String()
	for _, row := range []string{
		"| 0 allocations | 0 | yes |",
		"| 20× as fast as the fastest peer | 15× (knative) | **no** |",
		"| at most 3× the time of a bare loop | 2× | yes |",
		"| at most 12× the time | 13× at worst | **no** |",
		"| at most 12× the memory | 9× at worst | yes |",
		"| nothing retained | n/a B each | **no** |",
		"healthy objects | 1.5× the throughput on 2 CPUs | 2× | yes |",
	} {
		require.Contains(t, got, row)
	}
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
	require.ErrorContains(t, err, `no place for the table "machine"`)
}
