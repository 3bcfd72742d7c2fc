package timers

import (
	"cmp"
	"slices"
	"time"

	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/when"
)

// Rollup describes a condition that sums up others, and what is stored for it.
type Rollup struct {
	Name     string
	Polarity grade.Polarity
	Recovery time.Duration
	// Gap, if not zero, is how long an input must be healthy for its earlier trouble to be forgotten.
	Gap    time.Duration
	Inputs []Input
	// Raised means that the stored roll-up is unhealthy, so that a cause gets no grace.
	Raised bool
	// NeverHealthy means that there is no healthy value for a grace to hold on to.
	NeverHealthy bool
}

// Input is one tracked condition that a roll-up reads.
type Input struct {
	Name string
	State
	Grace time.Duration
	// Hidden means that the roll-up reports the input's blocker in its place.
	Hidden bool
	// UnblockedAt is when its last blocker turned healthy. Only RestoreRollup reads it.
	UnblockedAt time.Time
}

// maxRecoveries is for how many recoveries blips can keep a roll-up raised that they would never raise.
const maxRecoveries = 3

// Phase is where a roll-up stands.
type Phase uint8

// The phases of a roll-up. It is healthy in the first two.
const (
	Clear      Phase = iota // nothing speaks against it
	InGrace                 // it has causes, but none counts yet
	Raised                  // a cause counts
	Recovering              // it was raised, and its causes have not been gone for long
	Flapping                // it has no cause now, but an input flapped enough to count between two passes
)

// Verdict is what a roll-up's inputs add up to.
type Verdict struct {
	Phase Phase
	// Input and Reason name the input that is flapping, and its last unhealthy reason.
	Input, Reason string
	// Blip means that causes which do not count yet have interrupted a recovery.
	Blip bool
}

// speaksAgainst reports whether an input that is failing, or else waiting, makes a roll-up unhealthy.
func speaksAgainst(p grade.Polarity, failing bool) bool {
	return p == grade.Positive || failing == (p == grade.Negative)
}

func (in Input) isBadFor(p grade.Polarity) bool {
	return in.Grade != grade.Healthy && speaksAgainst(p, in.Grade >= grade.Failing)
}

// IsCause reports whether the input speaks against a roll-up of polarity p now, in or out of its grace.
func (in Input) IsCause(p grade.Polarity) bool { return in.isBadFor(p) && !in.Hidden }

// outage is what is remembered about a roll-up that has causes, or is raised.
type outage struct {
	// since is when the roll-up was last without a cause, and grace the longest of its causes' since then.
	since time.Time
	grace time.Duration
	// seen is the last moment at which it is known to have had a cause.
	seen time.Time
	// hiddenUntil says when each bad input stopped being hidden. It is zero while the input still is.
	hiddenUntil map[string]time.Time
	// inherited is when the outage counts from, if that is before any of its present causes began.
	inherited time.Time
	// clearAt is when the last input that is not bad now stopped counting, or will.
	clearAt time.Time
	// clearNotBefore stands in for the history that a restart has lost.
	clearNotBefore time.Time
	// recoveringSince is when the roll-up was first without a cause, after one had last counted.
	recoveringSince time.Time
	// countsAt is when the last pass's causes would count. They are taken to last until the next.
	countsAt time.Time
}

func (o *outage) postpone(d time.Duration) {
	if !o.since.IsZero() {
		o.since, o.seen = o.since.Add(d), o.seen.Add(d)
	}
	for name, until := range o.hiddenUntil {
		if !until.IsZero() {
			o.hiddenUntil[name] = until.Add(d)
		}
	}
}

// Weigh says where a roll-up stands, and asks for a pass when that will change by itself.
func (t *Timers) Weigh(r Rollup) Verdict {
	r.Inputs = slices.Concat(r.Inputs, t.removedInputs(r))
	var o outage
	if known := t.outages[r.Name]; known != nil {
		o = *known
	}
	t.noteBlockers(&o, r)
	clearAt, lastInput := t.clearAt(&o, r)
	o.clearAt = clearAt
	countsAt := t.countsAt(&o, r)
	hasCause := !countsAt.IsZero()
	flapping := t.now.Before(clearAt) && t.Knows(lastInput)
	alreadyBad := r.Raised || flapping
	counts := hasCause && !t.now.Before(countsAt)
	if !o.countsAt.IsZero() && !t.now.Before(o.countsAt) {
		o.recoveringSince = time.Time{}
	}
	o.countsAt = countsAt
	switch {
	case !r.Raised || counts || flapping:
		o.recoveringSince = time.Time{}
	case !hasCause:
		o.recoveringSince = cmp.Or(o.recoveringSince, clearAt)
	}
	recoveredAt := clearAt.Add(r.Recovery)
	if !o.recoveringSince.IsZero() {
		recoveredAt = when.Earlier(recoveredAt, o.recoveringSince.Add(maxRecoveries*r.Recovery))
	}

	delete(t.outages, r.Name)
	if alreadyBad || hasCause || len(o.hiddenUntil) > 0 {
		kept := o
		put(&t.outages, r.Name, &kept)
	}
	t.waitForDeadlines(r)

	switch {
	case counts || hasCause && (alreadyBad || r.NeverHealthy):
		return Verdict{Phase: Raised, Blip: !o.recoveringSince.IsZero()}
	case hasCause:
		if !t.paused {
			t.waitsUntil(countsAt)
		}
		return Verdict{Phase: InGrace}
	case r.Raised && t.waitsUntil(recoveredAt):
		return Verdict{Phase: Recovering}
	case flapping:
		t.waitsUntil(recoveredAt)
		return Verdict{Phase: Flapping, Input: lastInput, Reason: t.histories[lastInput].reason}
	default:
		return Verdict{Phase: Clear}
	}
}

