package engine

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/internal/valid"
)

// Split sorts conditions into observations of leaves, and others that the policy does not declare.
// One that cannot be stored is left out, with an error, so that a mistake does not hide the rest.
func (g *Policy) Split(all []metav1.Condition) (observed, others []metav1.Condition, err error) {
	if g.areAllLeaves(all) {
		return all, nil, nil
	}
	for _, c := range all {
		own := g.Declared(c.Type)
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

func (g *Policy) areAllLeaves(all []metav1.Condition) bool {
	for k := range all {
		if i, known := g.lookup(all[k].Type, k); !known || i >= g.Leaves || !valid.Status(all[k].Status) {
			return false
		}
	}
	return true
}

// setOthers returns the change that sets the undeclared conditions, as conditions.Set would.
func setOthers(r *Request, patterns text.Patterns) (change access.Change) {
	for _, c := range r.Others {
		stored, found := conditions.Find(r.Stored, conditions.Positive(c.Type))
		if c.Status == valid.Absent {
			if found {
				change.Drop = append(change.Drop, c.Type)
			}
			continue
		}
		c = r.Limits.Fit(valid.Text(c, patterns))
		if c = r.Limits.Fit(valid.Over(stored, c, r.Now, patterns)); c != stored {
			change.Set = append(change.Set, c)
		}
	}
	return change
}

func replaceOrAppend(list []metav1.Condition, c metav1.Condition) []metav1.Condition {
	if i := slices.IndexFunc(list, func(earlier metav1.Condition) bool { return earlier.Type == c.Type }); i >= 0 {
		list[i] = c
		return list
	}
	return append(list, c)
}
