package workload

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/internal/diagnose/rollout"
	"github.com/condkit/condkit/reasons"
)

// repeated is how many failures make the next attempt suspect while it still runs.
const repeated = 2

func (s *subject) checkJob(job *batchv1.Job, pods *survey) error {
	if jobCondition(job, batchv1.JobComplete) != nil {
		return nil
	}
	if jobCondition(job, batchv1.JobSuccessCriteriaMet) != nil {
		return reasons.Pending.Errorf("%s has succeeded, and is stopping its last pods", s.name)
	}
	// FailureTarget comes first, while the last pods are stopped, and has the same reason as Failed.
	if c := jobCondition(job, batchv1.JobFailed, batchv1.JobFailureTarget); c != nil {
		return s.jobFailed(c, pods)
	}
	if ptr.Deref(job.Spec.Suspend, false) {
		return reasons.Paused.Errorf("%s is suspended", s.name)
	}

	var refusal rollout.Refusal
	if job.Status.Active < wantsActive(job) {
		refusal = s.lastRefusal(pods.log)
		if job.Spec.PodFailurePolicy != nil || ptr.Deref(job.Spec.PodReplacementPolicy, "") == batchv1.Failed {
			pods.addTerminatingOnLostNodes()
		}
	}
	ignored := func(p *pod) bool { return ignores(job.Spec.PodFailurePolicy, p) }
	pods.failed = slices.DeleteFunc(pods.failed, ignored)
	pods.live = slices.DeleteFunc(pods.live, func(p *pod) bool { return p.finishing() && ignored(p) })
	// A Job's pod has seldom a probe, and so is ready whenever it runs.
	pods.confirm(finding.repeats)
	last := pods.lastFailed()
	switch {
	case last != nil && retrying(job, last, pods):
		// Every retry is a new pod, so the message names none.
		f := last.verdict()
		return f.reason.Errorf("%s is retrying: %s", s.name, f.message)
	case pods.failing():
		return s.podsFail(pods.summary(nil), refusal)
	case refusal.Reason != "":
		return refusal.Reason.Errorf("%s cannot create pods: %s", s.name, refusal.Message)
	}
	completions := ptr.Deref(job.Spec.Completions, 1)
	running := reasons.Pending.Errorf("%s is running: %d of %d pods succeeded", s.name, job.Status.Succeeded, completions)
	return withWaits(running, pods)
}

func (s *subject) jobFailed(c *batchv1.JobCondition, pods *survey) error {
	reason := reasons.JobFailed
	if c.Reason == batchv1.JobReasonBackoffLimitExceeded {
		reason = reasons.BackoffLimitExceeded
	}
	message := because(because(s.name+" has failed", quote(c.Reason)), quote(c.Message))
	if last := pods.lastFailed(); last != nil {
		message += "; its last pod: " + last.verdict().message
	} else if pods.failing() {
		message += "; " + pods.summary(nil).message
	}
	return reason.Errorf("%s", message)
}

// retrying reports whether the Job has yet to get over the failure of its pod last.
func retrying(job *batchv1.Job, last *pod, pods *survey) bool {
	succeededSince := slices.ContainsFunc(pods.all, func(p *pod) bool {
		return p.Status.Phase == corev1.PodSucceeded && p.CreationTimestamp.After(last.CreationTimestamp.Time)
	})
	if succeededSince {
		return false
	}
	// A live pod with a fault of another kind, such as no node, is the more recent cause.
	failure := last.verdict()
	if slices.ContainsFunc(pods.live, func(p *pod) bool { return p.verdict().failing() && p.verdict() != failure }) {
		return false
	}
	failures := max(int(job.Status.Failed), len(pods.failed))
	return failures >= repeated || !slices.ContainsFunc(pods.live, (*pod).ready)
}

func wantsActive(job *batchv1.Job) int32 {
	wanted := ptr.Deref(job.Spec.Parallelism, 1)
	if completions := job.Spec.Completions; completions != nil {
		wanted = min(wanted, *completions-job.Status.Succeeded)
	}
	return wanted
}

// jobCondition returns the Job's condition of the first of the types that is True, or nil.
func jobCondition(job *batchv1.Job, types ...batchv1.JobConditionType) *batchv1.JobCondition {
	for _, t := range types {
		for i, c := range job.Status.Conditions {
			if c.Type == t && c.Status == corev1.ConditionTrue {
				return &job.Status.Conditions[i]
			}
		}
	}
	return nil
}

// ignores reports whether a Job replaces a failed pod without counting the failure.
// The first rule that matches decides.
func ignores(policy *batchv1.PodFailurePolicy, p *pod) bool {
	for _, rule := range ptr.Deref(policy, batchv1.PodFailurePolicy{}).Rules {
		hasCondition := slices.ContainsFunc(rule.OnPodConditions, func(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
			return p.condition(c.Type).Status == cmp.Or(c.Status, corev1.ConditionTrue)
		})
		if hasCondition || rule.OnExitCodes != nil && hasExitCode(p, rule.OnExitCodes) {
			return rule.Action == batchv1.PodFailurePolicyActionIgnore
		}
	}
	return false
}

func hasExitCode(p *pod, want *batchv1.PodFailurePolicyOnExitCodesRequirement) bool {
	for c := range p.containers() {
		exit := c.State.Terminated
		if exit == nil || exit.ExitCode == 0 || ptr.Deref(want.ContainerName, c.Name) != c.Name {
			continue
		}
		if slices.Contains(want.Values, exit.ExitCode) == (want.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn) {
			return true
		}
	}
	return false
}
