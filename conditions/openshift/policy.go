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

var (
	// rebootReasons are failures elsewhere. An upgrade reboots every node, so here they are waits.
	rebootReasons = []reasons.Reason{
		reasons.Unschedulable, reasons.NodeNotReady, reasons.NetworkNotReady, reasons.WorkloadUnavailable,
	}
	// otherWaits are no sign of a roll-out either.
	otherWaits = []reasons.Reason{
		reasons.PodsStarting, reasons.PodPending, reasons.Conflict,
		reasons.ObservationFailed, reasons.Canceled, reasons.Blocked,
	}
)

// Policy returns a policy that follows openshift/api's rules for a
// ClusterOperator. Change what you need before you pass it to [merge.New].
//
//   - Available rides out a minute of trouble, and Degraded two. Degraded needs a minute without to recover.
//   - Progressing starts with a roll-out, and ends when that is done or Degraded takes over.
//     Pods that are only replaced or added, as when nodes reboot, start nothing.
//   - A pod that waits for a node, or whose node is away, is a wait. A crash loop is a failure.
//   - A leaf that feeds Degraded may wait for 20 minutes, unless it has a Deadline of its own.
//     That counts for each pod, so nodes may reboot in turn, and a roll-out move on, for hours.
//   - Upgradeable and EvaluationConditionsDetected are undamped, and left out if they have no leaves.
//
// Every ClusterOperator must report Available and Progressing, so without
// leaves of their own they follow all that feed Degraded.
func Policy(l Leaves) merge.Policy {
	health := slices.Concat(l.Available, l.Progressing, l.Degraded)
	for i := range health {
		health[i].Deadline = cmp.Or(health[i].Deadline, progressDeadline)
		health[i].DeadlinePerPod = true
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
	var vocabulary reasons.Vocabulary
	for _, r := range rebootReasons {
		entry, _ := vocabulary.Lookup(r)
		entry.Class = reasons.Waiting
		vocabulary = vocabulary.With(entry)
	}

	p := merge.Policy{
		Leaves: slices.Concat(health, l.Upgradeable, l.Evaluation),
		Rollups: []merge.Rollup{
			{Type: Available, From: from(l.Available), Grace: time.Minute},
			{Type: Progressing, From: from(l.Progressing), ProlongedBy: slices.Concat(rebootReasons, otherWaits)},
			{Type: Degraded, From: from(health), Grace: degradedGrace, Recovery: degradedRecovery},
		},
		Vocabulary: vocabulary,
	}
	if len(health) > 0 {
		p.Rollups[2].From = append(p.Rollups[2].From, conditions.ReconcileFailing)
	}
	if len(l.Upgradeable) > 0 {
		p.Rollups = append(p.Rollups, merge.Rollup{Type: Upgradeable, From: from(l.Upgradeable)})
	}
	if len(l.Evaluation) > 0 {
		p.Rollups = append(p.Rollups, merge.Rollup{Type: EvaluationConditionsDetected, From: from(l.Evaluation)})
	}
	return p
}
