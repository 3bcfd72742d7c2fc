package send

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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/jsontree"
	"github.com/condkit/condkit/internal/plan"
)

// maxOperations is far below the API server's limit of 10,000 in one JSON patch.
const maxOperations = 500

// errReadFirst says that the caller's object does not show enough for a safe write.
var errReadFirst = errors.New("the status must be read afresh")

// send writes the plan, with the weakest guard that still loses nothing.
func (w *Write) send(ctx context.Context, p *attempt) error {
	version := w.Object.GetResourceVersion()
	// This gives a real conflict where a test would give "invalid", and stops a write to a recreated object too.
	lock := []operation{{Op: "replace", Path: "/metadata/resourceVersion", Value: version}}
	// A status that looks empty may have been cleared by the caller, and would be replaced.
	if jsontree.IsEmpty(p.Before) && w.raw == nil && !neverHadStatus(w.given) {
		return errReadFirst
	}
	if w.canApply(p) {
		err := w.patchStatus(ctx, types.ApplyPatchType, applyBody(p, w.Kind, w.Object), client.ForceOwnership)
		if err == nil || !strings.Contains(err.Error(), "field not declared in schema") {
			return err
		}
	}
	switch guards, enough := guardsFor(p, w.Object.GetUID(), w.raw); {
	case enough && !w.refusal.needsWholeStatus:
		return w.patchStatus(ctx, types.JSONPatchType, append(guards, p.operations...))
	case w.raw != nil:
		status := w.refusal.repaired(jsontree.AsObject(plan.Change{From: p.Before, To: p.After}.Onto(*w.raw)), w.facts.maxMessages()[plan.TopLevel], w.now)
		return w.patchStatus(ctx, types.JSONPatchType, append(lock, operation{Op: "add", Path: statusPath, Value: status}))
	case jsontree.IsEmpty(p.Before):
		// Only a merge patch works whether or not the server has a status yet.
		return w.patchStatus(ctx, types.MergePatchType, object{"metadata": object{"resourceVersion": version}, "status": p.After})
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

func (w *Write) patchStatus(ctx context.Context, kind types.PatchType, body any, options ...client.SubResourcePatchOption) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if w.sender.FieldManager != "" {
		options = append(options, client.FieldOwner(w.sender.FieldManager))
	}
	ctx, cancel := w.bounded(ctx)
	defer cancel()
	answer := w.blank()
	if err := w.sender.Client.Status().Patch(ctx, answer, client.RawPatch(kind, data), options...); err != nil {
		return err
	}
	w.Object, w.raw = answer, nil
	return nil
}

// guardsFor returns tests of just what the merge read and what the patch replaces, so that
// writers of other conditions do not conflict. It also says whether such tests are enough.
func guardsFor(p *attempt, uid types.UID, raw *object) (tests []operation, enough bool) {
	before, after := jsontree.Conditions(p.Before), jsontree.Conditions(p.After)
	if !p.onlyOwnConditions || len(before) == 0 || uid == "" {
		return nil, false
	}
	tests = append(tests, test("/metadata/uid", uid)) // On /status, the server checks it no other way.
	if old := p.Before["observedGeneration"]; !reflect.DeepEqual(old, p.After["observedGeneration"]) {
		if jsontree.IsEmpty(old) {
			return nil, false
		}
		tests = append(tests, test(generationPath, old))
	}

	read := p.Read
	stored := before
	if raw != nil && len(jsontree.Conditions(*raw)) == len(before) {
		stored = jsontree.Conditions(*raw)
	}
	absent := maps.Clone(read)
	for _, entry := range before {
		delete(absent, jsontree.TypeOf(entry))
	}
	// To know that a type is still absent, all the types and their number must be the same.
	wholeList := len(absent) > 0 || len(after) > len(before)
	for i, entry := range stored {
		var fields []string
		if read[jsontree.TypeOf(entry)] || !reflect.DeepEqual(before[i], after[i]) {
			fields = plan.StandardFields
		} else if wholeList {
			fields = []string{"type"}
		}
		for _, field := range fields {
			if value := jsontree.AsObject(entry)[field]; !jsontree.IsEmpty(value) {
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
func (w *Write) canApply(p *attempt) bool {
	setsUndeclared := slices.ContainsFunc(slices.Collect(maps.Keys(p.Merged)), func(t string) bool { return p.Rules.Top.Declared(t) == nil })
	if !w.sender.Apply || !p.onlyOwnConditions || setsUndeclared || w.refusal.needsWholeStatus {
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

func metadataPatch(current, wanted object, version string) (client.Patch, error) {
	from := &unstructured.Unstructured{Object: object{"metadata": jsontree.With(current, "resourceVersion", version)}}
	to := &unstructured.Unstructured{Object: object{"metadata": jsontree.With(wanted, "resourceVersion", version)}}
	patch := client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{})
	data, err := patch.Data(to)
	return client.RawPatch(patch.Type(), data), err
}
