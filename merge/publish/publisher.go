// Package publish writes merged conditions to the API server: no request
// without a change, one request for one change, and no other writer's update lost.
package publish

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/merge"
)

// Options configure a [Publisher]. The zero value works.
type Options struct {
	// FieldManager names the writer in managedFields. The default is the client's.
	FieldManager string
	// Reader reads the object afresh after a conflict; pass the manager's
	// GetAPIReader(). The default is the client, which is asked for an
	// unstructured object and so, unless told to cache those, asks the server.
	Reader client.Reader
	// Recorder gets one event for each stored transition; pass the manager's GetEventRecorder(name).
	Recorder events.EventRecorder
	// LegacyRecorder is Recorder for the core events API; pass the manager's GetEventRecorderFor(name).
	LegacyRecorder record.EventRecorder
	// Observer hears of every successful Publish; pass a metrics.Observer.
	Observer Observer
	// ServerSideApply writes conditions by server-side apply, under a
	// FieldManager that nothing else may apply status with. It locks on the
	// resourceVersion, so writers get in each other's way. Whatever apply cannot
	// do safely (edits, removals, an atomic list, a pruned field) is patched.
	ServerSideApply bool
}

// Observer hears what a [Publisher] did. It must be safe for concurrent use.
type Observer interface {
	// Published reports the policy's conditions as they are stored, and the result of the call.
	Published(kind schema.GroupKind, key types.NamespacedName, stored []metav1.Condition, result merge.Result)
	// Forget reports that an object is gone.
	Forget(kind schema.GroupKind, key types.NamespacedName)
}

// Publisher writes the status of one kind of object. It is safe for concurrent use.
type Publisher[T client.Object] struct {
	client  client.Client
	merger  *merge.Merger
	options Options
	types   policyTypes
	recent  recent
	kinds   sync.Map // of schema.GroupKind: an unstructured T does not say
}

// New returns a Publisher that merges with m. With a nil m it publishes edits only.
func New[T client.Object](c client.Client, m *merge.Merger, o Options) *Publisher[T] {
	if o.Reader == nil {
		o.Reader = c
	}
	p := &Publisher[T]{client: c, merger: m, options: o}
	p.recent.clock = clock.RealClock{}
	if m != nil {
		policy := m.Policy()
		p.types, p.recent.clock = typesOf(policy), policy.Clock
	}
	return p
}

// Publish merges observed into obj's conditions, runs the edits, and writes
// what changed. obj must be as it was read: a change that the caller made to it
// is not sent, and hides the same change made by an edit.
//
// Edits run on a copy after the merge, and again after each conflict. They may
// change the status, labels and annotations; the last two take a second request.
// status.observedGeneration, where there is one, rises with the oldest roll-up
// or, in a policy without roll-ups, with Ready.
//
// On success obj holds what is stored, and Changed says whether anything was
// written. On an error obj is as it was and the Result is zero. If the object
// was deleted or recreated, and only then, apierrors.IsNotFound holds.
func (p *Publisher[T]) Publish(ctx context.Context, obj T, observed []metav1.Condition, edits ...func(T)) (merge.Result, error) {
	kind, err := p.check(obj, observed)
	if err != nil {
		return merge.Result{}, fmt.Errorf("publish: %w", err)
	}
	c := &call[T]{
		Publisher: p, kind: kind, key: client.ObjectKeyFromObject(obj), uid: obj.GetUID(),
		generation: obj.GetGeneration(), observed: observed, edits: edits, base: obj,
	}
	if err := c.run(ctx); err != nil {
		if errors.As(err, new(goneError)) && p.options.Observer != nil {
			p.options.Observer.Forget(kind.GroupKind(), c.key)
		}
		return merge.Result{}, fmt.Errorf("publish: %s %s: %w", kind.Kind, c.name(), err)
	}
	if stored, given := reflect.ValueOf(c.base), reflect.ValueOf(obj); stored.Pointer() != given.Pointer() {
		c.base.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
		given.Elem().Set(stored.Elem())
	}
	if p.options.Observer != nil {
		p.kinds.LoadOrStore(kind.GroupKind(), nil)
		p.options.Observer.Published(kind.GroupKind(), c.key, p.types.ownIn(obj), c.result)
	}
	return c.result, nil
}

// Forget tells the Observer that an object is gone, so that its metrics go too.
// Call it when the reconciler's Get finds nothing.
func (p *Publisher[T]) Forget(key types.NamespacedName) {
	p.kinds.Range(func(kind, _ any) bool {
		p.options.Observer.Forget(kind.(schema.GroupKind), key)
		return true
	})
}

func (p *Publisher[T]) check(obj T, observed []metav1.Condition) (schema.GroupVersionKind, error) {
	var problem string
	switch v := reflect.ValueOf(obj); {
	case p == nil || p.client == nil:
		problem = "the Publisher has no client"
	case v.Kind() != reflect.Pointer || v.IsNil():
		problem = "the object must be a non-nil pointer"
	case obj.GetName() == "":
		problem = "the object has no name"
	case p.merger == nil && len(observed) > 0:
		problem = "conditions were observed, but the Publisher has no Merger"
	case p.options.ServerSideApply && p.options.FieldManager == "":
		problem = "ServerSideApply needs a FieldManager"
	default:
		return p.client.GroupVersionKindFor(obj)
	}
	return schema.GroupVersionKind{}, errors.New(problem)
}
