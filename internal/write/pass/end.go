package pass

import (
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/internal/write/plan"
)

// Written is what became of one write.
type Written struct {
	// Err says why the status, or the metadata after it, was not stored.
	Err error
	// Refused means that the server objects to the status, and Failed that it was not stored for another reason.
	Refused, Failed bool
	// Conditions are those that are stored now.
	Conditions []metav1.Condition
	// RequeueAfter and NeedsRetry are what the merge has asked for.
	RequeueAfter time.Duration
	NeedsRetry   bool
}

// Result is what follows from a pass.
type Result struct {
	// After is when to come back. Zero means never.
	After  time.Duration
	Memory Memory
	// Err is the failure of a write, and Misuse names the conditions that cannot be stored.
	Err, Misuse error
	OutOfDate   bool
	// NoRoom means that the schema has refused the report of an error.
	NoRoom bool
}

// End concludes a pass, and has write store that. It calls write again only if the answer changes the conclusion.
func (l *Log) End(e Ending, m Memory, write func(plan.Intent) Written) (r Result) {
	returned := e.Err
	// A write that failed last time is taken to fail again, or each pass would clear its report and then repeat it.
	e.Err = Join(returned, m.WriteError)
	c := l.conclude(e, m)
	var intent plan.Intent
	intent, r.Misuse = l.intent(e, c.Observed)
	intent.ConfirmsRest = true
	w := write(intent)
	if w.Refused && e.Failing.isIn(c.Observed) && !e.Failing.isIn(w.Conditions) {
		e.Failing.Write = false // The schema may have no room for it.
		c = l.conclude(e, m)
		intent, _ = l.intent(e, c.Observed)
		intent.ConfirmsRest = true
		w = write(intent)
		r.NoRoom = !w.Refused
	}

	r.Err, r.OutOfDate = w.Err, errors.Is(w.Err, plan.ErrOutOfDate)
	if !w.Failed && !r.OutOfDate {
		c.Memory.WriteError = w.Err
		if (w.Err == nil) != (m.WriteError == nil) {
			e.Err, e.Stored = Join(returned, w.Err), w.Conditions
			c = l.conclude(e, c.Memory)
			if len(c.Observed) > 0 {
				intent, _ = new(Log).intent(Ending{Generation: e.Generation, Policy: e.Policy}, c.Observed)
				w = write(intent)
			}
			if r.Err == nil {
				r.Err = w.Err
			}
		}
	}

	r.After, r.Memory = when.Sooner(w.RequeueAfter, c.Wait), c.Memory
	if r.OutOfDate {
		r.Memory.Authors, r.Err = m.Authors, nil
	}
	if r.OutOfDate || c.LostRace {
		r.After = when.Sooner(r.After, ComeBack)
	} else {
		needed := r.Err != nil || r.Misuse != nil || !e.Terminal && (w.NeedsRetry || c.Retry)
		r.After = when.Sooner(r.After, r.Memory.nextRetry(needed, e.Generation))
	}
	return r
}

// Flush has write store what the pass has observed so far.
func (l *Log) Flush(e Ending, m Memory, write func(plan.Intent) Written) (err, misuse error) {
	intent, misuse := l.intent(e, l.lastingConflicts(e.Stored, e.Now, m))
	if w := write(intent); w.Err != nil {
		return w.Err, misuse
	}
	// Leaves are observed again at the end, so that their timers run. Other conditions are in the object now.
	l.byHelper = slices.Concat(l.byHelper, e.ByHelper, intent.Others)
	l.Observed, l.flushed = intent.Observed, len(intent.Observed)
	return nil, misuse
}

// intent returns what to write. A condition that cannot be stored is left out, with an error.
func (l *Log) intent(e Ending, concluded []metav1.Condition) (in plan.Intent, misuse error) {
	all := l.Observed
	if len(e.ByHelper)+len(concluded) > 0 {
		// What a helper sets replaces what was flushed, and gives way to what was observed since.
		all = slices.Concat(all[:l.flushed], e.ByHelper, all[l.flushed:], concluded)
	}
	in = plan.Intent{Generation: e.Generation, Seen: e.Seen, Rest: e.Rest}
	in.Types, in.Repeated = l.types(e.Policy.Policy), repeatedIn(all, l.flushed)
	in.Observed, in.Others, misuse = e.Policy.Split(all)
	if len(e.ByHelper) > 0 {
		in.ByHelper = plan.TypesIn(e.ByHelper)
	}
	for i, other := range in.Others {
		if !slices.Contains(e.ByHelper, other) { // One that a helper has set keeps its own generation.
			in.Others[i].ObservedGeneration = e.Generation
		}
	}
	return in, misuse
}

// repeatedIn returns the types that were observed only among the first n.
func repeatedIn(observed []metav1.Condition, n int) map[string]bool {
	if n == 0 {
		return nil
	}
	repeated := map[string]bool{}
	for i, c := range observed {
		repeated[c.Type] = i < n
	}
	return repeated
}

// Join is errors.Join, but it leaves a lone error as it is.
func Join(a, b error) error {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	default:
		return errors.Join(a, b)
	}
}
