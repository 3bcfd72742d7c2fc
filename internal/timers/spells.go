package timers

import (
	"slices"
	"sort"
	"time"

	"github.com/condkit/condkit/internal/grade"
)

// maxSpells bounds a history. Past it, neighbouring spells are folded into one.
const maxSpells = 16

// A spell is a stretch of time in which a condition was waiting, or was failing.
type spell struct {
	start time.Time
	end   time.Time // zero while it lasts
	// healthyShare is the part of the stretch that lay between the spells which were folded into this one.
	healthyShare float32
	failing      bool
}

// badBetween returns how much of the spell lies between from and to.
func (s spell) badBetween(from, to time.Time) time.Duration {
	if !s.end.IsZero() {
		to = Earlier(to, s.end)
	}
	span := max(to.Sub(Later(s.start, from)), 0)
	return span - time.Duration(float64(span)*float64(s.healthyShare))
}

// spells are a condition's recent spells, oldest first.
type spells []spell

func (ss spells) open() *spell {
	if last := len(ss) - 1; last >= 0 && ss[last].end.IsZero() {
		return &ss[last]
	}
	return nil
}

// lastChange returns when the last spell began or ended.
func (ss spells) lastChange() time.Time {
	last := ss[len(ss)-1]
	return Later(last.start, last.end)
}

// lastEnd returns the latest time at which a spell ended, or zero.
func (ss spells) lastEnd() (last time.Time) {
	for _, s := range ss {
		last = Later(last, s.end)
	}
	return last
}

// lastBefore returns when the condition was last unhealthy, or zero. A spell that only begins now does not count.
func (ss spells) lastBefore(now time.Time) time.Time {
	if open := ss.open(); open != nil && open.start.Before(now) {
		return now
	}
	return ss.lastEnd()
}

func (ss spells) end(at time.Time) spells {
	if open := ss.open(); open != nil {
		open.end = Later(at, open.start)
	}
	return ss
}

// begin starts a spell, unless one of that kind is under way.
func (ss spells) begin(failing bool, at time.Time) spells {
	if open := ss.open(); open != nil && open.failing == failing {
		return ss
	}
	if ss = ss.end(at); len(ss) == maxSpells {
		ss = ss.fold()
	}
	return append(ss, spell{start: at, failing: failing})
}

// fold joins the two spells of one kind that lie closest, and keeps their bad time. The last spell stays exact.
func (ss spells) fold() spells {
	a, b := -1, -1
	for i, s := range ss {
		// Of any three spells, two are of one kind.
		for j := i + 1; j < min(i+3, len(ss)-1); j++ {
			closer := a < 0 || ss[j].end.Sub(s.start) < ss[b].end.Sub(ss[a].start)
			if ss[j].failing == s.failing && closer {
				a, b = i, j
			}
		}
	}
	start, end := ss[a].start, Later(ss[a].end, ss[b].end)
	bad := ss[a].badBetween(start, end) + ss[b].badBetween(start, end)
	if ss[a].end = end; end.After(start) {
		ss[a].healthyShare = float32(1 - float64(bad)/float64(end.Sub(start)))
	}
	return slices.Delete(ss, b, b+1)
}

func (ss spells) endingAfter(cutoff time.Time) spells {
	return slices.DeleteFunc(ss, func(s spell) bool { return !s.end.IsZero() && !s.end.After(cutoff) })
}

// forgiveFailures ends any failure at the given time, and takes the length from all
// of them. Their ends stay, since a recovery period runs from there.
func (ss spells) forgiveFailures(at time.Time) {
	if open := ss.open(); open != nil && open.failing {
		ss.end(at)
	}
	for i := range ss {
		if ss[i].failing {
			ss[i].start = ss[i].end
		}
	}
}

// against returns the spells that speak against a roll-up of the given polarity.
func (ss spells) against(p grade.Polarity) spells {
	return slices.DeleteFunc(slices.Clone(ss), func(s spell) bool { return !speaksAgainst(p, s.failing) })
}

// window sums up the two graces before at. Spells that touch, such as waiting and then failing, are one outage.
func (ss spells) window(grace time.Duration, at time.Time) (bad time.Duration, outages int) {
	var lastEnd time.Time
	for _, s := range ss {
		part := s.badBetween(at.Add(-2*grace), at)
		if part == 0 {
			continue
		}
		bad += part
		if s.start.After(lastEnd) || s.healthyShare > 0 {
			outages++
		}
		lastEnd = s.end
	}
	return bad, outages
}

// countsFrom returns when a condition that is bad now, and stays so, has been bad for one of the last two graces.
func (ss spells) countsFrom(grace time.Duration, now time.Time) time.Time {
	return firstMoment(now, grace, func(at time.Time) bool {
		bad, _ := ss.window(grace, at)
		return bad >= grace
	})
}

// countsUntil returns when a condition that is not bad now, and stays so, stops
// counting. That is the end of its last spell, or later if it has been flapping.
func (ss spells) countsUntil(grace time.Duration) time.Time {
	end := ss.lastEnd()
	if end.IsZero() {
		return end
	}
	return firstMoment(end, 2*grace, func(at time.Time) bool {
		bad, outages := ss.window(grace, at)
		return bad < grace || outages < 2
	})
}

// firstMoment searches the span after from, to the millisecond, for where holds turns true.
func firstMoment(from time.Time, span time.Duration, holds func(time.Time) bool) time.Time {
	if holds(from) {
		return from
	}
	step := max(time.Millisecond, span>>30) // An int may have 32 bits.
	// Steps lie on a fixed grid, so that every pass finds the same moment.
	at := func(i int) time.Time { return from.Truncate(step).Add(time.Duration(i+1) * step) }
	return at(sort.Search(int(span/step)+1, func(i int) bool { return holds(at(i)) }))
}
