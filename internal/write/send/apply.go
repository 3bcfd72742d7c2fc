package send

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// wantsApply reports whether the plan changes only what server-side apply is for: the policy's part of the status.
func (w *Write) wantsApply(p *attempt) bool {
	setsUndeclared := slices.ContainsFunc(slices.Collect(maps.Keys(p.Merged)), p.isUndeclared)
	raisesGeneration := slices.ContainsFunc(p.operations, func(o operation) bool { return o.Path == generationPath })
	return w.sender.Apply && p.onlyMerged && !setsUndeclared && !w.refusal.needsWholeStatus &&
		(!raisesGeneration || p.Rules.OwnsGeneration())
}

// canApply reports whether an apply would lose nothing. It removes all else that its manager has applied
// before, as an earlier release may have. On a list that is not a map it erases other writers' entries too.
func (w *Write) canApply(p *attempt) bool {
	isMapList := false
	for _, entry := range w.Object.GetManagedFields() {
		var owned struct {
			Status map[string]map[string]json.RawMessage `json:"f:status"`
		}
		data, _ := json.Marshal(entry.FieldsV1) // It holds JSON, or gives null.
		_ = json.Unmarshal(data, &owned)        // Each of its values is an object.
		isMapList = isMapList || len(owned.Status["f:conditions"]) > 0
		if entry.Manager == w.sender.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply &&
			p.leavesOut(owned.Status) {
			return false
		}
	}
	return isMapList || !slices.ContainsFunc(jsontree.Conditions(p.After), p.isForeignEntry)
}

// leavesOut reports whether a set of managed fields has any that the body of an apply lacks.
func (p *attempt) leavesOut(owned map[string]map[string]json.RawMessage) bool {
	for key := range owned["f:conditions"] {
		var entry object
		if json.Unmarshal([]byte(strings.TrimPrefix(key, "k:")), &entry) == nil && p.isForeignEntry(entry) {
			return true
		}
	}
	delete(owned, ".")
	delete(owned, "f:conditions")
	if p.Rules.OwnsGeneration() {
		delete(owned, "f:observedGeneration")
	}
	return len(owned) > 0
}

func (p *attempt) isUndeclared(conditionType string) bool {
	return p.Rules.Top.Declared(conditionType) == nil
}
func (p *attempt) isForeignEntry(entry any) bool { return p.isUndeclared(jsontree.TypeOf(entry)) }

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
