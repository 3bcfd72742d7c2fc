package builtin

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// Default fills in the fields that the server sets when it decodes an object.
func Default(obj runtime.Object) {
	if template := PodTemplateOf(obj); template != nil {
		defaultPodSpec(&template.Spec)
	}
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		defaultDeployment(&obj.Spec)
	case *appsv1.StatefulSet:
		defaultStatefulSet(&obj.Spec)
	case *appsv1.DaemonSet:
		defaultDaemonSet(&obj.Spec)
	case *appsv1.ReplicaSet:
		fillPointer(&obj.Spec.Replicas, 1)
	case *batchv1.Job:
		defaultJob(obj)
	case *batchv1.CronJob:
		fill(&obj.Spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
		fillPointer(&obj.Spec.Suspend, false)
		fillPointer(&obj.Spec.SuccessfulJobsHistoryLimit, 3)
		fillPointer(&obj.Spec.FailedJobsHistoryLimit, 1)
	case *corev1.Pod:
		defaultPod(&obj.Spec)
	case *corev1.Service:
		defaultService(&obj.Spec)
	case *corev1.Secret:
		defaultSecret(obj)
	case *corev1.PersistentVolumeClaim:
		defaultClaim(obj)
	case *corev1.PersistentVolume:
		fill(&obj.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
		fillPointer(&obj.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	case *corev1.Namespace:
		if obj.Name != "" {
			metav1.SetMetaDataLabel(&obj.ObjectMeta, corev1.LabelMetadataName, obj.Name)
		}
	case *discoveryv1.EndpointSlice:
		for port := range each(obj.Ports) {
			fillPointer(&port.Name, "")
			fillPointer(&port.Protocol, corev1.ProtocolTCP)
		}
	case *networkingv1.NetworkPolicy:
		defaultNetworkPolicy(&obj.Spec)
	case *rbacv1.RoleBinding:
		defaultBinding(&obj.RoleRef, obj.Subjects)
	case *rbacv1.ClusterRoleBinding:
		defaultBinding(&obj.RoleRef, obj.Subjects)
	case *autoscalingv2.HorizontalPodAutoscaler:
		defaultAutoscaler(&obj.Spec)
	case *schedulingv1.PriorityClass:
		fillPointer(&obj.PreemptionPolicy, corev1.PreemptLowerPriority)
	case *storagev1.StorageClass:
		fillPointer(&obj.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		fillPointer(&obj.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	case *admissionv1.ValidatingWebhookConfiguration:
		for hook := range each(obj.Webhooks) {
			fillPointer(&hook.FailurePolicy, admissionv1.Fail)
			fillPointer(&hook.MatchPolicy, admissionv1.Equivalent)
			fillPointer(&hook.NamespaceSelector, metav1.LabelSelector{})
			fillPointer(&hook.ObjectSelector, metav1.LabelSelector{})
			fillPointer(&hook.TimeoutSeconds, 10)
			defaultWebhookTargets(hook.ClientConfig.Service, hook.Rules)
		}
	case *admissionv1.MutatingWebhookConfiguration:
		for hook := range each(obj.Webhooks) {
			fillPointer(&hook.FailurePolicy, admissionv1.Fail)
			fillPointer(&hook.MatchPolicy, admissionv1.Equivalent)
			fillPointer(&hook.NamespaceSelector, metav1.LabelSelector{})
			fillPointer(&hook.ObjectSelector, metav1.LabelSelector{})
			fillPointer(&hook.TimeoutSeconds, 10)
			fillPointer(&hook.ReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
			defaultWebhookTargets(hook.ClientConfig.Service, hook.Rules)
		}
	}
}

// fill sets a field that is zero.
func fill[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}

// fillPointer sets a field that is nil.
func fillPointer[T any](field **T, value T) { fill(field, &value) }

// each yields a pointer to each entry of a list.
func each[T any](list []T) func(yield func(*T) bool) {
	return func(yield func(*T) bool) {
		for i := range list {
			if !yield(&list[i]) {
				return
			}
		}
	}
}

// defaultSecret also moves stringData, which can only be written, into data.
func defaultSecret(secret *corev1.Secret) {
	fill(&secret.Type, corev1.SecretTypeOpaque)
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for name, value := range secret.StringData {
		secret.Data[name] = []byte(value)
	}
	secret.StringData = nil
}

func defaultClaim(claim *corev1.PersistentVolumeClaim) {
	fillPointer(&claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
}

func defaultNetworkPolicy(spec *networkingv1.NetworkPolicySpec) {
	defaultPorts := func(ports []networkingv1.NetworkPolicyPort) {
		for port := range each(ports) {
			fillPointer(&port.Protocol, corev1.ProtocolTCP)
		}
	}
	for _, rule := range spec.Ingress {
		defaultPorts(rule.Ports)
	}
	for _, rule := range spec.Egress {
		defaultPorts(rule.Ports)
	}
	if len(spec.PolicyTypes) > 0 {
		return
	}
	spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
	if len(spec.Egress) > 0 {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
	}
}

func defaultBinding(role *rbacv1.RoleRef, subjects []rbacv1.Subject) {
	fill(&role.APIGroup, rbacv1.GroupName)
	for subject := range each(subjects) {
		if subject.Kind != rbacv1.ServiceAccountKind {
			fill(&subject.APIGroup, rbacv1.GroupName)
		}
	}
}

func defaultAutoscaler(spec *autoscalingv2.HorizontalPodAutoscalerSpec) {
	fillPointer(&spec.MinReplicas, 1)
	if len(spec.Metrics) > 0 {
		return
	}
	target := autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: ptr.To[int32](80)}
	spec.Metrics = []autoscalingv2.MetricSpec{{
		Type:     autoscalingv2.ResourceMetricSourceType,
		Resource: &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceCPU, Target: target},
	}}
}

func defaultWebhookTargets(service *admissionv1.ServiceReference, rules []admissionv1.RuleWithOperations) {
	if service != nil {
		fillPointer(&service.Port, 443)
	}
	for rule := range each(rules) {
		fillPointer(&rule.Scope, admissionv1.AllScopes)
	}
}
