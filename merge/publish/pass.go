package publish

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/access"
)

// Pass is one run of a reconciler over one object. Observe and Step are safe for concurrent use.
type Pass[T client.Object] struct {
	pass
}

// pass is the part of a Pass that does not depend on the object's Go type.
type pass struct {
	writer *writer
	// obj is the reconciler's object, and begun a snapshot of it from Begin or the last Flush.
	obj, begun client.Object
	generation int64
	// err says why nothing can be written.
	err error

	mu       sync.Mutex
	observed []metav1.Condition
	// flushed is how many of the observations a Flush has written.
	flushed int
	steps   []step
	ended   bool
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
	started.generation, started.observed = obj.GetGeneration(), make([]metav1.Condition, 0, len(p.top.Leaves))
	started.begin()
	return started
}

func (p *pass) begin() {
	if p.begun, p.err = snapshot(p.obj); p.err != nil {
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
	w, err := p.newWrite()
	if err != nil {
		return err
	}
	defer w.remember()
	if err := p.write(ctx, w); err != nil {
		return err
	}
	p.begin()
	return nil
}

func (p *pass) newWrite() (*write, error) {
	if p.err != nil {
		return nil, p.err
	}
	w, err := p.writer.newWrite(p.begun)
	if err != nil {
		return nil, fmt.Errorf("publish: %w", err)
	}
	w.given, w.inPass, w.generation = p.obj, true, p.generation
	return w, nil
}

// write sends what differs from p.begun, and leaves what is stored in p.obj.
func (p *pass) write(ctx context.Context, w *write) error {
	since := p.begun
	// If the reconciler has written or read the object itself, its changes count from that state.
	if version := p.obj.GetResourceVersion(); version != p.begun.GetResourceVersion() {
		w.stale = true
		if err := w.retry(ctx, w.refreshIfStale); err != nil {
			w.report(err)
			return w.describe(err)
		}
		if w.base.GetResourceVersion() == version {
			since = w.base
		}
	}
	set, err := p.differences(w, since)
	if err != nil {
		return w.describe(err)
	}
	// What a helper sets replaces what was flushed, and gives way to what was observed since.
	all := slices.Insert(p.observed, p.flushed, set...)
	var misuse error
	w.observed, w.others, misuse = w.top.split(all)
	w.others, w.types = p.completed(w.others, set), p.typesOfSteps()
	w.byHelper, w.repeated = typesIn(set), repeatedIn(all, p.flushed)
	if err := w.run(ctx); err != nil {
		p.observed = slices.Delete(all, p.flushed, p.flushed+len(set))
		return errors.Join(err, w.describe(misuse))
	}
	w.copyTo(p.obj)
	p.observed, p.flushed = w.observed, len(w.observed)
	return w.describe(misuse)
}

// differences notes in w how the object differs from since, and returns the conditions that helpers have set.
func (p *pass) differences(w *write, since client.Object) ([]metav1.Condition, error) {
	if !hasSameMetadata(since, p.obj) {
		w.metadata = difference{metadataOf(since), metadataOf(p.obj)}
	}
	if access.HasSameStatus(since, p.obj) {
		return nil, nil
	}
	from, errFrom := statusOf(since)
	to, errTo := statusOf(p.obj)
	if err := errors.Join(errFrom, errTo); err != nil {
		return nil, err
	}
	w.fields = difference{from, to}
	// They are read from the JSON, since a reconciler may have put Go values into an Unstructured object.
	was, errFrom := conditions.List(&unstructured.Unstructured{Object: object{"status": from}})
	is, errTo := conditions.List(&unstructured.Unstructured{Object: object{"status": to}})
	return w.top.differences(was, is), errors.Join(errFrom, errTo)
}

// completed returns the last of each type. One that was observed carries the pass's generation, and one that a helper set its own.
func (p *pass) completed(others, set []metav1.Condition) (last []metav1.Condition) {
	for _, c := range others {
		if !slices.Contains(set, c) {
			c.ObservedGeneration = p.generation
		}
		if i := slices.IndexFunc(last, func(earlier metav1.Condition) bool { return earlier.Type == c.Type }); i >= 0 {
			last[i] = c
		} else {
			last = append(last, c)
		}
	}
	return last
}

func typesIn(list []metav1.Condition) map[string]bool {
	if len(list) == 0 {
		return nil
	}
	types := make(map[string]bool, len(list))
	for _, c := range list {
		types[c.Type] = true
	}
	return types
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
