package merge

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/internal/timers"
	"github.com/condkit/condkit/internal/valid"
)

// request is one list to merge, and what a pass observed for it.
type request struct {
	key                      timers.Key
	stored, inputs, observed []metav1.Condition
	limits                   access.Limits
	// current is the object's generation, and generation the one that the observations were made at.
	current, generation int64
	// These are as in access.Draft.
	endsPass           bool
	byHelper, repeated map[string]bool
}

// found is what a request holds for one node.
type found struct {
	// stored and observed are nil if there is none.
	stored, observed *metav1.Condition
	duplicated       bool
}

// sortByNode sorts what is stored and what was observed by node. All that can be refused is refused here.
func (g *graph) sortByNode(r *request) ([]found, error) {
	entries := make([]found, len(g.nodes))
	for k := range r.observed {
		c := &r.observed[k]
		i, known := g.lookup(c.Type, k)
		switch {
		case !known || g.nodes[i].role == foreignRole:
			return nil, fmt.Errorf("cannot observe %q: it is not a leaf of the policy", text.Cut(c.Type, 320))
		case g.nodes[i].role == rollupRole:
			return nil, fmt.Errorf("cannot observe %s: it is a roll-up, which is computed from its inputs", c.Type)
		case c.Status == valid.Absent && !g.nodes[i].leaf.Optional:
			return nil, fmt.Errorf("cannot observe %s as absent: the leaf is not Optional", c.Type)
		case c.Status != valid.Absent && !valid.Status(c.Status):
			return nil, fmt.Errorf("cannot observe %s with status %q: it must be True, False or Unknown", c.Type, text.Cut(string(c.Status), 64))
		}
		entries[i].observed = c
	}
	for k := range r.stored {
		switch i, known := g.lookup(r.stored[k].Type, k); {
		case !known:
		case entries[i].stored != nil:
			entries[i].duplicated = true
		default:
			entries[i].stored = &r.stored[k]
		}
	}
	for k := range r.inputs {
		if i, known := g.index[r.inputs[k].Type]; known && g.nodes[i].role == foreignRole {
			entries[i].stored = &r.inputs[k]
		}
	}
	return entries, nil
}

// lookup finds a node by name. Lists mostly come in the policy's order, so it tries a guess first.
func (g *graph) lookup(name string, guess int) (int, bool) {
	if guess < len(g.nodes) && g.nodes[guess].name == name {
		return guess, true
	}
	i, known := g.index[name]
	return i, known
}
