// Package timers holds everything about conditions that depends on time:
// deadlines, grace and recovery, flapping, and the limits on how often a
// condition is rewritten. It records what was observed, never an intended
// write, so a pass whose write failed can be repeated.
package timers

import (
	"fmt"
	"maps"
	"time"
)

const (
	// maxPeriod keeps sums of times far from overflow.
	maxPeriod = 10 * 365 * 24 * time.Hour
	// latePass is how long after its longest timer an object may come back and still find its timers.
	latePass = 2 * time.Hour
)

// CheckPeriod returns an error if d, the value of the named setting, cannot be the length of a timer.
func CheckPeriod(setting string, d time.Duration) error {
	if d < 0 || d > maxPeriod {
		return fmt.Errorf("%s is %v; it must be between zero and ten years", setting, d)
	}
	return nil
}

// Sooner returns the shorter of two waits, of which zero means never.
func Sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// Key names one list of conditions.
type Key struct{ Kind, Namespace, Name, UID, List string }

// Store keeps the timers of many objects. It holds nothing for one that has long been healthy.
type Store struct {
	memory Memory[Key, Timers]
}

// NewStore returns a Store for timers of which none is longer than longest.
func NewStore(longest time.Duration) *Store {
	return &Store{memory: Memory[Key, Timers]{Lifetime: longest + latePass}}
}

// Run calls pass with the timers of one list, and returns how long it is until the next one ends, or zero.
func (s *Store) Run(key Key, now time.Time, pass func(*Timers)) (wait time.Duration) {
	s.memory.Update(key, now, func(t *Timers) bool {
		t.advance(now)
		pass(t)
		wait = t.wait
		return t.prune()
	})
	return wait
}

// IsIdle reports whether nothing is remembered about a list.
func (s *Store) IsIdle(key Key, now time.Time) bool {
	_, found := s.memory.Get(key, now)
	return !found
}

// Timers are the timers of one list of conditions, by condition type.
type Timers struct {
	// now never goes back: it is the clock's time plus skew, the sum of the clock's steps back.
	now    time.Time
	skew   time.Duration
	paused bool
	wait   time.Duration
	// lastPaused is the last moment that is known to lie in a pause.
	lastPaused time.Time
	// backoffEnd is when the last of the texts' back-offs ends, as of the start of this pass.
	backoffEnd time.Time

	histories map[string]*history
	outages   map[string]*outage
	dampers   map[string]*damper
	unknowns  map[string]unknownSpell
}

// unknownSpell is a run of Unknown observations behind a last known value.
type unknownSpell struct {
	since time.Time
	// byHelper means that a helper set Unknown. It leaves no trace when it sets the known value again.
	byHelper bool
}

func (t *Timers) advance(clock time.Time) {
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
	t.now, t.wait, t.backoffEnd = now, 0, time.Time{}
	for _, d := range t.dampers {
		t.backoffEnd = Later(t.backoffEnd, Later(d.reasons.backoffEnd(), d.messages.backoffEnd()))
	}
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
	spell, running := t.unknowns[name]
	if !running {
		spell = unknownSpell{since: t.now, byHelper: byHelper}
		put(&t.unknowns, name, spell)
	}
	return t.waitsUntil(spell.since.Add(period))
}

// waitsUntil reports whether end is still to come, and if so asks for a pass then.
func (t *Timers) waitsUntil(end time.Time) bool {
	if !end.After(t.now) {
		return false
	}
	t.wait = Sooner(t.wait, end.Sub(t.now))
	return true
}

// fromClock converts a time that was read from the clock. No time stays no time.
func (t *Timers) fromClock(at time.Time) time.Time {
	if at.IsZero() {
		return at
	}
	return at.Add(t.skew)
}

// prune drops what can no longer matter, and reports whether anything is left.
func (t *Timers) prune() bool {
	maps.DeleteFunc(t.histories, func(_ string, h *history) bool { return len(h.spells) == 0 || !h.tracked.Equal(t.now) })
	maps.DeleteFunc(t.dampers, func(_ string, d *damper) bool { return !t.now.Before(d.neededUntil()) })
	return len(t.histories)+len(t.outages)+len(t.dampers)+len(t.unknowns) > 0
}

func put[V any](m *map[string]V, name string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[name] = value
}

// Earlier returns the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
