package pass_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/internal/write/pass"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const (
	A, B, Reconciled conditions.Positive = "A", "B", "Reconciled"

	second, minute, hour = time.Second, time.Minute, time.Hour
)

var (
	start   = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)
	errDown = errors.New("down")
	err409  = apierrors.NewConflict(schema.GroupResource{}, "web", errDown)

	withReady = merge.Policy{Leaves: []merge.Leaf{{Type: A}}, Rollups: []merge.Rollup{{Type: conditions.Ready}}}
	refusal   = pass.Written{Err: errors.New("refused"), Refused: true}
	outOfDate = pass.Written{Err: plan.ErrOutOfDate, Failed: true}
)

type steps map[conditions.Type]error

// A row is one pass, and what must come of it.
type row struct {
	// What has happened since the last row.
	after            time.Duration
	restart, newSpec bool
	edit             func([]metav1.Condition) []metav1.Condition

	// What the pass does, and the server's answers before it takes a write.
	steps                      steps
	helper                     []metav1.Condition
	err                        error
	terminal, stale, unmanaged bool
	answers                    []pass.Written

	// stored lists the conditions that the core has had stored, each with its signer. next is when it comes back.
	stored  string
	next    time.Duration
	removed bool
}

type story struct {
	policy     merge.Policy
	errorsTo   conditions.Type
	keepReport bool
	// was is stored before the first row.
	was  []metav1.Condition
	rows []row
}

// store does with an intent what a merge would, but without timers and roll-ups.
func store(list []metav1.Condition, in plan.Intent, now time.Time) []metav1.Condition {
	for _, c := range slices.Concat(in.Observed, in.Others) {
		c.ObservedGeneration, c.LastTransitionTime = in.Generation, metav1.NewTime(now)
		change := access.Change{Set: []metav1.Condition{c}}
		if c.Status == valid.Absent {
			change = access.Change{Drop: []string{c.Type}}
		}
		list = change.Applied(list)
	}
	for i, c := range list {
		if signature, signs := in.Signatures[c.Type]; signs {
			list[i].Message = grammar.WithLines(grammar.Unsigned(c.Message), signature.String(), 1000)
		}
	}
	return list
}

func summary(list []metav1.Condition) string {
	var all []string
	for _, c := range list {
		_, signature := grammar.CutSignature(c.Message)
		said := strings.TrimSuffix(fmt.Sprintf("%s=%s/%s", c.Type, c.Status, c.Reason), "/AsExpected")
		all = append(all, strings.TrimSuffix(said+" by "+signature.Controller, " by "))
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func play(t *testing.T, stories map[string]story) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			s.policy.Retired = []string{"Unused"}
			merger, err := merge.New(s.policy)
			require.NoError(t, err)
			e := pass.Ending{Now: start, Generation: 1, Created: start, Stored: s.was, Controller: pass.Controller{
				Policy: plan.PolicyOf(engine.Of(merger)), ErrorsTo: s.errorsTo, Report: conditions.ReconcileFailing, KeepReport: s.keepReport,
				Name: "pkg.Ours", HasName: func(name string) bool { return name == "pkg.Ours" }, Started: start,
			}}
			var memory pass.Memory
			for i, r := range s.rows {
				e.Now = e.Now.Add(r.after)
				if r.restart {
					memory, e.Started = pass.Memory{}, e.Now
				}
				if r.newSpec {
					e.Generation++
				}
				if r.edit != nil {
					e.Stored = r.edit(e.Stored)
				}
				var log pass.Log
				for typ, outcome := range r.steps {
					log.Step(typ, outcome)
				}
				e.Outcome, e.Stale, e.Unmanaged = pass.Outcome{Err: r.err, Terminal: r.terminal}, r.stale, r.unmanaged
				e.ByHelper, e.Current = r.helper, access.Change{Set: r.helper}.Applied(e.Stored)
				list, answers := slices.Clone(e.Stored), r.answers
				result := log.End(e, memory, func(in plan.Intent) (w pass.Written) {
					if len(answers) > 0 {
						w, answers = answers[0], answers[1:]
					} else {
						list = store(list, in, e.Now)
					}
					w.Conditions = list
					return w
				})
				memory, e.Stored = result.Memory, list
				assert.Equal(t, r.stored, summary(list), "row %d", i)
				assert.Equal(t, r.next, result.After, "row %d", i)
				assert.Equal(t, r.removed, result.ReportRemoved, "row %d", i)
				if r.stored == "" && r.next == 0 && r.err == nil {
					assert.True(t, memory.IsEmpty(), "row %d", i)
				}
			}
		})
	}
}

