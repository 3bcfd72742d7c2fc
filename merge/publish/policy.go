package publish

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/messages"
	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/internal/valid"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// policy is what a write has to know about a Merger, which may be nil.
type policy struct {
	merge.Policy
	merger *merge.Merger
	// own holds the leaves and roll-ups by name.
	own map[string]ownType
	// read are the types that a merge depends on, whatever it observes.
	read map[string]bool
	// summaries are the types that speak for the whole object: the roll-ups, or else a Ready leaf.
	summaries []conditions.Type
}

type ownType struct {
	conditions.Type
	// rank is the place in the policy, from 1.
	rank             int
	isLeaf, optional bool
}

func policyOf(m *merge.Merger) policy {
	if m == nil {
		return policy{}
	}
	p := policy{Policy: m.Policy(), merger: m, own: map[string]ownType{}, read: map[string]bool{}}
	for _, leaf := range p.Leaves {
		p.own[leaf.Type.String()] = ownType{Type: leaf.Type, rank: len(p.own) + 1, isLeaf: true, optional: leaf.Optional}
		for _, blocker := range leaf.BlockedBy {
			p.read[blocker.String()] = true
		}
	}
	for _, rollup := range p.Rollups {
		p.own[rollup.Type.String()] = ownType{Type: rollup.Type, rank: len(p.own) + 1}
		p.summaries = append(p.summaries, rollup.Type)
		for _, input := range rollup.From {
			p.read[input.String()] = true
		}
	}
	if ready, ok := p.own[string(conditions.Ready)]; ok && len(p.summaries) == 0 {
		p.summaries = []conditions.Type{ready.Type}
	}
	for _, t := range p.summaries {
		p.read[t.String()] = true
	}
	if p.PausedBy != nil {
		p.read[p.PausedBy.String()] = true
	}
	return p
}

// differences returns the conditions that a helper has set or removed between two states of a list.
// The policy computes its roll-ups itself, and a leaf that is not optional cannot go.
func (p *policy) differences(from, to []metav1.Condition) (changed []metav1.Condition) {
	was, is := lastByType(from), lastByType(to)
	for _, c := range slices.Concat(to, from) {
		old, had := was[c.Type]
		now, has := is[c.Type]
		delete(was, c.Type)
		delete(is, c.Type)
		own, declared := p.own[c.Type]
		switch {
		case declared && !own.isLeaf, slices.Contains(p.Retired, c.Type):
		case has && had && isSame(old, now), !has && !had:
		case has:
			changed = append(changed, now)
		case declared && !own.optional:
			changed = append(changed, conditions.Positive(c.Type).Unknown(reasons.NotYetObserved, "not observed yet"))
		default:
			changed = append(changed, metav1.Condition{Type: c.Type, Status: valid.Absent})
		}
	}
	return changed
}

func lastByType(list []metav1.Condition) map[string]metav1.Condition {
	byType := make(map[string]metav1.Condition, len(list))
	for _, c := range list {
		byType[c.Type] = c
	}
	return byType
}

func isSame(a, b metav1.Condition) bool {
	sameTime := a.LastTransitionTime.Equal(&b.LastTransitionTime)
	a.LastTransitionTime = b.LastTransitionTime
	return sameTime && a == b
}

// split sorts conditions into observations of leaves and others. One that cannot be
// stored is left out, with an error, so that a mistake does not hide the rest.
func (p *policy) split(all []metav1.Condition) (observed, others []metav1.Condition, err error) {
	if !slices.ContainsFunc(all, func(c metav1.Condition) bool { return !p.own[c.Type].isLeaf || !valid.Status(c.Status) }) {
		return all, nil, nil
	}
	for _, c := range all {
		own, declared := p.own[c.Type]
		var problem string
		switch absent := c.Status == valid.Absent; {
		case !absent && !valid.Status(c.Status):
			problem = fmt.Sprintf("its status is %q, and must be True, False or Unknown", text.Cut(string(c.Status), 64))
		case declared && !own.isLeaf:
			problem = "it is a roll-up, which is computed from its inputs"
		case declared && absent && !own.optional:
			problem = "it is absent, but the leaf is not Optional"
		case declared:
			observed = append(observed, c)
		case absent || valid.Type(c.Type):
			others = append(others, c)
		default:
			problem = "that is no legal condition type"
		}
		if problem != "" {
			err = errors.Join(err, fmt.Errorf("cannot set the condition %q: %s", text.Cut(c.Type, 320), problem))
		}
	}
	return observed, others, err
}

// listMerge is the outcome of merging one list of conditions.
type listMerge struct {
	change access.Change
	// list is the list with the change made.
	list []metav1.Condition
}

// mergeList sets the conditions that are not the policy's, as conditions.Set would, and then merges the observations.
func (w *write) mergeList(p *policy, draft access.Draft, observed, others []metav1.Condition) (listMerge, error) {
	m := listMerge{list: draft.Conditions}
	patterns := messages.Patterns(p.Patterns)
	for _, c := range others {
		stored, found := conditions.Find(draft.Conditions, conditions.Positive(c.Type))
		if c.Status == valid.Absent {
			if found {
				m.change.Drop = append(m.change.Drop, c.Type)
			}
			continue
		}
		c = draft.Limits.Fit(valid.Text(c, patterns))
		if c = draft.Limits.Fit(valid.Over(stored, c, w.now, patterns)); c != stored {
			m.change.Set = append(m.change.Set, c)
		}
	}
	if !m.change.IsEmpty() {
		m.list = m.change.Applied(m.list)
	}
	m.change.Now = w.now
	if p.merger == nil {
		return m, nil
	}

	draft.Object, draft.Conditions, draft.EndsPass = w.base, m.list, w.endsPass
	result, err := p.merger.ApplyAsOf(&draft, w.generation, observed...)
	if err != nil {
		return listMerge{}, err
	}
	w.noteTimers(result.RequeueAfter, draft.NeedsRetry)
	if result.Changed {
		m.list = draft.Change.Applied(m.list)
		m.change.Set, m.change.Drop = append(m.change.Set, draft.Change.Set...), append(m.change.Drop, draft.Change.Drop...)
	}
	return m, nil
}
