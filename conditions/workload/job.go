package workload

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/internal/rollout"
	"github.com/condkit/condkit/reasons"
)

// repeated is how many failures make the next attempt suspect while it still runs.
const repeated = 2

func (s *subject) checkJob(job *batchv1.Job, own []*corev1.Pod, log eventLog) error {
	if jobCondition(job, batchv1.JobComplete) != nil {
		return nil
	}
	pods := surveyPods(own, log, false)
	// FailureTarget comes first, while the last pods are stopped, and has the same reason as Failed.
	if c := jobCondition(job, batchv1.JobFailed, batchv1.JobFailureTarget); c != nil {
		return s.jobFailed(c, pods)
	}
	if ptr.Deref(job.Spec.Suspend, false) {
		return reasons.Paused.Errorf("%s is suspended", s.name)
	}

	var refusal rollout.Refusal
	if job.Status.Active < wantsActive(job) {
		refusal = s.lastRefusal(log)
	}
	// A Job's pod has seldom a probe, and so is ready whenever it runs.
	pods.confirm(finding.repeats)
	last := pods.lastFailed()
	switch {
	case last != nil && retrying(job, last, own, pods):
		// Every retry is a new pod, so the message names none.
		f := last.verdict()
		return f.reason.Errorf("%s is retrying: %s", s.name, f.message)
	case pods.failing():
		return s.podsFail(pods.summary(nil), refusal)
	case refusal.Reason != "":
		return refusal.Reason.Errorf("%s cannot create pods: %s", s.name, refusal.Message)
	}
	completions := ptr.Deref(job.Spec.Completions, 1)
	return withWaits(reasons.Pending.Errorf("%s is running: %d of %d pods succeeded", s.name, job.Status.Succeeded, completions), pods)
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
func retrying(job *batchv1.Job, last *pod, own []*corev1.Pod, pods *survey) bool {
	succeededSince := slices.ContainsFunc(own, func(p *corev1.Pod) bool {
		return p.Status.Phase == corev1.PodSucceeded && p.CreationTimestamp.After(last.CreationTimestamp.Time)
	})
	if succeededSince {
		return false
	}
	// A live pod with a fault of another kind, such as no node, is the newer news.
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
