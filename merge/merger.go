package merge

import (
	"errors"
	"fmt"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/access"
)

// Merger applies one [Policy]. It is safe for concurrent use. Keep one for the
// life of the controller: it remembers how long each condition has waited or failed.
type Merger struct {
	policy Policy
	handle
}

// handle lets the module's other packages reach a Merger's engine, and adds no exported name.
type handle = engine.Handle

// Result says what a merge did.
type Result struct {
	// Changed reports whether the list differs from the stored one, and so needs writing.
	Changed bool
	// Transitions lists the conditions whose status changed: leaves, then roll-ups.
	Transitions []Transition
	// RequeueAfter is when the same observations would next give another
	// result, or a leaf's Recheck if that is sooner. Zero means never.
	RequeueAfter time.Duration
}

// Transition is a change of one condition's status.
type Transition struct {
	Type conditions.Type
	// From is empty for a condition that was not there.
	From metav1.ConditionStatus
	To   metav1.Condition
}

// Subject stands in for the object that owns a list.
type Subject struct {
	// Key tells this list from every other that the Merger sees. Include the owner's UID.
	Key string
	// Generation is the owner's metadata.generation.
	Generation int64
	// Inputs are other writers' conditions for roll-ups to read. They are never
	// written, and win over an entry of the same type in the list.
	Inputs []metav1.Condition
}

var errNoMerger = errors.New("merge: the Merger was not made by New")

// New returns a Merger for p, or an error that says why p makes no sense.
func New(p Policy) (*Merger, error) {
	p = p.withDefaults()
	g, err := compile(p)
	if err != nil {
		return nil, fmt.Errorf("merge: %w", err)
	}
	return &Merger{policy: p, handle: engine.New(g).Handle()}, nil
}

// Policy returns a copy of m's policy, with its defaults filled in.
func (m *Merger) Policy() Policy { return m.policy.withDefaults() }

// Apply merges one pass's observations into obj's status.conditions. Of several
// observations of one type the last wins; their times and generations are
// ignored. On an error obj is left as it was.
func (m *Merger) Apply(obj metav1.Object, observed ...metav1.Condition) (Result, error) {
	return m.ApplyAsOf(obj, math.MaxInt64, observed...)
}

// ApplyAsOf is Apply for a retry: obj was read afresh, and the observations were
// made at an earlier generation. They carry that one, and replace none made at a later one.
func (m *Merger) ApplyAsOf(obj metav1.Object, generation int64, observed ...metav1.Condition) (Result, error) {
	if m == nil || engine.Of(m) == nil {
		return Result{}, errNoMerger
	}
	list, err := access.Find(obj)
	if err != nil {
		return Result{}, fmt.Errorf("merge: %w", err)
	}
	r := engine.Request{Key: engine.KeyOf(obj), Current: obj.GetGeneration(), Observed: observed}
	r.Generation = min(generation, r.Current)
	r.StatusGeneration, _ = access.ObservedGeneration(obj)
	return m.applyToList(list, r)
}

// ApplyList is Apply for a list that lives elsewhere than status.conditions. C
// is any condition struct, a pointer to one, or any for unstructured entries.
func ApplyList[C any](m *Merger, list *[]C, s Subject, observed ...metav1.Condition) (Result, error) {
	if m == nil || engine.Of(m) == nil {
		return Result{}, errNoMerger
	}
	l, err := access.Slice(list)
	if err != nil {
		return Result{}, fmt.Errorf("merge: %w", err)
	}
	return m.applyToList(l, engine.Request{
		Key: engine.Key{Name: s.Key}, Current: s.Generation, Generation: s.Generation, Inputs: s.Inputs, Observed: observed,
	})
}

func (m *Merger) applyToList(list access.List, r engine.Request) (_ Result, err error) {
	r.Stored, err = list.Read()
	if err != nil {
		return Result{}, fmt.Errorf("merge: %w", err)
	}
	r.Limits, r.Now = list.Limits(), m.policy.Clock.Now()
	outcome, err := engine.Of(m).Merge(r)
	result := Result{Changed: !outcome.Change.IsEmpty(), RequeueAfter: outcome.RequeueAfter}
	if result.Changed {
		outcome.Change.Repair = true
		err = list.Write(outcome.Change)
	}
	if err != nil {
		return Result{}, fmt.Errorf("merge: %w", err)
	}
	for _, t := range outcome.Transitions {
		result.Transitions = append(result.Transitions, Transition(t))
	}
	return result, nil
}
