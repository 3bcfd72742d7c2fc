package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t table) String() string {
	var b strings.Builder
	for i, row := range t {
		b.WriteString("| " + strings.Join(row, " | ") + " |\n")
		if i == 0 {
			b.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return b.String()
}

var sections = []struct {
	name  string
	table func(results) table
}{
	{"targets", targets}, {"speed", speed}, {"scale", scale}, {"memory", memory},
	{"server", server}, {"flapping", flapping}, {"machine", machine},
}

var works = []struct{ benchmark, label string }{
	{"Steady10", "Steady pass, 10 conditions"},
	{"Steady200", "Steady pass, 200"},
	{"SteadyFailing", "Steady pass, 10, one failing"},
	{"SteadyMessages", "Steady pass, 10, each with a message"},
	{"SteadyOpenShift", "Steady pass, 10, OpenShift struct"},
	{"RollUp2000", "Roll up 2,000, a tenth bad"},
	{"Aggregate10000", "Aggregate 10,000 objects"},
}

func label(benchmark string) string {
	for _, w := range works {
		if w.benchmark == benchmark {
			return w.label
		}
	}
	return benchmark
}

func targets(r results) table {
	t := table{{"Work", "Target", "Measured", "Met"}}
	add := func(work, target, measured string, met bool) {
		t.add(work, target, measured, map[bool]string{true: "yes", false: "**no**"}[met])
	}
	faster := func(benchmark string, want float64, than, lib string, ns float64) {
		ratio := ns / r.time(benchmark, "condkit")
		add(label(benchmark), fmt.Sprintf("%v× as fast as %s", want, than), fmt.Sprintf("%s× (%s)", number(ratio), lib), ratio >= want)
	}
	fastest := func(want float64, benchmarks ...string) {
		lib, ns := r.fastestPeer(benchmarks...)
		faster(benchmarks[0], want, "the fastest peer", lib, ns)
	}

	allocations := r.median("Steady10/lib=condkit", "allocs/op")
	add(label("Steady10"), "0 allocations", number(allocations), allocations == 0)
	fastest(20, "Steady10")
	slower := r.time("Steady10", "condkit") / r.time("Steady10", "meta")
	add(label("Steady10"), "at most 3× the time of a bare loop", number(slower)+"×", slower <= 3)
	faster("Steady200", 3, "a bare loop", "meta", r.time("Steady200", "meta"))
	fastest(5, "SteadyFailing")
	fastest(5, "SteadyOpenShift", "Steady10")
	fastest(3, "RollUp2000")
	faster("Aggregate10000", 10, "Flux", "flux", r.time("Aggregate10000", "flux"))

	worstTime, worstBytes := math.NaN(), math.NaN()
	for i, g := range growths(r) {
		if i == 0 {
			worstTime, worstBytes = g.time, g.bytes
		}
		worstTime, worstBytes = max(worstTime, g.time), max(worstBytes, g.bytes)
	}
	add("Ten times the input", "at most 12× the time", number(worstTime)+"× at worst", worstTime <= 12)
	add("Ten times the input", "at most 12× the memory", number(worstBytes)+"× at worst", worstBytes <= 12)

	// Under a byte an object is the Merger itself, and noise.
	healthy := r.median("Retained/objects=healthy", "held-B/object")
	add("100,000 healthy objects", "nothing retained", number(healthy)+" B each", healthy < 1)
	held, left := r.median("Retained/objects=flapping", "held-B/object"), r.median("Retained/objects=flapping", "left-B/object")
	add("100,000 flapping objects", "under 1 kB each, then freed", number(held)+" B, then "+number(left)+" B", held < 1000 && left < 1)

	for _, state := range []string{"healthy", "failing"} {
		name := "Concurrent/objects=" + state
		gain := r.median(name, "ns/op") / r.median(name+"-2", "ns/op")
		add("Concurrent `Apply`, "+state+" objects", "1.5× the throughput on 2 CPUs", number(gain)+"×", gain >= 1.5)
	}
	return t
}

func speed(r results) table {
	libs := r.under("Steady10/lib=")
	t := table{append([]string{"µs / allocations"}, libs...)}
	for _, w := range works {
		row := []string{w.label}
		for _, lib := range libs {
			cell := ""
			if ns := r.time(w.benchmark, lib); !math.IsNaN(ns) {
				cell = number(ns/1000) + " / " + number(r.median(w.benchmark+"/lib="+lib, "allocs/op"))
			}
			row = append(row, cell)
		}
		t.add(row...)
	}
	return t
}

// growth compares a BenchmarkScale at n and at ten times n.
type growth struct {
	name        string
	n           int
	ns          float64
	time, bytes float64
}

func growths(r results) (all []growth) {
	for _, small := range r.under("Scale") {
		name, size, _ := strings.Cut(small, "/n=")
		n, err := strconv.Atoi(size)
		small, large := "Scale"+small, fmt.Sprintf("Scale%s/n=%d", name, 10*n)
		if err != nil || r.samples[large] == nil {
			continue
		}
		g := growth{name: name, n: n, ns: r.median(small, "ns/op"), bytes: 1}
		g.time = r.median(large, "ns/op") / g.ns
		// A pool that the collector empties now and then shows as a few bytes, but as no allocation.
		if r.median(large, "allocs/op") != 0 {
			g.bytes = r.median(large, "B/op") / r.median(small, "B/op")
		}
		all = append(all, g)
	}
	return all
}

func scale(r results) table {
	t := table{{"Benchmark", "n", "µs at n", "Time at 10 n", "Memory at 10 n"}}
	for _, g := range growths(r) {
		t.add(g.name, strconv.Itoa(g.n), number(g.ns/1000), number(g.time)+"×", number(g.bytes)+"×")
	}
	return t
}

func memory(r results) table {
	t := table{{"100,000 objects", "Bytes held for each", "An hour after their deletion"}}
	for _, state := range r.under("Retained/objects=") {
		name := "Retained/objects=" + state
		t.add(state, number(r.median(name, "held-B/object")), number(r.median(name, "left-B/object")))
	}
	return t
}

func server(r results) table {
	t := table{{"Method", "Lost", "Errors", "Requests", "ms a round", "Churn: writes"}}
	for _, lib := range r.under("Contention/lib=") {
		row := []string{lib}
		for _, unit := range []string{"lost", "errors", "requests", "ms/round"} {
			row = append(row, number(r.median("Contention/lib="+lib, unit)))
		}
		t.add(append(row, number(r.median("Churn/lib="+lib, "writes")))...)
	}
	return t
}

func flapping(r results) table {
	t := table{{"The probe fails", "1 in 10, at random", "4 in 5, in a cycle", "4 in 5, at random", "always"}}
	for _, lib := range r.under("Flapping/fails=always/lib=") {
		row := []string{lib}
		for _, probe := range []string{"1-in-10-random", "4-in-5-cycle", "4-in-5-random", "always"} {
			name := "Flapping/fails=" + probe + "/lib=" + lib
			row = append(row, fmt.Sprintf("%s (%s%%)", number(r.median(name, "transitions")), number(r.median(name, "%bad"))))
		}
		t.add(row...)
	}
	return t
}

func machine(r results) table {
	c := r.config
	return table{
		{"CPU", "System", "Go", "API server", "Runs", "Load average before"},
		{c["cpu"], c["goos"] + "/" + c["goarch"], c["go"], c["server"], c["runs"], c["load"]},
	}
}
