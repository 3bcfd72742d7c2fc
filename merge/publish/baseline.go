package publish

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/internal/write/send"
)

// baseline is the state that the reconciler's changes count from.
type baseline struct {
	plan.Object
	// stale means that the pass has missed a write, so that it may have to be repeated.
	stale bool
	// lenient means that a value which is already as the pass wants it may be the Publisher's own
	// earlier write, or one that the pass has only read. It is then no conflict.
	lenient bool
}

// baseline returns the object as it was at the version that the reconciler holds, or as close to that as can be known.
func (p *run) baseline(ctx context.Context, w *write) (baseline, error) {
	begun, version := p.begun.GetResourceVersion(), p.obj.GetResourceVersion()
	switch {
	case version == "":
		return baseline{}, errors.New("the object has no resourceVersion; begin the pass with one that was read")
	case version == begun && p.behind && plan.TakesBack(p.first, p.begun, p.obj):
		// Reading the cache again would look the same as taking back what was flushed.
		return baseline{}, plan.ErrOutOfDate
	case version == begun && !p.beganStale:
		return baseline{Object: p.begun}, nil
	}
	if err := w.Read(ctx); err != nil {
		return baseline{}, err
	}
	// A fake client gives a recreated object no UID, and starts its versions again.
	if version == w.Object.GetResourceVersion() {
		return baseline{Object: w.Object, stale: p.beganStale && version != begun}, nil
	}

	b := baseline{Object: p.begun, stale: true, lenient: true}
	if version != begun {
		if exact := w.ReadVersion(ctx, version); exact != nil {
			b = baseline{Object: exact, stale: true}
		} else if send.IsOlder(version, begun) {
			return baseline{}, plan.ErrOutOfDate
		}
	}
	// What has to be cleaned up may be noted in just the write that the pass has not seen.
	removesFinalizer := len(p.obj.GetFinalizers()) < len(b.GetFinalizers())
	if p.missesOwnWrite(w) && (p.flushing || p.refusedVersion == version || removesFinalizer) {
		p.refusedVersion = version
		return baseline{}, plan.ErrOutOfDate
	}
	return b, nil
}

// missesOwnWrite reports whether the reconciler holds a version that was older than the Publisher's
// last write when it was read.
func (p *run) missesOwnWrite(w *write) bool {
	if p.obj.GetResourceVersion() == p.begun.GetResourceVersion() {
		return p.beganStale
	}
	return p.writer.sender.HasWrittenSince(w.ID, p.obj)
}

// views returns what tells a field that the pass has removed from one that the cache has stripped.
func (p *run) views(ctx context.Context) *plan.Views {
	return &plan.Views{First: p.first, Cached: func() plan.Object {
		cached := plan.Blank(p.obj)
		cached.GetObjectKind().SetGroupVersionKind(p.obj.GetObjectKind().GroupVersionKind())
		err := p.writer.sender.Client.Get(ctx, client.ObjectKeyFromObject(p.obj), cached)
		if err != nil || send.IsOlder(cached.GetResourceVersion(), p.obj.GetResourceVersion()) {
			return nil
		}
		return cached
	}}
}
