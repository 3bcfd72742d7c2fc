package workload

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/diagnose/event"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

// volumeFault says why a volume is not attached or mounted.
func (p *pod) volumeFault(events history) fault {
	attach := failedAttachments(events)
	if stuck := attach.where(func(e *corev1.Event) bool { return !p.awaitsDetach(e) }); len(stuck) > 0 {
		return fault{reasons.FailedAttachVolume, p.eachVolume(stuck)}
	}
	mount := events.withReason("FailedMount", "FailedMapVolume").where(func(e *corev1.Event) bool {
		return !passingMountError(e)
	})
	if named := mount.where(func(e *corev1.Event) bool { return volumeIn(e) != "" }); len(named) > 0 {
		return fault{reasons.FailedMount, p.eachVolume(named)}
	}
	if len(attach) > 0 {
		return fault{reasons.Pending, "waiting for a volume to detach from another node"}
	}
	// The kubelet's summary takes turns with the errors above, and lists the other volumes in a changing order.
	if e := mount.after(events.withReason("SuccessfulAttachVolume").newest()).newest(); e != nil {
		summary, _, _ := strings.Cut(messageOf(e), ", unattached volumes=")
		return fault{reasons.FailedMount, p.quote(summary)}
	}
	return fault{}
}

// forcedDetach is how long the controller waits for a node to release a volume, before it takes the volume away.
const forcedDetach = 6 * time.Minute

// usedBy matches the holders of a volume, if they are all in the pod's namespace.
var usedBy = regexp.MustCompile(`Volume is already used by pod\(s\) ([\w.-]+(?:, [\w.-]+)*)$`)

// awaitsDetach reports whether a failure to attach only says that the volume
// is following its pod to another node. The controller sends that once, as a warning.
func (p *pod) awaitsDetach(e *corev1.Event) bool {
	if began := event.LastSeen(e); !began.IsZero() && event.LastSeen(p.events.newest()).Sub(began) > forcedDetach {
		return false
	}
	if holders := usedBy.FindStringSubmatch(e.Message); holders != nil {
		return !slices.ContainsFunc(strings.Split(holders[1], ", "), p.mayStay)
	}
	return strings.Contains(e.Message, "already exclusively attached to one node")
}

// mayStay reports false for a pod that is known to be leaving or gone.
func (p *pod) mayStay(name string) bool {
	if name == p.Name {
		return false // a StatefulSet's earlier pod
	}
	if other := p.survey.byName[name]; other != nil {
		ended := other.Status.Phase == corev1.PodFailed || other.Status.Phase == corev1.PodSucceeded
		return !ended && (other.DeletionTimestamp == nil || other.nodeLost())
	}
	// Only the workload's own pods were surveyed.
	// Their names differ from each other in no more than the generated parts.
	wasOwn := strings.HasPrefix(name, p.survey.subject.GetName()+"-") &&
		strings.Count(name, "-") == strings.Count(p.Name, "-")
	return !wasOwn
}

// failedAttachments leaves out the failures of the volumes that have attached since.
func failedAttachments(events history) history {
	successes := events.withReason("SuccessfulAttachVolume")
	return events.withReason("FailedAttachVolume").where(func(failure *corev1.Event) bool {
		ofVolume := successes.where(func(e *corev1.Event) bool { return compatible(volumeIn(e), volumeIn(failure)) })
		return len(history{failure}.after(ofVolume.newest())) > 0
	})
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
		quotes = append(quotes, cmp.Or(p.quote(messageOf(e)), e.Reason))
	}
	return strings.Join(text.AndMore(quotes, len(volumes), "volumes"), "; ")
}

// volumeIn returns the name in `MountVolume.SetUp failed for volume "name" : ...`, or "".
func volumeIn(e *corev1.Event) string {
	_, rest, _ := strings.Cut(e.Message, ` for volume "`)
	name, _, _ := strings.Cut(rest, `"`)
	return name
}
