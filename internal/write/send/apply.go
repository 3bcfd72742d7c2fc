package send

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// canApply reports whether server-side apply can write the plan. On a list that is not a map, it would erase other writers' entries.
func (w *Write) canApply(p *attempt) bool {
	setsUndeclared := slices.ContainsFunc(slices.Collect(maps.Keys(p.Merged)), func(t string) bool { return p.Rules.Top.Declared(t) == nil })
	if !w.sender.Apply || !p.onlyMerged || setsUndeclared || w.refusal.needsWholeStatus {
		return false
	}
	raisesGeneration := slices.ContainsFunc(p.operations, func(o operation) bool { return o.Path == generationPath })
	if raisesGeneration && !p.Rules.OwnsGeneration() {
		return false
	}
	w.facts.noteListType(w.given)
	return w.facts.isMapList.Load() || !slices.ContainsFunc(jsontree.Conditions(p.After), p.isForeignEntry)
}

func (p *attempt) isForeignEntry(entry any) bool {
	return p.Rules.Top.Declared(jsontree.TypeOf(entry)) == nil
}

// noteListType looks for managedFields that own single conditions, which only a list with +listType=map has.
func (k *kindMemory) noteListType(obj client.Object) {
	for _, entry := range obj.GetManagedFields() {
		var owned struct {
			Status struct {
				Conditions map[string]json.RawMessage `json:"f:conditions"`
			} `json:"f:status"`
		}
		data, _ := json.Marshal(entry.FieldsV1) // It holds JSON, or gives null.
		if json.Unmarshal(data, &owned) == nil && len(owned.Status.Conditions) > 0 {
			k.isMapList.Store(true)
		}
	}
}

// applyBody returns the policy's part of the new status.
func applyBody(p *attempt, kind schema.GroupVersionKind, obj client.Object) object {
	status := object{"conditions": slices.DeleteFunc(slices.Clone(jsontree.Conditions(p.After)), p.isForeignEntry)}
	if p.Rules.OwnsGeneration() {
		status = jsontree.With(status, "observedGeneration", p.After["observedGeneration"])
	}
	return object{
		"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind,
		"metadata": object{"name": obj.GetName(), "namespace": obj.GetNamespace(), "resourceVersion": obj.GetResourceVersion()},
		"status":   status,
	}
}
