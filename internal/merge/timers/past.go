package timers

import (
	"cmp"
	"slices"
	"time"

	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/when"
)

// Past is what the timers of one condition need in order to outlive a restart.
// Its times are the clock's, and a zero one is not set.
type Past struct {
	// Unhealthy is when the condition was last healthy.
	Unhealthy time.Time
	Clocks
	// Earlier holds the periods that have ended, and that may yet count as flapping.
	Earlier [4]Stretch
	// Kept is since when a last known value has stood.
	Kept time.Time
	// Outage is when a roll-up's grace began, if that was before its present causes did.
	// Recovering is when its recovery began.
	Outage, Recovering time.Time
	// FirstRecovering is when it first began, if blips have interrupted it since.
	FirstRecovering time.Time
}

// Clocks say how an unhealthy condition counts.
type Clocks struct {
	// Failing is since when it counts as failing.
	// Reason is that of the failure, if the condition has turned Unknown since.
	Failing time.Time
	Reason  string
	// The deadline's clock runs from Waiting, or stands still at Waited, or is Overdue.
	Waiting time.Time
	Waited  time.Duration
	Overdue bool
	// Changing means that it turns healthy too often for the stored status to tell.
	Changing bool
}

// Stretch is a time that was spent waiting or failing, or in part so.
type Stretch struct {
	From, To time.Time
	Bad      time.Duration
	Failing  bool
}

// Over returns p, with base for what p does not say.
func (p Past) Over(base Past) Past {
	return Past{
		Unhealthy: cmp.Or(p.Unhealthy, base.Unhealthy), Clocks: cmp.Or(p.Clocks, base.Clocks), Earlier: p.Earlier,
		Kept: p.Kept, Outage: p.Outage, Recovering: cmp.Or(p.Recovering, base.Recovering),
		FirstRecovering: p.FirstRecovering,
	}
}

// Postponed returns p with the graces and deadlines that are running moved by d, as a pause moves them.
func (p Past) Postponed(d time.Duration) Past {
	shift(d, &p.Unhealthy, &p.Failing, &p.Waiting, &p.Outage)
	return p
}

func shift(d time.Duration, times ...*time.Time) {
	for _, at := range times {
		if !at.IsZero() {
			*at = at.Add(d)
		}
	}
}

// PastOf returns the past of the named condition, as of this pass. current is how the condition was last observed.
func (t *Timers) PastOf(name string, current grade.Grade) (p Past) {
	p.Kept = t.unknowns[name].since
	if o := t.outages[name]; o != nil {
		p.Outage, p.Recovering = o.inherited, o.clearAt
		if !o.countsAt.IsZero() || Differ(o.recoveringSince, o.clearAt) {
			p.FirstRecovering = o.recoveringSince
		}
	}
	if h := t.histories[name]; h != nil {
		p.Unhealthy, p.Failing, p.Reason, p.Overdue = h.unhealthySince, h.failingSince, h.state(current).LastFailure, h.overdue
		switch {
		case h.waitedAt < h.generation: // It fails, and its next wait will get a new deadline.
			p.Overdue = false
		case h.overdue:
		case h.waitingSince.IsZero():
			p.Waited = h.waited
		default:
			p.Waiting = h.waitingSince.Add(-h.waited)
		}
		for i, s := range h.periods.ended(len(p.Earlier)) {
			p.Earlier[i] = Stretch{
				From: s.start.Add(-t.skew), To: s.end.Add(-t.skew), Bad: s.badBetween(s.start, s.end), Failing: s.failing,
			}
		}
	}
	shift(-t.skew, &p.Kept, &p.Recovering, &p.FirstRecovering)
	return p.Postponed(-t.skew)
}

// HadSetback reports whether p.Earlier says more than that the condition has waited in the present outage.
func (p Past) HadSetback() bool {
	return slices.ContainsFunc(p.Earlier[:], func(s Stretch) bool {
		return s.Bad > 0 && (s.Failing || !s.To.After(p.Unhealthy) || p.Unhealthy.IsZero())
	})
}

