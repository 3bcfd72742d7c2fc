// Package plan works out what a status should be, from what is stored and what a caller intends. It has no client.
//
// [Make] has the engine merge status.conditions, makes the caller's other changes to the result,
// has the engine merge the conditions of Gateway API's entries, and masks every new message.
//
// The stored object may be newer than the one that the caller saw. Say that a pass saw {phase: Running, visits: 1},
// and set the phase to Failed. If the server now holds {phase: Running, visits: 2}, the plan is {phase: Failed,
// visits: 2}. If it holds {phase: Succeeded, visits: 1}, the pass has decided from a phase that is
// gone, and Make returns [ErrOutOfDate].
package plan

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/jsontree"
)

// Rules are what holds for all writes to one kind of object.
type Rules struct {
	// Top merges status.conditions, and Nested the conditions of Gateway API's entries.
	Top, Nested Policy
	// ControllerName marks the caller's own entries.
	ControllerName string
	// LeaveGeneration keeps status.observedGeneration from following the conditions.
	LeaveGeneration bool
	// SetTypes collects the undeclared types that the caller has set in its entries, and so may remove.
	SetTypes *sync.Map
}

// OwnsGeneration reports whether status.observedGeneration follows the policy's conditions.
func (r *Rules) OwnsGeneration() bool { return len(r.Top.summaries) > 0 && !r.LeaveGeneration }

// Stored is what the server holds, as far as the writer knows.
type Stored struct {
	Object Object
	Now    time.Time
	// MaxMessage holds the schema's known limits on messages, by a path such as status.parents[].conditions.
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

	// SawStored means that the caller has seen the version that is stored, so that nothing there can conflict.
	SawStored bool
	engine.Next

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
	p.Next = top.Next
	// Nearly all passes end here, with nothing copied or encoded.
	p.SawStored = in.Seen == nil || in.Seen.GetResourceVersion() == stored.Object.GetResourceVersion()
	if p.SawStored && top.Change.IsEmpty() && !top.generationMoves && in.Rest == nil && r.Nested.Own == 0 {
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
		changes, err = in.Rest(merged, after)
		if err != nil {
			return Plan{}, err
		}
	}
	// At the version that the caller saw, a field can differ only because a cache has stripped it.
	accept := func(to, stored any) bool { return p.SawStored || in.Lenient && jsontree.Equal(to, stored) }
	after, err = ontoStatus(r, changes.Status.rebased(after, accept), after)
	if err != nil {
		return Plan{}, err
	}
	after, nested, err := mergeNested(r, stored, in, Change{before, after}, changes.Status)
	if err != nil {
		return Plan{}, err
	}
	for _, outcome := range nested {
		p.Add(outcome.Next)
	}
	p.Before, p.Metadata = jsontree.Without(before), changes.Metadata
	p.After = withSafeMessages(before, after, append(nested, top.Outcome), r.Top.Patterns, stored.MaxMessage)
	p.Merged, p.Read = TypesIn(top.Change.Set), TypesIn(slices.Concat(in.Observed, in.Others))
	if !p.SawStored {
		if err := p.checkAgainst(in, stored.Object); err != nil {
			return Plan{}, err
		}
	}
	maps.Copy(p.Read, r.Top.read)
	return p, nil
}

// checkAgainst refuses a plan whose conditions, generation or metadata the server has changed since they were seen.
// p.Read must hold just the types that the caller has set.
func (p *Plan) checkAgainst(in Intent, stored Object) error {
	status, err := StatusOf(in.Seen)
	if err != nil {
		return err
	}
	isPlanned := differsIn(jsontree.Conditions(p.Before), jsontree.Conditions(p.After))
	isChanged := func(t string) bool { return p.Read[t] && !in.Lenient || isPlanned(t) }
	err = checkConditions("status.conditions", jsontree.Conditions(status), jsontree.Conditions(p.Before), isChanged)
	if err != nil {
		return err
	}
	const generation = "observedGeneration"
	if _, err := onto("status."+generation, p.Before[generation], p.After[generation], status[generation]); err != nil {
		return err
	}
	_, err = p.Metadata.OntoMetadata(stored)
	return err
}

// TypesIn returns the set of the conditions' types.
func TypesIn(list []metav1.Condition) map[string]bool {
	types := make(map[string]bool, len(list))
	for _, c := range list {
		types[c.Type] = true
	}
	return types
}
