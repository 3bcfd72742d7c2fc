package timers

import (
	"slices"
	"time"

	"github.com/condkit/condkit/internal/grade"
	"github.com/condkit/condkit/internal/when"
)

// Stored is what an unhealthy roll-up that is stored tells of its past.
type Stored struct {
	// Transition is when it turned unhealthy, or zero.
	Transition time.Time
	// Recovering means that it had no cause left.
	Recovering bool
	// Blamed names the inputs that it gives as its causes.
	Blamed []string
}

// restore works out, from stored times, what a raised roll-up needs so that a restart does not clear it.
func (t *Timers) restore(r Rollup, stored Stored) (o outage) {
	// An input that was removed has left no time behind.
	if stored.Recovering && len(stored.Blamed) == 0 {
		o.clearNotBefore = t.now
	}
	for _, in := range r.Inputs {
		changed := t.fromClock(in.Transition)
		// A change from failing to waiting leaves no time behind, and neither does an input without one.
		undated := changed.IsZero() && stored.Recovering && slices.Contains(stored.Blamed, in.Name)
		if in.Grade != grade.Healthy || undated {
			changed = t.now
		}
		if !in.isBadFor(r.Polarity) {
			o.clearNotBefore = when.Later(o.clearNotBefore, changed)
		}
		// Of several causes, another may explain the alarm. That is not so once all are gone.
		suspected := slices.Contains(stored.Blamed, in.Name) && (len(stored.Blamed) == 1 || stored.Recovering)
		if !suspected || in.Grace == 0 {
			continue
		}
		if until, flapped := t.flappedUntil(r, stored, in.Name, changed); flapped {
			// Two periods that all but fill the window stand for the flapping.
			middle, gap := until.Add(-in.Grace), time.Nanosecond
			o.assumedFor = in.Name
			o.assumed = periods{{start: middle.Add(-in.Grace), end: middle.Add(-gap)}, {start: middle, end: until.Add(-gap)}}
		}
	}
	return o
}

// flappedUntil reports whether only flapping explains that a roll-up is raised for this input, and up to when.
func (t *Timers) flappedUntil(r Rollup, stored Stored, name string, changed time.Time) (time.Time, bool) {
	if h := t.histories[name]; h != nil {
		// The roll-up was raised before the input's last period began.
		return h.began, !stored.Transition.IsZero() && h.began.After(t.fromClock(stored.Transition))
	}
	// It is still raised, though its recovery period is over.
	return changed, stored.Recovering && !t.now.Before(changed.Add(r.Recovery))
}
