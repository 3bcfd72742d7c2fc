// Package publish writes an object's status to the API server: no request
// without a change, one request for one change, and no other writer's update lost.
//
// A reconciler calls [Publisher.Begin], defers [Pass.End], and changes the
// status as it likes in between. Code outside a reconciler calls [Publisher.Publish].
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/expiring"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/write/pass"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/internal/write/send"
	"github.com/condkit/condkit/merge"
)

// Options configure a [Publisher]. The zero value works.
type Options struct {
	// ErrorsTo is the condition that takes the error that Reconcile returns, and
	// is healthy when there is none. Declare it as a leaf, so that roll-ups read it.
	ErrorsTo conditions.Type
	// LeaveErrors keeps the Publisher from storing conditions.ReconcileFailing. Without ErrorsTo, that shows
	// a returned error that has lasted a minute, a terminal error or a panic, unless another condition shows it.
	LeaveErrors bool
	// FieldManager names the writer in managedFields. The default is the client's.
	// It also tells apart the errors of two controllers that call Begin from one function.
	FieldManager string
	// Reader reads the object afresh after a conflict; pass the manager's
	// GetAPIReader(). The default is the client, which is asked for an
	// unstructured object and so, unless told to cache those, asks the server.
	Reader client.Reader
	// Recorder gets one event for each stored transition; pass the manager's GetEventRecorder(name).
	Recorder events.EventRecorder
	// LegacyRecorder is Recorder for the core events API; pass the manager's GetEventRecorderFor(name).
	LegacyRecorder record.EventRecorder
	// Observer hears what is stored after each write or pass; pass a metrics.Observer.
	Observer Observer
	// ServerSideApply writes a policy's conditions by server-side apply, under the FieldManager.
	// It locks on the resourceVersion, so writers get in each other's way. Whatever apply cannot do safely
	// is patched: other fields, removals, an atomic list, and an object of which that manager has applied more.
	ServerSideApply bool
	// LeaveObservedGeneration keeps the Publisher from raising status.observedGeneration.
	LeaveObservedGeneration bool
	// Nested merges the conditions of each entry of Gateway API's status.parents,
	// status.listeners and status.ancestors. A leaf that you set there is an observation.
	Nested *merge.Merger
	// ControllerName marks your entries in status.parents and status.ancestors. The others are never changed.
	ControllerName string
}

// Observer hears what a [Publisher] did. It must be safe for concurrent use.
type Observer interface {
	// Published reports the writer's conditions as they are stored, and the result of the call.
	Published(kind schema.GroupKind, key types.NamespacedName, stored []metav1.Condition, result merge.Result)
	// Forget reports that an object is gone.
	Forget(kind schema.GroupKind, key types.NamespacedName)
}

// Publisher writes the status of one kind of object. It is safe for concurrent use.
type Publisher[T client.Object] struct {
	writer
}

// writer is the part of a Publisher that does not depend on the object's Go type.
type writer struct {
	options Options
	sender  *send.Sender
	rules   plan.Rules
	// hasMerger says whether New was given one. clock is that of a Merger, or nil.
	hasMerger bool
	clock     clock.PassiveClock
	names     names
	// controller is what all passes have in common.
	controller pass.Controller
	// started is the time of the first pass.
	started   time.Time
	firstPass sync.Once
	passes    expiring.Map[engine.Key, pass.Memory]
	// keys says under which keys an object is remembered, since Forget is given only its name.
	keys   expiring.Map[types.NamespacedName, []engine.Key]
	queues queues
}

