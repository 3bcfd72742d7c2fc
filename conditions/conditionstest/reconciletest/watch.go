package reconciletest

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/condkit/condkit/internal/sim/fakeapi"
)

// This file plays a controller's watches: others change the cluster, and some of those changes wake the reconciler.

// edit lets change act on the cluster, and runs the passes that follow from it at once.
func (c *controller) edit(change func()) {
	change()
	c.noteEdits()
	c.streak = 0
	c.drain()
}

func (c *controller) playOthers() {
	if play := c.setup.OtherControllers; play != nil {
		c.abort("Setup.OtherControllers", client.IgnoreNotFound(play(context.WithoutCancel(c.ctx), c.others)))
		c.noteEdits()
	}
}

// noteEdits wakes the reconciler if others have changed anything.
func (c *controller) noteEdits() {
	changes := c.server.TakeChanges()
	if slices.ContainsFunc(changes, c.wakes) {
		c.queue.Add(c.queue.request)
	}
	if len(changes) > 0 {
		c.onEdit()
	}
}

// wakes reports whether a change gets past the predicates. Every other object is taken to be watched.
func (c *controller) wakes(change fakeapi.Change) bool {
	if len(c.setup.Predicates) == 0 || !Request(change.Request).concerns(c.object) {
		return true
	}
	all := predicate.And(c.setup.Predicates...)
	switch {
	case change.Before == nil:
		return all.Create(event.CreateEvent{Object: c.kinds.Typed(change.After)})
	case change.After == nil:
		return all.Delete(event.DeleteEvent{Object: c.kinds.Typed(change.Before)})
	default:
		before, after := c.kinds.Typed(change.Before), c.kinds.Typed(change.After)
		return all.Update(event.UpdateEvent{ObjectOld: before, ObjectNew: after})
	}
}
