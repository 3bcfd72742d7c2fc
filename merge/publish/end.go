package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/internal/write/send"
	"github.com/condkit/condkit/internal/write/steps"
	"github.com/condkit/condkit/reasons"
)

// End writes what the pass has changed: the status, and then labels, annotations, finalizers and owner
// references, but never the spec. Defer it directly, with pointers to Reconcile's named results, so that it also sees a panic.
//
// The error in err, a panic and a passed deadline show in the status, as [Options] says, and then go on.
// A failed write is joined to err. A cancelled context writes nothing, and an object that is gone is no error.
//
// A pass is out of date if it began from an object older than the Publisher's last write, if another writer has changed
// what it changed too, or if the version that it last read or wrote itself is no longer stored. It then writes
// nothing, adds no error, and comes back in a second.
//
// End asks for the next pass when a timer ends, or a leaf that fails is due for a
// retry: through [Publisher.Source] and, unless there is an error, through result.
func (p *Pass[T]) End(ctx context.Context, result *reconcile.Result, err *error) {
	var o outcome
	if err != nil {
		o.err, o.terminal = *err, isTerminal(*err)
	}
	if cause := recover(); cause != nil {
		defer panic(cause)
		o, result, err = outcome{err: reasons.ReconcileError.Errorf("panic: %v", cause), panicked: true}, nil, nil
	}
	next, failure := p.end(ctx, o)
	if err == nil && failure != nil {
		log.FromContext(ctx).Error(failure, "The status was not written")
	}
	if err != nil {
		// controller-runtime never retries a terminal error, and the status that tells of it is not stored yet.
		if o.terminal && (failure != nil || next.outOfDate) {
			*err = retried{*err}
		}
		*err = join(*err, failure)
	}
	// controller-runtime would ignore the result beside an error, and warn of it.
	if result == nil || o.err != nil || failure != nil {
		return
	}
	// RequeueAfter would override a reconciler's wish to come back at once.
	if atOnce := result.Requeue && result.RequeueAfter == 0; !atOnce { //nolint:staticcheck // reconcilers still set it
		result.RequeueAfter = when.Sooner(result.RequeueAfter, next.after)
	}
}

// outcome is how Reconcile has ended.
type outcome struct {
	err                error
	terminal, panicked bool
}

func isTerminal(err error) bool { return err != nil && errors.Is(err, reconcile.TerminalError(nil)) }

// retried is an error that is the one which it holds in all but being terminal.
type retried struct{ error }

func (e retried) Is(target error) bool { return !isTerminal(target) && errors.Is(e.error, target) }
func (e retried) As(target any) bool   { return errors.As(e.error, target) }

// nextPass says when to come back. Zero means never.
type nextPass struct {
	after     time.Duration
	outOfDate bool
}

func (p *pass) end(ctx context.Context, o outcome) (next nextPass, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended || errors.Is(ctx.Err(), context.Canceled) {
		return next, nil
	}
	p.ended = true
	w, err := p.newWrite(ctx)
	if err != nil {
		return next, err
	}
	defer w.Finish()
	if o.err == nil && ctx.Err() != nil {
		o.err = fmt.Errorf("the pass ran out of time: %w", ctx.Err())
	}
	// A reconciler that has run out of time is what the status most needs to show.
	if deadline, has := ctx.Deadline(); has && time.Until(deadline) < send.MaxCall {
		ctx = context.WithoutCancel(ctx)
	}

	key := engine.KeyOf(p.obj)
	memory := p.writer.passes.Get(key, w.now)
	concluded, err := p.conclude(ctx, w, o, memory)
	if w.report(err, false); send.IsGone(err) {
		p.writer.passes.Set(key, w.now, steps.Memory{})
		return next, nil
	}
	next.after = when.Sooner(w.result.RequeueAfter, concluded.Wait)
	if next.outOfDate = errors.Is(err, plan.ErrOutOfDate); next.outOfDate {
		concluded.Memory.Authors, err = memory.Authors, nil
	}
	if next.outOfDate || concluded.LostRace {
		next.after = when.Sooner(next.after, steps.ComeBack)
	} else {
		needed := err != nil || !o.terminal && (w.needsRetry || concluded.Retry)
		next.after = when.Sooner(next.after, concluded.Memory.NextRetry(needed, p.generation))
	}
	p.writer.passes.Set(key, w.now, concluded.Memory)

	if next.after > 0 {
		p.writer.queues.enqueue(w.Key, next.after)
	} else if p.writer.options.Observer != nil {
		p.writer.queues.refreshLater(w.Key, w.clock)
	}
	return next, w.describe(err)
}

// conclude writes the pass's changes with what its outcome shows, and leaves what is stored in p.obj.
func (p *pass) conclude(ctx context.Context, w *write, o outcome, memory steps.Memory) (steps.Conclusion, error) {
	c, err := p.changes(ctx, w)
	if err != nil {
		return steps.Conclusion{Memory: memory}, err
	}
	current, hasList := plan.ConditionsOf(p.obj)
	e := steps.Ending{
		Now: w.now, Generation: p.generation, Urgent: o.terminal || o.panicked, Current: current, ByHelper: slices.Concat(p.byHelper, c.set),
		Policy: w.rules.Top, ErrorsTo: p.writer.options.ErrorsTo, Failing: p.writer.failing.settings(w, hasList),
	}
	e.Stored, _ = plan.ConditionsOf(c.seen)
	// A write that failed last time is taken to fail again, or each pass would clear its report and then repeat it.
	e.Err = join(o.err, memory.WriteError)

	var concluded steps.Conclusion
	var statusErr, metadataErr, misuse error
	write := func() {
		concluded = p.log.Conclude(e, memory)
		var intent plan.Intent
		intent, misuse = p.intent(w, c, concluded.Observed)
		intent.ConfirmsRest = true
		statusErr, metadataErr = w.store(ctx, intent)
	}
	write()
	if send.IsRefused(statusErr) && slices.ContainsFunc(concluded.Observed, isReport) && !hasReport(w.Object) {
		e.Failing.Write = false // The schema may have no room for it.
		if write(); !send.IsRefused(statusErr) {
			p.writer.failing.noteRefusal(w)
		}
	}
	err = join(statusErr, metadataErr)
	if statusErr != nil && !send.IsRefused(statusErr) || send.IsGone(err) || errors.Is(err, plan.ErrOutOfDate) {
		return concluded, err
	}

	concluded.Memory.WriteError = w.describe(err)
	if (err == nil) != (memory.WriteError == nil) {
		e.Err = join(o.err, concluded.Memory.WriteError)
		e.Stored, _ = plan.ConditionsOf(w.Object)
		concluded = p.log.Conclude(e, concluded.Memory)
		if correction := w.correct(ctx, p.generation, concluded.Observed); err == nil {
			err = correction
		}
	}
	if err == nil {
		w.copyTo(p.obj, true)
	}
	return concluded, join(err, misuse)
}

func hasReport(obj plan.Object) bool {
	list, _ := plan.ConditionsOf(obj)
	return slices.ContainsFunc(list, isReport)
}

// join is errors.Join, but it leaves a lone error as it is.
func join(a, b error) error {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	default:
		return errors.Join(a, b)
	}
}
