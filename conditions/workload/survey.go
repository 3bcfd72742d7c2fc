package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/diagnose/scheduler"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/reasons"
)

// settled is how long a container must run before the kubelet forgets its
// back-off. It also bounds how long a crash or an eviction counts as recent.
const settled = 10 * time.Minute

// survey is the state of one object's pods.
type survey struct {
	subject *subject
	log     eventLog

	all    []*pod
	byName map[string]*pod
	live   []*pod // neither finished nor being deleted
	failed []*pod
	// now is the latest time in any pod. It stands in for a clock, so that a dump is judged as the cluster was.
	now time.Time

	quoted    map[string]string // replicas share their texts, which are then cleaned once
	outputs   map[string]probeOutput
	claims    map[string]fault
	pullFails map[string]pullFailure // by image
}

func surveyPods(of *subject, pods []*corev1.Pod, log eventLog) *survey {
	s := &survey{
		subject: of, log: log, byName: make(map[string]*pod, len(pods)),
		quoted: map[string]string{}, outputs: map[string]probeOutput{}, claims: map[string]fault{},
		pullFails: map[string]pullFailure{},
	}
	for _, raw := range pods {
		s.now = later(s.now, lastChange(raw))
		p := &pod{Pod: raw, survey: s, events: log.about(podKind, raw.Name, raw.UID)}
		s.all, s.byName[p.Name] = append(s.all, p), p
		if p.terminating() || raw.Status.Phase == corev1.PodSucceeded {
			continue
		}
		if raw.Status.Phase == corev1.PodFailed {
			s.failed = append(s.failed, p)
		} else {
			s.live = append(s.live, p)
			p.notePullFailures()
		}
	}
	verdicts := map[*corev1.Pod]*scheduler.Group{}
	for _, g := range scheduler.Unplaced(pods) {
		for _, raw := range g.Pods {
			verdicts[raw] = g
		}
	}
	for _, p := range s.live {
		p.diagnose(verdicts[p.Pod])
	}
	s.confirmRepeatedCrashes()
	return s
}

// addTerminatingOnLostNodes counts the pods that are being deleted from a lost node. No kubelet
// confirms that they have stopped, and until one does some controllers do not replace them.
func (s *survey) addTerminatingOnLostNodes() {
	for _, p := range s.all {
		if p.terminating() && p.nodeLost() {
			p.diagnose(nil)
			s.live = append(s.live, p)
		}
	}
}

// confirmRepeatedCrashes keeps a replica among the failing ones while it is
// ready between two crashes, provided that another is down with the same crash.
func (s *survey) confirmRepeatedCrashes() {
	down := map[fault]bool{}
	for _, p := range s.live {
		for _, f := range p.faults {
			down[f.fault] = down[f.fault] || !f.suspected
		}
	}
	s.confirm(func(f finding) bool { return down[f.fault] })
}

// confirmUnavailableCrashes keeps a pod among the failing ones while it is ready between
// two crashes, but not for long enough to be available. Those are the pods that changed last.
func (s *survey) confirmUnavailableCrashes(available int) {
	ready := slices.DeleteFunc(slices.Clone(s.live), func(p *pod) bool { return !p.ready() })
	if len(ready) <= available {
		return
	}
	slices.SortFunc(ready, byLastChange)
	for _, p := range ready[max(available, 0):] {
		p.confirm(finding.repeats)
	}
	s.confirmRepeatedCrashes()
}

// confirm makes faults of the recent crashes that keep accepts.
func (s *survey) confirm(keep func(finding) bool) {
	for _, p := range s.live {
		p.confirm(keep)
	}
}

func (s *survey) failing() bool {
	return slices.ContainsFunc(s.live, func(p *pod) bool { return p.verdict().failing() })
}

func (s *survey) starting() bool {
	return slices.ContainsFunc(s.live, func(p *pod) bool { return p.verdict().reason == reasons.Pending })
}

// waits lists what pods wait for, beyond an ordinary start.
func (s *survey) waits() string {
	var waits []string
	for _, p := range s.live {
		if v := p.verdict(); v.reason == reasons.Pending && v != starting {
			waits = append(waits, v.message)
		}
	}
	return redact.List(waits, maxListed)
}

// summary groups the live pods, and the given failed ones, by their faults.
func (s *survey) summary(failed []*pod) fault {
	byPod := make(map[string]error, len(s.live)+len(failed))
	shared := map[fault]error{{}: nil}
	for _, p := range slices.Concat(s.live, failed) {
		f := p.verdict()
		if _, ok := shared[f]; !ok {
			shared[f] = f.reason.Errorf("%s", f.message)
		}
		if _, listedTwice := byPod[p.Name]; !listedTwice || f.failing() {
			byPod[p.Name] = shared[f]
		}
	}
	c := conditions.AggregateErrors(conditions.Ready, byPod, conditions.AggregateOptions{Label: "pods healthy"})
	if slices.ContainsFunc(s.live, func(p *pod) bool { return !s.log.covers(podKind, p.Name) && p.verdict() == starting }) {
		c.Message += "; more may be failing, since only some pods' events were read"
	}
	// A policy may take the want of a node for a wait, so a pod's own fault gives the reason.
	if reason := reasons.Reason(c.Reason); lacksNode(reason) {
		for _, name := range slices.Sorted(maps.Keys(byPod)) {
			if own := reasons.Of(byPod[name]); byPod[name] != nil && own != reasons.Pending && !lacksNode(own) {
				return fault{own, c.Message}
			}
		}
	}
	return fault{reasons.Reason(c.Reason), c.Message}
}

func lacksNode(r reasons.Reason) bool { return r == reasons.Unschedulable || r == reasons.NodeNotReady }

// unreplaced returns the pods that failed recently and after which no ready pod was created.
// Failed pods stay listed for weeks, so the others say nothing of the present.
func (s *survey) unreplaced() []*pod {
	replacedUntil := s.now.Add(-settled)
	for _, p := range s.live {
		if p.ready() {
			replacedUntil = later(replacedUntil, p.CreationTimestamp.Time)
		}
	}
	return slices.DeleteFunc(slices.Clone(s.failed), func(p *pod) bool { return !lastChange(p.Pod).After(replacedUntil) })
}

// lastFailed returns nil if no pod has failed.
func (s *survey) lastFailed() *pod {
	if len(s.failed) == 0 {
		return nil
	}
	return slices.MaxFunc(s.failed, byLastChange)
}

func byLastChange(a, b *pod) int {
	return cmp.Or(lastChange(a.Pod).Compare(lastChange(b.Pod)), strings.Compare(a.Name, b.Name))
}

func lastChange(p *corev1.Pod) time.Time {
	at := p.CreationTimestamp.Time
	for i := range p.Status.Conditions {
		at = later(at, p.Status.Conditions[i].LastTransitionTime.Time)
	}
	for _, statuses := range [][]corev1.ContainerStatus{p.Status.InitContainerStatuses, p.Status.ContainerStatuses} {
		for i := range statuses {
			c := &statuses[i]
			if running := c.State.Running; running != nil {
				at = later(at, running.StartedAt.Time)
			}
			if exit := lastExit(c); exit != nil {
				at = later(at, exit.FinishedAt.Time)
			}
		}
	}
	return at
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// remember returns what compute makes of key, and calls it once for each key.
func remember[V any](known map[string]V, key string, compute func(string) V) V {
	v, ok := known[key]
	if !ok {
		v = compute(key)
		known[key] = v
	}
	return v
}

func byAge(a, b *pod) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
}
