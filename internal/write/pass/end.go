package pass

import (
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/reasons"
)

// A Writer stores an intent. If that is Whole, the pass's changes outside the conditions go with it.
type Writer func(plan.Intent) Written

// Written is what became of one write.
type Written struct {
	// Err says why the status, or the metadata after it, was not stored.
	Err error
	// Refused means that the server objects to the status, and Failed that it was not stored for another reason.
	Refused, Failed bool
	// Conditions are those that are stored now.
	Conditions []metav1.Condition
	engine.Next
}

// Result is what follows from a pass.
type Result struct {
	// After is when to come back. Zero means never.
	After  time.Duration
	Memory Memory
	// Err is the failure of a write, and Misuse names the conditions that cannot be stored.
	Err, Misuse error
	// OutOfDate means that nothing of the pass was stored, because another writer had changed the same.
	OutOfDate bool
	// ReportRemoved means that someone else has removed the report of an error that still lasts.
	ReportRemoved bool
}

// End concludes a pass and has that written. It writes again only if the server's answer changes the conclusion.
func (l *Log) End(e Ending, m Memory, write Writer) (r Result) {
	isRetired := func(c metav1.Condition) bool { return slices.Contains(e.Policy.Retired, c.Type) }
	isIdle := e.Unmanaged && e.Err == nil && len(l.Observed)+len(e.Current) == 0
	if isIdle && !e.KeepReport && !slices.ContainsFunc(e.Stored, isRetired) {
		return Result{} // The controller has never been at work.
	}
	returned := e.Err
	e.hasFailed = returned != nil
	// A write that failed last time is taken to fail again, or each pass would clear its report and then repeat it.
	e.Err = Join(returned, m.writeError)
	c, w, misuse := l.store(&e, m, write)
	if w.Refused && e.hasReport(c.observed) && !e.hasReport(w.Conditions) {
		// The schema may have no room for the report.
		m.noRoomUntil = e.Now.Add(retryRefusedAfter)
		c, w, misuse = l.store(&e, m, write)
		if w.Refused {
			c.memory.noRoomUntil = time.Time{}
		}
	}
	r = Result{Err: w.Err, Misuse: misuse, ReportRemoved: c.reportRemoved}

	e.Stored = w.Conditions
	r.OutOfDate = errors.Is(w.Err, plan.ErrOutOfDate)
	if r.OutOfDate {
		e.Err = Join(returned, reasons.LastingConflict.Wrap(w.Err))
		r.After, r.Memory, r.Err = endOutOfDate(e, c.memory, write)
		r.After = max(when.Sooner(r.After, w.RequeueAfter), c.pause)
		return r
	}
	c.memory.outOfDate, c.memory.outOfDateSince = 0, time.Time{}
	if !w.Failed {
		c.memory.writeError = w.Err
	}
	if (c.memory.writeError == nil) != (m.writeError == nil) {
		e.Err = Join(returned, w.Err)
		c = l.conclude(&e, c.memory)
		w = amend(e, c, w, write)
		r.Err = Join(r.Err, w.Err)
	}

	r.Memory = c.memory
	if !w.Failed {
		r.Memory.noteStored(&e, w)
	}
	var retry time.Duration
	if c.lostRace {
		retry = ComeBack
	} else {
		needed := r.Err != nil || r.Misuse != nil || !e.Terminal && (w.NeedsRetry || c.retry)
		retry = r.Memory.nextRetry(needed)
	}
	if e.Stale {
		retry = when.Sooner(retry, ComeBack)
	}
	r.After = when.Sooner(max(retry, c.pause), when.Sooner(w.RequeueAfter, c.wait))
	return r
}

// store writes all that the pass has changed and concluded.
func (l *Log) store(e *Ending, m Memory, write Writer) (conclusion, Written, error) {
	c := l.conclude(e, m)
	intent, misuse := l.intent(e, c)
	intent.Whole, intent.ConfirmsRest = true, true
	return c, write(intent), misuse
}

// amend writes just a conclusion over what an earlier write has left. Its error is that of this write alone.
func amend(e Ending, c conclusion, earlier Written, write Writer) Written {
	if len(c.observed) == 0 {
		earlier.Err = nil
		return earlier
	}
	e.ByHelper = nil
	intent, _ := new(Log).intent(&e, c) // The first write has reported any mistake.
	w := write(intent)
	w.Delayed = earlier.Delayed
	return w
}

// Flush has what the pass has observed so far written. misuse names the conditions that cannot be stored.
func (l *Log) Flush(e Ending, m Memory, write Writer) (w Written, misuse error) {
	intent, misuse := l.intent(&e, conclusion{observed: l.lastingConflicts(&e, m)})
	intent.Whole = true
	w = write(intent)
	if w.Err == nil {
		// Leaves are observed again at the end, so that their timers run. Other conditions are in the object now.
		l.setEarlier = slices.Concat(l.setEarlier, e.ByHelper, intent.Others)
		l.Observed, l.flushed = intent.Observed, len(intent.Observed)
	}
	return w, misuse
}

// intent returns what to write. A condition that cannot be stored is left out, with an error.
func (l *Log) intent(e *Ending, c conclusion) (in plan.Intent, misuse error) {
	all := l.Observed
	if len(e.ByHelper)+len(c.observed) > 0 {
		// What a helper sets replaces what was flushed, and gives way to what was observed since.
		all = slices.Concat(all[:l.flushed], e.ByHelper, all[l.flushed:], c.observed)
	}
	in = plan.Intent{Generation: e.Generation, HasFailed: c.isPending && e.hasFailed, Types: l.types(e.Policy.Policy)}
	in.Signatures, in.Repeated = c.signatures, repeatedIn(all, l.flushed)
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
