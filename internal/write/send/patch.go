package send

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/write/plan"
)

// maxOperations is well below the API server's limit of 10,000 in one JSON patch.
const maxOperations = 5000

// errReadFirst says that the caller's object does not show enough for a safe write.
var errReadFirst = errors.New("the status must be read afresh")

// attempt is a plan, and the patch that makes it.
type attempt struct {
	plan.Plan
	diff
	// stored and wanted are the status as the server holds it if that is known, and else as the Go type shows it.
	stored, wanted object
	exact          bool
	// onlyMerged means that nothing changes but conditions that the engine has set, and the generation with them.
	onlyMerged bool
}

// attemptFor returns the attempt to store p. raw is the status that the server holds, or nil if only p.Before is known.
func attemptFor(p plan.Plan, raw object) *attempt {
	a := &attempt{Plan: p, stored: p.Before, wanted: p.After, exact: raw != nil}
	if a.exact {
		a.stored, a.wanted = raw, jsontree.AsObject(overlay("", raw, p.Before, p.After))
	}
	a.diff = diffOf(a.stored, a.wanted)
	if a.exact {
		a.zeros = nil
	}
	a.onlyMerged = !a.reordered && p.Metadata.IsEmpty() && !slices.ContainsFunc(a.operations, a.isBeyondMerge)
	return a
}

func (p *attempt) isBeyondMerge(o operation) bool {
	rest, inList := strings.CutPrefix(o.Path, conditionsPath+"/")
	if !inList {
		isFirstList := o.Path == conditionsPath && o.old == nil && len(jsontree.AsList(o.Value)) == len(p.Merged)
		return o.Path != generationPath && !isFirstList
	}
	index, _, inEntry := strings.Cut(rest, "/")
	i, _ := strconv.Atoi(index)
	appends := o.Op == "add" && i >= len(jsontree.Conditions(p.stored))
	return !inEntry && !appends || !p.Merged[jsontree.TypeOf(jsontree.At(jsontree.Conditions(p.wanted), i))]
}

// send writes the attempt, with the weakest guard that still loses nothing.
func (w *Write) send(ctx context.Context, p *attempt) error {
	version := w.Object.GetResourceVersion()
	// This gives a real conflict where a test would give "invalid", and stops a write to a recreated object too.
	lock := []operation{{Op: "replace", Path: "/metadata/resourceVersion", Value: version}}
	// Without managedFields nothing says whether the server has a status, or what an apply would remove.
	if !p.exact && len(w.Object.GetManagedFields()) == 0 && (jsontree.IsEmpty(p.Before) || w.wantsApply(p)) {
		return errReadFirst
	}
	if w.wantsApply(p) && w.canApply(p) {
		err := w.patchStatus(ctx, types.ApplyPatchType, applyBody(p, w.Kind, w.Object), client.ForceOwnership)
		if err == nil || !strings.Contains(err.Error(), "field not declared in schema") {
			return err
		}
	}
	patch := slices.Concat(lock, p.assumptions, p.zeros, p.operations)
	switch guards, enough := guardsFor(p, w.Object.GetUID()); {
	case enough && !w.refusal.needsWholeStatus:
		return w.patchStatus(ctx, types.JSONPatchType, append(guards, p.operations...))
	case p.exact:
		status := w.refusal.repaired(p.wanted, w.facts.maxMessages()["status.conditions"], w.now)
		return w.patchStatus(ctx, types.JSONPatchType, append(lock, operation{Op: "add", Path: statusPath, Value: status}))
	case plan.MayLackStatus(w.Object):
		// Only a merge patch works whether or not the schema gives the object a default status.
		return w.patchStatus(ctx, types.MergePatchType, object{"metadata": object{"resourceVersion": version}, "status": p.After})
	case p.reordered || len(patch) > maxOperations:
		return errReadFirst
	default:
		return w.patchStatus(ctx, types.JSONPatchType, patch)
	}
}

func (w *Write) patchStatus(ctx context.Context, kind types.PatchType, body any, options ...client.SubResourcePatchOption) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if w.sender.FieldManager != "" {
		options = append(options, client.FieldOwner(w.sender.FieldManager))
	}
	answer := w.blank()
	if err := w.sender.Client.Status().Patch(ctx, answer, client.RawPatch(kind, data), options...); err != nil {
		return err
	}
	w.Object, w.raw = answer, nil
	return nil
}

func metadataPatch(current, wanted object, version string) (client.Patch, error) {
	from := &unstructured.Unstructured{Object: object{"metadata": jsontree.With(current, "resourceVersion", version)}}
	to := &unstructured.Unstructured{Object: object{"metadata": jsontree.With(wanted, "resourceVersion", version)}}
	patch := client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{})
	data, err := patch.Data(to)
	return client.RawPatch(patch.Type(), data), err
}
