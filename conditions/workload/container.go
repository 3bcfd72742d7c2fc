package workload

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/reasons"
)

// container is one container of a pod. Its spec is empty if the pod has none for it.
type container struct {
	*corev1.ContainerStatus
	spec *corev1.Container
	pod  *pod
	init bool
}

// containers yields the init containers and then the others.
func (p *pod) containers() iter.Seq[container] {
	return func(yield func(container) bool) {
		each := func(statuses []corev1.ContainerStatus, specs []corev1.Container, init bool) bool {
			for i := range statuses {
				if !yield(container{&statuses[i], specOf(statuses[i].Name, specs), p, init}) {
					return false
				}
			}
			return true
		}
		if each(p.Status.InitContainerStatuses, p.Spec.InitContainers, true) {
			each(p.Status.ContainerStatuses, p.Spec.Containers, false)
		}
	}
}

func specOf(name string, specs []corev1.Container) *corev1.Container {
	for i := range specs {
		if specs[i].Name == name {
			return &specs[i]
		}
	}
	return &corev1.Container{}
}

func (c container) title() string {
	if c.init {
		return "init container " + strconv.Quote(c.Name)
	}
	return "container " + strconv.Quote(c.Name)
}

func (c container) events() history { return c.pod.events.ofContainer(c.Name) }

func (c container) sidecar() bool {
	return c.init && ptr.Deref(c.spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

// restartPolicy returns when the kubelet starts the container again.
func (c container) restartPolicy() corev1.RestartPolicy {
	if own := c.spec.RestartPolicy; own != nil {
		return corev1.RestartPolicy(*own)
	}
	policy := cmp.Or(c.pod.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	if c.init && policy == corev1.RestartPolicyAlways {
		return corev1.RestartPolicyOnFailure
	}
	return policy
}

func (c container) diagnose() finding {
	if c.State.Waiting != nil {
		return finding{fault: c.waitingFault()}
	}
	if c.State.Running == nil {
		return finding{fault: c.crash()}
	}
	started := c.State.Running.StartedAt.Time
	if c.Ready {
		if c.pod.survey.now.Sub(started) >= settled {
			return finding{}
		}
		return finding{fault: c.crash(), suspected: true, restarts: c.RestartCount}
	}
	// A container that crashed is still in its loop, unless it has since run long enough to have a new fault.
	probe, seen := c.probeFault()
	if probe.found() && !started.IsZero() && seen.Sub(started) >= settled {
		return finding{fault: probe}
	}
	return finding{fault: cmp.Or(c.crash(), probe)}
}

func (c container) waitingFault() fault {
	waiting := c.State.Waiting
	if c.cannotPull() {
		return c.pullFault()
	}
	switch waiting.Reason {
	case "CrashLoopBackOff", "RunContainerError", "PreStartHookError", "PostStartHookError":
		// These take turns, and the last exit is what they have in common.
		if f := c.crash(); f.found() {
			return f
		}
		if waiting.Reason == "CrashLoopBackOff" { // its message holds only the length of the pause
			return fault{reasons.CrashLoopBackOff, c.title() + " keeps exiting"}
		}
		return fault{reasons.CrashLoopBackOff, because(c.title()+" cannot start", c.pod.quote(waiting.Message))}
	case "InvalidImageName", "ErrImageNeverPull", "ImageInspectError":
		return fault{
			reasons.Reason(waiting.Reason),
			because(fmt.Sprintf("%s cannot use image %q", c.title(), c.image()), c.pod.quote(waiting.Message)),
		}
	}
	if errorWord.MatchString(waiting.Reason) {
		return fault{reasons.Reason(waiting.Reason), because(c.title()+" cannot be created", c.pod.quote(waiting.Message))}
	}
	return c.crash()
}

// errorWord distinguishes the kubelet's faults, such as CreateContainerConfigError, from
// its waits, such as ContainerCreating. A virtual kubelet has others of both.
var errorWord = regexp.MustCompile(`(?i)err|fail|invalid|backoff|reject`)

// lastExit returns nil if the container has never ended. The kubelet moves an
// exit from the state to the last state when it starts to wait or to run again.
func lastExit(c *corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	return cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
}

func exitedBadly(exit *corev1.ContainerStateTerminated) bool {
	return exit.ExitCode != 0 || exit.Reason == string(reasons.OOMKilled)
}

// crash describes the container's last exit, if that was a fault.
func (c container) crash() fault {
	exit := lastExit(c.ContainerStatus)
	switch policy := c.restartPolicy(); {
	case exit == nil:
		return fault{}
	case exit.Reason == "Unknown", exit.Reason == "ContainerStatusUnknown":
		return fault{} // the node restarted, or lost track of the container
	case exit.Reason == "RestartingAllContainers":
		return fault{} // another container's exit has restarted them all
	case c.sidecar() && c.pod.finishing():
		return fault{} // the kubelet has stopped it
	case exit.ExitCode == 0 && policy != corev1.RestartPolicyAlways:
		return fault{} // it has done its work
	case policy == corev1.RestartPolicyNever && !c.restartedByRule():
		return c.exitFault(exit, reasons.PodFailed)
	default:
		return c.exitFault(exit, reasons.CrashLoopBackOff)
	}
}

// exitFault leaves out the restart count and the times, which change while the fault does not.
func (c container) exitFault(exit *corev1.ContainerStateTerminated, reason reasons.Reason) fault {
	message := fmt.Sprintf("%s ended with exit code %d", c.title(), exit.ExitCode)
	detail := c.pod.quote(exit.Message)
	if exit.Reason == string(reasons.OOMKilled) {
		message = c.title() + " ran out of memory"
		if limit, ok := c.spec.Resources.Limits[corev1.ResourceMemory]; ok {
			message += " at its limit of " + limit.String()
		}
		return fault{reasons.OOMKilled, because(fmt.Sprintf("%s, exit code %d", message, exit.ExitCode), detail)}
	}
	message = because(message, detail)
	if killer := c.killedBy(exit); killer != "" {
		message += "; " + killer
	}
	return fault{reason, message}
}

// restartedByRule reports whether the kubelet restarts a container in spite of its policy. The
// oldest supported API has no field for the rules, but they need a policy on the container itself.
func (c container) restartedByRule() bool {
	return c.spec.RestartPolicy != nil && (c.RestartCount > 0 || c.State.Terminated == nil)
}
