package publish

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/internal/sim/simulation"
	"github.com/condkit/condkit/internal/write/pass"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/internal/write/send"
	"github.com/condkit/condkit/merge"
)

// write is one Publish, Flush or End.
type write struct {
	send.Write
	writer *writer
	rules  *plan.Rules
	clock  clock.PassiveClock
	now    time.Time

	isBuiltIn bool

	result merge.Result
	next   engine.Next
	// removed names the conditions that a stored write has taken away.
	removed []string
	// wroteMetadata says that the object may have lost its last finalizer, and isGone that it no longer exists.
	wroteMetadata, isGone bool
	// remembers says that something may be held for the object, which Forget must be able to find.
	remembers bool
}

func (p *writer) newWrite(ctx context.Context, obj client.Object) (*write, error) {
	c := simulation.Clock(ctx, p.clock)
	now := c.Now()
	started, err := p.sender.Start(obj, now)
	if err != nil {
		return nil, err
	}
	w := &write{
		Write: started, writer: p, rules: &p.rules, clock: c, now: now, isBuiltIn: valid.IsBuiltIn(started.Kind.Group),
	}
	if w.isBuiltIn { // There status.observedGeneration belongs to Kubernetes' own controllers.
		w.rules = ptr.To(p.rules)
		w.rules.LeaveGeneration = true
	}
	return w, nil
}

// finish remembers what the write has learned, and under which keys, or forgets an object that is gone.
func (w *write) finish() {
	w.Finish()
	if !w.remembers && !w.isGone {
		return
	}
	keys := []engine.Key{w.ID}
	if w.writer.options.Nested != nil || w.rules.ControllerName != "" {
		keys = plan.NestedKeys(w.Object)
	}
	if w.isGone {
		w.writer.free(keys)
		return
	}
	w.writer.keys.Update(w.Key, w.now, func(all *[]engine.Key) bool {
		// An unstructured object of another kind may have the same name.
		*all = append(slices.DeleteFunc(*all, func(k engine.Key) bool { return k.Kind == w.ID.Kind }), keys...)
		return true
	})
}

// status writes the status, and announces what was stored.
func (w *write) status(ctx context.Context, intentFor func(stored plan.Object) plan.Intent) (send.Sent, error) {
	sent, err := w.Status(ctx, func(stored plan.Stored) (plan.Plan, error) {
		return plan.Make(w.rules, stored, intentFor(stored.Object))
	})
	w.remembers = w.remembers || sent.Remembers || sent.After != nil
	w.next.Add(sent.Next)
	w.next.Delayed, w.result.RequeueAfter = sent.Delayed, w.next.RequeueAfter
	if sent.Stored {
		w.announce(ctx, &sent.Plan)
	}
	return sent, err
}

// metadata follows the status, so that an annotation never names a writer that failed.
// check may object to a fresh object.
func (w *write) metadata(ctx context.Context, change plan.Change, check func(client.Object) error) error {
	if change.IsEmpty() {
		return nil
	}
	w.wroteMetadata = true
	err := w.Metadata(ctx, func(stored client.Object) (jsontree.Object, error) {
		if err := check(stored); err != nil {
			return nil, err
		}
		return change.OntoMetadata(stored)
	})
	w.result.Changed = w.Changed
	return err
}

// store writes an intent that was decided once, whatever is stored by now.
func (w *write) store(ctx context.Context, intent plan.Intent) pass.Written {
	sent, err := w.status(ctx, func(plan.Object) plan.Intent { return intent })
	switch {
	case send.IsRefused(err): // A status that can never be stored must not keep the object from going.
		sent.Metadata = sent.Metadata.OnlyLifecycle()
	case err != nil:
		return w.written(err)
	case sent.SawStored && !sent.Metadata.IsEmpty():
		sent.Metadata = sent.Metadata.Over(w.Object)
	}
	metadataErr := w.metadata(ctx, sent.Metadata, func(client.Object) error { return nil })
	written := w.written(pass.Join(err, metadataErr))
	written.Refused, written.Failed = err != nil, send.IsGone(metadataErr)
	return written
}

func (w *write) written(err error) pass.Written {
	stored := plan.ConditionsOf(w.Object).List
	return pass.Written{Err: w.describe(err), Failed: err != nil, Conditions: stored, Next: w.next}
}

// maxEdits bounds how often edits run again because the status has changed under them.
const maxEdits = 12

// publish writes an intent together with the changes that edit, which may be nil, makes to what is stored.
func (w *write) publish(ctx context.Context, intent plan.Intent, edit func(plan.Object)) error {
	for range maxEdits {
		sent, err := w.status(ctx, func(stored plan.Object) plan.Intent {
			if edit != nil {
				intent.Rest = plan.Edit(stored, edit)
			}
			return intent
		})
		if err != nil || edit == nil {
			return err
		}
		// Edits that found nothing to do may have looked at stale fields.
		if sent.Unlocked && sent.MissedOtherFields(w.Object) {
			continue
		}
		// An annotation may name the last writer of the status, so edits decide again if there was a later one.
		written := access.Status(w.Object)
		err = w.metadata(ctx, sent.Metadata, func(stored client.Object) error {
			if !reflect.DeepEqual(written, access.Status(stored)) {
				return plan.ErrOutOfDate
			}
			return nil
		})
		if !errors.Is(err, plan.ErrOutOfDate) {
			return err
		}
	}
	return fmt.Errorf("gave up after %d attempts: %w", maxEdits, plan.ErrOutOfDate)
}

func (w *write) describe(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, plan.ErrOutOfDate) {
		err = outOfDate{w.Conflict(err)}
	}
	return fmt.Errorf("publish: %s %s: %w", w.Kind.Kind, text.Qualified(w.Key.Namespace, w.Key.Name), err)
}

// copyTo gives the caller's object what is stored.
func (w *write) copyTo(obj client.Object, inPass bool) {
	if w.Object == obj {
		return
	}
	// With the stored resourceVersion or generation, the caller could claim a spec that it has not reconciled.
	newerSpec := w.Object.GetGeneration() > obj.GetGeneration()
	onlySnapshot := inPass && w.Object.GetResourceVersion() == obj.GetResourceVersion()
	if newerSpec || onlySnapshot {
		access.SetStatus(obj, access.Status(w.Object))
		return
	}
	w.Object.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	if inPass && obj.GetGeneration() > 0 {
		// The stored spec is the same, and the reconciler may have filled in defaults.
		access.CopySpec(w.Object, obj)
	}
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(w.Object).Elem())
}

// outOfDate is the API server's Conflict to a caller, and plan.ErrOutOfDate to the pass.
type outOfDate struct{ error }

func (e outOfDate) Unwrap() error        { return e.error }
func (e outOfDate) Is(target error) bool { return target == plan.ErrOutOfDate }
