package engine

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/merge/ratelimit"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/reasons"
)

// Merge returns what the list should hold. It refuses an observation of anything but a leaf.
func (eng *Engine) Merge(r Request) (Outcome, error) {
	outcome, err := eng.mergeUnsigned(r)
	if err == nil {
		outcome.Change = signed(outcome.Change, &r)
	}
	return outcome, err
}

func (eng *Engine) mergeUnsigned(r Request) (outcome Outcome, err error) {
	p := eng.policy
	r.Stored, r.Inputs = unsigned(r.Stored), unsigned(r.Inputs)
	r.Observed, r.Others = unsigned(r.Observed), unsigned(r.Others)
	r.Current, r.Generation = max(r.Current, 0), max(r.Generation, 0)
	byNode, err := p.sortByNode(&r)
	if err != nil {
		return Outcome{}, err
	}
	if eng.started.Load() == nil {
		eng.started.CompareAndSwap(nil, ptr.To(r.Now))
	}
	others := othersOf(&r, p.Patterns)
	if !slices.ContainsFunc(others, other.differs) && isSteady(p, &r, byNode) {
		if _, isRemembered := eng.lists.Get(r.Key, r.Now); !isRemembered {
			return Outcome{Next: Next{RequeueAfter: p.Recheck}}, nil
		}
	}
	eng.lists.Update(r.Key, r.Now, func(m *memory) bool {
		m.limits.Start(m.timers.Start(r.Now))
		outcome = mergeAll(p, &r, entriesOf(p, &r, byNode), others, m, *eng.started.Load())
		timerWait, timing := m.timers.Finish()
		limitWait, limiting := m.limits.Finish()
		outcome.RequeueAfter = when.Sooner(when.Sooner(outcome.RequeueAfter, p.Recheck), when.Sooner(timerWait, limitWait))
		outcome.Remembers = timing || limiting || len(m.unwritten) > 0
		return outcome.Remembers
	})
	return outcome, nil
}

func mergeAll(p *Policy, r *Request, entries []entry, others []other, m *memory, started time.Time) Outcome {
	if !m.restored {
		restore(p, r, entries, &m.timers)
		m.restored = true
		isOlder := func(e entry) bool { return !isAbsent(&e.was) && e.was.LastTransitionTime.Unix() < started.Unix() }
		if slices.ContainsFunc(entries[:p.Own], isOlder) {
			m.restartedAt = started
		}
	}
	outcome := setOthers(p, r, entries, others, &m.limits)
	for _, i := range p.Order {
		e := &entries[i]
		switch e.Role {
		case Leaf:
			observed := mergeLeaf(p, r, entries, e, m)
			track(p, r, entries, e, &observed, &m.timers)
		case Foreign:
			e.shown, e.ignored = e.was, isIgnored(entries, e)
			track(p, r, entries, e, &e.shown, &m.timers)
		case Rollup:
			mergeRollup(p, r, entries, e, m)
		}
		if i == p.PausedBy {
			m.timers.Pause(e.shown.Status == metav1.ConditionTrue)
		}
	}
	outcome.NeedsRetry = needsRetry(p, entries)
	for k := range r.Stored {
		if t := r.Stored[k].Type; slices.Contains(p.Retired, t) {
			outcome.Change.Drop = append(outcome.Change.Drop, t)
		}
	}
	lines, wait := timerLines(p, r, entries, m, !outcome.Change.IsEmpty())
	outcome.RequeueAfter = wait
	for i := range p.Own {
		outcome.add(&entries[i], r.Limits, lines[i])
	}
	return outcome
}

func (o *Outcome) add(e *entry, limits access.Limits, timerLines string) {
	switch c, changed := e.toStore(limits, timerLines); {
	case !changed:
	case isAbsent(&c):
		o.Change.Drop = append(o.Change.Drop, e.Name)
	default:
		o.Change.Set = append(o.Change.Set, c)
		if e.was.Status != c.Status {
			o.Transitions = append(o.Transitions, Transition{Type: e.Type, From: e.was.Status, To: c})
		}
	}
}

