package main

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// results holds what `go test -bench` printed.
type results struct {
	names   []string // without "Benchmark", in the order of the input
	samples map[string]map[string][]float64
	config  map[string]string
}

func parse(output string) results {
	r := results{samples: map[string]map[string][]float64{}, config: map[string]string{}}
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		if key, value, ok := strings.Cut(line, ": "); ok && !strings.ContainsAny(key, " \t") {
			r.config[key] = strings.TrimSpace(value)
		}
		if len(fields) < 4 || !strings.HasPrefix(fields[0], "Benchmark") {
			continue
		}
		// bench.sh runs everything on two CPUs.
		name := strings.TrimSuffix(strings.TrimPrefix(fields[0], "Benchmark"), "-2")
		// These come from many packages.
		if rest, ok := strings.CutPrefix(name, "Scale"); ok {
			name = "Scale" + path.Base(r.config["pkg"]) + ": " + rest
		}
		for pair := range slices.Chunk(fields[2:len(fields)&^1], 2) {
			value, err := strconv.ParseFloat(pair[0], 64)
			if err != nil {
				break
			}
			if r.samples[name] == nil {
				r.samples[name], r.names = map[string][]float64{}, append(r.names, name)
			}
			r.samples[name][pair[1]] = append(r.samples[name][pair[1]], value)
		}
	}
	return r
}

// median is NaN for what was not measured.
func (r results) median(name, unit string) float64 {
	s := slices.Sorted(slices.Values(r.samples[name][unit]))
	if len(s) == 0 {
		return math.NaN()
	}
	return (s[(len(s)-1)/2] + s[len(s)/2]) / 2
}

func (r results) time(benchmark, lib string) float64 { return r.median(benchmark+"/lib="+lib, "ns/op") }

// under returns what follows prefix in each name that has it.
func (r results) under(prefix string) (rest []string) {
	for _, name := range r.names {
		if after, ok := strings.CutPrefix(name, prefix); ok {
			rest = append(rest, after)
		}
	}
	return rest
}

// fastestPeer leaves out meta, which has no roll-up and does not look at the rest of the status.
func (r results) fastestPeer(benchmark string) (fastest string) {
	for _, lib := range r.under(benchmark + "/lib=") {
		if lib == "meta" || strings.HasPrefix(lib, "condkit") {
			continue
		}
		if fastest == "" || r.time(benchmark, lib) < r.time(benchmark, fastest) {
			fastest = lib
		}
	}
	return fastest
}

// number rounds to three digits, but never to less than a whole number or more than two decimals.
func number(v float64) string {
	scale := 100.0
	switch {
	case math.IsNaN(v):
		return "n/a"
	case v >= 100:
		scale = 1
	case v >= 10:
		scale = 10
	}
	return strconv.FormatFloat(math.Round(v*scale)/scale, 'f', -1, 64)
}
