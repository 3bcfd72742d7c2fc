// Package timers runs the deadlines, graces and recoveries of one list of conditions. It counts what
// was observed, never an intended write, so a pass whose write failed can be repeated.
//
// Each condition has a history of periods in which it was waiting or failing. A pass calls [Timers.Track]
// for each condition, and then [Timers.Weigh] for each roll-up, which sums up its inputs' periods.
//
// Say that a leaf with a deadline of ten minutes waits from 10:00, fails from 10:06, and waits again from 10:07.
// One minute of failure is within a grace of two, so Degraded stays False. The deadline's clock stood still for
// that minute, and passes at 10:11. From then on the leaf counts as failing, until it is healthy.
package timers

import (
	"fmt"
	"maps"
	"time"

	"github.com/condkit/condkit/internal/when"
)

const (
	// MaxPeriod keeps sums of times far from overflow.
	MaxPeriod = 10 * 365 * 24 * time.Hour
	// latePass is how long after its longest timer an object may come back and still find its timers.
	latePass = 2 * time.Hour
)

// CheckPeriod returns an error if d, the value of the named setting, cannot be the length of a timer.
func CheckPeriod(setting string, d time.Duration) error {
	if d < 0 || d > MaxPeriod {
		return fmt.Errorf("%s is %v; it must be between zero and ten years", setting, d)
	}
	return nil
}

// Lifetime returns how long to keep the Timers of a list whose passes have stopped, if none is longer than longest.
func Lifetime(longest time.Duration) time.Duration { return longest + latePass }

// Timers are the timers of one list of conditions, by condition type.
type Timers struct {
	// now never goes back: it is the clock's time plus skew, the sum of the clock's steps back.
	now    time.Time
	skew   time.Duration
	paused bool
	wait   time.Duration
	// lastPaused is the last moment that is known to lie in a pause.
	lastPaused time.Time

	histories map[string]*history
	outages   map[string]*outage
	unknowns  map[string]unknownRun
}

// unknownRun is a run of Unknown observations behind a last known value.
type unknownRun struct {
	since time.Time
	// byHelper means that a helper set Unknown. Setting the known value again then produces no diff.
	byHelper bool
}

// Start begins a pass, and returns a time that never goes back.
func (t *Timers) Start(clock time.Time) time.Time {
	// Stored times have no monotonic reading, so none is used here either.
	now := clock.Round(0).Add(t.skew)
	if now.Before(t.now) {
		t.skew, now = t.skew+t.now.Sub(now), t.now
	}
	if t.paused {
		t.lastPaused = now
		for _, h := range t.histories {
			h.postpone(now.Sub(t.now))
		}
		for _, o := range t.outages {
			o.postpone(now.Sub(t.now))
		}
	}
	t.now, t.wait = now, 0
	return now
}

// Pause stops or restarts the graces and deadlines. It holds until the next call.
func (t *Timers) Pause(paused bool) { t.paused = paused }

// KeepsLastKnown notes whether a condition was observed as Unknown, and
// reports whether such observations have lasted for less than period.
func (t *Timers) KeepsLastKnown(name string, unknown, byHelper bool, period time.Duration) bool {
	if !unknown || period == 0 {
		delete(t.unknowns, name)
		return false
	}
	run, running := t.unknowns[name]
	if !running {
		run.since = t.now
	}
	run.byHelper = byHelper
	put(&t.unknowns, name, run)
	return t.waitsUntil(run.since.Add(period))
}

// ConfirmKnown notes that a helper may have set a condition to its last known value, which produces no diff.
func (t *Timers) ConfirmKnown(name string) {
	if t.unknowns[name].byHelper {
		delete(t.unknowns, name)
	}
}

// waitsUntil reports whether end is still to come, and if so asks for a pass then.
func (t *Timers) waitsUntil(end time.Time) bool {
	if !end.After(t.now) {
		return false
	}
	t.wait = when.Sooner(t.wait, end.Sub(t.now))
	return true
}

// fromClock converts a time that was read from the clock. No time stays no time.
func (t *Timers) fromClock(at time.Time) time.Time {
	if at.IsZero() {
		return at
	}
	return at.Add(t.skew)
}

// Finish ends a pass. It returns how long it is until the next timer ends, or zero, and whether anything is remembered.
func (t *Timers) Finish() (wait time.Duration, needed bool) {
	maps.DeleteFunc(t.histories, func(_ string, h *history) bool { return len(h.periods) == 0 || !h.tracked.Equal(t.now) })
	return t.wait, len(t.histories)+len(t.outages)+len(t.unknowns) > 0
}

func put[V any](m *map[string]V, name string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[name] = value
}
