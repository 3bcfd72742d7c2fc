package merge

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/valid"
	"github.com/condkit/condkit/reasons"
)

// isSteady reports whether everything is healthy and stored as it was observed, so that a merge
// would change nothing unless a timer is running. Nearly all passes are such, and to see that
// here makes a whole pass several times as fast. A test checks it against the full merge.
func (m *Merger) isSteady(r *request, found []found) bool {
	ownNodes := len(m.policy.Leaves) + len(m.policy.Rollups)
	hasRetired := len(m.policy.Retired) > 0 &&
		slices.ContainsFunc(r.stored, func(c metav1.Condition) bool { return slices.Contains(m.policy.Retired, c.Type) })
	// A pattern may be newer than the stored message. The builders know the standard ones, and have applied them.
	if ownNodes < len(found) || hasRetired || len(m.policy.Patterns.Secrets) > 0 {
		return false
	}
	generation := r.generation
	if r.limits.NoGeneration {
		generation = 0
	}
	for i := range found {
		if !m.graph.nodes[i].isSteady(&found[i], generation) {
			return false
		}
	}
	return true
}

func (n *node) isSteady(f *found, generation int64) bool {
	stored, observed := f.stored, f.observed
	if stored == nil {
		return n.leaf.Optional && observed == nil
	}
	isCurrent := stored.ObservedGeneration == generation && !valid.Placeholder(stored.LastTransitionTime.Time)
	if f.duplicated || !isCurrent || stored.Status != n.polarity.Status(true) {
		return false
	}
	reason, message := stored.Reason, stored.Message
	switch {
	case n.role == rollupRole:
		reason, message = string(reasons.AsExpected), ""
	case observed != nil && observed.Status == stored.Status:
		reason, message = valid.Reason(observed.Reason), observed.Message
	case observed != nil:
		return false
	}
	if reason == string(reasons.AsExpected) {
		reason = string(cmp.Or(n.reasons.healthy, reasons.AsExpected))
	}
	return stored.Reason == reason && stored.Message == message && reason != string(reasons.Blocked)
}
