package publish

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/jsontree"
	"github.com/condkit/condkit/internal/plan"
	"github.com/condkit/condkit/internal/send"
	"github.com/condkit/condkit/internal/simulation"
	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/merge"
)

// write is one Publish, Flush or End.
type write struct {
	*send.Write
	writer *writer
	rules  plan.Rules
	now    time.Time

	result     merge.Result
	needsRetry bool
	// removed names the conditions that a stored write has taken away.
	removed []string
	// wroteMetadata says that the object may have lost its last finalizer.
	wroteMetadata bool
}

func (p *writer) newWrite(ctx context.Context, obj client.Object) (*write, error) {
	now := time.Now()
	if p.clock != nil {
		simulation.NoteClock(ctx, p.clock)
		now = p.clock.Now()
	}
	started, err := p.sender.Start(obj, now)
	if err != nil {
		return nil, err
	}
	w := &write{Write: started, writer: p, rules: p.rules, now: now}
	w.rules.LeaveGeneration = w.rules.LeaveGeneration || plan.IsBuiltIn(w.Kind.Group)
	return w, nil
}

// status writes the status, and announces what was stored.
func (w *write) status(ctx context.Context, intentFor func(stored plan.Object) plan.Intent) (send.Sent, error) {
	sent, err := w.Status(ctx, func(stored plan.Stored) (plan.Plan, error) {
		return plan.Make(&w.rules, stored, intentFor(stored.Object))
	})
	w.result.RequeueAfter, w.needsRetry = sent.RequeueAfter, sent.NeedsRetry
	if sent.Stored {
		w.announce(ctx, &sent.Plan)
	}
	return sent, err
}

// metadata follows the status, so that an annotation never names a writer that failed. check may object to a fresh object.
func (w *write) metadata(ctx context.Context, change plan.Change, check func(client.Object) error) error {
	if change.IsEmpty() {
		return nil
	}
	w.wroteMetadata = true
	err := w.Metadata(ctx, func(stored client.Object) (jsontree.Object, error) {
		return jsontree.AsObject(change.Onto(plan.MetadataOf(stored))), check(stored)
	})
	w.result.Changed = w.Changed
	return err
}

var errEditAgain = errors.New("the status has changed under the edits")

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
				return errEditAgain
			}
			return nil
		})
		if !errors.Is(err, errEditAgain) {
			return err
		}
	}
	return fmt.Errorf("gave up after %d attempts: %w", maxEdits, errEditAgain)
}

func (w *write) describe(err error) error {
	if err == nil {
		return nil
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
