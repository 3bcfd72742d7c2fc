package engine

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// isSteady reports whether everything is healthy and stored as it was observed, so that a merge
// would change nothing unless a timer is running. Nearly all passes are such, and to see that
// here makes a whole pass several times as fast. A test checks it against the full merge.
func isSteady(p *Policy, r *Request, found []found) bool {
	hasRetired := len(p.Retired) > 0 &&
		slices.ContainsFunc(r.Stored, func(c metav1.Condition) bool { return slices.Contains(p.Retired, c.Type) })
	// A pattern may be newer than the stored message.
	if hasRetired || r.Limits.MaxMessage > 0 || len(p.Patterns.Secrets) > 0 {
		return false
	}
	generation := r.Generation
	if r.Limits.NoGeneration {
		generation = 0
	}
	for i := range found {
		if !p.Nodes[i].isSteady(&found[i], generation) {
			return false
		}
	}
	return true
}

func (n *Node) isSteady(f *found, generation int64) bool {
	stored, observed := f.stored, f.observed
	if stored == nil {
		return n.Optional && observed == nil
	}
	if n.Role == Foreign {
		return false
	}
	isCurrent := stored.ObservedGeneration == generation && !valid.Placeholder(stored.LastTransitionTime.Time)
	if f.duplicated || !isCurrent || stored.Status != n.Polarity.Status(true) {
		return false
	}
	reason, message := stored.Reason, stored.Message
	switch {
	case n.Role == Rollup:
		reason, message = string(reasons.AsExpected), n.HealthyMessage
	case observed != nil && observed.Status == stored.Status:
		reason, message = valid.Reason(observed.Reason), observed.Message
	case observed != nil:
		return false
	}
	if reason == string(reasons.AsExpected) {
		reason = string(cmp.Or(n.Reasons.Healthy, reasons.AsExpected))
	}
	if stored.Reason != reason || stored.Message != message || reason == string(reasons.Blocked) {
		return false
	}
	// An observation need not come from a builder, and an earlier writer may have stored it as it is.
	return message == "" || grammar.Plain(message) == message && (observed == nil || redact.Message(message) == message)
}
