package engine

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/merge/grammar"
)

// An object may have roll-ups that were stored before the policy had one of its leaves. Such a leaf stays
// absent until it is observed or the generation changes, and meanwhile only real causes change those roll-ups.

// stands reports whether a stored roll-up holds against leaves that have never been observed.
// It does if it is a verdict on this generation, and is either healthy or not of the policy's making.
func (e *entry) stands(r *Request) bool {
	generation := cmp.Or(e.was.ObservedGeneration, r.StatusGeneration, r.Generation)
	if isAbsent(&e.was) || e.was.Status == metav1.ConditionUnknown || generation < r.Generation {
		return false
	}
	return !e.isRaised(&e.was) || !e.namesCauses()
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
