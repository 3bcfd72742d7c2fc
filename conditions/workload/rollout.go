package workload

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/condkit/condkit/internal/diagnose/rollout"
	"github.com/condkit/condkit/reasons"
)

// checkRollout explains a workload that its own status shows to be unhealthy.
func (s *subject) checkRollout(pods *survey) error {
	status := &s.status
	pods.failed = slices.DeleteFunc(pods.failed, (*pod).endedByNodeShutdown)
	d, isDeployment := s.Object.(*appsv1.Deployment)
	recreating := isDeployment && d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && len(pods.live) == 0
	set, isStatefulSet := s.Object.(*appsv1.StatefulSet)
	if isStatefulSet || recreating {
		pods.addTerminatingOnLostNodes()
	}
	if isStatefulSet {
		s.countOldPods(pods.all, set.Status.UpdateRevision)
	}
	// If every pod is there and ready, and yet too few are available, one that crashed lately is the cause.
	allReady := !pods.failing() && !pods.starting() && len(pods.live) >= int(status.Desired)
	if allReady && status.Short() {
		pods.confirm(func(finding) bool { return true })
	}
	pods.confirmUnavailableCrashes(int(status.Available))
	refusal := status.Refusal
	if refusal.Reason == "" && status.Created < status.Desired {
		refusal = s.lastRefusal(pods.log)
	}

	reason := reasons.Of(s.statusErr)
	lacksPods := reason == reasons.NoPodsAvailable || reason == reasons.WorkloadUnavailable
	switch {
	case pods.failing():
		return s.podsFail(pods.summary(nil), refusal)
	case refusal.Reason != "" && s.refusalStands():
		return status.Fault(refusal.Reason, "is stuck", refusal.Message)
	}
	if failed := pods.unreplaced(); len(failed) > 0 && status.Short() {
		return s.podsFail(pods.summary(failed), refusal)
	}
	// A StatefulSet creates a pod's successor only once the pod has gone.
	onTheirWay := pods.starting() || allReady || isStatefulSet && slices.ContainsFunc(pods.all, (*pod).terminating)
	switch {
	case lacksPods && !onTheirWay && len(pods.failed) > 0:
		return s.podsFail(pods.summary(pods.failed), refusal)
	case lacksPods && onTheirWay && !status.Overdue:
		// The status of a workload that is scaling up looks like that of one that has lost pods.
		return status.Starting(pods.waits())
	default:
		return withWaits(s.statusErr, pods)
	}
}

// countOldPods distinguishes a StatefulSet's update from a drain, if each of its pods names its revision.
func (s *subject) countOldPods(pods []*pod, updateRevision string) {
	if len(pods) == 0 {
		return
	}
	var old int32
	for _, p := range pods {
		revision := p.Labels[appsv1.StatefulSetRevisionLabel]
		if revision == "" {
			return
		}
		if revision != updateRevision {
			old++
		}
	}
	s.status.SetOldPods(old)
	s.statusErr = s.status.Err()
}

// refusalStands reports false for a refusal that a new spec may have ended.
func (s *subject) refusalStands() bool {
	return s.status.Refusal.Reason == "" || reasons.Of(s.statusErr) != reasons.RollingOut
}

// podsFail leaves out the workload's counts of available pods, which follow every turn of a crash loop.
func (s *subject) podsFail(summary fault, refusal rollout.Refusal) error {
	if refusal.Reason != "" {
		summary.message += "; also refused: " + quote(refusal.Message)
	}
	return summary.reason.Errorf("%s: %s", s.name, summary.message)
}

func withWaits(verdict error, pods *survey) error {
	if waits := pods.waits(); waits != "" {
		return fmt.Errorf("%w; %s", verdict, waits)
	}
	return verdict
}

// refusedPod matches the generated name of a pod that was refused, which differs on every try.
var refusedPod = regexp.MustCompile(`^([Pp]ods? "[^"]*-)[a-z0-9]{5}"`)

// lastRefusal reads the events of the kinds whose status does not say that they cannot create pods.
func (s *subject) lastRefusal(log eventLog) rollout.Refusal {
	events := log.about(s.kind, s.GetName(), s.GetUID())
	// A controller that is over its quota creates some pods and fails on others in one second.
	e := events.withReason("FailedCreate").notBefore(events.withReason("SuccessfulCreate").newest()).newest()
	if e == nil {
		return rollout.Refusal{}
	}
	message := refusedPod.ReplaceAllString(strings.TrimPrefix(messageOf(e), "Error creating: "), `$1"`)
	return rollout.ReadRefusal(e.Reason, quote(message))
}
