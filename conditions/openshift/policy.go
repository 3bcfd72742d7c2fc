package openshift

import (
	"cmp"
	"slices"
	"time"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// Leaves sorts an operator's checks by what their failure means. Each leaf goes in one list.
type Leaves struct {
	// Available holds what the component cannot work without. It feeds Available and Degraded.
	Available []merge.Leaf
	// Progressing holds roll-outs and other moves between steady states. It
	// alone feeds Progressing, and it feeds Degraded on failure or past its deadline.
	Progressing []merge.Leaf
	// Degraded holds what only lowers the quality of service.
	Degraded []merge.Leaf
	// Upgradeable holds what blocks a minor upgrade. It feeds nothing else.
	Upgradeable []merge.Leaf
	// Evaluation holds the checks behind EvaluationConditionsDetected. It feeds nothing else.
	Evaluation []merge.Leaf
}

// Policy returns a policy that follows openshift/api's rules for a
// ClusterOperator. Change what you need before you pass it to [merge.New].
//
//   - Available rides out a minute of trouble, unless the reason is terminal,
//     as NoPodsAvailable is here.
//   - Degraded needs two minutes of trouble, and one without to recover.
//   - A normal upgrade is Progressing and not Degraded, even one that takes the only
//     pod down: [conditions.CheckRollout] calls that RollingOut, which is a wait.
//   - A leaf that feeds Degraded may wait for 20 minutes, unless it has a Deadline of its own.
//   - Upgradeable and EvaluationConditionsDetected are undamped, and left out if they have no leaves.
//
// Every ClusterOperator must report Available and Progressing, so without
// leaves of their own they follow all that feed Degraded.
func Policy(l Leaves) merge.Policy {
	health := slices.Concat(l.Available, l.Progressing, l.Degraded)
	for i := range health {
		health[i].Deadline = cmp.Or(health[i].Deadline, progressDeadline)
	}
	from := func(leaves []merge.Leaf) []conditions.Type {
		if len(leaves) == 0 {
			leaves = health
		}
		types := make([]conditions.Type, len(leaves))
		for i, leaf := range leaves {
			types[i] = leaf.Type
		}
		return types
	}
	outage, _ := reasons.Vocabulary{}.Lookup(reasons.NoPodsAvailable)
	outage.Class = reasons.Terminal

	p := merge.Policy{
		Leaves: slices.Concat(health, l.Upgradeable, l.Evaluation),
		Rollups: []merge.Rollup{
			{Type: Available, From: from(l.Available), Grace: time.Minute},
			{Type: Progressing, From: from(l.Progressing)},
			{Type: Degraded, From: from(health), Grace: degradedGrace, Recovery: degradedRecovery},
		},
		Vocabulary: reasons.Vocabulary{}.With(outage),
	}
	if len(l.Upgradeable) > 0 {
		p.Rollups = append(p.Rollups, merge.Rollup{Type: Upgradeable, From: from(l.Upgradeable)})
	}
	if len(l.Evaluation) > 0 {
		p.Rollups = append(p.Rollups, merge.Rollup{Type: EvaluationConditionsDetected, From: from(l.Evaluation)})
	}
	return p
}
