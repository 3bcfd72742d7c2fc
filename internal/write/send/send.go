// Package send stores a plan: one request, with its guards and retries, and what a refusal means.
//
// The first attempt trusts the caller's object, and sends a JSON patch of single fields. If only the engine's
// conditions change, tests of those entries guard it, so that their writers do not conflict.
// Otherwise the resourceVersion does.
// When a guard fails, the next attempt reads the object with every field that the server has, and plans again.
//
// Say that Ready turns False on an object that was stored before its type gained the field "failed". The Go type
// shows failed: 0, so the patch tests that, and fails. The read shows the field missing, and the second patch adds it.
package send

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/expiring"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/reasons"
)

const maxAttempts = 12

type object = jsontree.Object

// Sender writes through one client, and remembers what the server's answers have taught it.
// It is safe for concurrent use.
type Sender struct {
	Client client.Client
	// Reader reads from the server itself.
	Reader       client.Reader
	FieldManager string
	// Apply chooses server-side apply wherever that is safe.
	Apply bool

	objects expiring.Map[engine.Key, objectMemory]
	kinds   sync.Map // of *kindMemory by schema.GroupKind, since an unstructured object can be of any kind
}

// New returns a Sender.
func New(c client.Client, reader client.Reader, fieldManager string, apply bool) *Sender {
	s := &Sender{Client: c, Reader: reader, FieldManager: fieldManager, Apply: apply}
	s.objects.Lifetime = lifetime
	return s
}

// Kinds returns the kinds that the Sender has been asked to write.
func (s *Sender) Kinds() (kinds []schema.GroupKind) {
	for kind := range s.kinds.Range {
		kinds = append(kinds, kind.(schema.GroupKind))
	}
	return kinds
}

// HasWrittenSince reports whether obj is older than the Sender's last write to it, as a cache's copy can be.
func (s *Sender) HasWrittenSince(key engine.Key, obj client.Object) bool {
	memory, _ := s.objects.Peek(key)
	return IsOlder(obj.GetResourceVersion(), memory.version)
}

// Forget frees what is remembered about an object.
func (s *Sender) Forget(key engine.Key) { s.objects.Delete(key) }

// Write is the requests of one call for one object.
type Write struct {
	Kind schema.GroupVersionKind
	Key  types.NamespacedName
	// ID is the key under which the object is remembered.
	ID engine.Key
	// Object is the newest known state, and Stale says that the server is known to have a newer one.
	Object client.Object
	Stale  bool
	// Changed says that a request has been stored.
	Changed bool

	sender *Sender
	given  client.Object
	now    time.Time
	facts  *kindMemory
	memory objectMemory
	// raw is the status of Object with the fields that the Go type drops, or nil if it was not read so.
	raw object
	// unanswered is a status write that may have been stored, though no answer said so.
	unanswered *attempt
	refusal    refusal
}

// Start begins a write to obj, or says why it cannot be written. Call Finish after its last request.
func (s *Sender) Start(obj client.Object, now time.Time) (Write, error) {
	switch v := reflect.ValueOf(obj); {
	case s.Client == nil:
		return Write{}, errors.New("the Publisher has no client")
	case v.Kind() != reflect.Pointer || v.IsNil():
		return Write{}, errors.New("the object must be a non-nil pointer")
	case obj.GetName() == "":
		return Write{}, errors.New("the object has no name")
	case s.Apply && s.FieldManager == "":
		return Write{}, errors.New("ServerSideApply needs a FieldManager")
	}
	kind, err := s.Client.GroupVersionKindFor(obj)
	if err != nil {
		return Write{}, err
	}
	facts, known := s.kinds.Load(kind.GroupKind())
	if !known {
		facts, _ = s.kinds.LoadOrStore(kind.GroupKind(), &kindMemory{})
	}
	w := Write{
		Kind: kind, Key: client.ObjectKeyFromObject(obj), ID: engine.KeyOf(obj), Object: obj,
		sender: s, given: obj, now: now, facts: facts.(*kindMemory),
	}
	w.memory, _ = s.objects.Get(w.ID, now)
	w.Stale = obj.GetResourceVersion() == "" || IsOlder(obj.GetResourceVersion(), w.memory.version)
	return w, nil
}

// Finish remembers what the write has learned about its object.
func (w *Write) Finish() {
	known, _ := w.sender.objects.Peek(w.ID)
	if !w.Changed {
		w.memory.changing = nil
	}
	if w.Changed || known.changing != nil || IsOlder(cmp.Or(known.version, "0"), w.memory.version) {
		w.sender.objects.Set(w.ID, w.now, w.memory)
	}
}

// Sent is what became of a status.
type Sent struct {
	// Plan is the last one made, and Stored says that its status was written.
	plan.Plan
	Stored bool
	// Unlocked means that it was written whatever the server held outside the conditions.
	Unlocked bool
}

