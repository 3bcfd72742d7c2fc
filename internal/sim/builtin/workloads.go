package builtin

import (
	"math"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// PodTemplateOf returns the template from which obj makes pods, or nil.
func PodTemplateOf(obj runtime.Object) *corev1.PodTemplateSpec {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return &obj.Spec.Template
	case *appsv1.StatefulSet:
		return &obj.Spec.Template
	case *appsv1.DaemonSet:
		return &obj.Spec.Template
	case *appsv1.ReplicaSet:
		return &obj.Spec.Template
	case *batchv1.Job:
		return &obj.Spec.Template
	case *batchv1.CronJob:
		return &obj.Spec.JobTemplate.Spec.Template
	case *corev1.PodTemplate:
		return &obj.Template
	}
	return nil
}

func defaultDeployment(spec *appsv1.DeploymentSpec) {
	fillPointer(&spec.Replicas, 1)
	fillPointer(&spec.RevisionHistoryLimit, 10)
	fillPointer(&spec.ProgressDeadlineSeconds, 600)
	fill(&spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		fillPointer(&spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		fillPointer(&spec.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
		fillPointer(&spec.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
	}
}

func defaultStatefulSet(spec *appsv1.StatefulSetSpec) {
	fillPointer(&spec.Replicas, 1)
	fillPointer(&spec.RevisionHistoryLimit, 10)
	fill(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	strategy := &spec.UpdateStrategy
	if strategy.Type == "" {
		strategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		fillPointer(&strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if strategy.RollingUpdate != nil {
		fillPointer(&strategy.RollingUpdate.Partition, 0)
	}
	const retain = appsv1.RetainPersistentVolumeClaimRetentionPolicyType
	fillPointer(&spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	fill(&spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, retain)
	fill(&spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, retain)
	for claim := range each(spec.VolumeClaimTemplates) {
		defaultClaim(claim)
		claim.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
		fill(&claim.Status.Phase, corev1.ClaimPending)
	}
}

func defaultDaemonSet(spec *appsv1.DaemonSetSpec) {
	fillPointer(&spec.RevisionHistoryLimit, 10)
	strategy := &spec.UpdateStrategy
	fill(&strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	if strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		fillPointer(&strategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		fillPointer(&strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
		fillPointer(&strategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
	}
}

func defaultJob(job *batchv1.Job) {
	spec := &job.Spec
	// A Job with a parallelism and no completions works off a queue.
	if spec.Parallelism == nil {
		fillPointer(&spec.Completions, 1)
	}
	fillPointer(&spec.Parallelism, 1)
	if spec.BackoffLimitPerIndex != nil {
		fillPointer(&spec.BackoffLimit, math.MaxInt32)
	}
	fillPointer(&spec.BackoffLimit, 6)
	fillPointer(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	fillPointer(&spec.Suspend, false)
	fillPointer(&spec.ManualSelector, false)
	if spec.PodFailurePolicy != nil {
		fillPointer(&spec.PodReplacementPolicy, batchv1.Failed)
	}
	fillPointer(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	if len(job.Labels) == 0 {
		job.Labels = spec.Template.Labels
	}
}

// generateSelector ties a new Job to its pods by its UID.
func generateSelector(job *batchv1.Job) {
	if *job.Spec.ManualSelector {
		return
	}
	generated := labels.Set{
		"job-name": job.Name, batchv1.JobNameLabel: job.Name,
		"controller-uid": string(job.UID), batchv1.ControllerUidLabel: string(job.UID),
	}
	hasOwnLabels := !labels.Equals(job.Labels, job.Spec.Template.Labels)
	job.Spec.Template.Labels = labels.Merge(generated, job.Spec.Template.Labels)
	if !hasOwnLabels {
		job.Labels = job.Spec.Template.Labels
	}
	fillPointer(&job.Spec.Selector, metav1.LabelSelector{})
	byUID := labels.Set{batchv1.ControllerUidLabel: string(job.UID)}
	job.Spec.Selector.MatchLabels = labels.Merge(byUID, job.Spec.Selector.MatchLabels)
}

// checkController checks what Deployments, StatefulSets, DaemonSets and ReplicaSets have in common.
func checkController(
	f *faults, replicas *int32, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec, claims ...string,
) {
	f.add(apivalidation.ValidateNonnegativeField(int64(ptr.Deref(replicas, 0)), specPath.Child("replicas"))...)
	checkSelector(f, selector, template)
	checkTemplate(f, specPath.Child("template"), template, claims...)
	oneOf(f, specPath.Child("template", "spec", "restartPolicy"), template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
}

func checkSelector(f *faults, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	path := specPath.Child("selector")
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	switch {
	case err != nil:
		f.add(field.Invalid(path, field.OmitValueType{}, err.Error()))
	case selector == nil || parsed.Empty():
		f.require(false, path)
	case !parsed.Matches(labels.Set(template.Labels)):
		path = specPath.Child("template", "metadata", "labels")
		f.add(field.Invalid(path, template.Labels, "`selector` does not match template `labels`"))
	}
}

func checkDeployment(f *faults, spec *appsv1.DeploymentSpec) {
	checkController(f, spec.Replicas, spec.Selector, &spec.Template)
	if spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && spec.Strategy.RollingUpdate != nil {
		path := specPath.Child("strategy", "rollingUpdate")
		f.add(field.Forbidden(path, "may not be specified when strategy `type` is 'Recreate'"))
	}
}

func checkStatefulSet(f *faults, spec *appsv1.StatefulSetSpec) {
	var claims []string
	for _, claim := range spec.VolumeClaimTemplates {
		claims = append(claims, claim.Name)
	}
	checkController(f, spec.Replicas, spec.Selector, &spec.Template, claims...)
}

func checkStatefulSetUpdate(f *faults, spec, old *appsv1.StatefulSetSpec) {
	f.immutable(specPath.Child("selector"), spec.Selector, old.Selector)
	f.immutable(specPath.Child("serviceName"), spec.ServiceName, old.ServiceName)
	f.immutable(specPath.Child("podManagementPolicy"), spec.PodManagementPolicy, old.PodManagementPolicy)
	f.immutable(specPath.Child("volumeClaimTemplates"), spec.VolumeClaimTemplates, old.VolumeClaimTemplates)
}

func checkJobTemplate(f *faults, path *field.Path, template *corev1.PodTemplateSpec) {
	checkTemplate(f, path, template)
	oneOf(f, path.Child("spec", "restartPolicy"), template.Spec.RestartPolicy,
		corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
}

func checkJob(f *faults, job *batchv1.Job) {
	checkSelector(f, job.Spec.Selector, &job.Spec.Template)
	checkJobTemplate(f, specPath.Child("template"), &job.Spec.Template)
	if !*job.Spec.ManualSelector && job.Spec.Template.Labels[batchv1.ControllerUidLabel] != string(job.UID) {
		f.add(field.Invalid(specPath.Child("selector"), field.OmitValueType{}, "`selector` not auto-generated"))
	}
}

func checkJobUpdate(f *faults, job, old *batchv1.Job) {
	f.immutable(specPath.Child("selector"), job.Spec.Selector, old.Spec.Selector)
	f.immutable(specPath.Child("completionMode"), job.Spec.CompletionMode, old.Spec.CompletionMode)
	if *job.Spec.CompletionMode != batchv1.IndexedCompletion {
		f.immutable(specPath.Child("completions"), job.Spec.Completions, old.Spec.Completions)
	}
	// A Job that has yet to start may still be told where to run.
	fixedPart := func(template corev1.PodTemplateSpec) corev1.PodTemplateSpec {
		if *old.Spec.Suspend && old.Status.StartTime == nil {
			template.Labels, template.Annotations = nil, nil
			template.Spec.NodeSelector, template.Spec.Affinity = nil, nil
			template.Spec.Tolerations, template.Spec.SchedulingGates = nil, nil
		}
		return template
	}
	f.immutable(specPath.Child("template"), fixedPart(job.Spec.Template), fixedPart(old.Spec.Template))
}

// longestCronJobName leaves room for the time that the name of each Job ends with.
const longestCronJobName = 52

func checkCronJob(f *faults, job *batchv1.CronJob) {
	f.require(job.Spec.Schedule != "", specPath.Child("schedule"))
	checkJobTemplate(f, specPath.Child("jobTemplate", "spec", "template"), &job.Spec.JobTemplate.Spec.Template)
	if len(job.Name) > longestCronJobName {
		f.add(field.Invalid(field.NewPath("metadata", "name"), job.Name, "must be no more than 52 characters"))
	}
}
