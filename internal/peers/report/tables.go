package main

import (
	"cmp"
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
	{"speed", speed}, {"day", day}, {"server", server}, {"flapping", flapping},
	{"growth", growth}, {"memory", memory}, {"machine", machine},
}

var labels = map[string]string{
	"condkit-no-policy":  "condkit, no policy",
	"condkit-publish":    "condkit, `Publish`",
	"condkit-1s":         "condkit, tries of 1 second",
	"meta":               "`meta`",
	"meta-update":        "`meta`, update",
	"meta-merge-patch":   "`meta`, merge patch",
	"library-go-inertia": "library-go, with inertia",
	"flux":               "Flux",
	"cluster-api":        "Cluster API",
	"knative":            "Knative",

	"peers: StatusList":                   "A pass that changes one entry in a status list of n",
	"peers: Conditions":                   "`Apply` of n unchanged conditions",
	"peers: ConditionsFirstPass":          "`Apply` of n new conditions",
	"conditions: Aggregate":               "`Aggregate` of n objects, with one cause",
	"conditions: AggregateDistinctCauses": "`Aggregate` of n objects, with a cause each",
	"openshift: Union":                    "OpenShift's `Union` of n conditions",
	"healthz: Parse":                      "`healthz.Parse` of n failed checks",
	"lbstatus: Events":                    "`lbstatus.Check` with n events",
	"placement: Check":                    "`placement.Check` with n nodes",
}

func label(name string) string { return cmp.Or(labels[name], name) }

func speed(r results) table {
	benchmarks := []string{"SteadyPass/containers=3", "SteadyPass/containers=30", "Apply", "Aggregate"}
	t := table{{"µs (allocations)", "Whole pass", "Whole pass, 10 times the spec", "Set and roll up", "Aggregate of 10,000"}}
	for _, lib := range r.under(benchmarks[0] + "/lib=") {
		row := []string{label(lib)}
		for _, benchmark := range benchmarks {
			cell := ""
			if ns := r.time(benchmark, lib); !math.IsNaN(ns) {
				cell = fmt.Sprintf("%s (%s)", number(ns/1000), number(r.median(benchmark+"/lib="+lib, "allocs/op")))
			}
			row = append(row, cell)
		}
		t.add(row...)
	}
	row := []string{"condkit beside the fastest library"}
	for _, benchmark := range benchmarks {
		peer := r.fastestPeer(benchmark)
		row = append(row, fmt.Sprintf("%s times as fast as %s", number(r.time(benchmark, peer)/r.time(benchmark, "condkit")), label(peer)))
	}
	t.add(row...)
	return t
}

// column is one metric of one benchmark, for each library.
type column struct{ heading, benchmark, unit string }

func byLibrary(r results, columns ...column) table {
	t := table{{""}}
	for _, c := range columns {
		t[0] = append(t[0], c.heading)
	}
	for _, lib := range r.under(columns[0].benchmark + "/lib=") {
		row := []string{label(lib)}
		for _, c := range columns {
			row = append(row, number(r.median(c.benchmark+"/lib="+lib, c.unit)))
		}
		t.add(row...)
	}
	return t
}

func day(r results) table {
	return byLibrary(r,
		column{"Request id: writes", "Day/token=known", "writes"},
		column{"Request id: reconciles", "Day/token=known", "reconciles"},
		column{"Random word: writes", "Day/token=unknown", "writes"},
		column{"Random word: reconciles", "Day/token=unknown", "reconciles"})
}

func server(r results) table {
	return byLibrary(r,
		column{"One change: requests", "OneChange", "requests"},
		column{"Eight writers: requests", "Contention", "requests"},
		column{"Changes lost", "Contention", "lost"},
		column{"Errors", "Contention", "errors"},
		column{"ms a round", "Contention", "ms/round"})
}

// growth compares each BenchmarkScale at n and at ten times n.
func growth(r results) table {
	t := table{{"Work", "n", "µs at n", "kB at n", "Time at 10 n", "Memory at 10 n"}}
	for _, rest := range r.under("Scale") {
		name, size, _ := strings.Cut(rest, "/n=")
		n, err := strconv.Atoi(size)
		small, large := "Scale"+rest, fmt.Sprintf("Scale%s/n=%d", name, 10*n)
		if err != nil || r.samples[large] == nil {
			continue
		}
		ns, bytes, moreBytes := r.median(small, "ns/op"), r.median(small, "B/op"), "none"
		// A pool that the collector empties now and then shows as a few bytes, but as no allocation.
		if r.median(large, "allocs/op") != 0 {
			moreBytes = number(r.median(large, "B/op")/bytes) + "×"
		}
		t.add(label(name), size, number(ns/1000), number(bytes/1000), number(r.median(large, "ns/op")/ns)+"×", moreBytes)
	}
	return t
}

func memory(r results) table {
	t := table{{"", "Before", "After the last deletion", "A day later"}, {"Heap, MB"}, {"Series"}}
	for _, when := range []string{"before", "deleted", "later"} {
		t[1] = append(t[1], number(r.median("Retained", "B-"+when)/1e6))
		t[2] = append(t[2], number(r.median("Retained", "series-"+when)))
	}
	return t
}

func flapping(r results) table {
	t := table{{"The probe fails", "1 in 10, at random", "4 in 5, in a cycle", "4 in 5, at random", "always"}}
	for _, lib := range r.under("Flapping/fails=always/lib=") {
		row := []string{label(lib)}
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
