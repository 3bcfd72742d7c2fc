package publish

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/plan"
)

// Pass is one run of a reconciler over one object. Observe and Step are safe for concurrent use.
type Pass[T client.Object] struct {
	pass
}

// pass is the part of a Pass that does not depend on the object's Go type.
type pass struct {
	writer *writer
	// obj is the reconciler's object, and begun a snapshot of it from Begin or the last Flush.
	obj        client.Object
	begun      plan.Object
	generation int64
	// err says why nothing can be written.
	err error

	mu       sync.Mutex
	observed []metav1.Condition
	// flushed is how many of the observations a Flush has written.
	flushed int
	steps   []step
	ended   bool
	// wroteChanges says whether the last stored write sent changes made to the object, and not only observations.
	wroteChanges *bool
}

// Begin starts a pass over obj, which must be as it was read. Defer the pass's End at once.
func (p *Publisher[T]) Begin(obj T) *Pass[T] {
	if p == nil {
		return &Pass[T]{pass{err: errNoPublisher}}
	}
	started := &Pass[T]{pass{writer: &p.writer, obj: obj}}
	if access.IsNil(obj) || reflect.TypeOf(obj).Kind() != reflect.Pointer {
		started.err = errors.New("publish: the object must be a non-nil pointer")
		return started
	}
	started.generation, started.observed = obj.GetGeneration(), make([]metav1.Condition, 0, p.rules.Top.Leaves)
	started.begin()
	return started
}

func (p *pass) begin() {
	if p.begun, p.err = plan.Snapshot(p.obj); p.err != nil {
		p.err = fmt.Errorf("publish: %w", p.err)
	}
}

// Observe notes conditions for the next write. Of several of one type the last
// wins. One that is no leaf of the policy is written as by [conditions.Set].
func (p *Pass[T]) Observe(observed ...metav1.Condition) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.observed = append(p.observed, observed...)
}

// Step observes the outcome of one step of the reconciler, as FromError would
// but by the policy's vocabulary, and reports whether it is healthy.
//
// A 409 from the API server, Conflict or AlreadyExists, is not observed until such
// answers have lasted a minute. Until then the stored condition stands, and End asks for a pass in a second.
func (p *Pass[T]) Step(t conditions.Type, err error) (healthy bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.step(t, err)
}

// Flush writes now what the pass has changed so far, as End would. Call it before slow work.
// If the object is gone, apierrors.IsNotFound holds for the error.
func (p *Pass[T]) Flush(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	w, err := p.newWrite(ctx)
	if err != nil {
		return err
	}
	defer w.Finish()
	if err := p.write(ctx, w, false); err != nil {
		return err
	}
	p.begin()
	return nil
}

func (p *pass) newWrite(ctx context.Context) (*write, error) {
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

// write sends what differs from p.begun, and leaves what is stored in p.obj.
func (p *pass) write(ctx context.Context, w *write, ends bool) error {
	since := p.begun
	// If the reconciler has written or read the object itself, its changes count from that state.
	if version := p.obj.GetResourceVersion(); version != p.begun.GetResourceVersion() {
		if err := w.Read(ctx); err != nil {
			w.report(err, false)
			return w.describe(err)
		}
		if w.Object.GetResourceVersion() == version {
			since = w.Object
		}
	}
	set, rest, err := w.rules.Compare(since, p.obj)
	if err != nil {
		return w.describe(err)
	}
	// What a helper sets replaces what was flushed, and gives way to what was observed since.
	all := slices.Insert(p.observed, p.flushed, set...)
	intent := plan.Intent{Generation: p.generation, Types: p.typesOfSteps(), Repeated: repeatedIn(all, p.flushed), ConfirmsRest: ends, Rest: rest}
	var misuse error
	intent.Observed, intent.Others, misuse = w.rules.Top.Split(all)
	if len(set) > 0 {
		intent.ByHelper = plan.TypesIn(set)
	}
	for i, c := range intent.Others { // One that a helper has set keeps its own generation.
		if !slices.Contains(set, c) {
			intent.Others[i].ObservedGeneration = p.generation
		}
	}
	sent, err := w.status(ctx, func(plan.Object) plan.Intent { return intent })
	if sent.Stored {
		p.wroteChanges = ptr.To(!sent.Unlocked || len(intent.Others)+len(set) > 0)
	}
	if err == nil {
		err = w.metadata(ctx, sent.Metadata, func(client.Object) error { return nil })
	}
	if w.report(err, false); err != nil {
		p.observed = slices.Delete(all, p.flushed, p.flushed+len(set))
		return errors.Join(w.describe(err), w.describe(misuse))
	}
	w.copyTo(p.obj, true)
	p.observed, p.flushed = intent.Observed, len(intent.Observed)
	return w.describe(misuse)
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