const (
	ours    = "ReconcileFailing=True/ReconcileError by pkg.Ours"
	pending = "ReconcileFailing=False by pkg.Ours"
	theirs  = "ReconcileFailing=True/ReconcileError by pkg.Theirs"
)

func reportBy(name string) []metav1.Condition {
	message := grammar.WithLines("down", grammar.Signature{Controller: name, At: start}.String(), 1000)
	return []metav1.Condition{{Type: "ReconcileFailing", Status: "True", Reason: "ReconcileError", Message: message, ObservedGeneration: 1, LastTransitionTime: metav1.NewTime(start)}}
}

func TestLastingErrors(t *testing.T) {
	play(t, map[string]story{
		"an error shows after a minute, and goes": {rows: []row{
			{err: errDown, next: minute},
			{after: 59 * second, err: errDown, next: second},
			{after: second, err: errDown, stored: ours},
			{restart: true, err: errDown, stored: ours},
			{restart: true},
		}},
		"a good pass starts the minute again": {rows: []row{
			{err: errDown, next: minute}, {after: 50 * second}, {after: 50 * second, err: errDown, next: minute},
		}},
		"a terminal error shows at once": {rows: []row{{err: errDown, terminal: true, stored: ours}}},
		"short runs add up": {rows: []row{
			{after: hour, restart: true, err: errDown, stored: pending, next: minute},
			{after: 40 * second, restart: true, err: errDown, stored: pending, next: 20 * second},
			{after: 40 * second, restart: true, err: errDown, stored: ours},
		}},
		"a blip at each start is no alarm": {rows: []row{
			{after: hour, restart: true, err: errDown, stored: pending, next: minute},
			{after: second},
			{after: hour, restart: true, err: errDown, stored: pending, next: minute},
			{after: second},
			{after: minute, err: errDown, next: minute},
		}},
		"a report that is kept is False while all is well": {keepReport: true, rows: []row{
			{stored: "ReconcileFailing=False"},
			{after: hour, err: errDown, stored: pending, next: minute},
			{after: minute, err: errDown, stored: ours},
			{stored: "ReconcileFailing=False"},
		}},
		"a pass that lost a race clears nothing": {was: reportBy("pkg.Ours"), rows: []row{{steps: steps{A: err409}, stored: ours, next: second}}},
	})
}

func TestWhoseReportItIs(t *testing.T) {
	removeAll := func([]metav1.Condition) []metav1.Condition { return nil }
	play(t, map[string]story{
		"one without a name goes": {was: reportBy(""), rows: []row{{}}},
		"another's stays for a day": {was: reportBy("pkg.Theirs"), rows: []row{
			{stored: theirs, next: 24 * hour},
			{after: 23 * hour, restart: true, err: errDown, terminal: true, stored: theirs, next: hour},
			{after: hour},
		}},
		"another's goes with its generation":  {was: reportBy("pkg.Theirs"), rows: []row{{newSpec: true}}},
		"an old one makes no alarm of a blip": {was: reportBy("pkg.Theirs"), rows: []row{{newSpec: true, err: errDown, stored: theirs, next: minute}}},
		"one that a twin has removed waits a minute": {rows: []row{
			{err: errDown, terminal: true, stored: ours},
			{edit: removeAll, err: errDown, terminal: true, next: minute, removed: true},
			{after: minute, err: errDown, terminal: true, stored: ours},
		}},
		"one that went with its generation comes back at once": {rows: []row{
			{err: errDown, terminal: true, stored: ours},
			{edit: removeAll, newSpec: true, err: errDown, terminal: true, stored: ours},
		}},
		"one that lasts is renewed": {was: reportBy("pkg.Ours"), rows: []row{
			{after: 23 * hour, err: errDown, stored: ours},
			{stored: theirs, next: 24 * hour, edit: func(list []metav1.Condition) []metav1.Condition {
				list[0].Message = strings.Replace(list[0].Message, "Ours", "Theirs", 1)
				return list
			}},
		}},
	})
}

