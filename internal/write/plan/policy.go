package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// Policy is what a plan has to know about an engine.
type Policy struct {
	*engine.Policy
	Engine *engine.Engine
	// read are the types that a merge depends on, whatever it observes.
	read map[string]bool
	// summaries are the types that speak for the whole object: the roll-ups, or else a Ready leaf.
	summaries []conditions.Type
}

// PolicyOf returns the policy of an engine.
func PolicyOf(eng *engine.Engine) Policy {
	p := Policy{Policy: eng.Policy(), Engine: eng, read: map[string]bool{}}
	for _, n := range p.Nodes {
		for _, needed := range slices.Concat(n.Blockers, n.OnlyIf) {
			p.read[p.Nodes[needed].Name] = true
		}
		for _, in := range n.Inputs {
			p.read[p.Nodes[in.Node].Name] = true
		}
		if n.Role == engine.Rollup {
			p.summaries = append(p.summaries, n.Type)
		}
	}
	if ready := p.Declared(string(conditions.Ready)); ready != nil && len(p.summaries) == 0 {
		p.summaries = []conditions.Type{ready.Type}
	}
	for _, t := range p.summaries {
		p.read[t.String()] = true
	}
	if p.PausedBy != engine.None {
		p.read[p.Nodes[p.PausedBy].Name] = true
	}
	return p
}

// Reads reports whether a condition of the named type can show in a roll-up, or speaks for the whole object itself.
func (p Policy) Reads(name string) bool { return p.read[name] }

// Shows reports whether those who read the object see a condition: nothing speaks for the whole
// object, or that reads it.
func (p Policy) Shows(name string) bool { return len(p.summaries) == 0 || p.read[name] }

// TypeNamed returns a condition's type with its polarity: as the policy or a step has declared it,
// or else as its name suggests.
func (p Policy) TypeNamed(name string, stepped map[string]conditions.Type) conditions.Type {
	if own := p.Declared(name); own != nil {
		return own.Type
	}
	if t, isStepped := stepped[name]; isStepped {
		return t
	}
	if name == string(conditions.Paused) { // The linter reads a pause by other rules, so the table of names lacks it.
		return conditions.Paused
	}
	switch polarity, _ := grade.PolarityOfName(name); polarity {
	case grade.Negative:
		return conditions.Negative(name)
	case grade.Neutral:
		return conditions.Neutral(name)
	default:
		return conditions.Positive(name)
	}
}

// differences returns the conditions that a helper has set or removed between two states of a list.
// The policy computes its roll-ups itself, and a leaf that is not optional cannot go.
func (p Policy) differences(from, to []metav1.Condition) (changed []metav1.Condition) {
	was, is := lastByType(from), lastByType(to)
	for _, c := range slices.Concat(to, from) {
		old, had := was[c.Type]
		now, has := is[c.Type]
		delete(was, c.Type)
		delete(is, c.Type)
		switch own := p.Declared(c.Type); {
		case own != nil && own.Role == engine.Rollup, slices.Contains(p.Retired, c.Type):
		case has && had && isSame(old, now), !has && !had:
		case has:
			changed = append(changed, now)
		case own != nil && !own.Optional:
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
	a.Message, b.Message = grammar.Unsigned(a.Message), grammar.Unsigned(b.Message)
	return sameTime && a == b
}
