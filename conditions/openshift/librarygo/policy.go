// Package librarygo writes the status of an operator that is built on library-go.
//
// Such an operator works in two stages. Each controller writes conditions to the operator's own resource: here
// through a [Publisher], between its Begin and End.
// A status controller, from [NewStatusController], combines those into the ClusterOperator.
// You can adopt either stage alone.
//
// No other package of condkit imports library-go.
package librarygo

import (
	"slices"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/merge"
)

// Policy is [openshift.Policy] for one controller. Its roll-ups have the name before their type, as in WebAvailable,
// so that the status controller reads them. A list without leaves gives no roll-up.
// The status controller gives Degraded its grace and recovery, so this policy does not.
func Policy(name string, l openshift.Leaves) merge.Policy {
	p := openshift.Policy(l)
	var rollups []merge.Rollup
	for _, r := range p.Rollups {
		switch r.Type {
		case openshift.Available:
			r.From = r.From[:len(l.Available)]
		case openshift.Progressing:
			r.From = r.From[:len(l.Progressing)]
		case openshift.Degraded:
			r.From = slices.DeleteFunc(r.From, func(t conditions.Type) bool { return t == conditions.ReconcileFailing })
			r.Grace, r.Recovery = 0, 0
		}
		switch t := r.Type.(type) {
		case conditions.Positive:
			r.Type = conditions.Positive(name) + t
		case conditions.Negative:
			r.Type = conditions.Negative(name) + t
		case conditions.Neutral:
			r.Type = conditions.Neutral(name) + t
		}
		if len(r.From) > 0 {
			rollups = append(rollups, r)
		}
	}
	p.Rollups = rollups
	return p
}
