package engine

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/valid"
)

// Request is one list to merge, and what was observed for it.
type Request struct {
	Key Key
	Now time.Time
	// Stored is the list, and Limits say what it cannot hold.
	Stored []metav1.Condition
	Limits access.Limits
	// Inputs are other writers' conditions from outside the list.
	Inputs []metav1.Condition
	// Observed are observations of leaves. Of several of one type the last wins.
	Observed []metav1.Condition
	// Others are conditions to set that the policy does not declare, one of each type.
	Others []metav1.Condition
	// Report is the type among them in which condkit itself reports errors.
	Report string
	// Current is the object's generation, and Generation the one that the observations were made at.
	Current, Generation int64
	// StatusGeneration is status.observedGeneration, if the object has one.
	StatusGeneration int64
	// Signatures are the last lines for the messages of some types. A zero one is removed.
	Signatures map[string]grammar.Signature

	// ByHelper holds the observed types that a helper has set on the object. Setting a condition to its
	// current value produces no diff, so ConfirmsRest says that a helper may have set any other leaf so.
	ByHelper     map[string]bool
	ConfirmsRest bool
	// Repeated holds the observed types that an earlier request has brought already.
	Repeated map[string]bool
	// HasFailed means that the pass has ended with an error which the Report does not show yet.
	HasFailed bool
	// Interim means that the request comes from a Flush, so that the end of the pass will follow.
	Interim bool
}

// found is what a request holds for one node.
type found struct {
	// stored and observed are nil if there is none.
	stored, observed *metav1.Condition
	duplicated       bool
}

// sortByNode sorts what is stored and what was observed by node. All that can be refused is refused here.
func (p *Policy) sortByNode(r *Request) ([]found, error) {
	entries := make([]found, len(p.Nodes))
	for k := range r.Observed {
		c := &r.Observed[k]
		i, known := p.lookup(c.Type, k)
		switch {
		case !known || p.Nodes[i].Role == Foreign:
			return nil, fmt.Errorf("cannot observe %q: it is not a leaf of the policy", text.Cut(c.Type, 320))
		case p.Nodes[i].Role == Rollup:
			return nil, fmt.Errorf("cannot observe %s: it is a roll-up, which is computed from its inputs", c.Type)
		case c.Status == valid.Absent && !p.Nodes[i].Optional:
			return nil, fmt.Errorf("cannot observe %s as absent: the leaf is not Optional", c.Type)
		case c.Status != valid.Absent && !valid.Status(c.Status):
			return nil, fmt.Errorf("cannot observe %s with status %q: it must be True, False or Unknown", c.Type, text.Cut(string(c.Status), 64))
		}
		entries[i].observed = c
	}
	for k := range r.Stored {
		switch i, known := p.lookup(r.Stored[k].Type, k); {
		case !known:
		case entries[i].stored != nil:
			entries[i].duplicated = true
		default:
			entries[i].stored = &r.Stored[k]
		}
	}
	for k := range r.Inputs {
		if i, known := p.Index[r.Inputs[k].Type]; known && p.Nodes[i].Role == Foreign {
			entries[i].stored = &r.Inputs[k]
		}
	}
	return entries, nil
}
