// Package plan works out what a status should be, from what is stored and what a caller intends. It has no client.
package plan

import (
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/engine"
	"github.com/condkit/condkit/internal/jsontree"
	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/internal/timers"
)

// Rules are what holds for all writes to one kind of object.
type Rules struct {
	// Top merges status.conditions, and Nested the conditions of Gateway API's entries.
	Top, Nested Policy
	// ControllerName marks the caller's own entries.
	ControllerName string
	// LeaveGeneration keeps status.observedGeneration from following the conditions.
	LeaveGeneration bool
}

// OwnsGeneration reports whether status.observedGeneration follows the policy's conditions.
func (r *Rules) OwnsGeneration() bool { return len(r.Top.summaries) > 0 && !r.LeaveGeneration }

// Stored is what the server holds, as far as the writer knows.
type Stored struct {
	Object Object
	Now    time.Time
	// MaxMessage holds the schema's known limits on messages, by the Field of a ListID.
	MaxMessage map[string]int
}

// Plan is what to write.
type Plan struct {
	// Before and After are the status as the Go type shows it. Both are nil if it is sure to stay as it is.
	Before, After object
	Metadata      Change
	// Merged holds the types of status.conditions that the engine has set.
	Merged map[string]bool
	// Read holds the types of status.conditions that the plan depends on.
	Read map[string]bool

	RequeueAfter time.Duration
	NeedsRetry   bool

	Rules *Rules
	types map[string]conditions.Type
}

// Make plans one attempt to write.
func Make(r *Rules, stored Stored, in Intent) (Plan, error) {
	p := Plan{Rules: r, types: in.Types}
	top, err := mergeTop(r, stored, in)
	if err != nil {
		return Plan{}, err
	}
	p.noteTimers(top.Outcome)
	// Nearly all passes end here, with nothing copied or encoded.
	if top.Change.IsEmpty() && !top.generationMoves && in.Rest == nil && r.Nested.Own == 0 {
		return p, nil
	}

	merged, err := top.applied(stored.Object)
	if err != nil {
		return Plan{}, err
	}
	before, errBefore := StatusOf(stored.Object)
	after, errAfter := StatusOf(merged)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return Plan{}, err
	}
	var changes Changes
	if in.Rest != nil {
		if changes, err = in.Rest(merged, after); err != nil {
			return Plan{}, err
		}
	}
	after = jsontree.AsObject(changes.Status.Onto(after))
	after, nested, err := mergeNested(r, stored, in, Change{before, after}, changes.Status)
	if err != nil {
		return Plan{}, err
	}
	for _, outcome := range nested {
		p.noteTimers(outcome)
	}
	p.Before, p.After, p.Metadata = before, cutMessages(before, after, stored.MaxMessage), changes.Metadata
	p.Merged, p.Read = TypesIn(top.Change.Set), TypesIn(slices.Concat(in.Observed, in.Others))
	maps.Copy(p.Read, r.Top.read)
	return p, nil
}

func (p *Plan) noteTimers(o engine.Outcome) {
	p.RequeueAfter, p.NeedsRetry = timers.Sooner(p.RequeueAfter, o.RequeueAfter), p.NeedsRetry || o.NeedsRetry
}

// TypesIn returns the set of the conditions' types.
func TypesIn(list []metav1.Condition) map[string]bool {
	types := make(map[string]bool, len(list))
	for _, c := range list {
		types[c.Type] = true
	}
	return types
}

// cutMessages fits the changed messages to the limits that the schema is known to have.
func cutMessages(before, after object, limits map[string]int) object {
	return mapLists(before, after, func(at ListID, stored, wanted []any) []any {
		limit := limits[at.Field]
		if limit == 0 {
			return wanted
		}
		was, result := jsontree.ByType(stored), slices.Clone(wanted)
		for i, entry := range wanted {
			if message, _ := jsontree.AsObject(entry)["message"].(string); len(message) > limit && message != was[jsontree.TypeOf(entry)]["message"] {
				result[i] = jsontree.With(jsontree.AsObject(entry), "message", text.Cut(message, limit))
			}
		}
		return result
	})
}
