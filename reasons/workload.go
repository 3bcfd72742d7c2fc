package reasons

// Reasons for workloads and their placement. [Vocabulary.Lookup] describes each.
const (
	RollingOut               Reason = "RollingOut"
	ProgressDeadlineExceeded Reason = "ProgressDeadlineExceeded"
	WorkloadUnavailable      Reason = "WorkloadUnavailable"
	NoPodsAvailable          Reason = "NoPodsAvailable"
	Unschedulable            Reason = "Unschedulable"
	HostPortConflict         Reason = "HostPortConflict"
)

var workloadEntries = []Entry{
	{RollingOut, Waiting, false, "A workload is moving to a new revision or size.", "Wait."},
	{ProgressDeadlineExceeded, Failing, false, "A roll-out has stopped making progress.", "Look at the newest pods and their events."},
	{WorkloadUnavailable, Failing, false, "A workload has too few available pods.", "Look at its pods and their events."},
	{NoPodsAvailable, Failing, false, "A workload that should have pods has none available.", "Look at its pods and their events."},
	{Unschedulable, Failing, false, "No node can take the pod.", "Add a node that fits, or change what the pod asks for."},
	{HostPortConflict, Failing, false, "The pod's host ports are taken on the nodes that fit.", "Free the ports, or choose others."},
}
