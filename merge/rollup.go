package merge

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/reasons"
)

// verdict is what a roll-up's inputs add up to.
type verdict struct {
	// causes are the inputs that speak against the roll-up now, in or out of their grace.
	causes   int
	worst    *slot
	definite bool // some cause is more than Unknown
	// countsAt is when the first cause counts.
	countsAt instant
	// calmAt is when the last input that is no cause now stops counting, and lingering is that input.
	calmAt    instant
	lingering int
	// oldestInput and newestCause are generations.
	oldestInput, newestCause int64
}

// rollUp computes node i from its inputs, which have been judged.
func (p *pass) rollUp(i int) {
	n, stored := &p.nodes[i], p.slots[i].stored
	c := metav1.Condition{Status: n.healthy, Reason: string(reasons.AsExpected)}
	p.message = p.message[:0]

	if n.unless >= 0 && p.slots[n.unless].grade != healthy {
		other := p.slots[n.unless].value
		p.say("Stopped while ", p.nodes[n.unless].name, " is ", string(other.Status))
		c.ObservedGeneration = other.ObservedGeneration
		p.setRollup(i, &c)
		return
	}

	// Unknown is bad only where True has to be earned.
	bad := stored != nil && stored.Status != n.healthy && (n.polarity == positive || stored.Status != metav1.ConditionUnknown)
	v := p.weighInputs(n, bad)
	recoversAt := v.calmAt.add(n.recovery)
	c.ObservedGeneration = v.oldestInput
	switch {
	case v.causes > 0 && (bad || stored == nil && n.polarity == positive || p.now >= v.countsAt || p.now < v.calmAt):
		c.Status, c.Reason, c.ObservedGeneration = n.badStatus(v.definite), reasonOf(v.worst.value), v.newestCause
		p.listCauses(n, v.causes)
	case v.causes > 0:
		if stored != nil {
			c.ObservedGeneration = p.generationOf(stored)
		}
		p.say(inGrace)
		p.listCauses(n, v.causes)
		p.wakeAt(v.countsAt)
	case bad && p.now < recoversAt:
		c.Status, c.Reason = stored.Status, reasonOf(stored)
		p.sayRecovering(stored.Message)
		p.wakeAt(recoversAt)
	case p.now < v.calmAt: // it flipped enough to count while nobody looked
		c.Status, c.Reason = n.badStatus(true), p.slots[v.lingering].track.history.reason
		p.say(recovering, p.nodes[v.lingering].name, ": keeps turning unhealthy (", c.Reason, ")")
		p.wakeAt(recoversAt)
	}
	p.setRollup(i, &c)
}

func (n *node) badStatus(definite bool) metav1.ConditionStatus {
	switch {
	case n.polarity != positive:
		return metav1.ConditionTrue
	case definite:
		return metav1.ConditionFalse
	default:
		return metav1.ConditionUnknown
	}
}

func (p *pass) weighInputs(n *node, bad bool) verdict {
	v := verdict{countsAt: never, oldestInput: p.generation.current}
	for k := range n.inputs {
		in := &n.inputs[k]
		s := &p.slots[in.node]
		generation := p.inputGeneration(in.node)
		v.oldestInput = min(v.oldestInput, generation)
		if s.grade == healthy && s.track == nil && (!bad || n.recovery == 0) {
			continue
		}
		p.wakeAt(s.due)
		if !s.grade.against(n.polarity) {
			if until := p.countsUntil(n, in); until > v.calmAt {
				v.calmAt, v.lingering = until, in.node
			}
			continue
		}
		if p.isEcho(in) {
			continue
		}
		v.causes++
		v.definite = v.definite || statusOf(s.value) != metav1.ConditionUnknown
		v.newestCause = max(v.newestCause, generation)
		if v.worst == nil || s.grade > v.worst.grade {
			v.worst = s
		}
		if !bad {
			v.countsAt = min(v.countsAt, p.countsFrom(n, in))
		}
	}
	return v
}

// inputGeneration returns the generation that an input vouches for. Another writer's silence sets no limit.
func (p *pass) inputGeneration(i int) int64 {
	value := p.slots[i].value
	if p.nodes[i].role != foreignRole {
		return value.ObservedGeneration
	}
	if value == nil || p.generationOf(value) == 0 {
		return p.generation.current
	}
	return value.ObservedGeneration
}

// isEcho reports whether an unhealthy input only repeats what another input says.
func (p *pass) isEcho(in *input) bool {
	s := &p.slots[in.node]
	if s.grade == healthy || s.grade == terminal {
		return false
	}
	for _, b := range in.blockers {
		blocker := &p.slots[b]
		// Mere waiting does not explain a failure that came before it.
		cameFirst := s.grade == failing && blocker.grade < failing && s.since < blocker.since
		if blocker.grade != healthy && !cameFirst {
			return true
		}
	}
	return false
}

// countsFrom returns when a cause has used up its grace.
func (p *pass) countsFrom(n *node, in *input) instant {
	s := &p.slots[in.node]
	if s.grade == terminal || in.grace == 0 {
		return p.now
	}
	return min(s.since.add(in.grace), s.track.history.flapsFrom(n.polarity, in.grace, p.now))
}

// countsUntil returns when an input that is no cause now last counted, or 0.
func (p *pass) countsUntil(n *node, in *input) instant {
	s := &p.slots[in.node]
	if s.track != nil && s.track.history.standing != 0 {
		return s.track.history.countsUntil(n.polarity, in.grace)
	}
	// Without memory, the last transition is the last time that it can have counted.
	if since, dated := p.transitionOf(s.value); dated {
		return since
	}
	return 0
}

// setRollup stores c, with the message that the pass has built.
func (p *pass) setRollup(i int, c *metav1.Condition) {
	stored := p.slots[i].stored
	switch {
	case p.omits.Message:
	case stored != nil && stored.Message == string(p.message):
		c.Message = stored.Message
	default:
		c.Message = text.Message(string(p.message))
	}
	// Leaves have brakes of their own; another writer's conditions may not.
	if stored != nil && p.nodes[i].hasForeign {
		p.setDamped(i, c, !p.news)
		return
	}
	p.set(i, c)
}
