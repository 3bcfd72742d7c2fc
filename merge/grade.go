package merge

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/valid"
	"github.com/condkit/condkit/reasons"
)

// grade is how bad an input is, from best to worst.
type grade uint8

const (
	healthy grade = iota
	unknown       // waits, like the next
	waiting
	failing
	terminal
)

// against reports whether an input of this grade speaks against a roll-up.
func (g grade) against(rollup polarity) bool {
	return g != healthy && rollup.minds(g >= failing)
}

// minds reports whether a roll-up is moved by a failing input, or by one that waits.
func (pol polarity) minds(failing bool) bool {
	return pol == positive || failing == (pol == negative)
}

func statusOf(c *metav1.Condition) metav1.ConditionStatus {
	if c == nil {
		return metav1.ConditionUnknown
	}
	return valid.NearestStatus(c.Status)
}

// gradeOf grades c, which may be missing, before any deadline.
func (p *pass) gradeOf(n *node, c *metav1.Condition) grade {
	switch status := statusOf(c); {
	case status == n.healthy:
		return healthy
	case status == metav1.ConditionUnknown:
		return unknown
	case n.polarity == neutral:
		return waiting
	}
	switch p.entry(c).Class {
	case reasons.Waiting, reasons.Unobserved:
		return waiting
	case reasons.Terminal:
		return terminal
	default:
		return failing
	}
}

// transitionOf returns c's transition time, if a timer can run from it, and else this second.
func (p *pass) transitionOf(c *metav1.Condition) (instant, bool) {
	if c == nil || p.placeholder(c.LastTransitionTime.Time) || c.LastTransitionTime.After(p.clock) {
		return instant(p.clock.Unix() * int64(time.Second)), false
	}
	return instant(c.LastTransitionTime.UnixNano()), true
}

// judge grades the merged value of node i for the roll-ups that read it, and adds it to its history.
func (p *pass) judge(i int) {
	n, s := &p.nodes[i], &p.slots[i]
	if s.value == s.stored && s.value != nil && s.value.Status == n.healthy && s.track == nil {
		return
	}
	s.grade = p.gradeOf(n, s.value)
	since, dated := p.transitionOf(s.value)

	standing := n.standing(statusOf(s.value))
	var h *history
	if n.retention > 0 || n.deadline > 0 && !dated {
		h = p.history(i)
	}
	if h != nil {
		h.passDeadline(p.now)
		since = h.date(standing, since, dated)
	}
	s.since, s.due = since, p.deadlineOf(n, s.value, since)
	if p.now >= s.due {
		s.grade, s.overdue = failing, true
	}
	if h == nil {
		return
	}
	// Stored times are whole seconds, too coarse for fast flips; they serve for a change made elsewhere.
	at := p.now
	if s.value == s.stored && h.standing != standing && p.now >= since.add(time.Second) {
		at = since
	}
	h.enter(standing, s.grade, at)
	h.due = s.due
	h.forget(p.now.add(-n.retention))
	if s.grade != healthy {
		h.reason = reasonOf(s.value)
	}
}

// deadlineOf returns when c, if it is waiting, counts as failing.
func (p *pass) deadlineOf(n *node, c *metav1.Condition, since instant) instant {
	if n.deadline == 0 || !p.gradeOf(n, c).against(neutral) {
		return never
	}
	unchecked := c.Reason == string(reasons.Blocked) || c.Reason == string(reasons.NotYetObserved)
	for _, b := range n.blockers {
		if p.slots[b].grade != healthy {
			return never
		}
		// A leaf that could not be checked has its time from when it can be.
		if unblocked, dated := p.transitionOf(p.slots[b].value); dated && unchecked {
			since = max(since, unblocked)
		}
	}
	return since.add(n.deadline)
}

// history returns node i's history, starting one from what is stored. It is nil while there is nothing to tell.
func (p *pass) history(i int) *history {
	n, s := &p.nodes[i], &p.slots[i]
	if s.track != nil && s.track.history.standing != 0 {
		return &s.track.history
	}
	before := healthy
	if s.stored != nil {
		before = p.gradeOf(n, s.stored)
	}
	if before == healthy && s.grade == healthy {
		return nil
	}
	h := &p.track(i).history
	h.standing, h.due = n.standing(n.healthy), never
	if s.stored != nil {
		since, dated := p.transitionOf(s.stored)
		h.since, h.dated = since, dated
		if before != healthy {
			h.knownFrom = p.now // a change from failing to waiting leaves no time behind
		} else if dated {
			h.knownFrom = since
		}
		h.reason, h.due = reasonOf(s.stored), p.deadlineOf(n, s.stored, since)
		h.enter(n.standing(statusOf(s.stored)), before, since)
	}
	return h
}

// reasonOf returns the reason that an unhealthy c, which may be missing, gives a roll-up.
func reasonOf(c *metav1.Condition) string {
	switch {
	case c == nil:
		return string(reasons.NotYetObserved)
	case c.Reason == string(reasons.AsExpected):
		return string(reasons.Unspecified)
	default:
		return valid.Reason(c.Reason)
	}
}
