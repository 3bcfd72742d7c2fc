package publish

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/engine"
	"github.com/condkit/condkit/internal/send"
	"github.com/condkit/condkit/internal/timers"
	"github.com/condkit/condkit/reasons"
)

const (
	firstRetry = time.Second
	lastRetry  = 5 * time.Minute
	// conflictPatience is how long conflicts in steps must last before they show.
	conflictPatience = time.Minute
	// refreshMetrics is how often the Source asks for a pass over an idle object, whose series would otherwise expire.
	refreshMetrics = 10 * time.Hour
)

// passMemory is what one pass over an object leaves to the next.
type passMemory struct {
	wroteChanges bool
	// conflictSince is when steps began to meet conflicts, and backoff paces the retries at backoffGeneration.
	conflictSince     time.Time
	backoff           wait.Backoff
	backoffGeneration int64
}

// End writes what the pass has changed: the status, and then labels,
// annotations and finalizers, but never the spec. Defer it directly, with
// pointers to Reconcile's named results, so that it also sees a panic.
//
// The error in err, a panic and a passed deadline go to Options.ErrorsTo, and then
// go on unchanged. An error that reaches a roll-up through a step
// is not reported there again. A failed write is joined to err.
// A cancelled context writes nothing, and an object that is gone is no error.
//
// End asks for the next pass when a timer ends, or a leaf that fails is due for a
// retry: through [Publisher.Source] and, unless there is an error, through result.
func (p *Pass[T]) End(ctx context.Context, result *reconcile.Result, err *error) {
	var outcome error
	if err != nil {
		outcome = *err
	}
	if cause := recover(); cause != nil {
		defer panic(cause)
		outcome, result, err = reasons.ReconcileError.Errorf("panic: %v", cause), nil, nil
	}
	switch failure := p.end(ctx, outcome, result); {
	case failure == nil:
	case err == nil:
		log.FromContext(ctx).Error(failure, "The status was not written")
	case *err == nil:
		*err = failure
	default:
		*err = errors.Join(*err, failure)
	}
}

func (p *pass) end(ctx context.Context, outcome error, result *reconcile.Result) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended || errors.Is(ctx.Err(), context.Canceled) {
		return nil
	}
	p.ended = true
	w, err := p.newWrite(ctx)
	if err != nil {
		return err
	}
	defer w.Finish()
	key := engine.KeyOf(p.obj)
	memory, _ := p.writer.passes.Get(key, w.now)
	defer func(was passMemory) {
		if memory.wroteChanges = ptr.Deref(p.wroteChanges, memory.wroteChanges); memory != was {
			p.writer.passes.Set(key, w.now, memory)
		}
	}(memory)
	// Changes that the cached object hid can only be found by another pass.
	beganStale := w.Stale && memory.wroteChanges

	p.observeOutcome(outcome, ctx.Err())
	waitsOutConflict := p.waitsOutConflict(&memory, w.now)
	// A reconciler that has run out of time is what the status most needs to show.
	if deadline, has := ctx.Deadline(); has && time.Until(deadline) < send.MaxCall {
		ctx = context.WithoutCancel(ctx)
	}
	err = p.write(ctx, w, true)
	if send.IsGone(err) {
		return nil
	}

	after := w.result.RequeueAfter
	if waitsOutConflict || beganStale {
		after = timers.Sooner(after, firstRetry)
	} else {
		after = timers.Sooner(after, memory.nextRetry(err != nil || p.needsRetry(w, outcome), p.generation))
	}
	if outcome != nil || err != nil { // controller-runtime would ignore the result, and warn of it.
		result = nil
	}
	w.requeue(after, result)
	return err
}

// observeOutcome gives Options.ErrorsTo the outcome of the pass.
func (p *pass) observeOutcome(outcome, ctxErr error) {
	to := p.writer.options.ErrorsTo
	if to == nil {
		return
	}
	if outcome == nil && ctxErr != nil {
		outcome = fmt.Errorf("the pass ran out of time: %w", ctxErr)
	}
	unreported := p.unreported(outcome, 0)
	observedItself := slices.ContainsFunc(p.observed[p.flushed:], func(c metav1.Condition) bool { return c.Type == to.String() })
	// A pass that a conflict or a pause has cut short does not show that all is well.
	allIsWell := !observedItself && !slices.ContainsFunc(p.steps, step.isConflict) && !p.isPaused()
	if unreported != nil || allIsWell {
		p.step(to, unreported)
	}
}

func (p *pass) isPaused() bool {
	top := p.writer.rules.Top
	if top.PausedBy == engine.None {
		return false
	}
	pausedBy := top.Nodes[top.PausedBy].Type
	c, _ := conditions.Get(p.obj, pausedBy)
	for _, observed := range p.observed {
		if observed.Type == pausedBy.String() {
			c = observed
		}
	}
	return c.Status == metav1.ConditionTrue
}

// waitsOutConflict reports whether steps have met conflicts for less than conflictPatience. After that it observes them.
func (p *pass) waitsOutConflict(m *passMemory, now time.Time) bool {
	if !slices.ContainsFunc(p.steps, step.isConflict) {
		m.conflictSince = time.Time{}
		return false
	}
	if m.conflictSince.IsZero() || m.conflictSince.After(now) {
		m.conflictSince = now
	}
	if now.Sub(m.conflictSince) < conflictPatience {
		return true
	}
	for _, s := range p.steps {
		if s.isConflict() {
			p.observed = append(p.observed, s.condition)
		}
	}
	return false
}

func (p *pass) needsRetry(w *write, outcome error) bool {
	if outcome != nil && errors.Is(outcome, reconcile.TerminalError(nil)) {
		return false
	}
	return w.needsRetry || slices.ContainsFunc(p.steps, func(s step) bool {
		return s.isConflict() || s.class == reasons.Unobserved || s.class.Severity() == reasons.Failing.Severity()
	})
}

// nextRetry returns the pause before the next try, or zero if none is needed. A negeneration starts again from the shortest.
func (m *passMemory) nextRetry(needed bool, generation int64) time.Duration {
	if !needed {
		m.backoff = wait.Backoff{}
		return 0
	}
	if m.backoff.Duration == 0 || m.backoffGeneration != generation {
		m.backoff, m.backoffGeneration = wait.Backoff{Duration: firstRetry, Factor: 2, Cap: lastRetry, Steps: math.MaxInt32}, generation
	}
	return m.backoff.Step()
}

// requeue asks for a pass through the Source, and through result unless that is nil.
func (w *write) requeue(after time.Duration, result *reconcile.Result) {
	if after == 0 {
		if w.writer.options.Observer != nil {
			w.writer.enqueue(w.Key, refreshMetrics)
		}
		return
	}
	w.writer.enqueue(w.Key, after)
	if result == nil {
		return
	}
	// RequeueAfter would override a reconciler's wish to come back at once.
	if atOnce := result.Requeue && result.RequeueAfter == 0; !atOnce { //nolint:staticcheck // reconcilers still set it
		result.RequeueAfter = timers.Sooner(result.RequeueAfter, after)
	}
}