func TestWhatStandsInForAnError(t *testing.T) {
	wrapped := fmt.Errorf("migrating: %w", errDown)
	says := func(c metav1.Condition) []metav1.Condition { return []metav1.Condition{c} }
	fails := func(stored string) []row { return []row{{err: wrapped, terminal: true, stored: stored}} }
	play(t, map[string]story{
		"a step":                      {rows: []row{{steps: steps{A: errDown}, err: wrapped, terminal: true, stored: "A=False/ReconcileError"}}},
		"a step for a part":           {rows: []row{{steps: steps{A: errDown}, err: errors.Join(errDown, errors.New("more")), terminal: true, stored: "A=False/ReconcileError, " + ours}}},
		"an unhealthy condition":      {was: says(B.False("Lost", "it is down")), rows: fails("B=False/Lost")},
		"a negative one":              {was: says(conditions.Degraded.True("Lost", "down")), rows: fails("Degraded=True/Lost")},
		"a leaf":                      {policy: withReady, was: says(A.False("Lost", "down")), rows: fails("A=False/Lost")},
		"no healthy one":              {was: says(B.True("Fine", "was down")), rows: fails("B=True/Fine, " + ours)},
		"no activity":                 {was: says(conditions.Progressing.True("Again", "down")), rows: fails("Progressing=True/Again, " + ours)},
		"none that no roll-up reads":  {policy: withReady, was: says(B.False("Lost", "down")), rows: fails("B=False/Lost, " + ours)},
		"none that the pass replaces": {was: says(B.False("Lost", "down")), rows: []row{{steps: steps{B: nil}, err: wrapped, terminal: true, stored: "B=True, " + ours}}},
	})
}

func TestErrorsTo(t *testing.T) {
	const failed, byHelper = "Reconciled=False/ReconcileError", "Reconciled=False/NoPods by pkg.Ours"
	noPods := Reconciled.False("NoPods", "")
	play(t, map[string]story{
		"it follows the error": {errorsTo: Reconciled, rows: []row{
			{err: errDown, stored: failed, next: second}, {restart: true, stored: "Reconciled=True"},
		}},
		"a helper's failure outlives a restart, but not its generation": {errorsTo: Reconciled, rows: []row{
			{helper: []metav1.Condition{noPods}, stored: byHelper},
			{restart: true, stored: byHelper},
			{restart: true, err: errDown, stored: byHelper},
			{newSpec: true, stored: "Reconciled=True"},
		}},
		"a step's failure does not stand": {errorsTo: Reconciled, rows: []row{
			{steps: steps{Reconciled: errDown}, stored: failed, next: second}, {stored: "Reconciled=True"},
		}},
		"it replaces a report": {errorsTo: Reconciled, was: reportBy("pkg.Ours"), rows: []row{{err: errDown, stored: failed, next: second}}},
	})
}

