package publish

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/engine"
	"github.com/condkit/condkit/internal/text"
)

// plan is what one attempt wants to write.
type plan struct {
	// before and after are the status as the Go type shows it.
	before, after object
	diff
	// onlyOwnConditions means that nothing changes but entries that the merge has handed over, and the generation with them.
	onlyOwnConditions bool
	transitions       []transition
}

// plan merges against w.base. It returns nil if there is nothing to write.
func (w *write) plan() (*plan, error) {
	w.result.RequeueAfter, w.needsRetry = 0, false
	desired, handedOver, err := w.desired()
	if err != nil || desired == nil {
		return nil, err
	}
	before, errBefore := statusOf(w.base)
	after, errAfter := statusOf(desired)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, err
	}
	if w.edit != nil {
		if err := w.noteEdits(desired); err != nil {
			return nil, err
		}
	}
	set := difference{before, after}
	if w.inPass {
		set, after = w.fields, w.withFields(after, before)
	}
	if after, err = w.mergeNested(before, after, set); err != nil {
		return nil, err
	}
	after = w.cutMessages(before, after)
	if w.refusal.err != nil {
		after = w.onlyBadNews(before, after)
	}

	p := &plan{before: before, after: after}
	if p.diff, err = diffOf(before, after); err != nil || w.memory.isIgnored(p.operations, w.now) || w.refusal.repeats(p) {
		return nil, err
	}
	p.onlyOwnConditions, p.transitions = p.changesOnly(handedOver), w.transitions(before, after)
	return p, nil
}

// desired returns a copy of w.base with its conditions merged and the edits made, and the
// merge's change. It copies nothing, and returns nil, if the status is sure to stay as it is.
func (w *write) desired() (client.Object, access.Change, error) {
	var merged listMerge
	var generation int64
	var generationMoves bool
	if w.top.merger != nil || len(w.others) > 0 {
		list, err := access.Find(w.base)
		if err != nil {
			return nil, merged.change, err
		}
		draft := engine.Request{Limits: list.Limits(), ByHelper: w.byHelper, Repeated: w.repeated}
		draft.Limits.MaxMessage = w.facts.maxMessage(topLevel)
		if draft.Stored, err = list.Read(); err != nil {
			return nil, merged.change, err
		}
		if merged, err = w.mergeList(&w.top, draft, w.observed, w.others); err != nil {
			return nil, merged.change, err
		}
		generation, generationMoves = w.nextObservedGeneration(merged.list, draft.Limits)
	}
	steady := merged.change.IsEmpty() && !generationMoves && w.fields.isEmpty()
	if steady && w.edit == nil && w.nested.merger == nil {
		return nil, merged.change, nil
	}

	duplicate := snapshot
	if w.edit != nil { // An edit may read all of the object.
		duplicate = copyOf
	}
	desired, err := duplicate(w.base)
	if err == nil && !merged.change.IsEmpty() {
		list, _ := access.Find(desired) // It was found in w.base.
		err = list.Write(merged.change)
	}
	if err != nil {
		return nil, merged.change, err
	}
	if generationMoves {
		access.SetObservedGeneration(desired, generation)
	}
	if w.edit != nil {
		w.edit(desired)
	}
	return desired, merged.change, nil
}

// noteEdits notes what the edits did to the labels and annotations, and refuses any other change outside the status.
func (w *write) noteEdits(edited client.Object) error {
	if !hasSameMetadata(w.base, edited) {
		w.metadata = difference{metadataOf(w.base), metadataOf(edited)}
	}
	// With what edits may change put back, the copy must equal the original.
	access.SetStatus(edited, access.Status(w.base))
	edited.SetLabels(w.base.GetLabels())
	edited.SetAnnotations(w.base.GetAnnotations())
	if reflect.DeepEqual(w.base, edited) {
		return nil
	}
	before, errBefore := toJSON(w.base)
	after, errAfter := toJSON(edited)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return err
	}
	field := firstDifference(without(before, "status"), without(after, "status"))
	if field == "metadata" {
		field += "." + firstDifference(asObject(before[field]), asObject(after[field]))
	}
	if field != "" {
		return fmt.Errorf("an edit changed %s; edits may change only the status, labels and annotations", field)
	}
	return nil
}

