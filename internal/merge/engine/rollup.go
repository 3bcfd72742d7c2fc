package engine

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

// mergeRollup sets what a roll-up shows, after its inputs have been merged.
func mergeRollup(p *Policy, r *Request, entries []entry, e *entry, m *memory) {
	c, worst := sumUp(p, r, entries, e, &m.timers)
	if c.Message != e.was.Message { // Another writer's text may not be redacted yet.
		c.Message = p.Patterns.Message(c.Message)
	}
	c = e.fit(c, r.Limits)
	// Leaves have rate limits of their own, but another writer's conditions may not.
	if e.ReadsForeign && !isAbsent(&e.was) {
		c = limit(p, r, e, &c, isWriteDue(entries[:p.Leaves], r.Limits), &m.limits)
	}
	// While an error is too new to be reported, the roll-up neither turns True nor takes a new generation.
	if r.HasFailed && e.Polarity == grade.Positive && e.phase == timers.Clear && e.isInput(r.Report) {
		if c.Status != e.was.Status { // kstatus would take an object without Ready for current.
			c = cmp.Or(e.was, e.fit(unknown(reasons.NotYetObserved, "no pass has succeeded yet"), r.Limits))
		}
		c.ObservedGeneration = e.was.ObservedGeneration
	}
	// With an older generation, the next merge would store the leaves that are still absent as NotYetObserved.
	if c.ObservedGeneration < r.Generation && e.isCurrent(r) && len(unobservedInputs(entries, e)) > 0 {
		c.ObservedGeneration = e.was.ObservedGeneration
	}
	e.shown = e.dated(c, r)
	if worst.Grade == grade.Healthy || e.Polarity == grade.Neutral {
		track(p, r, entries, e, &e.shown, &m.timers)
		return
	}
	// A roll-up counts as its causes do. Its reason cannot say that one is overdue, or failed before it turned Unknown.
	s := sampleOf(p, r, entries, e, &e.shown)
	s.Grade = max(worst.Grade, grade.Waiting)
	m.timers.Track(e.Name, s)
	e.observedGrade, e.counts, e.timed = s.Grade, worst, worst
}

// weighing returns a roll-up as the timers take it, and the inputs that are shown as its causes.
func weighing(entries []entry, e *entry, t *timers.Timers) (r timers.Rollup, causes []int) {
	for _, in := range e.Inputs {
		source := &entries[in.Node]
		shown := timers.Input{State: source.counts, Hidden: isHidden(entries, in, t)}
		prolongs := len(e.ProlongedBy) > 0 && !shown.Hidden && source.counts.Grade.IsFailing() &&
			!anyOf(entries, source.Readers, isAlarm)
		if shown.IsCause(e.Polarity) || prolongs {
			causes = append(causes, in.Node)
		}
	}
	r = timers.Rollup{
		Name: e.Name, Polarity: e.Polarity, Recovery: e.Recovery, Inputs: make([]timers.Input, len(e.Inputs)),
		Raised: e.isRaised(&e.was), NeverHealthy: e.Polarity == grade.Positive && isAbsent(&e.was),
	}
	starts := func(source *entry) bool {
		// The first wait of all is the installation.
		return !source.counts.Grade.IsFailing() &&
			(isAbsent(&e.was) || !slices.Contains(e.ProlongedBy, reasons.Reason(reasonOf(&source.shown))))
	}
	if len(e.ProlongedBy) > 0 && !r.Raised && !anyOf(entries, causes, starts) {
		causes = nil
	}
	rest := causes
	for k, in := range e.Inputs {
		// The timers pass over what is not shown as a cause, such as a wait behind a failure that is still stored.
		isCause := len(rest) > 0 && rest[0] == in.Node
		if isCause {
			rest = rest[1:]
		}
		r.Inputs[k] = timers.Input{Name: entries[in.Node].Name, State: entries[in.Node].timed, Grace: in.Grace, Hidden: !isCause}
		if r.Inputs[k].Overdue && !r.Raised { // A grace that the stored roll-up has granted it already goes on.
			cause, _ := e.storedCause(&entries[in.Node])
			r.Inputs[k].Overdue = cause.WaitingSince.IsZero()
		}
	}
	return r, causes
}

