package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/reasons"
)

// setUpFault says why the kubelet has not come to a pod's containers. It creates the cgroup,
// attaches and mounts the volumes, prepares the devices, and then creates the sandbox. Only
// events tell of these steps, and an event of a later step shows that the earlier ones are over.
func (p *pod) setUpFault() fault {
	if len(p.events) == 0 || p.hasSandbox() {
		return fault{}
	}
	events := p.events.after(p.events.withReason("Pulling", "Pulled").newest())
	reported := func(r reasons.Reason) fault {
		if e := events.withReason(string(r)).newest(); e != nil {
			return fault{r, p.quote(said(e))}
		}
		return fault{}
	}
	return cmp.Or(reported(reasons.FailedCreatePodSandBox), reported(reasons.FailedPrepareDynamicResources),
		p.volumeFault(events), reported(reasons.FailedCreatePodContainer), reported(reasons.NetworkNotReady))
}

func (p *pod) volumeFault(events history) fault {
	if attach := failedAttachments(events); len(attach) > 0 {
		return fault{reasons.FailedAttachVolume, p.eachVolume(attach)}
	}
	mount := events.withReason("FailedMount", "FailedMapVolume").where(func(e *corev1.Event) bool { return !passingMountError(e) })
	if named := mount.where(func(e *corev1.Event) bool { return volumeIn(e) != "" }); len(named) > 0 {
		return fault{reasons.FailedMount, p.eachVolume(named)}
	}
	// The kubelet's summary takes turns with the errors above, and lists the other volumes in a changing order.
	if e := mount.newest(); e != nil {
		summary, _, _ := strings.Cut(said(e), ", unattached volumes=")
		return fault{reasons.FailedMount, p.quote(summary)}
	}
	return fault{}
}

// failedAttachments leaves out the failures of the volumes that have attached since.
func failedAttachments(events history) history {
	successes := events.withReason("SuccessfulAttachVolume")
	return events.withReason("FailedAttachVolume").where(func(failure *corev1.Event) bool {
		ofVolume := successes.where(func(e *corev1.Event) bool { return compatible(volumeIn(e), volumeIn(failure)) })
		return len(history{failure}.after(ofVolume.newest())) > 0
	})
}

func (p *pod) hasSandbox() bool {
	for c := range p.containers() {
		if c.State.Running != nil {
			return true
		}
	}
	return p.condition(corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue
}

// passingMountError reports whether e only says that a busy kubelet has not yet fetched a Secret or ConfigMap.
func passingMountError(e *corev1.Event) bool {
	const usual = 3
	slowCache := strings.Contains(e.Message, "cache: timed out waiting") || strings.HasSuffix(e.Message, "not registered")
	return slowCache && history{e}.count() <= usual
}

// eachVolume quotes one failure of each volume. They are retried in turn, so the newest of all would keep changing.
func (p *pod) eachVolume(failures history) string {
	byVolume := map[string]history{}
	for _, e := range failures {
		byVolume[volumeIn(e)] = append(byVolume[volumeIn(e)], e)
	}
	volumes := slices.Sorted(maps.Keys(byVolume))
	var quotes []string
	for _, volume := range volumes[:min(len(volumes), maxListed)] {
		e := byVolume[volume].prevailing()
		quotes = append(quotes, cmp.Or(p.quote(said(e)), e.Reason))
	}
	return strings.Join(text.AndMore(quotes, len(volumes), "volumes"), "; ")
}

// volumeIn returns the name in `MountVolume.SetUp failed for volume "name" : ...`, or "".
func volumeIn(e *corev1.Event) string {
	_, rest, _ := strings.Cut(e.Message, ` for volume "`)
	name, _, _ := strings.Cut(rest, `"`)
	return name
}