// Status writes the status that makePlan asks for, and asks again after each conflict.
// Part of a status may be stored though there is an error.
func (w *Write) Status(ctx context.Context, makePlan func(plan.Stored) (plan.Plan, error)) (sent Sent, err error) {
	w.refusal = refusal{}
	err = retry(ctx, func(ctx context.Context) (err error) {
		sent, err = w.tryStatus(ctx, makePlan)
		return err
	})
	if w.refusal.err != nil {
		err = errors.Join(refusedError{w.refusal.err}, err)
	}
	return sent, err
}

func (w *Write) tryStatus(ctx context.Context, makePlan func(plan.Stored) (plan.Plan, error)) (Sent, error) {
	if err := w.readIfStale(ctx); err != nil {
		return Sent{}, err
	}
	if p := w.unanswered; p != nil && p.IsStoredIn(w.Object) {
		w.noteWrite(ctx, p)
		return Sent{Plan: p.Plan, Stored: true}, nil
	}
	made, err := makePlan(plan.Stored{Object: w.Object, Now: w.now, MaxMessage: w.facts.maxMessages()})
	if err != nil || made.After == nil {
		return Sent{Plan: made}, err
	}
	allowed := made
	if w.refusal.err != nil {
		allowed.After = made.OnlyUnhealthy()
	}
	shown := diffOf(allowed.Before, allowed.After)
	// A status of nothing but zero values looks unchanged, though it has never been stored.
	isFirst := len(shown.zeros) > 0 && len(w.raw) == 0 && plan.MayLackStatus(w.Object) && w.memory.version == "" &&
		w.refusal.err == nil
	version := w.Object.GetResourceVersion()
	if !isFirst && !shown.reordered && w.memory.isNeedless(shown.operations, version) || w.refusal.repeats(allowed.After) {
		if w.raw != nil && w.memory.version == "" { // There is no need to look again.
			w.memory.version = version
		}
		return Sent{Plan: made}, nil
	}
	p := attemptFor(allowed, w.raw)
	switch err := w.send(ctx, p); {
	case errors.Is(err, errReadFirst): // Nothing has failed, so there is no reason to pause.
		w.Stale = true
		return w.tryStatus(ctx, makePlan)
	case err != nil:
		return Sent{Plan: made}, w.afterFailure(ctx, p, err)
	}
	answer, err := plan.StatusOf(w.Object)
	if err != nil {
		return Sent{Plan: made}, err
	}
	if len(jsontree.Conditions(p.After)) > 0 && len(jsontree.Conditions(answer)) == 0 {
		return Sent{Plan: made}, refusedError{reasons.Invalid.Errorf("the server dropped status.conditions; add it to the schema of %s", w.groupResource())}
	}
	w.noteAnswer(ctx, p, answer)
	if w.Object.GetResourceVersion() == version { // The schema has pruned or defaulted all that was new.
		return Sent{Plan: made}, nil
	}
	w.noteWrite(ctx, p)
	return Sent{Plan: p.Plan, Stored: true, Unlocked: p.onlyMerged}, nil
}

// Metadata writes the metadata that want asks for, and asks again after each conflict.
func (w *Write) Metadata(ctx context.Context, want func(stored client.Object) (object, error)) error {
	return retry(ctx, func(ctx context.Context) error {
		if err := w.readIfStale(ctx); err != nil {
			return err
		}
		current := plan.MetadataOf(w.Object)
		wanted, err := want(w.Object)
		if err != nil || jsontree.Equal(current, wanted) {
			return err
		}
		patch, err := metadataPatch(current, wanted, w.Object.GetResourceVersion())
		if err != nil {
			return err
		}
		var options []client.PatchOption
		if w.sender.FieldManager != "" {
			options = append(options, client.FieldOwner(w.sender.FieldManager))
		}
		answer := w.blank()
		if err := w.sender.Client.Patch(ctx, answer, patch, options...); err != nil {
			return fmt.Errorf("writing labels, annotations, finalizers and owner references: %w", w.explain(ctx, err, "patch", ""))
		}
		w.Object, w.raw, w.Changed = answer, nil, true
		w.memory.version = answer.GetResourceVersion()
		return nil
	})
}

// retry repeats an attempt for as long as it returns a retryError.
func retry(ctx context.Context, attempt func(context.Context) error) error {
	var again error
	backoff := wait.Backoff{Duration: 5 * time.Millisecond, Factor: 1.7, Jitter: 1, Steps: maxAttempts}
	err := wait.ExponentialBackoffWithContext(ctx, backoff, func(ctx context.Context) (bool, error) {
		err := attempt(ctx)
		again = nil
		if err != nil && errors.As(err, new(retryError)) {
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
