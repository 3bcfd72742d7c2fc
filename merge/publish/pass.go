package publish

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/internal/write/pass"
	"github.com/condkit/condkit/internal/write/plan"
)

// Pass is one run of a reconciler over one object. Observe and Step are safe for concurrent use.
type Pass[T client.Object] struct {
	run
}

// run is the part of a Pass that does not depend on the object's Go type.
type run struct {
	writer *writer
	// obj is the reconciler's object, and begun a snapshot of it from Begin or the last Flush.
	obj        client.Object
	begun      plan.Object
	generation int64
	// beganStale means that obj was older than the Publisher's last write. behind means
	// that a Flush has found a newer spec, so that obj has the stored status under its old version.
	beganStale, behind bool
	// err says why nothing can be written.
	err error

	mu    sync.Mutex
	log   pass.Log
	ended bool
}

// Begin starts a pass over obj, which must be as it was read. Defer the pass's End at once.
func (p *Publisher[T]) Begin(obj T) *Pass[T] {
	if p == nil {
		return &Pass[T]{run{err: errNoPublisher}}
	}
	started := &Pass[T]{run{writer: &p.writer, obj: obj}}
	if access.IsNil(obj) || reflect.TypeOf(obj).Kind() != reflect.Pointer {
		started.err = errors.New("publish: the object must be a non-nil pointer")
		return started
	}
	started.generation, started.beganStale = obj.GetGeneration(), p.sender.HasWrittenSince(obj)
	started.log = pass.Log{Vocabulary: p.rules.Top.Vocabulary, Observed: make([]metav1.Condition, 0, p.rules.Top.Leaves)}
	started.begin()
	return started
}

func (p *run) begin() {
	if p.begun, p.err = plan.Snapshot(p.obj); p.err != nil {
		p.err = fmt.Errorf("publish: %w", p.err)
	}
}

// Observe notes conditions for the next write. Of several of one type the last
// wins. One that is no leaf of the policy is written as by [conditions.Set].
func (p *Pass[T]) Observe(observed ...metav1.Condition) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log.Observed = append(p.log.Observed, observed...)
}

// Step observes the outcome of one step of the reconciler, as FromError would
// but by the policy's vocabulary, and reports whether it is healthy.
//
// A conflict is a wait for a minute, and a failure after that. The API server's 409 mostly means that a
// cache is behind, so for that minute the stored condition stands, and End asks for a pass in a second.
func (p *Pass[T]) Step(t conditions.Type, err error) (healthy bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Step(t, err)
}

// Flush writes now what the pass has changed so far, as End would. Call it before slow work.
// apierrors.IsConflict holds for the error if the pass is out of date, and IsNotFound if the object is gone.
func (p *Pass[T]) Flush(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	w, err := p.newWrite(ctx)
	if err != nil {
		return err
	}
	defer w.Finish()
	e, write := p.ending(ctx, w)
	err, misuse := p.log.Flush(e, p.writer.passes.Get(engine.KeyOf(p.obj), w.now), write)
	w.report(err, false)
	if err == nil {
		w.copyTo(p.obj, true)
		p.begin()
		p.beganStale, p.behind = false, w.Object.GetResourceVersion() != p.obj.GetResourceVersion()
	}
	return errors.Join(err, w.describe(misuse))
}

func (p *run) newWrite(ctx context.Context) (*write, error) {
	if p.err != nil {
		return nil, p.err
	}
	p.begun.SetManagedFields(p.obj.GetManagedFields())
	w, err := p.writer.newWrite(ctx, p.begun)
	if err != nil {
		return nil, fmt.Errorf("publish: %w", err)
	}
	return w, nil
}

// ending returns what the reconciler has done to the object since it was seen, and the function that stores an intent.
func (p *run) ending(ctx context.Context, w *write) (pass.Ending, func(plan.Intent) pass.Written) {
	e := pass.Ending{Now: w.now, Generation: p.generation, Policy: w.rules.Top, ErrorsTo: p.writer.options.ErrorsTo}
	var err error
	e.Seen, err = p.baseline(ctx, w)
	if err == nil {
		e.ByHelper, e.Rest, err = w.rules.Compare(e.Seen, p.obj, len(p.log.Observed) > 0)
	}
	if err != nil {
		return e, func(plan.Intent) pass.Written { return pass.Written{Err: w.describe(err), Failed: true} }
	}
	if !p.writer.options.LeaveErrors { // A reconciler that builds its status afresh does not mean to remove the report.
		e.ByHelper = slices.DeleteFunc(e.ByHelper, func(c metav1.Condition) bool { return isReport(c) && c.Status == valid.Absent })
	}
	current, hasList := plan.ConditionsOf(p.obj)
	e.Current, e.Failing = current, p.writer.failing.settings(w, hasList)
	e.Stored, _ = plan.ConditionsOf(e.Seen)
	return e, func(intent plan.Intent) pass.Written { return w.store(ctx, intent) }
}

func isReport(c metav1.Condition) bool { return c.Type == string(conditions.ReconcileFailing) }

// baseline returns the state that the reconciler's changes count from, or an error if nothing can tell.
func (p *run) baseline(ctx context.Context, w *write) (plan.Object, error) {
	begun, version := p.begun.GetResourceVersion(), p.obj.GetResourceVersion()
	switch {
	case version == "":
		return nil, errors.New("the object has no resourceVersion; begin the pass with one that was read")
	case p.behind && version == begun && !plan.DiffersOnlyInConditions(p.begun, p.obj):
		// Reading the cache again would look the same as taking back what was flushed.
		return nil, plan.ErrOutOfDate
	case version == begun && !p.beganStale:
		return p.begun, nil
	}
	if err := w.Read(ctx); err != nil {
		return nil, err
	}
	// A fake client gives a recreated object no UID, and starts its versions again.
	if stored := w.Object.GetResourceVersion(); stored != version || p.beganStale && stored != begun {
		return nil, plan.ErrOutOfDate
	}
	return w.Object, nil
}
