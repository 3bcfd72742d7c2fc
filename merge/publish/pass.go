package publish

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"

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
	name   string
	// obj is the reconciler's object. first is a snapshot of it from Begin, and begun one from Begin or the last Flush.
	obj          client.Object
	first, begun plan.Object
	// stored are the conditions in begun.
	stored     []metav1.Condition
	generation int64
	// beganStale means that obj was older than the Publisher's last write. behind means
	// that a Flush has found a newer spec, so that obj has the stored status under its old version.
	beganStale, behind bool
	// refusedVersion is one that a Flush has found out of date. The reconciler was told, so End agrees.
	refusedVersion string
	// err says why nothing can be written.
	err error

	mu              sync.Mutex
	log             pass.Log
	flushing, ended bool
}

// Begin starts a pass over obj, which must be as it was read. Defer the pass's End at once.
// If the rate limit has delayed a message that an earlier pass has set, obj gets that message.
func (p *Publisher[T]) Begin(obj T) *Pass[T] {
	if p == nil {
		return &Pass[T]{run{err: errNoPublisher}}
	}
	var caller [1]uintptr
	runtime.Callers(2, caller[:])
	started := &Pass[T]{run{writer: &p.writer, name: p.names.of(caller[0]), obj: obj}}
	if access.IsNil(obj) || reflect.TypeOf(obj).Kind() != reflect.Pointer {
		started.err = errors.New("publish: the object must be a non-nil pointer")
		return started
	}
	key := engine.KeyOf(obj)
	started.generation, started.beganStale = obj.GetGeneration(), p.sender.HasWrittenSince(key, obj)
	started.log = pass.Log{Vocabulary: p.rules.Top.Vocabulary}
	memory, _ := p.passes.Peek(key)
	started.begin(memory.Delayed)
	started.first = started.begun
	return started
}

func (p *run) begin(delayed []engine.Delayed) {
	p.begun, p.err = plan.Snapshot(p.obj)
	if p.err != nil {
		p.err = fmt.Errorf("publish: %w", p.err)
		return
	}
	p.stored = plan.ConditionsOf(p.begun).List
	change := p.writer.controller.AsLeft(p.stored, delayed)
	if !change.IsEmpty() {
		list, _ := access.Find(p.obj) // Its snapshot has these conditions.
		change.Now = time.Now()
		p.err = list.Write(change)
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
// End retries a step that fails, but not before the API server's Retry-After, or a pause from reasons.RetryAfter.
//
// A conflict is a wait for a minute, and a failure after that. The API server's 409 mostly means that a
// cache is behind, so for that minute the stored condition stands, and End asks for a pass in a second.
func (p *Pass[T]) Step(t conditions.Type, err error) (healthy bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Step(t, err)
}

// Flush writes now what the pass has changed so far, as End would. Call it before slow work.
//
// apierrors.IsConflict holds for the error if the pass is out of date, or holds an object that is older than
// the Publisher's last write: the work may have been done already. IsNotFound holds if the object is gone.
func (p *Pass[T]) Flush(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flushing = true
	w, err := p.newWrite(ctx)
	if err != nil {
		return err
	}
	defer w.finish()
	written, misuse := p.log.Flush(p.ending(ctx, w))
	w.report(written.Err, false)
	if written.Err == nil {
		w.copyTo(p.obj, true)
		p.begin(written.Delayed)
		p.beganStale, p.behind = false, w.Object.GetResourceVersion() != p.obj.GetResourceVersion()
	}
	return errors.Join(written.Err, w.describe(misuse))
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

// ending fetches all that the pass core needs: what the reconciler has done, what is remembered, and a way to write.
func (p *run) ending(ctx context.Context, w *write) (pass.Ending, pass.Memory, pass.Writer) {
	e := pass.Ending{Controller: p.controller(w), Now: w.now, Generation: p.generation}
	e.Created, e.Stored = p.obj.GetCreationTimestamp().Time, p.stored
	var rest plan.Rest
	seen, err := p.baseline(ctx, w)
	if err == nil {
		var views *plan.Views
		if seen.Object != p.first {
			views, e.Stored = p.views(ctx), plan.ConditionsOf(seen.Object).List
		}
		e.ByHelper, rest, err = w.rules.Compare(seen.Object, p.obj, len(p.log.Observed) > 0, views)
	}
	if !p.writer.options.LeaveErrors { // A reconciler that builds its status afresh does not mean to remove the report.
		e.ByHelper = slices.DeleteFunc(e.ByHelper, func(c metav1.Condition) bool {
			return c.Type == conditions.ReconcileFailing.String() && c.Status == valid.Absent
		})
	}
	current := plan.ConditionsOf(p.obj)
	if !current.IsOpen {
		e.Report = nil
	}
	e.Current, e.NoGeneration, e.Stale = current.List, current.NoGeneration, seen.stale

	memory, _ := p.writer.passes.Get(w.ID, w.now)
	return e, memory, func(intent plan.Intent) pass.Written {
		if intent.Whole && err != nil {
			return w.written(err)
		}
		if intent.Whole {
			intent.Seen, intent.Lenient, intent.Rest = seen.Object, seen.lenient, rest
		}
		return w.store(ctx, intent)
	}
}

func (p *run) controller(w *write) pass.Controller {
	p.writer.firstPass.Do(func() { p.writer.started = w.now })
	c := p.writer.controller
	c.Name, c.Started = p.name, p.writer.started
	if w.isBuiltIn {
		c.Report = nil
	}
	return c
}
