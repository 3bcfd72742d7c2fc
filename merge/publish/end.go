package publish

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/internal/write/pass"
	"github.com/condkit/condkit/internal/write/send"
)

// End writes what the pass has changed: the status, and then labels, annotations, finalizers and owner references,
// but never the spec. Defer it directly, with pointers to Reconcile's named results, so that it also sees a panic.
//
// The error in err, a panic and a passed deadline show in the status, as [Options] says, and then go on.
// A failed write is joined to err. A cancelled context writes nothing, and an object that is gone is no error.
//
// A pass is out of date if another writer has changed a field or condition that it changed too. It then writes
// nothing, adds no error, and comes back after a pause that grows from a second. After a minute the status says so.
//
// End asks for the next pass when a timer ends, or a leaf that fails is due for a
// retry: through [Publisher.Source] and, unless there is an error, through result.
func (p *Pass[T]) End(ctx context.Context, result *reconcile.Result, err *error) {
	var o pass.Outcome
	if err != nil {
		o = pass.Outcome{Err: *err, Terminal: isTerminal(*err)}
	}
	if cause := recover(); cause != nil {
		defer panic(cause)
		o, result, err = pass.Panic(cause), nil, nil
	}
	r := p.end(ctx, o)
	if err == nil && r.Err != nil {
		log.FromContext(ctx).Error(r.Err, "The status was not written")
	}
	if err != nil {
		// controller-runtime never retries a terminal error, and the status that shows it is not stored yet.
		if o.Terminal && (r.Err != nil || r.OutOfDate) {
			*err = retried{*err}
		}
		*err = pass.Join(*err, r.Err)
	}
	// controller-runtime would ignore the result beside an error, and warn of it.
	if result == nil || o.Err != nil || r.Err != nil {
		return
	}
	// RequeueAfter would override a reconciler's wish to come back at once.
	atOnce := result.Requeue && result.RequeueAfter == 0 //nolint:staticcheck // reconcilers still set it
	if !atOnce {
		result.RequeueAfter = when.Sooner(result.RequeueAfter, r.After)
	}
}

func isTerminal(err error) bool { return err != nil && errors.Is(err, reconcile.TerminalError(nil)) }

// retried is an error that is the one which it holds in all but being terminal.
type retried struct{ error }

func (e retried) Is(target error) bool { return !isTerminal(target) && errors.Is(e.error, target) }
func (e retried) As(target any) bool   { return errors.As(e.error, target) }

// end writes the pass, and leaves what is stored in p.obj. The result's Err includes any misuse.
func (p *run) end(ctx context.Context, o pass.Outcome) pass.Result {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended || errors.Is(ctx.Err(), context.Canceled) {
		return pass.Result{}
	}
	p.ended, p.flushing = true, false
	ctx, cancel := o.WriteContext(ctx)
	defer cancel()
	w, err := p.newWrite(ctx)
	if err != nil {
		return pass.Result{Err: err}
	}
	defer w.finish()

	e, memory, write := p.ending(ctx, w)
	e.Outcome = o
	r := p.log.End(e, memory, write)
	w.report(r.Err, false)
	if send.IsGone(r.Err) {
		return pass.Result{}
	}
	if r.Err == nil && !r.OutOfDate {
		w.copyTo(p.obj, true)
	}
	if r.ReportRemoved {
		w.LogOnce(ctx, "Something has removed this controller's report of an error; "+
			"if two controllers call Begin from one function, give each its own Options.FieldManager",
			conditions.ReconcileFailing.String())
	}

	if r.Memory.IsEmpty() {
		p.writer.passes.Delete(w.ID)
	} else {
		p.writer.passes.Set(w.ID, w.now, r.Memory)
		w.remembers = true
	}
	if r.After > 0 {
		p.writer.queues.enqueue(w.Key, r.After)
	} else if p.writer.options.Observer != nil {
		p.writer.queues.refreshLater(w.Key, w.clock)
		w.remembers = true
	}
	r.Err = pass.Join(r.Err, w.describe(r.Misuse))
	return r
}
