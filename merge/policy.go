// Package merge decides what a status should hold, given what is stored and
// what one pass of a reconciler observed. It does no I/O.
//
// A [Policy] declares leaves and roll-ups. A leaf is a condition that the
// reconciler observes, and shows trouble at once. A roll-up, such as Ready, is
// computed from other conditions, and can ride out short trouble. A
// [Merger] applies the policy to any object with a status.conditions, typed or
// unstructured, whatever its condition struct.
package merge

import (
	"maps"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

// Policy declares the conditions that one controller writes. No others are changed.
type Policy struct {
	Leaves  []Leaf
	Rollups []Rollup
	// Inputs say how conditions that other controllers write count in roll-ups.
	// One that only a From names counts as it is.
	Inputs []Input
	// Retired names types that an earlier release wrote. They are removed.
	Retired []string
	// PausedBy names a leaf, such as conditions.Paused. While it is True, no grace or deadline runs.
	PausedBy conditions.Type
	// Patterns add your own secrets to redact, and identifiers that are no change.
	Patterns conditions.Patterns
	// Vocabulary grades reasons. The zero value is the standard one.
	Vocabulary reasons.Vocabulary
	// Clock defaults to the real one.
	Clock clock.PassiveClock
}

// Leaf is a condition that the reconciler observes. A zero duration is off.
type Leaf struct {
	Type conditions.Type
	// Deadline is how long the leaf may wait before it counts as failing. It adds up the
	// time spent waiting since the leaf was last healthy, and starts again with each generation.
	Deadline time.Duration
	// DeadlinePerPod gives each pod the whole Deadline. In a roll-out it starts again with each pod that is updated.
	// Otherwise package workload says since when a pod has waited. Without that, the wait starts again when
	// its message changes, and one with the reason PodsStarting has no deadline while any pod is available.
	DeadlinePerPod bool
	// KeepLastKnown is how long the stored value stands while observations are Unknown.
	KeepLastKnown time.Duration
	// Recheck caps Result.RequeueAfter, for a leaf whose changes no watch reports.
	Recheck time.Duration
	// BlockedBy names the leaves that this one needs. While one of them is
	// unhealthy, roll-ups name that root cause and leave this leaf out. A pass
	// that observes the root cause and skips this leaf reports it as Unknown, Blocked.
	BlockedBy []conditions.Type
	// Optional means that the leaf is absent until it is observed, and again after
	// its type's Absent is observed. Roll-ups ignore it while it is absent.
	Optional bool
	// Exact stores every observation at once, with no rate limit, even if only a request id has changed.
	Exact bool
	// HealthyReason is stored in place of AsExpected. UnhealthyReason is stored whatever
	// the cause; the cause's own reason then leads the message, and still decides the class.
	HealthyReason, UnhealthyReason reasons.Reason
}

// Rollup is a condition computed from others. A positive one is True when every
// input is healthy, a negative one when an input is failing, and a neutral one
// while an input is waiting.
type Rollup struct {
	Type conditions.Type
	// From names the inputs: leaves, roll-ups, or types that another controller
	// writes. The default is every positive and negative leaf but Upgradeable and PausedBy,
	// and conditions.ReconcileFailing while a Publisher stores that.
	// Of equally bad causes the first gives the reason.
	From []conditions.Type
	// Grace is how long an input may be bad before it counts. An input that flaps
	// counts once it has been bad for one Grace within the last two.
	Grace time.Duration
	// Recovery is how long no input must count before a bad roll-up recovers.
	Recovery time.Duration
	// GraceFor replaces Grace for single inputs.
	GraceFor map[conditions.Type]time.Duration
	// Unless names another roll-up. While that one is unhealthy this one, which must be neutral, is False.
	Unless conditions.Type
	// ProlongedBy makes a neutral roll-up follow a roll-out to its end. A wait with one of these reasons keeps it
	// True, but does not turn it True. So does a failure, until a negative roll-up that reads the input is raised.
	ProlongedBy []reasons.Reason
	// HealthyReason and UnhealthyReason are as for a [Leaf].
	HealthyReason, UnhealthyReason reasons.Reason
	// HealthyMessage is stored while the roll-up has no cause.
	HealthyMessage string
}

// Input says how a condition that another controller writes counts in the roll-ups whose From names it.
type Input struct {
	Type conditions.Type
	// Deadline is as for a [Leaf].
	Deadline time.Duration
	// OnlyIf names conditions, yours or others', that must all be True. Otherwise the input is ignored.
	OnlyIf []conditions.Type
	// Ignore names the reasons with which the input is ignored. A missing input has the reason NotYetObserved.
	Ignore []reasons.Reason
}

// ReadyRollups returns Ready, Reconciling and Stalled as kstatus reads them:
// Current when every leaf is healthy, Failed once one has been failing for
// stallAfter, has a terminal reason or is past its Deadline, and InProgress until then.
func ReadyRollups(stallAfter time.Duration) []Rollup {
	return []Rollup{
		{Type: conditions.Ready},
		{Type: conditions.Reconciling, Unless: conditions.Stalled},
		{Type: conditions.Stalled, Grace: stallAfter},
	}
}

// withDefaults returns a copy of p that shares nothing with it.
func (p Policy) withDefaults() Policy {
	p.Leaves, p.Rollups, p.Retired = slices.Clone(p.Leaves), slices.Clone(p.Rollups), slices.Clone(p.Retired)
	p.Patterns.Secrets, p.Patterns.Identifiers = slices.Clone(p.Patterns.Secrets), slices.Clone(p.Patterns.Identifiers)
	p.Inputs = slices.Clone(p.Inputs)
	for i, in := range p.Inputs {
		p.Inputs[i].OnlyIf, p.Inputs[i].Ignore = slices.Clone(in.OnlyIf), slices.Clone(in.Ignore)
	}
	if p.Clock == nil {
		p.Clock = clock.RealClock{}
	}
	var inputs []conditions.Type
	for i, leaf := range p.Leaves {
		p.Leaves[i].BlockedBy = slices.Clone(leaf.BlockedBy)
		if engine.PolarityOf(leaf.Type) != grade.Neutral && leaf.Type != conditions.Upgradeable && leaf.Type != p.PausedBy {
			inputs = append(inputs, leaf.Type)
		}
	}
	if len(inputs) > 0 && !p.names(conditions.ReconcileFailing.String()) {
		inputs = append(inputs, conditions.ReconcileFailing)
	}
	for i := range p.Rollups {
		r := &p.Rollups[i]
		if len(r.From) == 0 {
			r.From = inputs
		}
		r.From, r.GraceFor, r.ProlongedBy = slices.Clone(r.From), maps.Clone(r.GraceFor), slices.Clone(r.ProlongedBy)
	}
	return p
}

// names reports whether p declares or retires a type.
func (p Policy) names(name string) bool {
	is := func(t conditions.Type) bool { return t != nil && t.String() == name }
	return slices.Contains(p.Retired, name) || slices.ContainsFunc(p.Leaves, func(l Leaf) bool { return is(l.Type) }) ||
		slices.ContainsFunc(p.Rollups, func(r Rollup) bool { return is(r.Type) })
}
