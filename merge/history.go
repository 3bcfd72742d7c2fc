package merge

import (
	"slices"
	"sort"
	"time"
)

// maxSpells bounds a history. Past it, near spells are folded into one.
const maxSpells = 16

// spell is a stretch of time in which an input was unhealthy in one way.
type spell struct {
	start, end instant // end is never while it lasts
	// share is the part of that time which was bad: 1, unless spells were folded.
	share   float32
	failing bool // else waiting
}

// within returns the bad time between from and to.
func (s spell) within(from, to instant) time.Duration {
	span := max(min(s.end, to)-max(s.start, from), 0)
	if s.share == 1 {
		return time.Duration(span)
	}
	return time.Duration(float64(span) * float64(s.share))
}

// history is an input's recent bad spells, oldest first.
type history struct {
	spells []spell
	// knownFrom is where the history starts. Before it anything may have happened.
	knownFrom instant
	// since is when the input took its standing, and due when that passes its deadline.
	since, due instant
	reason     string   // the last bad one
	dated      bool     // since is the input's own time
	standing   standing // zero until the history has begun
}

func (h *history) open() *spell {
	if last := len(h.spells) - 1; last >= 0 && h.spells[last].end == never {
		return &h.spells[last]
	}
	return nil
}

// date returns when the input took the given standing: its own time or, if that is of no use, when it was first seen.
func (h *history) date(s standing, own instant, dated bool) instant {
	// A time that was in the future at first sight must not restart the timer when it arrives.
	if s != h.standing || dated && (h.dated || own < h.since) {
		h.since, h.dated = own, dated
	}
	return h.since
}

// passDeadline turns a spell of waiting into one of failing at the moment that it became one.
func (h *history) passDeadline(now instant) {
	if s := h.open(); s != nil && !s.failing && now > h.due {
		h.enter(h.standing, failing, h.due)
	}
}

// enter records that the input has had this standing and grade from at on.
func (h *history) enter(s standing, g grade, at instant) {
	same := s == h.standing
	h.standing = s
	if open := h.open(); open != nil {
		if same && open.failing == (g >= failing) {
			return
		}
		open.end = max(at, open.start)
	}
	if g == healthy {
		return
	}
	if len(h.spells) > 0 {
		at = max(at, h.spells[len(h.spells)-1].end)
	}
	if len(h.spells) == maxSpells {
		h.fold()
	}
	h.spells = append(h.spells, spell{start: at, end: never, share: 1, failing: g >= failing})
}

// fold joins the two like spells that lie closest, keeping their bad time. The last spell stays exact.
func (h *history) fold() {
	a, b, closest := 0, 0, never
	for i, s := range h.spells {
		for j := i + 1; j < min(i+3, len(h.spells)-1); j++ {
			if other := h.spells[j]; other.failing == s.failing && other.end-s.start < closest {
				a, b, closest = i, j, other.end-s.start
			}
		}
	}
	first, second := &h.spells[a], h.spells[b]
	bad := first.within(first.start, first.end) + second.within(second.start, second.end)
	if first.end = max(first.end, second.end); first.end > first.start {
		first.share = float32(float64(bad) / float64(first.end-first.start))
	}
	h.spells = slices.Delete(h.spells, b, b+1)
}

func (h *history) forget(before instant) {
	h.spells = slices.DeleteFunc(h.spells, func(s spell) bool { return s.end < before })
}

// weigh sums up the spells that a roll-up minds in the two graces before t.
// Spells that touch, such as pending and then failed, make one outage.
func (h *history) weigh(rollup polarity, grace time.Duration, t instant) (bad time.Duration, spells, outages int) {
	from := t.add(-2 * grace)
	lastEnd := -never
	for _, s := range h.spells {
		if !rollup.minds(s.failing) || s.end <= from || s.end == s.start {
			continue
		}
		bad += s.within(from, t)
		spells++
		if s.start > lastEnd || s.share < 1 {
			outages++
		}
		lastEnd = s.end
	}
	return bad, spells, outages
}

// flapsFrom returns when an input that is bad now, and stays so, counts for its flipping.
func (h *history) flapsFrom(rollup polarity, grace time.Duration, now instant) instant {
	if _, spells, _ := h.weigh(rollup, grace, now); spells < 2 {
		return never
	}
	t := firstInstant(now, grace, func(t instant) bool {
		bad, _, _ := h.weigh(rollup, grace, t)
		return bad >= grace
	})
	if _, spells, _ := h.weigh(rollup, grace, t); spells < 2 {
		return never
	}
	return t
}

// countsUntil returns when an input that is not bad now, and stays so, stopped or stops counting.
func (h *history) countsUntil(rollup polarity, grace time.Duration) instant {
	var end instant
	for _, s := range h.spells {
		if rollup.minds(s.failing) {
			end = max(end, s.end)
		}
	}
	calm := func(t instant) bool {
		bad, _, outages := h.weigh(rollup, grace, t)
		return bad < grace || outages < 2
	}
	if end > 0 && !calm(end) {
		end = firstInstant(end, 2*grace, calm)
	}
	return max(end, h.knownFrom)
}

// firstInstant searches the span after from, to the millisecond, for where holds turns true.
func firstInstant(from instant, span time.Duration, holds func(instant) bool) instant {
	step := max(time.Millisecond, span>>30) // an int may have 32 bits
	// Steps lie on a fixed grid, so that every pass finds the same instant.
	start := from - from%instant(step)
	at := func(i int) instant { return max(from, start.add(time.Duration(i)*step)) }
	return at(sort.Search(int(span/step)+2, func(i int) bool { return holds(at(i)) }))
}
