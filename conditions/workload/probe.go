package workload

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/internal/diagnose/event"
	"github.com/condkit/condkit/reasons"
)

// The kinds of probe, as the kubelet's events name them.
const (
	startup   = "Startup"
	readiness = "Readiness"
	liveness  = "Liveness"
)

// probeFault says why a container that runs is not ready, and when that was
// last seen. A container that is only slow to start has no fault.
func (c container) probeFault() (fault, time.Time) {
	if c.init && !c.sidecar() {
		return fault{}, time.Time{}
	}
	started := c.State.Running.StartedAt.Time
	kind, spec := readiness, c.spec.ReadinessProbe
	if c.awaitsStartupProbe() {
		kind, spec = startup, c.spec.StartupProbe
	}
	failures := c.probeFailures(kind).since(started)
	dying := c.probeFailures(liveness).since(started)
	livenessDecides := spec == nil || c.outputOf(dying).namesChecks
	if len(failures) == 0 && len(dying) > 0 && livenessDecides {
		kind, spec, failures = liveness, c.spec.LivenessProbe, dying
	}
	output := c.outputOf(failures)
	var seen time.Time
	if e := failures.newest(); e != nil {
		seen = event.LastSeen(e)
	}
	// The pod's readiness changes after the container's start only if the container has been ready.
	ready := c.pod.condition(corev1.PodReady)
	changedSinceStart := !started.IsZero() && ready.LastTransitionTime.After(started)
	wasReady := spec != nil && kind == readiness && ready.Status == corev1.ConditionFalse && changedSinceStart
	if wasReady {
		seen = later(seen, ready.LastTransitionTime.Time)
	}
	overdue := spec != nil && c.pod.survey.subject.status.Overdue
	pastStart := pastThreshold(spec, failures, c.probingSince(kind, failures), kind != startup && output.namesChecks)
	if wasReady || overdue || pastStart || kind == liveness && output.namesChecks {
		return fault{reasons.Unhealthy, because(c.title()+" fails its "+strings.ToLower(kind)+" probe", output.text)}, seen
	}
	return fault{}, seen
}

func (c container) awaitsStartupProbe() bool {
	hasProbe := c.spec.StartupProbe != nil || len(c.probeFailures(startup)) > 0
	return hasProbe && !ptr.Deref(c.Started, false)
}

// probingSince returns when the kubelet began to try a kind of probe. The others wait for a startup probe to pass.
func (c container) probingSince(kind string, failures history) time.Time {
	since := c.State.Running.StartedAt.Time
	if kind == startup || c.spec.StartupProbe == nil || len(failures) == 0 {
		return since
	}
	if e := c.probeFailures(startup).newest(); e != nil {
		since = later(since, event.LastSeen(e))
	}
	first := slices.MinFunc(failures, func(a, b *corev1.Event) int { return firstSeen(a).Compare(firstSeen(b)) })
	return later(since, firstSeen(first))
}

// pastThreshold reports whether a probe has failed for longer than a start explains. That takes the
// time that its failureThreshold allows, or a period less if it has failed as often or names failed checks.
func pastThreshold(spec *corev1.Probe, failures history, since time.Time, namesChecks bool) bool {
	if len(failures) == 0 {
		return false
	}
	probe := ptr.Deref(spec, corev1.Probe{})
	threshold, period := cmp.Or(probe.FailureThreshold, 3), cmp.Or(probe.PeriodSeconds, 10) // the API's defaults
	// Counts alone prove little. The kubelet probes ahead of the period while a
	// container starts, and one event counts the failures of all the container's runs.
	const quickProbes = 3
	counted := failures.withReason("Unhealthy")
	often := namesChecks || counted.where(answered).count() >= int(threshold) ||
		counted.count() >= quickProbes*int(threshold)
	seen := event.LastSeen(failures.newest())
	if since.IsZero() || seen.IsZero() {
		return often
	}
	periods := float64(threshold)
	if often {
		periods--
	}
	// A probe that is tuned to notice an outage fast says nothing of how long a start takes.
	const shortestStart = 20 // seconds, as with the default probe
	return seen.Sub(since).Seconds() >= float64(probe.InitialDelaySeconds)+max(periods*float64(period), shortestStart)
}

func answered(e *corev1.Event) bool { return !strings.Contains(e.Message, "connection refused") }

// probeFailures includes the events in which OpenShift's kubelet repeats a failure with the body of the answer.
func (c container) probeFailures(kind string) history {
	return c.events().withReason("Unhealthy", "ProbeError").withPrefix(kind + " probe ")
}

// killedBy names the probe or hook for which the kubelet stops the container, or returns "".
func (c container) killedBy(exit *corev1.ContainerStateTerminated) string {
	const byKill, byTerm = 128 + 9, 128 + 15
	signalled := slices.Contains([]int32{0, byKill, byTerm}, exit.ExitCode)
	noun := "Container "
	if c.init {
		noun = "Init container "
	}
	for _, kind := range []string{liveness, startup} {
		name := strings.ToLower(kind) + " probe"
		killed := len(c.events().withReason("Killing").withPrefix(noun+c.Name+" failed "+name)) > 0
		failures := c.probeFailures(kind)
		// A probe also fails when its container crashes unaided, and a startup probe does at every start.
		presumed := kind == liveness && signalled && len(failures) > 0
		if killed || presumed {
			// Each run may begin or end with a refused connection, so an answer is the steadier evidence.
			return because("it fails its "+name, cmp.Or(c.outputOf(failures.where(answered)).text, c.outputOf(failures).text))
		}
	}
	if signalled && len(c.events().withReason("FailedPostStartHook")) > 0 {
		return "its postStart hook fails"
	}
	return ""
}

// probeOutput is what a failed probe printed.
type probeOutput struct {
	text        string
	namesChecks bool
}

// outputOf reads the prevailing "Readiness probe failed: ..." or its like, and prefers one with a body.
func (c container) outputOf(failures history) probeOutput {
	e := cmp.Or(failures.withReason("ProbeError").prevailing(), failures.prevailing())
	if e == nil {
		return probeOutput{}
	}
	_, output, _ := strings.Cut(messageOf(e), ":")
	output = strings.TrimSuffix(strings.TrimSpace(output), "\nbody:")
	return remember(c.pod.survey.outputs, anonymous(c.pod.Pod, output), func(output string) probeOutput {
		if report, err := healthz.Parse(strings.NewReader(output)); err == nil && len(report.Failed()) > 0 {
			return probeOutput{quote(report.Err().Error()), true}
		}
		return probeOutput{text: quote(output)}
	})
}