// toStore returns the shown value as the list stores it, and whether that differs from what is there.
func (e *entry) toStore(limits access.Limits, timerLines string) (c metav1.Condition, changed bool) {
	if isAbsent(&e.shown) {
		return c, e.stored != nil
	}
	c = limits.Fit(e.Reasons.encode(e.shown, e.Polarity))
	c.Message = grammar.WithLines(c.Message, timerLines, cmp.Or(limits.MaxMessage, text.MaxMessage))
	return c, e.stored == nil || e.duplicated || c != *e.stored
}

// isIgnored reports whether roll-ups pass over a foreign input.
func isIgnored(entries []entry, e *entry) bool {
	isUnmet := func(needed *entry) bool { return needed.shown.Status != metav1.ConditionTrue }
	return anyOf(entries, e.OnlyIf, isUnmet) ||
		len(e.Ignore) > 0 && slices.Contains(e.Ignore, reasons.Reason(reasonOf(&e.was)))
}

// track gives the timers what was observed for a node.
func track(p *Policy, r *Request, entries []entry, e *entry, observed *metav1.Condition, t *timers.Timers) {
	s := sampleOf(p, r, entries, e, observed)
	e.observedGrade, e.timed = s.Grade, t.Track(e.Name, s)
	e.counts = e.timed
	if !e.ignored {
		e.counts.Grade = max(e.timed.Grade, gradeOf(p, e.Node, &e.shown))
	}
}

func sampleOf(p *Policy, r *Request, entries []entry, e *entry, c *metav1.Condition) timers.Sample {
	s := timers.Sample{Generation: r.Generation, Deadline: e.Deadline, Retention: e.Retention}
	if !e.ignored {
		s.Grade = gradeOf(p, e.Node, c)
	}
	// No stored time says when a reason stopped being one to ignore.
	if e.Role == Foreign && len(e.Ignore) == 0 || e.shown.Status != e.was.Status {
		s.Transition = countsSince(entries, e, r.Now)
	}
	if s.Grade != grade.Healthy {
		s.Reason = reasonOf(c)
		s.Skipped = isUnchecked(c) && anyOf(entries, e.Blockers, (*entry).isUnhealthy)
		s.Blocked = anyOf(entries, e.Blockers, (*entry).isSeenUnhealthy)
		s.WaitingSince, s.Progressed = podWaitingSince(p, r, entries, e, c), hasProgressed(e, c)
	}
	return s
}

// countsSince returns when the node took its status or, if that is later, when its prerequisites did.
// It is zero if no time says.
func countsSince(entries []entry, e *entry, now time.Time) time.Time {
	since := e.transition(now)
	for _, needed := range e.OnlyIf {
		if !since.IsZero() {
			since = when.Later(since, entries[needed].transition(now))
		}
	}
	return since
}

// limit returns what to store in place of wanted, so that nothing changes on every pass.
func limit(p *Policy, r *Request, e *entry, wanted *metav1.Condition, writeIsDue bool, limits *ratelimit.Limits) metav1.Condition {
	return limits.Choose(e.Name, ratelimit.Update{
		Stored: e.was, StoredGrade: gradeOf(p, e.Node, &e.was), Wanted: *wanted, WantedGrade: gradeOf(p, e.Node, wanted),
		Patterns: p.Patterns, Unlimited: writeIsDue || isNewGeneration(&e.was, wanted),
		// A leaf that a Flush marks as Blocked is not the reconciler's choice, and would make a hot loop.
		Repeated: r.Repeated[e.Name], Interim: r.Interim && e.observed != nil,
	})
}

// isNewGeneration reports whether c belongs to another generation than stored.
// A stored 0 says nothing, since the schema may be pruning the field.
func isNewGeneration(stored, c *metav1.Condition) bool {
	return stored.ObservedGeneration != 0 && stored.ObservedGeneration != c.ObservedGeneration
}