func isAlarm(e *entry) bool { return e.Polarity == grade.Negative && e.isRaised(&e.shown) }

// sumUp returns what the inputs of a roll-up add up to, and the worst of the causes that it reports.
func sumUp(p *Policy, r *Request, entries []entry, e *entry, t *timers.Timers) (c metav1.Condition, worst timers.State) {
	rollup, causes := weighing(entries, e, t)
	slices.SortStableFunc(causes, func(a, b int) int { return compareCauses(&entries[a], &entries[b], r) })
	unobserved := unobservedInputs(entries, e)
	if len(unobserved) > 0 && e.Polarity == grade.Positive && !e.stands(r) {
		rollup.Recovery = 0 // It cannot turn healthy yet.
	}
	verdict := t.Weigh(rollup)
	e.phase, e.blip = verdict.Phase, verdict.Blip
	if len(causes) > 0 && e.phase != timers.Raised && e.phase != timers.InGrace {
		// The timers see no cause. The rate limit still shows one, or a failure prolongs a roll-out.
		e.phase = timers.InGrace
		if rollup.Raised || verdict.Phase == timers.Flapping {
			e.phase = timers.Raised
		}
	}

	if len(causes) == 0 && len(unobserved) > 0 {
		switch stands := e.stands(r); {
		case stands && !e.namesCauses():
			e.phase = timers.Clear
			return e.was, worst
		case !stands && e.Polarity == grade.Positive:
			e.phase, causes = timers.Raised, unobserved
		}
	}

	// The object may be newer than the observations, and nothing claims a generation that nobody has reconciled.
	reconciled := max(r.Generation, e.was.ObservedGeneration)
	c = metav1.Condition{Status: e.Polarity.Status(true), Reason: string(reasons.AsExpected), ObservedGeneration: reconciled}
	for _, in := range e.Inputs {
		c.ObservedGeneration = min(c.ObservedGeneration, entries[in.Node].vouchesFor(r.Current))
	}
	if e.Unless != None && entries[e.Unless].isUnhealthy() {
		other := &entries[e.Unless].shown
		c.Message, c.ObservedGeneration = "Stopped while "+other.Type+" is "+string(other.Status), other.ObservedGeneration
		e.phase = timers.Clear
		return c, worst
	}

	switch e.phase {
	case timers.Raised:
		e.causes = causes
		c, worst = raised(entries, e)
		c.Message = describe(p, r, entries, e, causes)
		c.ObservedGeneration = min(entries[causes[0]].vouchesFor(r.Current), reconciled)
	case timers.InGrace:
		if !isAbsent(&e.was) {
			c.ObservedGeneration = e.was.ObservedGeneration
		}
		c.Message = grammar.InGrace(describe(p, r, entries, e, causes))
	case timers.Recovering:
		c.Status, c.Reason, c.Message = e.was.Status, reasonOf(&e.was), grammar.RecoveringFrom(e.was.Message)
		// The reason is about the spec that failed, and not about one that has replaced it.
		c.ObservedGeneration = e.was.ObservedGeneration
	case timers.Flapping:
		source := &p.Nodes[p.Index[verdict.Input]]
		reason := cmp.Or(verdict.Reason, string(reasons.Unspecified))
		said := source.Reasons.encode(unknown(reasons.Reason(reason), "keeps turning unhealthy ("+reason+")"), source.Polarity)
		c.Status, c.Reason = e.Polarity.Status(false), e.reasonFrom(source, reason)
		c.Message = grammar.RecoveringFrom(grammar.Causes([]grammar.Cause{{Name: source.Name, Text: said.Message}}, 1, e.isInput))
	case timers.Clear:
		c.Message = e.HealthyMessage
	}
	return c, worst
}

