package publish

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxOperations is far below the API server's limit of 10,000 in one JSON patch.
const maxOperations = 500

// errReadFirst says that the caller's object does not show enough for a safe write.
var errReadFirst = errors.New("the status must be read afresh")

// send writes the plan, with the weakest guard that still loses nothing.
func (w *write) send(ctx context.Context, p *plan) error {
	version := w.base.GetResourceVersion()
	// This gives a real conflict where a test would give "invalid", and stops a write to a recreated object too.
	lock := []operation{{Op: "replace", Path: "/metadata/resourceVersion", Value: version}}
	// A status that looks empty may have been cleared by the caller, and would be replaced.
	if isEmpty(p.before) && w.raw == nil && !neverHadStatus(w.given) {
		return errReadFirst
	}
	if w.canApply(p) {
		err := w.patchStatus(ctx, types.ApplyPatchType, w.applyBody(p), client.ForceOwnership)
		if err == nil || !strings.Contains(err.Error(), "field not declared in schema") {
			return err
		}
	}
	switch guards, enough := w.guards(p); {
	case enough:
		return w.patchStatus(ctx, types.JSONPatchType, append(guards, p.operations...))
	case w.raw != nil:
		status := w.refusal.repaired(asObject(difference{p.before, p.after}.onto(*w.raw)), w.facts.maxMessage(topLevel), w.now)
		return w.patchStatus(ctx, types.JSONPatchType, append(lock, operation{Op: "add", Path: statusPath, Value: status}))
	case isEmpty(p.before):
		// Only a merge patch works whether or not the server has a status yet.
		return w.patchStatus(ctx, types.MergePatchType, object{"metadata": object{"resourceVersion": version}, "status": p.after})
	case p.moved || len(p.operations)+len(p.assumptions) > maxOperations:
		return errReadFirst
	default:
		return w.patchStatus(ctx, types.JSONPatchType, slices.Concat(lock, p.assumptions, p.operations))
	}
}

// neverHadStatus goes by managedFields, which some caches strip.
func neverHadStatus(obj client.Object) bool {
	managers := obj.GetManagedFields()
	return len(managers) > 0 && !slices.ContainsFunc(managers, func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "status" })
}

func (w *write) patchStatus(ctx context.Context, kind types.PatchType, body any, options ...client.SubResourcePatchOption) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if w.options.FieldManager != "" {
		options = append(options, client.FieldOwner(w.options.FieldManager))
	}
	ctx, cancel := w.bounded(ctx)
	defer cancel()
	answer := w.blank()
	if err := w.client.Status().Patch(ctx, answer, client.RawPatch(kind, data), options...); err != nil {
		return err
	}
	w.base, w.raw = answer, nil
	return nil
}

// guards returns tests of just what the merge read and what the patch replaces, so that
// writers of other conditions do not conflict. It also says whether such tests are enough.
func (w *write) guards(p *plan) (tests []operation, enough bool) {
	before, after := conditionsIn(p.before), conditionsIn(p.after)
	if !p.onlyOwnConditions || len(before) == 0 || w.base.GetUID() == "" || w.refusal.needsWholeStatus {
		return nil, false
	}
	tests = append(tests, test("/metadata/uid", w.base.GetUID())) // On /status, the server checks it no other way.
	if old := p.before["observedGeneration"]; !reflect.DeepEqual(old, p.after["observedGeneration"]) {
		if isEmpty(old) {
			return nil, false
		}
		tests = append(tests, test(generationPath, old))
	}

	read := map[string]bool{}
	maps.Copy(read, w.top.read)
	for _, c := range slices.Concat(w.observed, w.others) {
		read[c.Type] = true
	}
	stored := before
	if w.raw != nil && len(conditionsIn(*w.raw)) == len(before) {
		stored = conditionsIn(*w.raw)
	}
	absent := maps.Clone(read)
	for _, entry := range before {
		delete(absent, typeOf(entry))
	}
	// To know that a type is still absent, all the types and their number must be the same.
	wholeList := len(absent) > 0 || len(after) > len(before)
	for i, entry := range stored {
		var fields []string
		if read[typeOf(entry)] || !reflect.DeepEqual(before[i], after[i]) {
			fields = standardFields
		} else if wholeList {
			fields = []string{"type"}
		}
		for _, field := range fields {
			if value := asObject(entry)[field]; !isEmpty(value) {
				tests = append(tests, test(conditionsPath+"/"+strconv.Itoa(i)+"/"+field, value))
			}
		}
	}
	if wholeList {
		tests = append(tests, lengthIs(conditionsPath, len(before))...)
	}
	return tests, len(tests)+len(p.operations) <= 10*maxOperations
}

// canApply reports whether server-side apply can write the plan. On a list that is not a map, it would erase other writers' entries.
func (w *write) canApply(p *plan) bool {
	if !w.options.ServerSideApply || !p.onlyOwnConditions || len(w.others) > 0 || w.refusal.needsWholeStatus {
		return false
	}
	raisesGeneration := slices.ContainsFunc(p.operations, func(o operation) bool { return o.Path == generationPath })
	if raisesGeneration && !w.ownsGeneration() {
		return false
	}
	w.noteListType(w.given)
	return w.facts.isMapList.Load() || !slices.ContainsFunc(conditionsIn(p.after), w.isForeignEntry)
}

func (w *write) isForeignEntry(entry any) bool { return w.top.own[typeOf(entry)].Type == nil }

// noteListType looks for managedFields that own single conditions, which only a list with +listType=map has.
func (w *write) noteListType(obj client.Object) {
	for _, entry := range obj.GetManagedFields() {
		var owned struct {
			Status struct {
				Conditions map[string]json.RawMessage `json:"f:conditions"`
			} `json:"f:status"`
		}
		data, _ := json.Marshal(entry.FieldsV1) // It holds JSON, or gives null.
		if json.Unmarshal(data, &owned) == nil && len(owned.Status.Conditions) > 0 {
			w.facts.isMapList.Store(true)
		}
	}
}

// applyBody returns the policy's part of the new status.
func (w *write) applyBody(p *plan) object {
	status := object{"conditions": slices.DeleteFunc(slices.Clone(conditionsIn(p.after)), w.isForeignEntry)}
	if w.ownsGeneration() {
		status = with(status, "observedGeneration", p.after["observedGeneration"])
	}
	return object{
		"apiVersion": w.kind.GroupVersion().String(), "kind": w.kind.Kind,
		"metadata": object{"name": w.key.Name, "namespace": w.key.Namespace, "resourceVersion": w.base.GetResourceVersion()},
		"status":   status,
	}
}
