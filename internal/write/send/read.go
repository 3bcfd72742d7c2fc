package send

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/write/plan"
)

// Read reads the object from the server.
func (w *Write) Read(ctx context.Context) error {
	w.Stale = true
	return retry(ctx, w.readIfStale)
}

// readIfStale reads the object from the server, with every field that it has there.
func (w *Write) readIfStale(ctx context.Context) error {
	if !w.Stale {
		return nil
	}
	request, cancel := w.bounded(ctx)
	defer cancel()
	fresh := &unstructured.Unstructured{}
	fresh.SetGroupVersionKind(w.Kind)
	if err := w.sender.Reader.Get(request, w.Key, fresh); err != nil {
		return w.explain(ctx, err, "get", "")
	}
	if uid := w.given.GetUID(); uid != "" && fresh.GetUID() != uid {
		return goneError{fmt.Errorf("it was deleted and created again: %w", apierrors.NewNotFound(w.groupResource(), w.Key.Name))}
	}
	base := w.blank()
	if u, ok := base.(runtime.Unstructured); ok {
		u.SetUnstructuredContent(fresh.Object)
	} else if err := decode(fresh, base); err != nil {
		return fmt.Errorf("the stored object does not fit %T: %w", base, err)
	}
	w.Object, w.raw, w.Stale = base, jsontree.Without(jsontree.AsObject(fresh.Object["status"])), false
	return nil
}

// decode goes through JSON, as the client does. apimachinery's converter panics on an unexported field.
func decode(from *unstructured.Unstructured, into client.Object) error {
	data, err := from.MarshalJSON()
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// blank returns an object to decode an answer into. A filled one would keep the fields that the answer lacks.
func (w *Write) blank() client.Object {
	obj := plan.Blank(w.given)
	obj.GetObjectKind().SetGroupVersionKind(w.Kind)
	return obj
}
