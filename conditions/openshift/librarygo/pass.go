package librarygo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/management"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/internal/write/pass"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/merge"
)

// Pass is one sync of a controller. Step and Observe are safe for concurrent use.
type Pass struct {
	publisher *Publisher
	syncCtx   factory.SyncContext

	mu  sync.Mutex
	log pass.Log
}

// Begin starts a pass. Defer its End at once.
//
// The first pass takes over the conditions that an earlier release has stored, so that
// the sync can go on applying other fields under that release's field manager.
func (p *Publisher) Begin(syncCtx factory.SyncContext) *Pass {
	started := &Pass{publisher: p, syncCtx: syncCtx}
	if p != nil {
		started.log.Vocabulary = p.controller.Policy.Vocabulary
		p.takeOver()
	}
	return started
}

// Step observes the outcome of one step as a leaf of the policy, and reports whether it is healthy.
// A conflict is a wait for a minute, and a failure after that.
func (p *Pass) Step(t conditions.Type, err error) (healthy bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Step(t, err)
}

// Observe notes leaves of the policy. Of several of one type the last wins.
func (p *Pass) Observe(observed ...metav1.Condition) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log.Observed = append(p.log.Observed, observed...)
}

// End applies the controller's conditions if they have changed, and sends an event for each transition.
// It asks the sync queue for a pass when a timer ends, or a leaf that fails is due for a retry.
// Defer it directly, with a pointer to the sync's named result.
//
// A failed write is joined to err, and a missing operator resource is no error. A cancelled context writes nothing.
// While the operator is not managed, a good sync ends the trouble of the leaves that it skips.
func (p *Pass) End(ctx context.Context, err *error) {
	o := pass.Outcome{Err: ptr.Deref(err, nil)}
	if cause := recover(); cause != nil {
		defer panic(cause)
		o, err = pass.Panic(cause), nil
	}
	if o.Err == factory.SyntheticRequeueError { //nolint:errorlint // the factory, too, takes only the bare one for no error
		o.Err = nil
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	returned := o.Err
	ctx, cancel := o.WriteContext(ctx)
	defer cancel()
	switch failure := p.end(ctx, o); {
	case failure == nil:
	case err == nil:
		utilruntime.HandleError(failure)
	default:
		*err = pass.Join(returned, failure)
	}
}

func (p *Pass) end(ctx context.Context, o pass.Outcome) error {
	w := p.publisher
	if w == nil || p.syncCtx == nil {
		return errors.New("librarygo: Begin needs a Publisher from NewPublisher, and the sync's context")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	spec, status, _, err := w.operator.GetOperatorState()
	if err != nil {
		return describe(w.name, err)
	}
	r, cached := w.read(status)
	w.controller.Started = cmp.Or(w.controller.Started, r.Now)
	e := pass.Ending{
		Controller: w.controller, Outcome: o, Now: r.Now, Generation: r.Generation, Stored: r.Stored,
		Current: w.ownIn(r.Stored), Unmanaged: !management.IsOperatorManaged(spec.ManagementState),
	}
	e.CheckedElsewhere = w.leaves.note(queueKey(p.syncCtx), p.log.Observed, e.Unmanaged)
	w.errs.note(queueKey(p.syncCtx), e)
	if o.Err == nil { // What has cured this key may have cured the others, whose back-off can be a quarter of an hour.
		for key := range w.errs {
			p.syncCtx.Queue().AddAfter(key, pass.Patience)
		}
	}
	wait, lasting := w.errs.lasting(r.Now)
	if lasting != nil {
		e.Err, e.Urgent = lasting, true
	}

	var foreign error
	result := p.log.End(e, w.memory, func(in plan.Intent) pass.Written {
		r.Observed, r.Others, r.Signatures = in.Observed, w.ownIn(in.Others), in.Signatures
		r.HasFailed = in.HasFailed
		for _, c := range in.Others {
			if !w.owns(c.Type) { // After a restart nothing would say that it is ours, and the next apply would remove it.
				foreign = errors.Join(foreign, fmt.Errorf("cannot set the condition %q: it is not a leaf of the policy", c.Type))
			}
		}
		outcome, err := w.controller.Policy.Engine.Merge(r)
		if err == nil {
			err = w.write(ctx, r.Stored, cached, outcome.Change)
		}
		if err == nil {
			openshift.Record(p.syncCtx.Recorder(), "controller "+w.name, w.transitions(r.Stored, outcome))
		}
		return pass.Written{Err: describe(w.name, err), Failed: err != nil, Conditions: w.applied, Next: outcome.Next}
	})
	w.memory = result.Memory
	wait = when.Sooner(wait, result.After)
	if wait > 0 {
		p.syncCtx.Queue().AddAfter(queueKey(p.syncCtx), wait)
	}
	return errors.Join(result.Err, describe(w.name, errors.Join(result.Misuse, foreign)))
}

// transitions returns those of the policy's conditions, and the report of an error if that is new.
func (p *Publisher) transitions(stored []metav1.Condition, outcome engine.Outcome) (all []merge.Transition) {
	for _, t := range outcome.Transitions {
		all = append(all, merge.Transition(t))
	}
	was, _ := conditions.Find(stored, p.controller.Report)
	report, _ := conditions.Find(outcome.Change.Set, p.controller.Report)
	if report.Status == metav1.ConditionTrue && was.Status != report.Status {
		report.Message = grammar.Unsigned(report.Message)
		all = append(all, merge.Transition{Type: p.controller.Report, From: was.Status, To: report})
	}
	return all
}

func describe(name string, err error) error {
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	return fmt.Errorf("librarygo: the conditions of %s: %w", name, err)
}

// queueKey returns the key of the sync. One that a test has called directly has none.
func queueKey(syncCtx factory.SyncContext) string {
	return cmp.Or(syncCtx.QueueKey(), factory.DefaultQueueKey)
}
