package merge

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/timers"
)

// Merger applies one [Policy]. It is safe for concurrent use. Keep one for the
// life of the controller: it remembers how long each condition has waited or failed.
type Merger struct {
	policy Policy
	graph  *graph
	timers *timers.Store
}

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
	return &Merger{policy: p, graph: g, timers: timers.NewStore(g.longest)}, nil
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
	if m == nil || m.graph == nil {
		return Result{}, errNoMerger
	}
	if draft, ok := obj.(*access.Draft); ok {
		return m.applyToDraft(draft, generation, observed)
	}
	list, err := access.Find(obj)
	if err != nil {
		return Result{}, fmt.Errorf("merge: %w", err)
	}
	return m.applyToList(list, requestFor(obj, generation, observed))
}

// ApplyList is Apply for a list that lives elsewhere than status.conditions. C
// is any condition struct, a pointer to one, or any for unstructured entries.
func ApplyList[C any](m *Merger, list *[]C, s Subject, observed ...metav1.Condition) (Result, error) {
	if m == nil || m.graph == nil {
		return Result{}, errNoMerger
	}
	l, err := access.Slice(list)
	if err != nil {
		return Result{}, fmt.Errorf("merge: %w", err)
	}
	return m.applyToList(l, request{
		key: timers.Key{Name: s.Key}, current: s.Generation, generation: s.Generation, inputs: s.Inputs, observed: observed,
	})
}

func requestFor(obj metav1.Object, generation int64, observed []metav1.Condition) request {
	key := timers.Key{Kind: reflect.TypeOf(obj).String(), Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: string(obj.GetUID())}
	// A typed object's own kind field is empty as often as not.
	if u, ok := obj.(interface{ GetKind() string }); ok {
		key.Kind = u.GetKind()
	}
	return request{key: key, current: obj.GetGeneration(), generation: min(generation, obj.GetGeneration()), observed: observed}
}

func (m *Merger) applyToList(list access.List, r request) (_ Result, err error) {
	if r.stored, err = list.Read(); err != nil {
		return Result{}, fmt.Errorf("merge: %w", err)
	}
	r.limits = list.Limits()
	done, err := m.merge(r)
	if err == nil && done.Changed {
		done.change.Repair = true
		err = list.Write(done.change)
	}
	if err != nil {
		return Result{}, fmt.Errorf("merge: %w", err)
	}
	return done.Result, nil
}

func (m *Merger) applyToDraft(draft *access.Draft, generation int64, observed []metav1.Condition) (Result, error) {
	r := requestFor(draft.Object, generation, observed)
	r.key.List, r.stored, r.limits = draft.List, draft.Conditions, draft.Limits
	r.endsPass, r.byHelper, r.repeated = draft.EndsPass, draft.ByHelper, draft.Repeated
	done, err := m.merge(r)
	if err != nil {
		return Result{}, fmt.Errorf("merge: %w", err)
	}
	draft.Change, draft.NeedsRetry = done.change, done.needsRetry
	return done.Result, nil
}