// New returns a Publisher that merges with m. A nil m is a policy that declares nothing.
func New[T client.Object](c client.Client, m *merge.Merger, o Options) *Publisher[T] {
	if o.Reader == nil {
		o.Reader = c
	}
	p := &Publisher[T]{}
	p.options, p.hasMerger, p.names.fieldManager = o, m != nil, o.FieldManager
	p.sender = send.New(c, o.Reader, o.FieldManager, o.ServerSideApply)
	p.rules = plan.Rules{
		Top: policyOf(m), Nested: policyOf(o.Nested), ControllerName: o.ControllerName,
		LeaveGeneration: o.LeaveObservedGeneration, SetTypes: &sync.Map{},
	}
	p.controller = pass.Controller{
		Policy: p.rules.Top, ErrorsTo: o.ErrorsTo, LeaveErrors: o.LeaveErrors, HasName: p.names.has,
	}
	report := conditions.ReconcileFailing.String()
	if p.rules.Top.Declared(report) == nil && !slices.Contains(p.rules.Top.Retired, report) {
		p.controller.Report = conditions.ReconcileFailing
	}
	p.passes.Lifetime = pass.Lifetime
	p.keys.Lifetime = timers.Lifetime(max(p.rules.Top.Longest, p.rules.Nested.Longest))
	if timed := cmp.Or(m, o.Nested); timed != nil {
		p.clock = timed.Policy().Clock
	}
	return p
}

func policyOf(m *merge.Merger) plan.Policy {
	if m == nil || engine.Of(m) == nil {
		return plan.PolicyOf(engine.New(engine.Empty()))
	}
	return plan.PolicyOf(engine.Of(m))
}

// Publish merges observed into obj's conditions, runs the edits, and writes
// what changed. obj must be as it was read: a change that the caller made to it
// is not sent, and hides the same change made by an edit.
//
// Edits run on a copy after the merge, and again after each conflict. They may
// change the status, labels and annotations; the last two take a second request.
//
// On success obj holds what is stored, and Changed says whether anything was
// written. If the server has a newer generation, obj takes only the status. On
// an error obj is as it was and the Result is zero. If the object was deleted
// or recreated, and only then, apierrors.IsNotFound holds.
func (p *Publisher[T]) Publish(ctx context.Context, obj T, observed []metav1.Condition, edits ...func(T)) (merge.Result, error) {
	if p == nil {
		return merge.Result{}, errNoPublisher
	}
	w, err := p.newWrite(ctx, obj)
	if err == nil && !p.hasMerger && len(observed) > 0 {
		err = errors.New("conditions were observed, but the Publisher has no Merger")
	}
	if err != nil {
		return merge.Result{}, fmt.Errorf("publish: %w", err)
	}
	defer w.finish()
	var edit func(plan.Object)
	if len(edits) > 0 {
		edit = func(obj plan.Object) {
			for _, edit := range edits {
				if edit != nil {
					edit(obj.(T))
				}
			}
		}
	}
	err = w.publish(ctx, plan.Intent{Generation: obj.GetGeneration(), Observed: observed}, edit)
	w.report(err, p.hasMerger)
	if err != nil {
		return merge.Result{}, w.describe(err)
	}
	w.copyTo(obj, false)
	return w.result, nil
}

// Forget frees all that is held for an object that is gone, and tells the Observer, so that its metrics go at once.
// Call it when the reconciler's Get finds nothing. Otherwise these go by themselves, hours later.
func (p *Publisher[T]) Forget(key types.NamespacedName) {
	if p == nil {
		return
	}
	keys, _ := p.keys.Peek(key)
	p.free(keys)
	if p.options.Observer != nil {
		for _, kind := range p.sender.Kinds() {
			p.options.Observer.Forget(kind, key)
		}
	}
}

func (p *writer) free(keys []engine.Key) {
	for _, key := range keys {
		name := types.NamespacedName{Namespace: key.Namespace, Name: key.Name}
		p.keys.Delete(name)
		p.queues.stopRefresh(name)
		p.passes.Delete(key)
		p.sender.Forget(key)
		p.rules.Top.Engine.Forget(key)
		p.rules.Nested.Engine.Forget(key)
	}
}

// Source returns a source for the controller's WatchesRawSource. Through it a
// grace or deadline ends on time even while Reconcile returns an error, in which
// case controller-runtime ignores the result.
func (p *Publisher[T]) Source() source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		if p == nil {
			return errNoPublisher
		}
		p.queues.add(ctx, queue)
		return nil
	})
}

var errNoPublisher = errors.New("publish: the Publisher is nil; make one with publish.New")
