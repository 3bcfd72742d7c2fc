package workload

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

// setUpFault says why the kubelet has not come to a pod's containers. It creates the cgroup,
// attaches and mounts the volumes, prepares the devices, and then creates the sandbox. Only
// events report these steps, and an event of a later step shows that the earlier ones are over.
func (p *pod) setUpFault() fault {
	if len(p.events) == 0 || p.hasSandbox() {
		return fault{}
	}
	events := p.events.after(p.events.withReason("Pulling", "Pulled").newest())
	reported := func(r reasons.Reason) fault {
		if e := events.withReason(string(r)).newest(); e != nil {
			return fault{r, p.quote(messageOf(e))}
		}
		return fault{}
	}
	return cmp.Or(reported(reasons.FailedCreatePodSandBox), reported(reasons.FailedPrepareDynamicResources),
		p.volumeFault(events), reported(reasons.FailedCreatePodContainer), reported(reasons.NetworkNotReady))
}

func (p *pod) hasSandbox() bool {
	for c := range p.containers() {
		if c.State.Running != nil {
			return true
		}
	}
	return p.condition(corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue
}

// markSetUpFault lets a Merger keep a fault of a pod's set-up once its events
// have expired, since some are sent only once. The fault is marked with the pod's
// UID, and a wait for a pod whose events are gone is inconclusive under the same mark.
func (s *survey) markSetUpFault(verdict error) error {
	var candidates []*pod
	for _, p := range s.live {
		if p.condition(corev1.PodReadyToStartContainers).Status == corev1.ConditionFalse &&
			(p.setUp.failing() || p.eventsExpired()) {
			candidates = append(candidates, p)
		}
	}
	if verdict == nil || len(candidates) == 0 {
		return verdict
	}
	oldest := slices.MinFunc(candidates, byAge)
	mark := text.UIDMark(string(oldest.UID))
	switch reason := reasons.Of(verdict); {
	case slices.ContainsFunc(candidates, func(p *pod) bool { return p.setUp.failing() }):
		return fmt.Errorf("%w; pod %s %s is not set up", verdict, oldest.Name, mark)
	case reason == reasons.RollingOut || reason == reasons.PodsStarting || reason == reasons.Pending:
		return reasons.PodPending.Errorf("%w; pod %s %s is not set up, and no event says why", verdict, oldest.Name, mark)
	}
	return verdict
}

// eventsExpired reports whether nothing is left of how a pod's set-up began. The scheduler's event is the first to go.
func (p *pod) eventsExpired() bool {
	left := p.events.withReason("Scheduled", "FailedAttachVolume", "FailedMount", "Pulling", "Pulled")
	return len(left) == 0 && p.verdict() == starting && !p.hasSandbox() && p.survey.log.covers(podKind, p.Name)
}
