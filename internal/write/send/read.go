package send

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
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
	fresh := &unstructured.Unstructured{}
	fresh.SetGroupVersionKind(w.Kind)
	if err := w.sender.Reader.Get(ctx, w.Key, fresh); err != nil {
		return w.explain(ctx, err, "get", "")
	}
	if uid := w.given.GetUID(); uid != "" && fresh.GetUID() != uid {
		return goneError{fmt.Errorf("it was deleted and created again: %w", apierrors.NewNotFound(w.groupResource(), w.Key.Name))}
	}
	base, err := w.decode(fresh)
	if err != nil {
		return fmt.Errorf("the stored object does not fit %T: %w", base, err)
	}
	w.Object, w.raw, w.Stale = base, jsontree.Without(jsontree.AsObject(fresh.Object["status"])), false
	return nil
}

// ReadVersion returns the object as it was at a resourceVersion. The server keeps those for some
// minutes, and gives them only to a list. The result is nil if it cannot be had.
func (w *Write) ReadVersion(ctx context.Context, version string) client.Object {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(w.Kind.GroupVersion().WithKind(w.Kind.Kind + "List"))
	err := w.sender.Reader.List(ctx, list, &client.ListOptions{
		Namespace: w.Key.Namespace, FieldSelector: fields.OneTermEqualSelector("metadata.name", w.Key.Name),
		Raw: &metav1.ListOptions{ResourceVersion: version, ResourceVersionMatch: metav1.ResourceVersionMatchExact},
	})
	if err != nil || len(list.Items) != 1 || list.Items[0].GetResourceVersion() != version {
		return nil
	}
	obj, err := w.decode(&list.Items[0])
	if err != nil {
		return nil
	}
	return obj
}

// decode goes through JSON, as the client does. apimachinery's converter panics on an unexported field.
func (w *Write) decode(from *unstructured.Unstructured) (client.Object, error) {
	into := w.blank()
	data, err := from.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	return into, err
}

// blank returns an object to decode an answer into. A filled one would keep the fields that the answer lacks.
func (w *Write) blank() client.Object {
	obj := plan.Blank(w.given)
	obj.GetObjectKind().SetGroupVersionKind(w.Kind)
	return obj
}
