package conditionstest_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// printer stands in for a *testing.T, and prints the first line of each failure.
type printer struct{}

func (printer) Helper() {}

func (printer) Errorf(format string, args ...any) {
	first, _, _ := strings.Cut(fmt.Sprintf(format, args...), "\n")
	fmt.Println(first)
}

var t printer

func failingSite() *Site {
	site := &Site{Status: SiteStatus{Host: "shop.example.com"}}
	conditions.Set(&site.Status.Conditions, DatabaseReady.False(reasons.Timeout, "no answer from db:5432"))
	return site
}

func ExampleGolden() {
	site := failingSite()
	conditionstest.Golden(t, "testdata/site.yaml", site, conditionstest.GoldenOptions{})

	site.Status.Host = ""
	conditionstest.Golden(t, "testdata/site.yaml", site, conditionstest.GoldenOptions{})
	// Output: golden file testdata/site.yaml differs:
}

func ExampleTimeline() {
	policy := merge.Policy{
		Leaves:  []merge.Leaf{{Type: DatabaseReady}},
		Rollups: []merge.Rollup{{Type: conditions.Degraded, Grace: 2 * time.Minute}},
	}
	tl := conditionstest.NewTimeline(t, policy, &Site{})
	tl.LintEachWrite(lint.Warning, lint.Options{})

	tl.Observe(DatabaseReady.False(reasons.Timeout, "no answer from db:5432"))
	tl.Advance(time.Minute)
	tl.Note("The grace period survives a restart.")
	tl.Restart(15 * time.Second)
	tl.Advance(time.Hour)

	fmt.Print(tl) // in a test: tl.Golden("testdata/outage.timeline", conditionstest.GoldenOptions{})
	// Output:
	// # condkit timeline v1
	// 0s        observe: write, requeue in 2m
	//     DatabaseReady: absent -> False (Timeout)
	//       | no answer from db:5432
	//     Degraded: absent -> False (AsExpected)
	//       | Pending, within the grace period: DatabaseReady: no answer from db:5432
	//
	// # The grace period survives a restart.
	// 1m15s     restart: no write, requeue in 45s
	// 2m        requeue: write
	//     Degraded: False -> True (Timeout)
	//       | DatabaseReady: no answer from db:5432
}

func ExampleHasCondition() {
	site := failingSite()
	conditionstest.HasCondition(t, site, DatabaseReady, metav1.ConditionTrue, reasons.AsExpected)
	// Output: DatabaseReady is False (Timeout), want True (AsExpected)
}

func ExampleHaveCondition() {
	site := failingSite()
	site.Generation, site.Status.Conditions[0].ObservedGeneration = 2, 1
	timedOut := conditionstest.HaveCondition(DatabaseReady, metav1.ConditionFalse).WithReason(reasons.Timeout)

	fmt.Println(timedOut.Match(site))
	fmt.Println(timedOut.EvenIfStale().Match(site))
	// Output:
	// false <nil>
	// true <nil>
}

func ExampleHaveConditionNamed() {
	fmt.Println(conditionstest.HaveConditionNamed("example.com/Paused", conditionstest.Absent).Match(failingSite()))
	// Output: true <nil>
}

func ExampleWaitFor() {
	ctx := context.Background()
	getSite := func(context.Context) (*Site, error) { return failingSite(), nil }
	timeout := time.Millisecond

	conditionstest.WaitFor(ctx, t, timeout, getSite, conditionstest.HaveCondition(DatabaseReady, metav1.ConditionTrue))
	// Output: gave up waiting: DatabaseReady is False (Timeout), want True
}

func ExamplePassesLint() {
	site := failingSite()
	fmt.Println(conditionstest.PassesLint(t, site, lint.Warning, lint.Options{}))
	// Output: true
}

func ExampleConverges() {
	site, attempts := &Site{}, 0
	conditionstest.Converges(t, func() (*Site, error) {
		attempts++
		conditions.Set(&site.Status.Conditions, DatabaseReady.False(reasons.Timeout, fmt.Sprint("attempt ", attempts)))
		return site, nil
	})
	// Output: a second reconcile changed the object:
}

func ExampleIgnoreTimes() {
	got := failingSite().Status.Conditions
	want := []metav1.Condition{DatabaseReady.False(reasons.Timeout, "")}
	diff := cmp.Diff(want, got, conditionstest.IgnoreTimes(), conditionstest.IgnoreGenerations(),
		conditionstest.IgnoreMessages(), conditionstest.IgnoreOrder())
	fmt.Println(diff == "")
	// Output: true
}

func ExampleMatcher_In() {
	gateway := map[string]any{"status": map[string]any{"listeners": []any{
		map[string]any{"name": "http", "conditions": []any{
			map[string]any{"type": "Accepted", "status": "False", "reason": "PortUnavailable", "message": "port 80 is taken"},
		}},
	}}}
	refused := conditionstest.HaveConditionNamed("Accepted", metav1.ConditionFalse).WithMessage("port 80")

	fmt.Println(refused.In(`.status.listeners[?(@.name=="http")].conditions`).Match(gateway))
	// Output: true <nil>
}

// A pass that looks afresh each time, at a database that needs a minute to start.
func ExampleTimeline_Reconcile() {
	site := &Site{}
	tl := conditionstest.NewTimeline(t, merge.Policy{Leaves: []merge.Leaf{{Type: DatabaseReady, Recheck: 30 * time.Second}}}, site)
	started := tl.Now().Add(time.Minute)

	tl.Reconcile(func(merger *merge.Merger) (merge.Result, error) {
		if tl.Now().Before(started) {
			return merger.Apply(site, DatabaseReady.False(reasons.Pending, "starting"))
		}
		return merger.Apply(site, DatabaseReady.FromError(nil))
	})
	tl.Advance(time.Minute)

	fmt.Println(tl.Golden("testdata/start.timeline", conditionstest.GoldenOptions{}))
	// Output: true
}
