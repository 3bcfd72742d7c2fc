package workload

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/diagnose/scheduler"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

// starting is the state of a pod that is not ready, and has nothing wrong with it.
var starting = fault{reasons.Pending, "starting"}

// pod is one pod with its events and what was found in them.
type pod struct {
	*corev1.Pod
	survey *survey
	events history
	faults []finding
	setUp  fault // the one among them that only events show
}

// finding is a fault of a pod or of one of its containers.
type finding struct {
	fault
	// suspected marks a container that is ready now but crashed recently. It
	// may have recovered, so it counts only if other evidence confirms it.
	suspected bool
	restarts  int32
}

func (f finding) repeats() bool { return f.restarts >= repeated }

func (s *subject) checkPod(raw *corev1.Pod, log eventLog) error {
	survey := surveyPods(s, []*corev1.Pod{raw}, log)
	for _, p := range slices.Concat(survey.live, survey.failed) {
		switch f := p.verdict(); {
		case f == starting:
			return survey.markSetUpFault(f.reason.Errorf("%s is starting", s.name))
		case f.found():
			return survey.markSetUpFault(f.reason.Errorf("%s: %s", s.name, f.message))
		}
	}
	return nil
}

// verdict joins the pod's faults under the reason of the first.
func (p *pod) verdict() fault {
	if p.Status.Phase == corev1.PodFailed {
		return p.failure()
	}
	var first fault
	var messages []string
	for _, f := range p.faults {
		if !f.suspected {
			first, messages = cmp.Or(first, f.fault), append(messages, f.message)
		}
	}
	switch {
	case len(messages) > 1:
		shown := messages[:min(len(messages), maxListed)]
		return fault{first.reason, strings.Join(text.AndMore(shown, len(messages), "containers"), "; ")}
	case first.found() || p.ready():
		return first
	default:
		return starting
	}
}

// diagnose follows the stages of a pod's life, and stops at the first that went wrong.
func (p *pod) diagnose(unplaced *scheduler.Group) {
	if f := p.placementFault(unplaced); f.found() {
		p.add(f)
		return
	}
	if p.nodeLost() {
		// The containers' statuses are as old as the node's last report.
		p.add(fault{reasons.NodeNotReady, strings.TrimSpace("node "+p.Spec.NodeName) + " is not ready"})
		return
	}
	for c := range p.containers() {
		if f := c.diagnose(); f.found() {
			p.faults = append(p.faults, f)
		}
	}
	if len(p.faults) == 0 && !p.ready() {
		p.setUp = p.setUpFault()
		p.add(cmp.Or(p.setUp, p.gateWait()))
	}
	// Containers that crash side by side are out of step, and would be named in turn.
	// Only times show that both still do.
	crashing := func(f finding) bool {
		return !f.suspected && (f.reason == reasons.CrashLoopBackOff || f.reason == reasons.OOMKilled)
	}
	if slices.ContainsFunc(p.faults, crashing) && !p.survey.now.IsZero() {
		p.confirm(finding.repeats)
	}
}

// confirm makes faults of the recent crashes that keep accepts.
func (p *pod) confirm(keep func(finding) bool) {
	for i, f := range p.faults {
		p.faults[i].suspected = f.suspected && !keep(f)
	}
}

func (p *pod) add(f fault) {
	if f.found() {
		p.faults = append(p.faults, finding{fault: f})
	}
}

// placementFault says why the pod has no node. The scheduler's verdict is nil if it has given none.
func (p *pod) placementFault(verdict *scheduler.Group) fault {
	if p.Spec.NodeName != "" {
		return fault{}
	}
	// A pod whose volume is made for the chosen node waits for it in silence or nominated, and then
	// times out in the scheduler.
	claim := p.claimFault()
	binding := verdict == nil || verdict.Reason == reasons.SchedulerError || verdict.Reason == reasons.Pending
	if binding && claim.reason == reasons.ProvisioningFailed {
		return claim
	}
	if verdict == nil {
		return fault{}
	}
	f := fault{verdict.Reason, "no node: " + anonymous(p.Pod, verdict.Message)}
	// The scheduler refuses a pod whose volume is still being created just as one whose volume never will be.
	switch {
	case !claim.found() || !strings.Contains(verdict.Verbatim, "unbound immediate PersistentVolumeClaims"):
		return f
	case claim.failing():
		return fault{f.reason, f.message + "; " + claim.message}
	default:
		return claim
	}
}