// removedInputs tracks as healthy, and returns, the inputs that r has lost. Some
// writers remove a condition when it recovers, and its past trouble still matters.
func (t *Timers) removedInputs(r Rollup) (removed []Input) {
	isInput := make(map[string]bool, len(r.Inputs))
	for _, in := range r.Inputs {
		if h := t.histories[in.Name]; h != nil {
			h.readBy, h.grace, isInput[in.Name] = r.Name, in.Grace, true
		}
	}
	for name, h := range t.histories {
		if h.readBy == r.Name && !isInput[name] {
			in := Input{Name: name, Grace: h.grace}
			t.Track(name, Sample{Grade: grade.Healthy, Retention: 2*in.Grace + r.Recovery})
			h.readBy, h.grace, removed = r.Name, in.Grace, append(removed, in)
		}
	}
	return removed
}

func (t *Timers) waitForDeadlines(r Rollup) {
	for _, in := range r.Inputs {
		if in.Grade != grade.Healthy && !t.paused {
			t.waitsUntil(t.histories[in.Name].due)
		}
	}
}

// noteBlockers records which inputs are hidden by a blocker, and when the others last were causes.
// Time behind a blocker uses up no grace, and does not join two outages into one.
func (t *Timers) noteBlockers(o *outage, r Rollup) {
	for _, in := range r.Inputs {
		until, known := o.hiddenUntil[in.Name]
		wasHidden := known && until.IsZero()
		if h := t.histories[in.Name]; h != nil && !wasHidden && !in.IsCause(r.Polarity) {
			o.seen = when.Later(o.seen, h.periods.against(r.Polarity).lastBefore(t.now))
		}
		switch {
		case !in.isBadFor(r.Polarity):
			delete(o.hiddenUntil, in.Name)
		case in.Hidden:
			put(&o.hiddenUntil, in.Name, time.Time{})
		case wasHidden:
			o.hiddenUntil[in.Name] = t.now
		}
	}
}

// periodsOf returns the periods of an input that speak against the roll-up.
func (t *Timers) periodsOf(o *outage, r Rollup, name string) (against periods) {
	if h := t.histories[name]; h != nil {
		against = h.periods.against(r.Polarity).sinceGap(r.Gap)
	}
	if until := o.hiddenUntil[name]; !until.IsZero() {
		against = against.endingAfter(until)
		against[0].start = when.Later(against[0].start, until)
	}
	return against
}

// clearAt returns when the last of the inputs that are not bad now stops counting, and which that is.
func (t *Timers) clearAt(o *outage, r Rollup) (clearAt time.Time, lastInput string) {
	clearAt = o.clearNotBefore
	for _, in := range r.Inputs {
		if in.isBadFor(r.Polarity) {
			continue
		}
		against := t.periodsOf(o, r, in.Name)
		until := against.countsUntil(in.Grace)
		if r.Gap > 0 {
			until = when.Earlier(until, against.lastEnd().Add(r.Gap))
		}
		if until.After(clearAt) {
			clearAt, lastInput = until, in.Name
		}
	}
	return clearAt, lastInput
}

// countsAt returns when the first cause has used up its grace, or zero if there is no cause.
func (t *Timers) countsAt(o *outage, r Rollup) time.Time {
	var counts, starts []time.Time
	var longest time.Duration
	for _, in := range r.Inputs {
		if !in.IsCause(r.Polarity) {
			continue
		}
		against := t.periodsOf(o, r, in.Name)
		// A deadline was a grace already.
		gracePassed := in.Overdue && r.Polarity == grade.Negative
		if in.Grade == grade.Terminal || gracePassed {
			counts = append(counts, t.now)
		} else {
			counts = append(counts, against.countsFrom(in.Grace, t.now))
		}
		start := against.open().start
		if r.Polarity == grade.Positive {
			start = when.Later(t.histories[in.Name].unhealthySince, o.hiddenUntil[in.Name])
		}
		starts, longest = append(starts, start), max(longest, in.Grace)
	}
	o.inherited = time.Time{}
	if len(counts) == 0 {
		o.since, o.grace = time.Time{}, 0
		return time.Time{}
	}
	// Inputs that are bad in turn, with no healthy moment between them, are one outage.
	start := slices.MinFunc(starts, time.Time.Compare)
	if o.since.IsZero() || start.After(o.seen) {
		o.since, o.grace = start, 0
	}
	o.grace, o.seen = max(o.grace, longest), t.now
	if since := o.since.Add(o.grace - longest); since.Before(start) {
		o.inherited = since
	}
	return when.Earlier(slices.MinFunc(counts, time.Time.Compare), o.since.Add(o.grace))
}