func TestRetries(t *testing.T) {
	const failed, throttled = "A=False/ReconcileError", "A=False/Throttled"
	slowDown := apierrors.NewTooManyRequests("slow down", 120)
	once := func(err error, stored string, next time.Duration) story {
		return story{rows: []row{{steps: steps{A: err}, stored: stored, next: next}}}
	}
	play(t, map[string]story{
		"the pause doubles until the spec changes": {rows: []row{
			{steps: steps{A: errDown}, stored: failed, next: second},
			{steps: steps{A: errDown}, stored: failed, next: 2 * second},
			{steps: steps{A: errDown}, stored: failed, next: second, stale: true},
			{steps: steps{A: errDown}, stored: failed, next: 8 * second},
			{steps: steps{A: errDown}, stored: failed, next: second, newSpec: true},
		}},
		"a wait":                 once(reasons.Pending.Wrap(errDown), "A=False/Pending", 0),
		"a terminal reason":      once(reasons.RetryAfter(reasons.InvalidSpec.Wrap(errDown), hour), "A=False/InvalidSpec", 0),
		"a nil pointer":          once((*apierrors.StatusError)(nil), "A=True", 0),
		"Retry-After":            once(fmt.Errorf("listing: %w", slowDown), throttled, 2*minute),
		"RetryAfter":             once(reasons.RetryAfter(errDown, hour), failed, hour),
		"RetryAfter for a wait":  once(reasons.RetryAfter(reasons.Pending.Wrap(errDown), minute), "A=False/Pending", minute),
		"the longest of several": once(utilerrors.NewAggregate([]error{slowDown, reasons.RetryAfter(errDown, hour)}), throttled, hour),
		"beside another failure": {rows: []row{{steps: steps{A: slowDown, B: errDown}, stored: throttled + ", B=False/ReconcileError", next: 2 * minute}}},
		"timers still run": {rows: []row{{
			steps: steps{A: slowDown}, answers: []pass.Written{{Next: engine.Next{RequeueAfter: minute}}}, next: minute,
		}}},
	})
}

func TestConflicts(t *testing.T) {
	const lasting = "ReconcileFailing=True/LastingConflict by pkg.Ours"
	refused := []pass.Written{outOfDate}
	play(t, map[string]story{
		"a step's": {rows: []row{
			{steps: steps{A: err409}, next: second},
			{after: minute, steps: steps{A: err409}, stored: "A=False/LastingConflict", next: second},
			{restart: true, steps: steps{A: err409}, stored: "A=False/LastingConflict", next: second},
		}},
		"a pass that is out of date": {rows: []row{
			{steps: steps{A: nil}, answers: refused, next: second},
			{after: 59 * second, steps: steps{A: nil}, answers: refused, next: second},
			{after: second, steps: steps{A: nil}, answers: refused, stored: lasting, next: 4 * second},
			{steps: steps{A: nil}, stored: "A=True"},
			{answers: refused, stored: "A=True", next: second},
		}},
		"the same with ErrorsTo": {errorsTo: Reconciled, rows: []row{
			{answers: refused, next: second},
			{after: minute, answers: refused, stored: "Reconciled=False/LastingConflict", next: 2 * second},
		}},
	})
}

func TestRefusals(t *testing.T) {
	refused := []pass.Written{refusal}
	play(t, map[string]story{
		"a refused write is an error until one is stored": {errorsTo: Reconciled, rows: []row{
			{answers: refused, stored: "Reconciled=False/ReconcileError", next: second},
			{answers: refused, stored: "Reconciled=False/ReconcileError", next: 2 * second},
			{stored: "Reconciled=True"},
		}},
		"a schema with no room for the report is tried again in an hour": {rows: []row{
			{steps: steps{A: nil}, err: errDown, terminal: true, answers: refused, stored: "A=True"},
			{after: 59 * minute, err: errDown, terminal: true, stored: "A=True"},
			{after: minute, err: errDown, terminal: true, stored: "A=True, " + ours},
		}},
	})
}

func TestOperatorThatIsNotManaged(t *testing.T) {
	play(t, map[string]story{
		"nothing is begun": {policy: withReady, rows: []row{{unmanaged: true}}},
		"a good pass ends its trouble": {policy: withReady, was: append(reportBy("pkg.Ours"), A.FromError(errDown)), rows: []row{
			{unmanaged: true, err: errors.New("more"), stored: "A=False/ReconcileError, " + ours},
			{unmanaged: true, stored: "A=True"},
			{stored: "A=Unknown/NotYetObserved"},
		}},
	})
}
