package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/ratelimit"
	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// Split sorts conditions into observations of leaves, and others that the policy does not declare.
// One that cannot be stored is left out, with an error, so that a mistake does not hide the rest.
func (p *Policy) Split(all []metav1.Condition) (observed, others []metav1.Condition, err error) {
	if p.areAllLeaves(all) {
		return all, nil, nil
	}
	for _, c := range all {
		own := p.Declared(c.Type)
		var problem string
		switch absent := c.Status == valid.Absent; {
		case !absent && !valid.Status(c.Status):
			problem = fmt.Sprintf("its status is %q, and must be True, False or Unknown", text.Cut(string(c.Status), 64))
		case own != nil && own.Role == Rollup:
			problem = "it is a roll-up, which is computed from its inputs"
		case own != nil && absent && !own.Optional:
			problem = "it is absent, but the leaf is not Optional"
		case own != nil:
			observed = append(observed, c)
		case absent || valid.Type(c.Type):
			others = replaceOrAppend(others, c)
		default:
			problem = "that is no legal condition type"
		}
		if problem != "" {
			err = errors.Join(err, fmt.Errorf("cannot set the condition %q: %s", text.Cut(c.Type, 320), problem))
		}
	}
	return observed, others, err
}

func (p *Policy) areAllLeaves(all []metav1.Condition) bool {
	for k := range all {
		if i, known := p.lookup(all[k].Type, k); !known || i >= p.Leaves || !valid.Status(all[k].Status) {
			return false
		}
	}
	return true
}

// other is an undeclared condition to set, beside the one that is stored. Either may be absent.
type other struct {
	name           string
	stored, wanted metav1.Condition
	// stamp is the transition time that a helper has given it, or zero.
	stamp metav1.Time
}

// othersOf returns the undeclared conditions as conditions.Set would store them.
func othersOf(r *Request, patterns messages.Patterns) []other {
	others := make([]other, len(r.Others))
	for k, c := range r.Others {
		stored, _ := conditions.Find(r.Stored, conditions.Positive(c.Type))
		others[k] = other{name: c.Type, stored: stored}
		if c.Status == valid.Absent {
			continue
		}
		if r.ByHelper[c.Type] && !valid.Placeholder(c.LastTransitionTime.Time) {
			others[k].stamp = valid.Stamp(c.LastTransitionTime.Time)
		}
		wanted := valid.Text(c, patterns)
		// The server may take the reason as it is. If it has refused it before, the repaired one is stored.
		if r.Limits.AnyReason && wanted.Reason != stored.Reason {
			wanted.Reason = c.Reason
		}
		others[k].wanted = r.Limits.Fit(valid.Over(stored, r.Limits.Fit(wanted), r.Now, patterns))
	}
	return others
}

func (o other) differs() bool { return o.stored != o.wanted }

// setOthers returns the change that sets the undeclared conditions, and shows the result to the
// roll-ups that read them.
func setOthers(p *Policy, r *Request, entries []entry, others []other, limits *ratelimit.Limits) (outcome Outcome) {
	if r.ConfirmsRest {
		for _, c := range r.Stored {
			if p.Declared(c.Type) == nil && !slices.ContainsFunc(others, func(o other) bool { return o.name == c.Type }) {
				limits.Confirm(c.Type, c, p.Patterns)
			}
		}
	}
	for _, o := range others {
		if !isAbsent(&o.stored) && !isAbsent(&o.wanted) {
			// State machines read a status or reason back, so only a message waits.
			// Nobody decides by our own report of errors.
			// Nor by which kind of failure a step has met, and an overloaded server gives several in turn.
			isAnotherFailure := !r.ByHelper[o.name] && isKnownFailure(p, o.stored) && isKnownFailure(p, o.wanted)
			newReason := o.stored.Reason != o.wanted.Reason && o.name != r.Report && !isAnotherFailure
			message := o.wanted.Message
			o.wanted = limits.Choose(o.name, ratelimit.Update{
				Stored: o.stored, Wanted: o.wanted, Patterns: p.Patterns, Interim: r.Interim,
				Unlimited: newReason || isNewGeneration(&o.stored, &o.wanted),
			})
			if message != o.wanted.Message && o.name != r.Report {
				outcome.Delayed = append(outcome.Delayed, Delayed{o.name, o.stored.Message, message})
			}
		}
		var value *metav1.Condition
		switch {
		case !o.differs():
			continue
		case isAbsent(&o.wanted):
			outcome.Change.Drop = append(outcome.Change.Drop, o.name)
		default:
			o.wanted.LastTransitionTime = cmp.Or(o.stamp, o.wanted.LastTransitionTime)
			outcome.Change.Set, value = append(outcome.Change.Set, o.wanted), &o.wanted
		}
		if i, isInput := p.Index[o.name]; isInput {
			entries[i].stored = value
			entries[i].read(r.Current, false)
		}
	}
	return outcome
}

func isKnownFailure(p *Policy, c metav1.Condition) bool {
	meaning, isKnown := p.Vocabulary.Lookup(reasons.Reason(c.Reason))
	return isKnown && meaning.Class.Severity() == reasons.Failing.Severity()
}

func replaceOrAppend(list []metav1.Condition, c metav1.Condition) []metav1.Condition {
	if i := slices.IndexFunc(list, func(earlier metav1.Condition) bool { return earlier.Type == c.Type }); i >= 0 {
		list[i] = c
		return list
	}
	return append(list, c)
}
