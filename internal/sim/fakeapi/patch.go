package fakeapi

import (
	"maps"
	"net/http"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/condkit/condkit/internal/sim/builtin"
)

func (a *api) patch(c *call, stored *unstructured.Unstructured) (any, error) {
	if types.PatchType(c.contentType) == types.ApplyPatchType {
		return a.apply(c, stored)
	}
	if stored == nil {
		return nil, apierrors.NewNotFound(c.resource, c.Name)
	}
	data, err := json.Marshal(stored)
	if err != nil {
		return nil, err
	}
	if data, err = patched(c, data); err != nil {
		return nil, err
	}
	return a.update(c, stored, data)
}

func patched(c *call, data []byte) ([]byte, error) {
	refuse := func(code int, err error) error {
		if err == nil {
			return nil
		}
		return apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", err.Error(), 0, false)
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

// applier is one field manager's hold on one object.
type applier struct {
	object               types.UID
	manager, subresource string
}

// apply is server-side apply without a schema and without conflicts. It sets the fields that are sent,
// and removes those that the same manager sent last time and now leaves out.
func (a *api) apply(c *call, stored *unstructured.Unstructured) (answer any, err error) {
	by := applier{"", c.query.Get("fieldManager"), c.Subresource}
	if by.manager == "" {
		return nil, c.invalid(field.Required(field.NewPath("fieldManager"), "is required for apply patch"))
	}
	var sent map[string]any
	if err := yaml.Unmarshal(c.body, &sent); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	dropNulls(sent)
	if stored == nil && c.Subresource != "" {
		return nil, apierrors.NewNotFound(c.resource, c.Name)
	}
	var live map[string]any
	if stored != nil {
		live = stored.Object
		by.object = stored.GetUID()
	}
	data, err := json.Marshal(mergeApplied("", live, a.applied[by], sent))
	if err != nil {
		return nil, err
	}
	if stored == nil {
		answer, err = a.create(c, data)
	} else {
		answer, err = a.update(c, stored, data)
	}
	if err == nil && !c.dryRun {
		by.object = answer.(*unstructured.Unstructured).GetUID()
		a.applied[by] = runtime.DeepCopyJSON(sent)
	}
	return answer, err
}

// sharedLists names the lists that several managers write, each with the field that tells its entries apart.
// Any other list is replaced whole.
var sharedLists = map[string]string{"conditions": "type", "ownerReferences": "uid", "finalizers": ""}

// mergeApplied returns the new value of the field name, or nil to remove it. It modifies no argument.
func mergeApplied(name string, live, last, sent any) any {
	switch live := live.(type) {
	case map[string]any:
		lastFields, _ := last.(map[string]any)
		sentFields, _ := sent.(map[string]any)
		merged := map[string]any{}
		maps.Copy(merged, live)
		for _, fields := range []map[string]any{lastFields, sentFields} {
			for name := range fields {
				if merged[name] = mergeApplied(name, live[name], lastFields[name], sentFields[name]); merged[name] == nil {
					delete(merged, name)
				}
			}
		}
		if len(merged) > 0 {
			return merged
		}
	case []any:
		if id, shared := sharedLists[name]; shared {
			lastEntries, _ := last.([]any)
			sentEntries, _ := sent.([]any)
			return mergeEntries(id, live, lastEntries, sentEntries)
		}
	}
	return sent
}

func mergeEntries(id string, live, last, sent []any) []any {
	idOf := func(entry any) string {
		if fields, ok := entry.(map[string]any); ok {
			entry = fields[id]
		}
		text, _ := entry.(string)
		return text
	}
	find := func(list []any, entry any) int {
		return slices.IndexFunc(list, func(other any) bool { return idOf(other) == idOf(entry) })
	}
	merged := slices.DeleteFunc(slices.Clone(live), func(entry any) bool { return find(last, entry) >= 0 && find(sent, entry) < 0 })
	for _, entry := range sent {
		if i := find(merged, entry); i >= 0 {
			merged[i] = entry
		} else {
			merged = append(merged, entry)
		}
	}
	return merged
}
