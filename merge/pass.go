package merge

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/internal/valid"
)

// instant is a time in Unix nanoseconds: a third the size of a time.Time, and cheap to compare.
type instant int64

const never instant = 1<<63 - 1

func (t instant) add(d time.Duration) instant { return t + instant(d) }

type generations struct {
	current  int64 // the object's
	observed int64 // the one that the observations were made at
}

// pass is the working state of one merge. Passes are pooled, so that one that changes nothing allocates nothing.
type pass struct {
	*graph
	policy *Policy
	slots  []slot // one for each node

	clock      time.Time
	now, wake  instant
	generation generations
	omits      access.Omissions
	// changed says that the list needs writing; news, that it is for more than a missing generation, which a schema may prune.
	changed, news bool
	tracks        []*track

	converted, inputs []metav1.Condition
	message           []byte
}

// slot is what a pass knows about one node.
type slot struct {
	// stored is the entry in the list, and value what the pass leaves there. Either may be nil.
	stored, value *metav1.Condition
	track         *track
	// observation counts from 1 in the observations. A pointer would move them to the heap.
	observation int
	duplicated  bool

	grade   grade
	overdue bool
	// since is when an unhealthy value took its status, and due when it passes its deadline.
	since, due instant
}

func (p *pass) reset() {
	clear(p.slots)
	clear(p.converted)
	clear(p.inputs)
	p.inputs, p.tracks, p.changed, p.news = p.inputs[:0], nil, false, false
}

// lookup finds a node by name. Lists mostly come in declaration order, so it tries a guess first.
func (p *pass) lookup(name string, guess int) (int, bool) {
	if guess < len(p.nodes) && p.nodes[guess].name == name {
		return guess, true
	}
	i, ok := p.index[name]
	return i, ok
}

// collect sorts what is stored and what was observed into slots. All that can be refused is refused here.
func (p *pass) collect(list access.List, g generations, inputs, observed []metav1.Condition) error {
	next := 0
	for k := range observed {
		c := &observed[k]
		i, ok := p.lookup(c.Type, next)
		switch {
		case !ok || p.nodes[i].role == foreignRole:
			return fmt.Errorf("cannot observe %q: it is not a leaf of the policy", text.Cut(c.Type, 320))
		case p.nodes[i].role == rollupRole:
			return fmt.Errorf("cannot observe %s: it is a roll-up, which is computed from its inputs", c.Type)
		case !valid.Status(c.Status):
			return fmt.Errorf("cannot observe %s with status %q: it must be True, False or Unknown", c.Type, text.Cut(string(c.Status), 64))
		}
		p.slots[i].observation, next = k+1, i+1
	}

	stored, err := list.ReadInto(&p.converted)
	if err != nil {
		return err
	}
	next = 0
	for k := range stored {
		c := &stored[k]
		i, ok := p.lookup(c.Type, next)
		switch {
		case !ok:
			p.changed = p.changed || slices.Contains(p.policy.Retired, c.Type)
		case p.slots[i].stored != nil:
			p.slots[i].duplicated = true
		default:
			p.slots[i].stored, next = c, i+1
		}
	}
	p.inputs = append(p.inputs, inputs...)
	for k := range p.inputs {
		if i, ok := p.index[p.inputs[k].Type]; ok && p.nodes[i].role == foreignRole {
			p.slots[i].stored = &p.inputs[k]
		}
	}

	p.omits, p.wake = list.Omits(), never
	p.generation = generations{max(g.current, 0), max(g.observed, 0)}
	if p.omits.Generation {
		p.generation = generations{}
	}
	return nil
}

func (p *pass) run(observed []metav1.Condition) {
	for _, i := range p.order {
		n, s := &p.nodes[i], &p.slots[i]
		if s.observation > 0 && p.stillHealthy(n, s, &observed[s.observation-1]) {
			s.value = s.stored
			continue
		}
		if n.role == foreignRole {
			s.value = s.stored
		} else if s.stored != nil && !valid.Status(s.stored.Status) {
			s.stored = nil // it says nothing that could be kept
		}
		switch {
		case n.role == rollupRole:
			p.rollUp(i)
		case s.observation > 0:
			p.observe(i, &observed[s.observation-1])
		case n.role == leafRole:
			p.skip(i)
		}
		p.judge(i)
	}
}

// set makes c the value of node i, dating it by what is stored.
func (p *pass) set(i int, c *metav1.Condition) {
	n, s := &p.nodes[i], &p.slots[i]
	old := s.stored
	keepTime := old != nil && old.Status == c.Status && (p.omits.Time || p.dated(n, old))
	same := keepTime && !s.duplicated && (p.omits.Reason || old.Reason == c.Reason) && (p.omits.Message || old.Message == c.Message)
	if same && old.ObservedGeneration == c.ObservedGeneration {
		s.value = old
		return
	}
	s.value = &metav1.Condition{Type: n.name, Status: c.Status, ObservedGeneration: c.ObservedGeneration}
	if !p.omits.Reason {
		s.value.Reason = valid.Reason(c.Reason)
	}
	if !p.omits.Message {
		s.value.Message = text.Message(c.Message)
	}
	if keepTime {
		s.value.LastTransitionTime = old.LastTransitionTime
	} else if !p.omits.Time {
		s.value.LastTransitionTime = valid.Stamp(p.clock)
	}
	p.changed, p.news = true, p.news || !same || respecified(old, c)
}

// keep leaves node i as it is stored, but for a time or generation that cannot be right.
func (p *pass) keep(i int) {
	c := *p.slots[i].stored
	c.ObservedGeneration = p.generationOf(&c)
	p.set(i, &c)
}

// dated reports whether c's transition time can stay. One in the future would
// stretch the timers of an unhealthy condition, and stretch them again after each restart.
func (p *pass) dated(n *node, c *metav1.Condition) bool {
	t := c.LastTransitionTime.Time
	return !p.placeholder(t) && (c.Status == n.healthy || t.Unix() <= p.clock.Unix())
}

// placeholder spares the times of a fake clock that starts in 1970.
func (p *pass) placeholder(t time.Time) bool {
	return valid.Placeholder(t) && (t.IsZero() || !valid.Placeholder(p.clock))
}

// generationOf returns c's generation, or 0 for one that the object has not reached, as after a restore.
func (p *pass) generationOf(c *metav1.Condition) int64 {
	if c.ObservedGeneration < 0 || c.ObservedGeneration > p.generation.current {
		return 0
	}
	return c.ObservedGeneration
}

func (p *pass) wakeAt(t instant) {
	if t > p.now {
		p.wake = min(p.wake, t)
	}
}

func (p *pass) write(list access.List) (Result, error) {
	result := Result{Changed: p.changed, RequeueAfter: p.recheck}
	if wait := time.Duration(p.wake - p.now); p.wake != never && (p.recheck == 0 || wait < p.recheck) {
		result.RequeueAfter = wait
	}
	if !p.changed {
		return result, nil
	}
	change := access.Change{Drop: p.policy.Retired, Now: p.clock}
	for i := range p.slots {
		s := &p.slots[i]
		if s.value == s.stored {
			continue
		}
		change.Set = append(change.Set, *s.value)
		transition := Transition{Type: p.nodes[i].typ, To: *s.value}
		if s.stored != nil {
			transition.From = s.stored.Status
		}
		if transition.From != s.value.Status {
			result.Transitions = append(result.Transitions, transition)
		}
	}
	return result, list.Write(change)
}
