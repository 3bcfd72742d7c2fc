package reasons

// Reasons for workloads and their placement. [Vocabulary.Lookup] describes each.
const (
	RollingOut               Reason = "RollingOut"
	PodsStarting             Reason = "PodsStarting"
	ProgressDeadlineExceeded Reason = "ProgressDeadlineExceeded"
	WorkloadUnavailable      Reason = "WorkloadUnavailable"
	NoPodsAvailable          Reason = "NoPodsAvailable"
	FailedCreate             Reason = "FailedCreate"
	BackoffLimitExceeded     Reason = "BackoffLimitExceeded"
	JobFailed                Reason = "JobFailed"
	Unschedulable            Reason = "Unschedulable"
	HostPortConflict         Reason = "HostPortConflict"
	SchedulerError           Reason = "SchedulerError"
)

// Reasons for pods and their containers, named as Kubernetes names them. [Vocabulary.Lookup] describes each.
const (
	ImagePullBackOff              Reason = "ImagePullBackOff"
	InvalidImageName              Reason = "InvalidImageName"
	ErrImageNeverPull             Reason = "ErrImageNeverPull"
	CrashLoopBackOff              Reason = "CrashLoopBackOff"
	OOMKilled                     Reason = "OOMKilled"
	CreateContainerConfigError    Reason = "CreateContainerConfigError"
	CreateContainerError          Reason = "CreateContainerError"
	FailedCreatePodSandBox        Reason = "FailedCreatePodSandBox"
	FailedCreatePodContainer      Reason = "FailedCreatePodContainer"
	FailedPrepareDynamicResources Reason = "FailedPrepareDynamicResources"
	NetworkNotReady               Reason = "NetworkNotReady"
	Unhealthy                     Reason = "Unhealthy"
	Evicted                       Reason = "Evicted"
	NodeNotReady                  Reason = "NodeNotReady"
	PodFailed                     Reason = "PodFailed"
	PodPending                    Reason = "PodPending"
)

// Reasons for volumes and their claims. [Vocabulary.Lookup] describes each.
const (
	FailedMount        Reason = "FailedMount"
	FailedAttachVolume Reason = "FailedAttachVolume"
	FailedBinding      Reason = "FailedBinding"
	ProvisioningFailed Reason = "ProvisioningFailed"
	VolumeResizeFailed Reason = "VolumeResizeFailed"
	ClaimLost          Reason = "ClaimLost"
	ClaimPending       Reason = "ClaimPending"
)

var workloadEntries = []Entry{
	{RollingOut, Waiting, false, "A workload is moving to a new revision or size.", "Wait."},
	{PodsStarting, Waiting, false, "Pods are being replaced or added, and nothing shows a roll-out.", "Wait."},
	{ProgressDeadlineExceeded, Failing, false, "A roll-out has stopped making progress.", "Look at the newest pods and their events."},
	{WorkloadUnavailable, Failing, false, "A workload has too few available pods.", "Look at its pods and their events."},
	{NoPodsAvailable, Failing, false, "A workload that should have pods has none available.", "Look at its pods and their events."},
	{FailedCreate, Failing, false, "The API server refuses a workload's pods.", "Read the refusal in the message, and correct the pod template."},
	{BackoffLimitExceeded, Terminal, false, "A Job has used up its retries.", "Mend what made its pods fail, and create the Job again."},
	{JobFailed, Terminal, false, "A Job has failed by its deadline or its failure policy.", "Mend what the message names, and create the Job again."},
	{Unschedulable, Failing, false, "No node can take the pod.", "Add a node that fits, or change what the pod asks for."},
	{HostPortConflict, Failing, false, "The pod's host ports are taken on the nodes that fit.", "Free the ports, or choose others."},
	{SchedulerError, Failing, false, "The scheduler failed while it placed the pod.", "Read its error in the message, and its log."},

	{ImagePullBackOff, Failing, false, "An image cannot be pulled.", "Check the image's name and tag, the pull secret and the registry."},
	{InvalidImageName, Failing, false, "An image's name is malformed.", "Correct the name."},
	{ErrImageNeverPull, Failing, false, "An image is not on the node, and its pull policy is Never.", "Load the image onto the node, or change the policy."},
	{CrashLoopBackOff, Failing, false, "A container exits and is restarted.", "Read the message, and the log of the container's previous run."},
	{OOMKilled, Failing, false, "A container was killed for lack of memory.", "Raise its memory limit, or make it use less."},
	{CreateContainerConfigError, Failing, false, "A container's settings cannot be resolved, often for lack of a Secret, ConfigMap or key.", "Create what the message names, or correct the reference."},
	{CreateContainerError, Failing, false, "The runtime cannot create a container.", "Read the runtime's error in the message."},
	{FailedCreatePodSandBox, Failing, false, "The node cannot set up a pod's sandbox or network.", "Check the node's runtime and network plugin."},
	{FailedCreatePodContainer, Failing, false, "The node cannot create a pod's cgroup.", "Read the kubelet's error in the message, and check the node."},
	{FailedPrepareDynamicResources, Failing, false, "The node cannot prepare the devices that a pod claims.", "Check the pod's ResourceClaims and their driver."},
	{NetworkNotReady, Failing, false, "The pod's node has no working pod network.", "Check the node's network plugin."},
	{Unhealthy, Failing, false, "A container runs but fails a probe.", "Look at the checks that the message names, and at the container's log."},
	{Evicted, Failing, false, "A node evicted a pod.", "Raise the pod's requests or limits, or relieve the node."},
	{NodeNotReady, Failing, false, "The pod's node has stopped reporting, or is not ready.", "Check the node."},
	{PodFailed, Failing, false, "A pod has ended in failure.", "Read the message, and the pod's log."},
	{PodPending, Waiting, true, "A pod has a node but is not set up, and no event says why.", "Wait. If it lasts, check its volumes and the kubelet's log."},

	{FailedMount, Failing, false, "A volume cannot be mounted.", "Create the Secret or ConfigMap that the message names, or check the storage driver."},
	{FailedAttachVolume, Failing, false, "A volume cannot be attached to the pod's node.", "Check the storage driver, and whether another node holds the volume."},
	{FailedBinding, Failing, false, "No volume can be bound to a claim.", "Name a storage class, or create a volume that fits."},
	{ProvisioningFailed, Failing, false, "No volume can be created for a claim.", "Check the storage class and its provisioner."},
	{VolumeResizeFailed, Failing, false, "A claim's volume cannot be enlarged.", "Read the storage driver's error, or ask for less."},
	{ClaimLost, Failing, false, "A claim's volume is gone, or bound to another claim.", "Restore the volume, or create the claim again."},
	{ClaimPending, Waiting, true, "A claim is not bound or resized, and nothing says why.", "Wait. If it lasts, check its storage class and provisioner."},
}
