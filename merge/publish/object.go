package publish

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/access"
)

// blank returns an object to decode an answer into. A filled one would keep the fields that the answer lacks.
func (w *write) blank() client.Object {
	obj := blankLike(w.given)
	obj.GetObjectKind().SetGroupVersionKind(w.kind)
	return obj
}

func blankLike(obj client.Object) client.Object {
	blank := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
	blank.SetNamespace(obj.GetNamespace())
	blank.SetName(obj.GetName())
	return blank
}

// copyOf turns the panic of an Unstructured that holds other than JSON values into an error.
func copyOf(obj client.Object) (duplicate client.Object, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("copying the object: %v", cause)
		}
	}()
	return obj.DeepCopyObject().(client.Object), nil
}

// snapshot copies the parts of obj that a write looks at. Its cost does not depend on the spec.
func snapshot(obj client.Object) (client.Object, error) {
	s := blankLike(obj)
	s.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	s.SetUID(obj.GetUID())
	s.SetResourceVersion(obj.GetResourceVersion())
	s.SetGeneration(obj.GetGeneration())
	setMetadata(s, obj)
	access.SetStatus(s, access.Status(obj))
	return copyOf(s)
}

func setMetadata(to, from client.Object) {
	to.SetLabels(from.GetLabels())
	to.SetAnnotations(from.GetAnnotations())
	to.SetFinalizers(from.GetFinalizers())
}

func hasSameMetadata(a, b client.Object) bool {
	return maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		slices.Equal(a.GetFinalizers(), b.GetFinalizers())
}

// metadataOf returns the labels, annotations and finalizers of obj as JSON.
func metadataOf(obj client.Object) object {
	u := &unstructured.Unstructured{}
	setMetadata(u, obj)
	metadata := object{"labels": object{}, "annotations": object{}, "finalizers": []any{}}
	maps.Copy(metadata, asObject(u.Object["metadata"]))
	return metadata
}

func metadataPatch(current, wanted object, version string) (client.Patch, error) {
	from := &unstructured.Unstructured{Object: object{"metadata": with(current, "resourceVersion", version)}}
	to := &unstructured.Unstructured{Object: object{"metadata": with(wanted, "resourceVersion", version)}}
	patch := client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{})
	data, err := patch.Data(to)
	return client.RawPatch(patch.Type(), data), err
}

// toJSON goes through the encoding, so that an Unstructured's 1.0 and 1 compare as the server sees them.
// It drops the nulls that unset Go fields encode to, since few schemas allow them.
func toJSON(v any) (content object, err error) {
	data, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(data, &content)
	}
	if err != nil {
		return nil, fmt.Errorf("encoding %T: %w", v, err)
	}
	dropNulls(content)
	return content, nil
}

func statusOf(obj client.Object) (object, error) { return toJSON(access.Status(obj)) }

// copyTo gives the caller's object what is stored.
func (w *write) copyTo(obj client.Object) {
	if w.base == obj {
		return
	}
	// With the stored resourceVersion or generation, the caller could claim a spec that it has not reconciled.
	newerSpec := w.base.GetGeneration() > obj.GetGeneration()
	onlySnapshot := w.inPass && w.base.GetResourceVersion() == obj.GetResourceVersion()
	if newerSpec || onlySnapshot {
		access.SetStatus(obj, access.Status(w.base))
		return
	}
	w.base.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	if w.inPass && obj.GetGeneration() > 0 {
		// The stored spec is the same, and the reconciler may have filled in defaults.
		access.CopySpec(w.base, obj)
	}
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(w.base).Elem())
}