// raised returns the status and reason of a roll-up whose causes count, and how the worst of them does.
func raised(entries []entry, e *entry) (c metav1.Condition, worst timers.State) {
	first := &entries[e.causes[0]]
	c = metav1.Condition{Status: e.Polarity.Status(false), Reason: e.reasonFrom(first.Node, reasonOf(&first.shown))}
	if e.Polarity == grade.Positive && !anyOf(entries, e.causes, (*entry).isSeenUnhealthy) {
		c.Status = metav1.ConditionUnknown
	}
	switch last := first.lastFailure(); {
	case last == "":
	case e.Polarity == grade.Negative:
		c.Reason = e.reasonFrom(first.Node, last)
	default:
		worst.LastFailure = e.reasonFrom(first.Node, last)
	}
	for _, i := range e.causes {
		worst.Grade, worst.Overdue = max(worst.Grade, entries[i].counts.Grade), worst.Overdue || entries[i].counts.Overdue
	}
	return c, worst
}

// lastFailure returns the reason that an input which is shown as Unknown was last seen failing with.
func (e *entry) lastFailure() string {
	if e.Role != Rollup && e.isSeenUnhealthy() {
		return ""
	}
	return e.counts.LastFailure
}

// isHidden reports whether a roll-up reports an input's blocker instead of the input. It
// reports both if the input's reason is terminal, or if the input is failing and the
// blocker is Unknown, began to wait only after the failure, or is about an older spec.
func isHidden(entries []entry, in Input, t *timers.Timers) bool {
	source := &entries[in.Node]
	g := source.counts.Grade
	if g == grade.Healthy || g == grade.Terminal {
		return false
	}
	return anyOf(entries, in.Blockers, func(blocker *entry) bool {
		if g < grade.Failing {
			return blocker.isUnhealthy()
		}
		cameFirst := !blocker.flips && !t.FailedBefore(source.Name, blocker.Name)
		return blocker.isSeenUnhealthy() && !blocker.isOlderThan(source) &&
			(blocker.counts.Grade >= grade.Failing || cameFirst)
	})
}

// isOlderThan reports whether e was last seen at an older generation than other.
func (e *entry) isOlderThan(other *entry) bool {
	return e.shown.ObservedGeneration != 0 && e.shown.ObservedGeneration < other.shown.ObservedGeneration
}

// compareCauses puts causes that were seen at this generation first, and then the worst.
func compareCauses(a, b *entry, r *Request) int {
	age := func(e *entry) int {
		// A generation of 0 says nothing, since the schema may be pruning the field.
		if g := e.vouchesFor(r.Current); g != 0 && g < r.Generation {
			return 1
		}
		return 0
	}
	return cmp.Or(age(a)-age(b), cmp.Compare(b.counts.Grade, a.counts.Grade))
}

// vouchesFor returns the generation that an input vouches for.
// One that is absent or ignored sets no limit, nor does another writer's that states none.
func (e *entry) vouchesFor(current int64) int64 {
	stated := e.shown.ObservedGeneration > 0 && e.shown.ObservedGeneration <= current
	if isAbsent(&e.shown) || e.ignored || e.Role == Foreign && !stated {
		return current
	}
	return e.shown.ObservedGeneration
}

// isWriteDue reports whether an entry has changed in more than a missing generation, which a schema may prune.
func isWriteDue(entries []entry, limits access.Limits) bool {
	for i := range entries {
		e := &entries[i]
		c, changed := e.toStore(limits, e.said.TimerLines)
		if changed && e.stored != nil && e.stored.ObservedGeneration == 0 {
			c.ObservedGeneration = 0
			changed = c != *e.stored
		}
		if changed {
			return true
		}
	}
	return false
}
