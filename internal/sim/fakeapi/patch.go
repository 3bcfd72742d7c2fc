package fakeapi

import (
	"errors"
	"fmt"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/sim/builtin"
)

func (a *api) patch(c *call, stored *unstructured.Unstructured) (any, error) {
	switch {
	case types.PatchType(c.contentType) == types.StrategicMergePatchType && !builtin.Has(c.kind):
		return nil, genericRefusal(http.StatusUnsupportedMediaType, "")
	case stored == nil && (!c.isApply() || c.Subresource != ""):
		return nil, c.notFound()
	case c.isApply():
		return a.apply(c, stored)
	}
	data, err := patched(c, inVersion(stored, c.kind))
	if err != nil {
		return nil, err
	}
	return a.update(c, stored, data)
}

// patched returns obj as JSON, after a patch of any type but apply.
func patched(c *call, obj any) (data []byte, err error) {
	// This version of json-patch panics on some malformed patches, such as a test without a value.
	defer func() {
		if cause := recover(); cause != nil {
			err = serverError(fmt.Sprint("the patch cannot be applied: ", cause))
		}
	}()
	data, err = json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	refuse := func(code int, err error) error {
		if err == nil {
			return nil
		}
		return genericRefusal(code, err.Error())
	}
	switch types.PatchType(c.contentType) {
	case types.MergePatchType:
		data, err := jsonpatch.MergePatch(data, c.body)
		return data, refuse(http.StatusBadRequest, err)
	case types.JSONPatchType:
		patch, err := jsonpatch.DecodePatch(c.body)
		if err != nil {
			return nil, refuse(http.StatusBadRequest, err)
		}
		data, err = patch.Apply(data)
		return data, refuse(http.StatusUnprocessableEntity, err)
	}
	// Only built-in kinds take a strategic merge patch.
	typed, err := builtin.Scheme().New(c.kind)
	if err != nil {
		return nil, refuse(http.StatusUnsupportedMediaType, err)
	}
	data, err = strategicpatch.StrategicMergePatch(data, c.body, typed)
	return data, refuse(http.StatusBadRequest, err)
}

// apply is server-side apply. stored is nil if the object does not exist yet.
func (a *api) apply(c *call, stored *unstructured.Unstructured) (any, error) {
	sent, err := appliedBy(c)
	if err != nil {
		return nil, err
	}
	live := blank(c.kind)
	if stored != nil {
		live = inVersion(stored, c.kind)
	} else if sent.GetUID() != "" {
		err := fmt.Errorf("the UID in the request is %s, and the object does not exist", sent.GetUID())
		return nil, apierrors.NewConflict(c.resource, c.Name, err)
	}
	merged, err := a.manage(c, live, func(m *managedfields.FieldManager, live runtime.Object) (runtime.Object, error) {
		return m.Apply(live, sent, c.manager(), c.query.Get("force") == "true")
	})
	if isRefusal(err) {
		return nil, err
	}
	if err != nil { // such as a field that the schema lacks
		return nil, serverError(err.Error())
	}
	if stored == nil {
		merged.SetResourceVersion("")
	}
	data, err := json.Marshal(merged)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return a.create(c, data)
	}
	return a.update(c, stored, data)
}

// appliedBy returns the part of an applied object that the call's subresource takes.
func appliedBy(c *call) (*unstructured.Unstructured, error) {
	if c.query.Get("fieldManager") == "" {
		return nil, c.invalid(field.Required(field.NewPath("fieldManager"), "is required for apply patch"))
	}
	sent := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(c.body, &sent.Object); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	dropNulls(sent.Object)
	if c.Subresource == "" {
		delete(sent.Object, "status")
		return sent, nil
	}
	part, metadata := object{}, object{}
	copyFields(part, sent.Object, "apiVersion", "kind", "status")
	copyFields(metadata, metadataOf(sent), "name", "namespace", "uid", "resourceVersion", "managedFields")
	copyFields(metadata, metadataOf(sent), builtin.MetadataInStatus(c.kind)...)
	return &unstructured.Unstructured{Object: jsontree.With(part, "metadata", metadata)}, nil
}

// isRefusal reports whether err is an answer of the API server.
func isRefusal(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status)
}