// nodeLost reports whether the node controller has withdrawn a readiness that the kubelet last reported.
func (p *pod) nodeLost() bool {
	if p.Status.Phase == corev1.PodUnknown || p.Status.Reason == "NodeLost" {
		return true
	}
	return p.condition(corev1.PodReady).Status == corev1.ConditionFalse &&
		p.condition(corev1.ContainersReady).Status == corev1.ConditionTrue && !p.gateWait().found()
}

// endedByNodeShutdown reports whether the kubelet ended or refused a pod because its node was shutting down.
// Its controller replaces it.
func (p *pod) endedByNodeShutdown() bool {
	return slices.Contains([]string{"Terminated", "NodeShutdown", "Shutdown"}, p.Status.Reason)
}

func (p *pod) gateWait() fault {
	if ready := p.condition(corev1.PodReady); ready.Reason == "ReadinessGatesNotReady" {
		return fault{reasons.Pending, because("waiting for readiness gates", p.quote(ready.Message))}
	}
	return fault{}
}

// failure says why a pod in phase Failed ended.
func (p *pod) failure() fault {
	if reason := p.Status.Reason; reason != "" {
		// What follows the first sentence of an eviction for pressure is figures, which no two pods share.
		message := p.Status.Message
		if first, _, ok := strings.Cut(message, ". "); ok && strings.HasPrefix(message, "The node was low on resource") {
			message = first
		}
		message = p.quote(message)
		if reason == string(reasons.Evicted) {
			return fault{reasons.Evicted, because("evicted", message)}
		}
		return fault{reasons.PodFailed, because(p.quote(reason), message)}
	}
	for c := range p.containers() {
		// The kubelet stops the sidecars itself once the other containers have ended.
		if exit := c.State.Terminated; exit != nil && exitedBadly(exit) && !c.sidecar() {
			return c.exitFault(exit, reasons.PodFailed)
		}
	}
	return fault{reasons.PodFailed, because("failed", p.quote(p.Status.Message))}
}

// finishing reports whether the pod's main containers have ended for good, while its phase has yet to say so.
func (p *pod) finishing() bool {
	restarts := cmp.Or(p.Spec.RestartPolicy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways
	unfinished := func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil }
	return !restarts && len(p.Status.ContainerStatuses) > 0 && !slices.ContainsFunc(p.Status.ContainerStatuses, unfinished)
}

func (p *pod) terminating() bool { return p.DeletionTimestamp != nil }

// ready goes by the containers if the pod has no Ready condition, as in a test's fixture.
func (p *pod) ready() bool {
	if status := p.condition(corev1.PodReady).Status; status != "" {
		return status == corev1.ConditionTrue
	}
	unready := func(c corev1.ContainerStatus) bool { return !c.Ready }
	return len(p.Status.ContainerStatuses) > 0 && !slices.ContainsFunc(p.Status.ContainerStatuses, unready)
}

// condition returns the zero value if the pod has no such condition.
func (p *pod) condition(t corev1.PodConditionType) corev1.PodCondition {
	for _, c := range p.Status.Conditions {
		if c.Type == t {
			return c
		}
	}
	return corev1.PodCondition{}
}

// missingReference matches the kubelet's texts for a Secret, ConfigMap or key that does not exist.
var missingReference = regexp.MustCompile(
	`^(?:MountVolume\.SetUp failed for volume "[^"]*" : )?(?:secret|configmap)s? "[^"]*" not found$` +
		`|^couldn't find key \S+ in (?:Secret|ConfigMap) \S+$`)

func (p *pod) quote(s string) string {
	// These names come from the spec, so they hold still even if they look generated or equal the pod's.
	if missingReference.MatchString(s) {
		return redact.Line(s, maxQuote)
	}
	return remember(p.survey.quoted, anonymous(p.Pod, s), quote)
}
