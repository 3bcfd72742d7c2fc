package publish

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/simulation"
	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/internal/timers"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const (
	maxAttempts = 12
	// maxCall bounds a whole write. The work queue is better at long waits than a worker.
	maxCall = 8 * time.Second
)

// intent is what a caller wants written. It is the same in every attempt.
type intent struct {
	// generation is the one that was reconciled.
	generation int64
	// observed are the leaves, and others the conditions that the policy does not declare.
	observed, others []metav1.Condition
	// types gives the polarity of some of the others.
	types map[string]conditions.Type
	// edit runs Publish's edits. fields is what a pass has changed in the status.
	edit   func(client.Object)
	fields difference
	// These say where in a pass the write stands, and how the observations came about. See engine.Request.
	inPass, endsPass   bool
	byHelper, repeated map[string]bool
}

// write is one Publish, Flush or End, across its attempts.
type write struct {
	*writer
	intent
	given client.Object
	kind  schema.GroupVersionKind
	key   types.NamespacedName
	facts *kindMemory
	// memory is a copy of what is remembered about the object.
	memory     objectMemory
	wasSettled bool
	now        time.Time

	// base is the newest known state. raw is its status with the fields that the Go type drops, if it was read so.
	base  client.Object
	raw   *object
	stale bool
	// metadata is what is to change in the labels, annotations and finalizers.
	metadata difference
	// unanswered is a status write that may have been stored, though no answer said so.
	unanswered *plan
	refusal    refusal
	deadline   time.Time

	result     merge.Result
	needsRetry bool
	// removed names the conditions that a stored write has taken away.
	removed []string
}

func (p *writer) newWrite(obj client.Object) (*write, error) {
	kind, err := p.kindOf(obj)
	if err != nil {
		return nil, err
	}
	w := &write{writer: p, given: obj, base: obj, kind: kind, key: client.ObjectKeyFromObject(obj), now: p.clock.Now()}
	w.generation = obj.GetGeneration()
	w.recall()
	w.stale = obj.GetResourceVersion() == "" || w.memory.outdates(obj, w.now)
	return w, nil
}

// run writes the status and then the metadata, so that an annotation never names a writer that failed.
func (w *write) run(ctx context.Context) error {
	if w.top.merger != nil || w.nested.merger != nil {
		simulation.NoteClock(ctx, w.clock)
	}
	err := w.retry(ctx, w.writeStatus)
	if w.refusal.err != nil {
		err = errors.Join(w.refusal.err, err)
	}
	if err == nil {
		err = w.retry(ctx, w.writeMetadata)
	}
	if !w.result.Changed {
		w.memory.changing = nil
	}
	w.report(err)
	return w.describe(err)
}

func (w *write) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("publish: %s %s: %w", w.kind.Kind, text.Qualified(w.key.Namespace, w.key.Name), err)
}

// retry repeats an attempt for as long as it returns a retryError.
func (w *write) retry(ctx context.Context, attempt func(context.Context) error) error {
	var again error
	backoff := wait.Backoff{Duration: 5 * time.Millisecond, Factor: 1.7, Jitter: 1, Steps: maxAttempts}
	err := wait.ExponentialBackoffWithContext(ctx, backoff, func(ctx context.Context) (bool, error) {
		err := attempt(ctx)
		if again = nil; err != nil && errors.As(err, new(retryError)) {
			again = err
			return false, nil
		}
		return true, err
	})
	switch {
	case again == nil:
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("%w, after: %v", ctx.Err(), again) //nolint:errorlint // the context is the cause
	default:
		return fmt.Errorf("gave up after %d attempts: %w", maxAttempts, again)
	}
}

// bounded returns the context for a request. All requests of a write share one deadline.
func (w *write) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if w.deadline.IsZero() {
		w.deadline = time.Now().Add(maxCall)
	}
	return context.WithDeadline(ctx, w.deadline)
}

