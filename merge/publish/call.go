package publish

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/merge"
)

const (
	maxAttempts = 12
	firstPause  = 5 * time.Millisecond
	maxPause    = 400 * time.Millisecond
	// maxServerPause caps what a Retry-After can ask for; the work queue is better at long waits.
	maxServerPause = 2 * time.Second
)

// call is one Publish, across its attempts.
type call[T client.Object] struct {
	*Publisher[T]
	kind       schema.GroupVersionKind
	key        types.NamespacedName
	uid        types.UID
	generation int64 // fixed before any retry
	observed   []metav1.Condition
	edits      []func(T)

	// base is the newest known state. raw is the same with the fields that T drops, if it was read so.
	base T
	raw  object
	// stale means that base must be read afresh.
	stale bool
	// unsure is a status write that may have been stored, though no answer said so.
	unsure *plan
	// owing is a stored status write whose labels and annotations are still to be sent.
	owing *plan
	// refused is the resourceVersion at which an exact patch failed a test.
	refused string
	result  merge.Result
}

func (c *call[T]) name() string {
	if c.key.Namespace == "" {
		return c.key.Name
	}
	return c.key.String()
}

func (c *call[T]) run(ctx context.Context) error {
	c.stale = c.base.GetResourceVersion() == "" || c.recent.outdates(c.base)
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, min(2*pause, maxPause) {
		err := c.attempt(ctx)
		var again retryError
		if !errors.As(err, &again) {
			return err
		}
		if attempt == maxAttempts {
			return fmt.Errorf("gave up after %d attempts: %w", attempt, again.error)
		}
		c.stale = c.stale || !apierrors.IsTooManyRequests(again.error)
		asked, _ := apierrors.SuggestsClientDelay(again.error)
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w, after: %v", ctx.Err(), again.error) //nolint:errorlint // the context is the cause
		case <-time.After(wait.Jitter(max(pause, min(time.Duration(asked)*time.Second, maxServerPause)), 1)):
		}
	}
}

func (c *call[T]) attempt(ctx context.Context) error {
	if c.stale {
		if err := c.refresh(ctx); err != nil {
			return err
		}
		c.catchUp(ctx)
	}
	if c.owing == nil {
		p, err := c.plan()
		if err != nil {
			return err
		}
		c.result.RequeueAfter = p.result.RequeueAfter
		if len(p.changes) > 0 {
			again, err := c.write(ctx, p)
			if err != nil {
				return err
			}
			if again {
				return c.attempt(ctx)
			}
		}
		c.owing = p
	}
	return c.writeMetadata(ctx, c.owing.metadata)
}

// write stores p's status, unless it turns out that c.base did not show enough: then the attempt must start again.
func (c *call[T]) write(ctx context.Context, p *plan) (again bool, err error) {
	// A first status replaces any that is there, so do not take the word of a caller who may have cleared it.
	if c.raw == nil && isEmpty(p.before) && slices.ContainsFunc(c.base.GetManagedFields(),
		func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "status" }) {
		c.stale = true
		return true, nil
	}
	// Edits that found nothing to do leave the write unlocked, so they may have looked at stale fields.
	idle := len(c.edits) > 0 && !c.result.Changed && len(p.metadata) == 0 && c.ownConditionsOnly(p)
	expected := without(asObject(p.after), "conditions")
	if err := c.writeStatus(ctx, p); err != nil {
		return false, err
	}
	return idle && !reflect.DeepEqual(expected, without(asObject(p.after), "conditions")), nil
}

// catchUp compares a fresh base with the writes of earlier attempts.
func (c *call[T]) catchUp(ctx context.Context) {
	if c.unsure == nil && c.owing == nil {
		return
	}
	fresh, _ := toObject(c.base)
	if c.unsure != nil && c.unsure.storedIn(c.base, fresh["status"]) {
		c.owing = c.unsure
		c.stored(ctx, c.unsure, nil)
	}
	// If someone has written status since, or none was written, the edits must decide again.
	if c.owing != nil && (len(c.owing.changes) == 0 || !reflect.DeepEqual(fresh["status"], c.owing.after)) {
		c.owing = nil
	}
}

// refresh reads the object from the server, with every field that it has there.
func (c *call[T]) refresh(ctx context.Context) error {
	fresh := &unstructured.Unstructured{}
	fresh.SetGroupVersionKind(c.kind)
	err := c.options.Reader.Get(ctx, c.key, fresh)
	switch {
	case apierrors.IsNotFound(err):
		return goneError{err}
	case err != nil:
		return c.explain(ctx, err, "get", "")
	case c.uid != "" && fresh.GetUID() != c.uid:
		return goneError{fmt.Errorf("it was deleted and created again: %w", apierrors.NewNotFound(c.groupResource(), c.key.Name))}
	}
	base := c.blank()
	if u, ok := any(base).(runtime.Unstructured); ok {
		u.SetUnstructuredContent(fresh.Object)
	} else if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fresh.Object, base); err != nil {
		return fmt.Errorf("the stored object does not fit %T: %w", base, err)
	}
	c.base, c.raw, c.stale = base, fresh.Object, false
	return nil
}

// blank returns an object to decode an answer into. A filled one would keep the fields that the answer lacks.
func (c *call[T]) blank() T {
	obj := reflect.New(reflect.TypeOf(c.base).Elem()).Interface().(T)
	obj.GetObjectKind().SetGroupVersionKind(c.kind)
	obj.SetNamespace(c.key.Namespace)
	obj.SetName(c.key.Name)
	return obj
}
