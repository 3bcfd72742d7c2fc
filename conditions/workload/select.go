package workload

import (
	"cmp"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

func (s *subject) podSelector() (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(s.selector)
	if err != nil {
		return nil, fmt.Errorf("its selector is invalid: %w", err)
	}
	return selector, nil
}

// ownPods picks the pods that the selector matches, unless another workload
// controls them. Without a selector it picks those that name the subject as their controller or their Job.
func (s *subject) ownPods(pods []corev1.Pod) ([]*corev1.Pod, error) {
	selector, err := s.podSelector()
	if err != nil {
		return nil, err
	}
	var own []*corev1.Pod
	for i := range pods {
		pod := &pods[i]
		if pod.Namespace != "" && pod.Namespace != s.GetNamespace() {
			continue
		}
		owner := metav1.GetControllerOfNoCopy(pod)
		if owner != nil && !s.isOwner(owner, pod) {
			continue
		}
		namesSubject := owner != nil || s.isJobOf(pod)
		if (s.selector == nil && namesSubject) || selector.Matches(labels.Set(pod.Labels)) {
			own = append(own, pod)
		}
	}
	return own, nil
}

// isJobOf serves a Job that no API server has given a selector, as under a fake client.
func (s *subject) isJobOf(pod *corev1.Pod) bool {
	name := cmp.Or(pod.Labels[batchv1.JobNameLabel], pod.Labels["job-name"])
	return s.kind == "Job" && name != "" && name == s.GetName()
}

func (s *subject) isOwner(owner *metav1.OwnerReference, pod *corev1.Pod) bool {
	if owner.Kind == s.kind {
		return owner.Name == s.GetName() && compatible(owner.UID, s.GetUID())
	}
	if s.kind != "Deployment" || owner.Kind != "ReplicaSet" {
		return false
	}
	// A Deployment names its ReplicaSets after itself and the hash, and shortens a name that would be too long.
	deployment, hashed := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	switch {
	case !hashed:
		return s.selector != nil
	case len(owner.Name) == validation.DNS1123SubdomainMaxLength:
		return strings.HasPrefix(s.GetName(), deployment)
	default:
		return deployment == s.GetName()
	}
}

// compatible reports whether a and b are equal, or one of them is not known.
func compatible[T ~string](a, b T) bool { return a == b || a == "" || b == "" }