// writeStatus is one attempt to store the status.
func (w *write) writeStatus(ctx context.Context) error {
	if err := w.refreshIfStale(ctx); err != nil {
		return err
	}
	if p := w.unanswered; p != nil && p.isStoredIn(w.base) {
		w.unanswered = nil
		w.noteWrite(ctx, p)
		w.announce(ctx, p)
		return nil
	}
	p, err := w.plan()
	if err != nil || p == nil {
		return err
	}
	switch err := w.send(ctx, p); {
	case errors.Is(err, errReadFirst): // Nothing has failed, so there is no reason to pause.
		w.stale = true
		return w.writeStatus(ctx)
	case err != nil:
		return w.afterFailure(ctx, p, err)
	}
	if err := w.stored(ctx, p); err != nil {
		return err
	}
	if w.edit != nil && p.onlyOwnConditions && p.missedOtherFields(w.base) {
		// The write had no lock, so edits that found nothing to do may have looked at stale fields.
		return retryError{errors.New("the status has changed under the edits")}
	}
	return nil
}

// stored follows a status write that the server has answered with w.base.
func (w *write) stored(ctx context.Context, p *plan) error {
	answer, err := statusOf(w.base)
	if err != nil {
		return err
	}
	if len(conditionsIn(p.after)) > 0 && len(conditionsIn(answer)) == 0 {
		return reasons.Invalid.Errorf("the server dropped status.conditions; add it to the schema of %s", w.groupResource())
	}
	w.unanswered = nil
	w.noteWrite(ctx, p)
	w.noteIgnored(ctx, p, answer)
	w.announce(ctx, p)
	return nil
}

// writeMetadata is one attempt to store the labels, annotations and finalizers, which /status would drop.
func (w *write) writeMetadata(ctx context.Context) error {
	if w.metadata.isEmpty() {
		return nil
	}
	if w.stale {
		seen := access.Status(w.base)
		if err := w.refreshIfStale(ctx); err != nil {
			return err
		}
		// An annotation may name the last writer of the status, so edits decide again if there was a later one.
		if w.edit != nil && !reflect.DeepEqual(seen, access.Status(w.base)) {
			w.metadata = difference{}
			if err := w.retry(ctx, w.writeStatus); err != nil {
				return err
			}
		}
	}
	current := metadataOf(w.base)
	wanted := asObject(w.metadata.onto(current))
	if reflect.DeepEqual(current, wanted) {
		return nil
	}
	patch, err := metadataPatch(current, wanted, w.base.GetResourceVersion())
	if err != nil {
		return err
	}
	var options []client.PatchOption
	if w.options.FieldManager != "" {
		options = append(options, client.FieldOwner(w.options.FieldManager))
	}
	request, cancel := w.bounded(ctx)
	defer cancel()
	answer := w.blank()
	if err := w.client.Patch(request, answer, patch, options...); err != nil {
		return fmt.Errorf("writing labels, annotations and finalizers: %w", w.explain(ctx, err, "patch", ""))
	}
	w.base, w.raw, w.result.Changed = answer, nil, true
	w.memory.wrote(answer, w.now)
	return nil
}

// refreshIfStale reads the object from the server, with every field that it has there.
func (w *write) refreshIfStale(ctx context.Context) error {
	if !w.stale {
		return nil
	}
	request, cancel := w.bounded(ctx)
	defer cancel()
	fresh := &unstructured.Unstructured{}
	fresh.SetGroupVersionKind(w.kind)
	if err := w.options.Reader.Get(request, w.key, fresh); err != nil {
		return w.explain(ctx, err, "get", "")
	}
	if uid := w.given.GetUID(); uid != "" && fresh.GetUID() != uid {
		return goneError{fmt.Errorf("it was deleted and created again: %w", apierrors.NewNotFound(w.groupResource(), w.key.Name))}
	}
	base := w.blank()
	if u, ok := base.(runtime.Unstructured); ok {
		u.SetUnstructuredContent(fresh.Object)
	} else if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fresh.Object, base); err != nil {
		return fmt.Errorf("the stored object does not fit %T: %w", base, err)
	}
	raw := asObject(fresh.Object["status"])
	w.base, w.raw, w.stale = base, &raw, false
	return nil
}

func (w *write) noteTimers(requeueAfter time.Duration, needsRetry bool) {
	w.result.RequeueAfter, w.needsRetry = timers.Sooner(w.result.RequeueAfter, requeueAfter), w.needsRetry || needsRetry
}
