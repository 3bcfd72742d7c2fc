package engine

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/merge/grammar"
)

// An object may have roll-ups that were stored before the policy had one of its leaves. Such a leaf stays
// absent until it is observed or the generation changes, and meanwhile only real causes change those roll-ups.

// isCurrent reports whether a roll-up is stored for this generation. A schema's default of Unknown does not count.
func (e *entry) isCurrent(r *Request) bool {
	generation := cmp.Or(e.was.ObservedGeneration, r.StatusGeneration, r.Generation)
	return !isAbsent(&e.was) && generation >= r.Generation && (e.was.Status != metav1.ConditionUnknown || e.namesCauses())
}

// stands reports whether a stored roll-up holds against leaves that have never been observed.
// It does if it is current, and either healthy or not of the policy's making.
func (e *entry) stands(r *Request) bool {
	return e.isCurrent(r) && (!e.isRaised(&e.was) || !e.namesCauses())
}

func (e *entry) namesCauses() bool { return len(grammar.Parse(e.was.Message, e.isInput).Causes) > 0 }

// unobservedInputs returns the leaves that a roll-up reads, and that stay absent for want of an observation.
func unobservedInputs(entries []entry, e *entry) (nodes []int) {
	for _, in := range e.Inputs {
		if leaf := &entries[in.Node]; leaf.Role == Leaf && !leaf.Optional && isAbsent(&leaf.shown) {
			nodes = append(nodes, in.Node)
		}
	}
	return nodes
}
