package merge

import (
	"hash/maphash"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/text"
)

// Each write wakes the reconciler, so whatever can change on every pass needs a brake.
const (
	// A condition that improves more than freeFlips times, each within
	// flipWindow of the last, must then stay better for quietSpell.
	freeFlips  = 3
	flipWindow = 15 * time.Second
	quietSpell = 10 * time.Second

	// Under one status the message, and apart from it the reason, may change
	// rewordBurst times at once and then once every rewordInterval.
	rewordBurst    = 5
	rewordInterval = 30 * time.Second
)

// standing orders statuses from best to worst. Zero is "none".
type standing uint8

func (n *node) standing(status metav1.ConditionStatus) standing {
	switch status {
	case n.healthy:
		return 1
	case metav1.ConditionUnknown:
		return 2
	default:
		return 3
	}
}

// damper is what the brakes remember about one condition.
type damper struct {
	improvedAt       instant
	reasons, wording limiter
	last             standing // as observed, whatever was stored
	flips            uint8
}

func (d *damper) neededUntil() instant {
	return max(d.improvedAt.add(flipWindow), d.reasons.full, d.wording.full)
}

// setDamped is set behind the brakes. There must be a stored value.
func (p *pass) setDamped(i int, c *metav1.Condition, limitWording bool) {
	s := &p.slots[i]
	switch stored := s.stored; {
	case (s.track != nil || stored.Status != c.Status) && p.stillFlipping(i, c.Status):
		p.keep(i)
		return
	case stored.Status != c.Status:
		if s.track != nil {
			s.track.reasons, s.track.wording = limiter{}, limiter{}
		}
	case stored.Reason == c.Reason && stored.Message == c.Message:
	case limitWording && !respecified(stored, c) && !p.rewords(i, c):
		c.Reason, c.Message = stored.Reason, stored.Message
	}
	p.set(i, c)
}

// stillFlipping notes an observed status, and reports whether it is good news that has to wait.
func (p *pass) stillFlipping(i int, status metav1.ConditionStatus) bool {
	n, s := &p.nodes[i], &p.slots[i]
	stored, observed := n.standing(s.stored.Status), n.standing(status)
	last := stored
	if s.track != nil && s.track.last != 0 {
		last = s.track.last
	}
	if observed < last {
		t := p.track(i)
		if p.now >= t.improvedAt.add(flipWindow) {
			t.flips = 0
		}
		t.flips, t.improvedAt = min(t.flips, freeFlips)+1, p.now
	}
	if s.track == nil {
		return false
	}
	s.track.last = observed
	quiet := s.track.improvedAt.add(quietSpell)
	if observed >= stored || s.track.flips <= freeFlips || p.now >= quiet {
		return false
	}
	p.wakeAt(quiet)
	return true
}

// rewords reports whether c's reason and message replace the stored ones of the same status now.
func (p *pass) rewords(i int, c *metav1.Condition) bool {
	n, stored := &p.nodes[i], p.slots[i].stored
	var l *limiter
	switch {
	case !p.omits.Reason && stored.Reason != c.Reason:
		if p.gradeOf(n, c) > p.gradeOf(n, stored) {
			if t := p.slots[i].track; t != nil {
				t.reasons.granted = 0 // or the way back would be free, again and again
			}
			return true
		}
		l = &p.track(i).reasons
	case p.omits.Message || text.Same(stored.Message, c.Message):
		return false
	default:
		l = &p.track(i).wording
	}
	free := l.take(p.now, maphash.Comparable(seed, [2]string{c.Reason, c.Message}))
	p.wakeAt(free)
	return free <= p.now
}

// limiter is a token bucket, kept as the time at which it is full again.
type limiter struct {
	full instant
	// granted names the last text let through. It passes again for free, since its write may have failed.
	granted uint64
}

// take returns when the text may be written, and spends a token if that is now.
func (l *limiter) take(now instant, text uint64) instant {
	if text == l.granted {
		return now
	}
	if free := l.full.add(-(rewordBurst - 1) * rewordInterval); free > now {
		return free
	}
	l.full, l.granted = max(l.full, now).add(rewordInterval), text
	return now
}
