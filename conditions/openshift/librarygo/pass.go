package librarygo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/management"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/internal/write/pass"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// writeTimeout bounds the write of a sync that has itself run out of time.
const writeTimeout = 8 * time.Second

// Pass is one sync of a controller. Step and Observe are safe for concurrent use.
type Pass struct {
	publisher *Publisher
	syncCtx   factory.SyncContext

	mu  sync.Mutex
	log pass.Log
}

// Begin starts a pass. Defer its End at once.
func (p *Publisher) Begin(syncCtx factory.SyncContext) *Pass {
	started := &Pass{publisher: p, syncCtx: syncCtx}
	if p != nil {
		started.log.Vocabulary = p.policy.Vocabulary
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

// End applies the controller's conditions if they have changed, and sends an event for each transition. It asks the sync queue for
// a pass when a timer ends, or a leaf that fails is due for a retry. Defer it directly, with a pointer to the sync's named result.
//
// A failed write is joined to err, and a missing operator resource is no error. A cancelled context writes nothing,
// and neither does a sync that observes nothing while the operator is not managed.
func (p *Pass) End(ctx context.Context, err *error) {
	ending := pass.Ending{Err: ptr.Deref(err, nil)}
	if cause := recover(); cause != nil {
		defer panic(cause)
		ending.Err, ending.Panicked, err = reasons.ReconcileError.Errorf("panic: %v", cause), true, nil
	}
	if errors.Is(ending.Err, factory.SyntheticRequeueError) {
		ending.Err = nil
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	switch failure := p.end(ctx, ending); {
	case failure == nil:
	case err == nil:
		utilruntime.HandleError(failure)
	case ending.Err == nil:
		*err = failure
	default:
		*err = errors.Join(*err, failure)
	}
}

func (p *Pass) end(ctx context.Context, e pass.Ending) error {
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
	e.Err = w.outstanding(queueKey(p.syncCtx), e.Err)
	if e.Err == nil && len(p.log.Observed) == 0 && !management.IsOperatorManaged(spec.ManagementState) {
		return nil // The sync has returned early, and leaves that nobody observes would run into their deadlines.
	}
	r, cached := w.read(status)
	e.Now, e.Generation, e.Stored, e.Policy, e.Failing = r.Now, r.Generation, r.Stored, w.policy, pass.Failing{Type: w.report, Write: true}
	e.Current = slices.DeleteFunc(slices.Clone(r.Stored), func(c metav1.Condition) bool { return !w.owns(c.Type) })
	var foreign error
	result := p.log.End(e, w.memory, func(in plan.Intent) pass.Written {
		r.Observed = in.Observed
		r.Others = slices.DeleteFunc(in.Others, func(c metav1.Condition) bool {
			if !w.owns(c.Type) { // After a restart nothing would say that it is ours, and the next apply would remove it.
				foreign = errors.Join(foreign, fmt.Errorf("cannot set the condition %q: it is not a leaf of the policy", c.Type))
			}
			return !w.owns(c.Type)
		})
		outcome, err := w.engine.Merge(r)
		if err == nil {
			err = w.write(ctx, r.Stored, cached, outcome.Change)
		}
		if err == nil {
			transitions := make([]merge.Transition, len(outcome.Transitions))
			for i, t := range outcome.Transitions {
				transitions[i] = merge.Transition(t)
			}
			if was, _ := conditions.Find(r.Stored, w.report); was.Status == "" {
				if report, isNew := conditions.Find(outcome.Change.Set, w.report); isNew {
					transitions = append(transitions, merge.Transition{Type: w.report, To: report})
				}
			}
			openshift.Record(p.syncCtx.Recorder(), "controller "+w.name, transitions)
		}
		return pass.Written{Err: describe(w.name, err), Failed: err != nil, RequeueAfter: outcome.RequeueAfter, NeedsRetry: outcome.NeedsRetry}
	})
	w.memory = result.Memory
	if result.After > 0 {
		p.syncCtx.Queue().AddAfter(queueKey(p.syncCtx), result.After)
	}
	return errors.Join(result.Err, describe(w.name, errors.Join(result.Misuse, foreign)))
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