// IsFlapping reports whether the named input has been bad more than once in the time that a roll-up looks back.
func (t *Timers) IsFlapping(name string, p grade.Polarity, grace time.Duration) bool {
	h := t.histories[name]
	if h == nil {
		return false
	}
	_, outages := h.periods.against(p).window(grace, t.now.Add(time.Nanosecond)) // A period that begins now counts too.
	return outages > 1
}

// Restore starts the timers of a condition from its past, before the first Track. s is what is stored for it.
func (t *Timers) Restore(name string, p Past, s Sample) State {
	if !p.Kept.IsZero() {
		put(&t.unknowns, name, unknownRun{since: when.Earlier(p.Kept, t.now), byHelper: true})
	}
	h := &history{transition: s.Transition, reason: cmp.Or(p.Reason, s.Reason), waitedAt: s.Generation, failedAt: s.Generation}
	for _, earlier := range p.Earlier {
		if span := earlier.To.Sub(earlier.From); span > 0 && earlier.Bad > 0 && !earlier.To.After(t.now) {
			share := 1 - float32(min(earlier.Bad, span))/float32(span)
			h.periods = append(h.periods, period{
				start: earlier.From, end: earlier.To, healthyShare: share, failing: earlier.Failing,
			})
		}
	}
	h.causeSince = s.WaitingSince
	if s.Grade == grade.Healthy || p.Changing {
		if len(h.periods) > 0 {
			put(&t.histories, name, h)
		}
		return State{}
	}
	put(&t.histories, name, h)
	h.resume(p, s, t.now)
	if !h.failed { // The stored failure may have become a wait since it was written.
		s.Grade = min(s.Grade, grade.Waiting)
	}
	return h.state(s.Grade)
}

// resume starts the period that is under way. A time that is missing, or still to come, is now.
func (h *history) resume(p Past, s Sample, now time.Time) {
	by := func(at time.Time) time.Time { return when.Earlier(cmp.Or(at, now), now) }
	failing := !p.Failing.IsZero() || p.Overdue
	h.failed, h.overdue, h.waited = failing && (s.Grade.IsFailing() || p.Reason != ""), p.Overdue, p.Waited
	if p.Overdue {
		h.waited = s.Deadline
	}
	since := by(cmp.Or(p.Failing, p.Waiting, p.Unhealthy))
	h.unhealthySince = when.Earlier(by(p.Unhealthy), since)
	start := since
	if last := h.periods.lastEnd(); last.After(h.unhealthySince) { // It follows on from that period.
		start = last
	}
	h.periods = append(h.periods, period{start: start, failing: failing})
	if failing {
		h.failingSince = since
		return
	}
	h.wait(s, by(p.Waiting))
	if h.due.Before(now) { // At the very moment, the pass may yet find it healthy.
		h.passDeadline(now)
	}
}

// RestoreRollup starts the timers of a roll-up from its past, after those of its inputs. r is what is stored.
func (t *Timers) RestoreRollup(r Rollup, p Past) {
	o := &outage{}
	if r.Raised {
		o.clearNotBefore, o.recoveringSince = p.Recovering, cmp.Or(p.FirstRecovering, p.Recovering)
	}
	t.noteBlockers(o, r)
	for _, in := range r.Inputs {
		if !in.UnblockedAt.IsZero() && in.IsCause(r.Polarity) {
			put(&o.hiddenUntil, in.Name, in.UnblockedAt)
		}
	}
	o.countsAt = t.countsAt(o, r)
	if !o.countsAt.IsZero() && !p.Outage.IsZero() {
		o.since = p.Outage
	}
	put(&t.outages, r.Name, o)
}

// Differ reports whether two times are further apart than storing them in whole seconds explains.
func Differ(a, b time.Time) bool { return a.Sub(b).Abs() >= time.Second }