func firstDifference(a, b object) string {
	for _, key := range keysOf(a, b) {
		if !reflect.DeepEqual(a[key], b[key]) {
			return key
		}
	}
	return ""
}

// withFields returns status, whose conditions are merged, with the rest of what a pass has changed.
func (w *write) withFields(status, stored object) object {
	from, to, merged := asObject(w.fields.from), asObject(w.fields.to), []string{"conditions"}
	// A reconciler that builds its status afresh would clear the generation in one pass, and the next would put it back.
	if w.ownsGeneration() && isEmpty(to["observedGeneration"]) {
		merged = append(merged, "observedGeneration")
	}
	status = asObject(difference{without(from, merged...), without(to, merged...)}.onto(status))
	if len(conditionsIn(status)) == 0 {
		return status
	}
	return with(status, "conditions", withExtraFields(conditionsIn(status), conditionsIn(stored), conditionsIn(from), conditionsIn(to)))
}

var standardFields = []string{"type", "status", "reason", "message", "lastTransitionTime", "observedGeneration"}

// withExtraFields returns the merged entries with what a helper did to fields such as severity, between from and to.
func withExtraFields(merged, stored, from, to []any) []any {
	was, is, isStored := entriesByType(from), entriesByType(to), entriesByType(stored)
	result := slices.Clone(merged)
	for i, entry := range merged {
		t := typeOf(entry)
		if is[t]["status"] != asObject(entry)["status"] {
			continue
		}
		ignored := standardFields
		if isStored[t] != nil { // A stamp alone is no change, but a new entry may need one.
			ignored = slices.Concat(standardFields, access.Stamps)
		}
		result[i] = difference{without(was[t], ignored...), without(is[t], ignored...)}.onto(entry)
	}
	return result
}

func entriesByType(list []any) map[string]object {
	byType := make(map[string]object, len(list))
	for _, entry := range list {
		byType[typeOf(entry)] = asObject(entry)
	}
	return byType
}

// cutMessages fits the changed messages to the limits that the schema is known to have.
func (w *write) cutMessages(before, after object) object {
	return mapLists(before, after, func(at listID, stored, wanted []any) []any {
		limit := w.facts.maxMessage(at.field)
		if limit == 0 {
			return wanted
		}
		was, result := entriesByType(stored), slices.Clone(wanted)
		for i, entry := range wanted {
			if message, _ := asObject(entry)["message"].(string); len(message) > limit && message != was[typeOf(entry)]["message"] {
				result[i] = with(asObject(entry), "message", text.Cut(message, limit))
			}
		}
		return result
	})
}

// isStoredIn reports whether obj shows that the plan was written.
func (p *plan) isStoredIn(obj client.Object) bool {
	status, _ := statusOf(obj) // It was decoded from JSON.
	if len(p.transitions) == 0 {
		return reflect.DeepEqual(status, p.after)
	}
	lists := listsIn(status)
	return !slices.ContainsFunc(p.transitions, func(t transition) bool {
		c := lastByType(readConditions(lists[t.list]))[t.To.Type]
		return c.Status != t.To.Status || !c.LastTransitionTime.Equal(&t.To.LastTransitionTime)
	})
}

// missedOtherFields reports whether obj differs from the plan outside the conditions, in what the plan did not touch.
func (p *plan) missedOtherFields(obj client.Object) bool {
	status, _ := statusOf(obj) // It was decoded from JSON.
	rest := func(o object) object { return without(o, "conditions", "observedGeneration") }
	generationMissed := p.before["observedGeneration"] == p.after["observedGeneration"] && status["observedGeneration"] != p.after["observedGeneration"]
	return generationMissed || firstDifference(rest(status), rest(p.after)) != ""
}
