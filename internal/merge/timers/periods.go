package timers

import (
	"slices"
	"sort"
	"time"

	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/when"
)

// maxHistory bounds a history. Past it, neighbouring periods are folded into one.
const maxHistory = 16

// A period is a stretch of time in which a condition was waiting, or was failing.
type period struct {
	start time.Time
	end   time.Time // zero while it lasts
	// healthyShare is the part of the stretch that lay between the periods which were folded into this one.
	healthyShare float32
	failing      bool
}

// badBetween returns how much of the period lies between from and to.
func (s period) badBetween(from, to time.Time) time.Duration {
	if !s.end.IsZero() {
		to = when.Earlier(to, s.end)
	}
	span := max(to.Sub(when.Later(s.start, from)), 0)
	return span - time.Duration(float64(span)*float64(s.healthyShare))
}

// periods are a condition's recent periods, oldest first.
type periods []period

func (ps periods) open() *period {
	if last := len(ps) - 1; last >= 0 && ps[last].end.IsZero() {
		return &ps[last]
	}
	return nil
}

// lastChange returns when the last period began or ended.
func (ps periods) lastChange() time.Time {
	last := ps[len(ps)-1]
	return when.Later(last.start, last.end)
}

// lastEnd returns the latest time at which a period ended, or zero.
func (ps periods) lastEnd() (last time.Time) {
	for _, s := range ps {
		last = when.Later(last, s.end)
	}
	return last
}

// lastBefore returns when the condition was last unhealthy, or zero. A period that only begins now does not count.
func (ps periods) lastBefore(now time.Time) time.Time {
	if open := ps.open(); open != nil && open.start.Before(now) {
		return now
	}
	return ps.lastEnd()
}

func (ps periods) end(at time.Time) periods {
	if open := ps.open(); open != nil {
		open.end = when.Later(at, open.start)
	}
	return ps
}

// begin starts a period, unless one of that kind is under way.
func (ps periods) begin(failing bool, at time.Time) periods {
	if open := ps.open(); open != nil && open.failing == failing {
		return ps
	}
	ps = ps.end(at)
	if len(ps) == maxHistory {
		ps = ps.fold()
	}
	return append(ps, period{start: at, failing: failing})
}

// fold joins the two periods of one kind that lie closest, and keeps their bad time. The last period stays exact.
func (ps periods) fold() periods {
	a, b := -1, -1
	for i, s := range ps {
		// Of any three periods, two are of one kind.
		for j := i + 1; j < min(i+3, len(ps)-1); j++ {
			closer := a < 0 || ps[j].end.Sub(s.start) < ps[b].end.Sub(ps[a].start)
			if ps[j].failing == s.failing && closer {
				a, b = i, j
			}
		}
	}
	start, end := ps[a].start, when.Later(ps[a].end, ps[b].end)
	bad := ps[a].badBetween(start, end) + ps[b].badBetween(start, end)
	ps[a].end = end
	if end.After(start) {
		ps[a].healthyShare = float32(1 - float64(bad)/float64(end.Sub(start)))
	}
	return slices.Delete(ps, b, b+1)
}

// ended returns the periods that have ended, folded into at most n, which must be three or more.
func (ps periods) ended(n int) periods {
	ps = slices.DeleteFunc(slices.Clone(ps), func(s period) bool { return !s.end.After(s.start) })
	for len(ps) > n {
		ps = ps.fold()
	}
	return ps
}

func (ps periods) endingAfter(cutoff time.Time) periods {
	return slices.DeleteFunc(ps, func(s period) bool { return !s.end.IsZero() && !s.end.After(cutoff) })
}

// sinceGap returns the periods since the last healthy time of that length, or all if it is zero.
func (ps periods) sinceGap(gap time.Duration) periods {
	for i := len(ps) - 1; i > 0 && gap > 0; i-- {
		if ps[i].start.Sub(ps[i-1].end) >= gap {
			return ps[i:]
		}
	}
	return ps
}

// forgiveFailures ends any failure at the given time, and takes the length from all
// of them. Their ends stay, since a recovery period runs from there.
func (ps periods) forgiveFailures(at time.Time) {
	if open := ps.open(); open != nil && open.failing {
		ps.end(at)
	}
	for i := range ps {
		if ps[i].failing {
			ps[i].start = ps[i].end
		}
	}
}

// against returns the periods that speak against a roll-up of the given polarity.
func (ps periods) against(p grade.Polarity) periods {
	return slices.DeleteFunc(slices.Clone(ps), func(s period) bool { return !speaksAgainst(p, s.failing) })
}

// window sums up the two graces before at. Periods that touch, such as waiting and then failing, are one outage.
func (ps periods) window(grace time.Duration, at time.Time) (bad time.Duration, outages int) {
	var lastEnd time.Time
	for _, s := range ps {
		part := s.badBetween(at.Add(-2*grace), at)
		if part == 0 {
			continue
		}
		bad += part
		if s.start.After(lastEnd) {
			outages++
		}
		if s.healthyShare > 0 { // It stands for several.
			outages++
		}
		lastEnd = s.end
	}
	return bad, outages
}

// countsFrom returns when a condition that is bad now, and stays so, has been bad for one of the last two graces.
func (ps periods) countsFrom(grace time.Duration, now time.Time) time.Time {
	return firstMoment(now, grace, func(at time.Time) bool {
		bad, _ := ps.window(grace, at)
		return bad >= grace
	})
}

// countsUntil returns when a condition that is not bad now, and stays so, stops
// counting. That is the end of its last period, or later if it has been flapping.
func (ps periods) countsUntil(grace time.Duration) time.Time {
	end := ps.lastEnd()
	if end.IsZero() {
		return end
	}
	return firstMoment(end, 2*grace, func(at time.Time) bool {
		bad, outages := ps.window(grace, at)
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
