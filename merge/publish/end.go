package publish

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/internal/write/pass"
	"github.com/condkit/condkit/internal/write/send"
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
		*err = pass.Join(*err, failure)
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

func (p *run) end(ctx context.Context, o outcome) (next nextPass, err error) {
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
	e, write := p.ending(ctx, w)
	e.Err, e.Terminal, e.Panicked = o.err, o.terminal, o.panicked
	r := p.log.End(e, p.writer.passes.Get(key, w.now), write)
	w.report(r.Err, false)
	if send.IsGone(r.Err) {
		p.writer.passes.Set(key, w.now, pass.Memory{})
		return next, nil
	}
	if r.NoRoom {
		p.writer.failing.noteRefusal(w)
	}
	if r.Err == nil && !r.OutOfDate {
		w.copyTo(p.obj, true)
	}
	p.writer.passes.Set(key, w.now, r.Memory)
	next = nextPass{r.After, r.OutOfDate}

	if next.after > 0 {
		p.writer.queues.enqueue(w.Key, next.after)
	} else if p.writer.options.Observer != nil {
		p.writer.queues.refreshLater(w.Key, w.clock)
	}
	return next, pass.Join(r.Err, w.describe(r.Misuse))
}
