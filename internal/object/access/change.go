package access

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/valid"
)

// Stamps are the fields in which some condition structs say when an entry was last written. Some schemas require them.
var Stamps = []string{"lastUpdateTime", "lastProbeTime", "lastHeartbeatTime"}

// Change is one write to a list.
type Change struct {
	// Set replaces the entry of each type, and any duplicate of it, or is appended.
	Set []metav1.Condition
	// Drop names the types to remove.
	Drop []string
	// Now is the time of the write.
	Now time.Time
	// Repair also mends the other entries of a list of metav1.Conditions, if the server would reject them.
	Repair bool
}

// IsEmpty reports whether the change leaves a list as it is.
func (c Change) IsEmpty() bool { return len(c.Set) == 0 && len(c.Drop) == 0 }

// Applied returns a copy of stored with the change made.
func (c Change) Applied(stored []metav1.Condition) []metav1.Condition {
	list := make([]metav1.Condition, 0, len(stored)+len(c.Set))
	c.each(stored, func(from int, set *metav1.Condition) {
		if set == nil {
			set = &stored[from]
		}
		list = append(list, *set)
	})
	if c.Repair {
		return valid.Repair(list, c.Now)
	}
	return list
}

// each visits the entries of the changed list in order. from is an entry's old
// index, or -1 if it is new; set is its new value, or nil if it stays.
func (c Change) each(stored []metav1.Condition, visit func(from int, set *metav1.Condition)) {
	pending := make(map[string]*metav1.Condition, len(c.Set))
	for i := range c.Set {
		pending[c.Set[i].Type] = &c.Set[i]
	}
	for i := range stored {
		t := stored[i].Type
		switch set, named := pending[t]; {
		case set != nil:
			visit(i, set)
			pending[t] = nil
		case !named && !slices.Contains(c.Drop, t):
			visit(i, nil)
		}
	}
	for i := range c.Set {
		if set := pending[c.Set[i].Type]; set != nil {
			visit(-1, set)
			pending[set.Type] = nil
		}
	}
}
