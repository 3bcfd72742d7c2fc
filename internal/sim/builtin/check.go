package builtin

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var specPath = field.NewPath("spec")

// Check returns the faults for which the server would refuse obj, apart from those of its metadata.
// obj has its defaults, and has been prepared. Only the mistakes that operators commonly make are found.
func Check(obj runtime.Object) field.ErrorList {
	if isStub(obj) {
		return nil
	}
	f := &faults{}
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		checkDeployment(f, &obj.Spec)
	case *appsv1.StatefulSet:
		checkStatefulSet(f, &obj.Spec)
	case *appsv1.DaemonSet:
		checkController(f, nil, obj.Spec.Selector, &obj.Spec.Template)
	case *appsv1.ReplicaSet:
		checkController(f, obj.Spec.Replicas, obj.Spec.Selector, &obj.Spec.Template)
	case *batchv1.Job:
		checkJob(f, obj)
	case *batchv1.CronJob:
		checkCronJob(f, obj)
	case *corev1.Pod:
		checkPodSpec(f, specPath, &obj.Spec)
	case *corev1.Service:
		checkService(f, &obj.Spec)
	case *corev1.ConfigMap:
		checkData(f, obj.Data)
		checkData(f, obj.BinaryData)
	case *corev1.Secret:
		checkSecret(f, obj)
	case *corev1.PersistentVolumeClaim:
		f.require(len(obj.Spec.AccessModes) > 0, specPath.Child("accessModes"))
		f.require(obj.Spec.Resources.Requests.Storage().Sign() > 0, specPath.Child("resources").Key("storage"))
	case *networkingv1.Ingress:
		checkIngress(f, &obj.Spec)
	case *rbacv1.Role:
		checkRules(f, obj.Rules)
	case *rbacv1.ClusterRole:
		checkRules(f, obj.Rules)
	case *rbacv1.RoleBinding:
		checkBinding(f, obj.RoleRef, obj.Subjects, obj.Namespace, "ClusterRole", "Role")
	case *rbacv1.ClusterRoleBinding:
		checkBinding(f, obj.RoleRef, obj.Subjects, "", "ClusterRole")
	case *policyv1.PodDisruptionBudget:
		if obj.Spec.MinAvailable != nil && obj.Spec.MaxUnavailable != nil {
			f.add(field.Invalid(specPath, field.OmitValueType{}, "minAvailable and maxUnavailable cannot be both set"))
		}
	case *autoscalingv2.HorizontalPodAutoscaler:
		if obj.Spec.MaxReplicas < *obj.Spec.MinReplicas {
			const detail = "must be greater than or equal to `minReplicas`"
			f.add(field.Invalid(specPath.Child("maxReplicas"), obj.Spec.MaxReplicas, detail))
		}
	}
	return f.sorted()
}

// CheckUpdate returns the changes from old, which has the same type, that the server would refuse.
func CheckUpdate(obj, old runtime.Object) field.ErrorList {
	if isStub(old) {
		return nil
	}
	f := &faults{}
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		f.immutable(specPath.Child("selector"), obj.Spec.Selector, old.(*appsv1.Deployment).Spec.Selector)
	case *appsv1.DaemonSet:
		f.immutable(specPath.Child("selector"), obj.Spec.Selector, old.(*appsv1.DaemonSet).Spec.Selector)
	case *appsv1.ReplicaSet:
		f.immutable(specPath.Child("selector"), obj.Spec.Selector, old.(*appsv1.ReplicaSet).Spec.Selector)
	case *appsv1.StatefulSet:
		checkStatefulSetUpdate(f, &obj.Spec, &old.(*appsv1.StatefulSet).Spec)
	case *batchv1.Job:
		checkJobUpdate(f, obj, old.(*batchv1.Job))
	case *corev1.Pod:
		checkPodUpdate(f, &obj.Spec, &old.(*corev1.Pod).Spec)
	case *corev1.Service:
		checkServiceUpdate(f, &obj.Spec, &old.(*corev1.Service).Spec)
	case *corev1.PersistentVolumeClaim:
		checkClaimUpdate(f, obj, old.(*corev1.PersistentVolumeClaim))
	case *corev1.ConfigMap:
		if was := old.(*corev1.ConfigMap); ptr.Deref(was.Immutable, false) {
			f.immutable(field.NewPath("immutable"), obj.Immutable, was.Immutable)
			f.immutable(field.NewPath("data"), obj.Data, was.Data)
			f.immutable(field.NewPath("binaryData"), obj.BinaryData, was.BinaryData)
		}
	case *corev1.Secret:
		was := old.(*corev1.Secret)
		f.immutable(field.NewPath("type"), obj.Type, was.Type)
		if ptr.Deref(was.Immutable, false) {
			f.immutable(field.NewPath("immutable"), obj.Immutable, was.Immutable)
			f.immutable(field.NewPath("data"), obj.Data, was.Data)
		}
	case *rbacv1.RoleBinding:
		f.immutable(field.NewPath("roleRef"), obj.RoleRef, old.(*rbacv1.RoleBinding).RoleRef)
	case *rbacv1.ClusterRoleBinding:
		f.immutable(field.NewPath("roleRef"), obj.RoleRef, old.(*rbacv1.ClusterRoleBinding).RoleRef)
	case *storagev1.StorageClass:
		was := old.(*storagev1.StorageClass)
		f.immutable(field.NewPath("provisioner"), obj.Provisioner, was.Provisioner)
		f.immutable(field.NewPath("parameters"), obj.Parameters, was.Parameters)
		f.immutable(field.NewPath("reclaimPolicy"), obj.ReclaimPolicy, was.ReclaimPolicy)
		f.immutable(field.NewPath("volumeBindingMode"), obj.VolumeBindingMode, was.VolumeBindingMode)
	}
	return f.sorted()
}

// isStub reports whether obj lacks all that makes it what it is, such as a Deployment without containers.
// No operator sends that, but a test does, for a child whose content does not matter.
func isStub(obj runtime.Object) bool {
	switch obj := obj.(type) {
	case *corev1.Pod:
		return len(obj.Spec.Containers) == 0
	case *corev1.Service:
		return len(obj.Spec.Ports) == 0 && len(obj.Spec.Selector) == 0
	case *corev1.PersistentVolumeClaim:
		return len(obj.Spec.AccessModes) == 0 && len(obj.Spec.Resources.Requests) == 0
	case *networkingv1.Ingress:
		return len(obj.Spec.Rules) == 0
	case *rbacv1.RoleBinding:
		return obj.RoleRef.Name == "" && len(obj.Subjects) == 0
	case *rbacv1.ClusterRoleBinding:
		return obj.RoleRef.Name == "" && len(obj.Subjects) == 0
	case *autoscalingv2.HorizontalPodAutoscaler:
		return obj.Spec.ScaleTargetRef.Name == ""
	}
	template := PodTemplateOf(obj)
	return template != nil && len(template.Spec.Containers) == 0
}

// faults collects what is wrong with an object.
type faults struct{ list field.ErrorList }

func (f *faults) add(found ...*field.Error) { f.list = append(f.list, found...) }

// sorted hides the order of the maps that were checked.
func (f *faults) sorted() field.ErrorList {
	slices.SortFunc(f.list, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	return f.list
}

func (f *faults) require(isSet bool, path *field.Path) {
	if !isSet {
		f.add(field.Required(path, ""))
	}
}

func (f *faults) name(path *field.Path, name string, rule func(string) []string) {
	if name == "" {
		f.require(false, path)
		return
	}
	for _, detail := range rule(name) {
		f.add(field.Invalid(path, name, detail))
	}
}

// unique refuses a value that is among the seen ones, and adds it to them.
func (f *faults) unique(path *field.Path, value string, seen *[]string) {
	if slices.Contains(*seen, value) {
		f.add(field.Duplicate(path, value))
	}
	*seen = append(*seen, value)
}

func (f *faults) port(path *field.Path, port int32) {
	for _, detail := range validation.IsValidPortNum(int(port)) {
		f.add(field.Invalid(path, port, detail))
	}
}

func (f *faults) immutable(path *field.Path, value, old any) {
	if !equality.Semantic.DeepEqual(value, old) {
		f.add(field.Invalid(path, field.OmitValueType{}, "field is immutable"))
	}
}

func oneOf[T ~string](f *faults, path *field.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		f.add(field.NotSupported(path, value, allowed))
	}
}

func checkData[V string | []byte](f *faults, data map[string]V) {
	path, size := field.NewPath("data"), 0
	for key, value := range data {
		f.name(path.Key(key), key, validation.IsConfigMapKey)
		size += len(value)
	}
	if size > corev1.MaxSecretSize {
		f.add(field.TooLong(path, "", corev1.MaxSecretSize))
	}
}

var requiredKeys = map[corev1.SecretType][]string{
	corev1.SecretTypeTLS:              {corev1.TLSCertKey, corev1.TLSPrivateKeyKey},
	corev1.SecretTypeDockerConfigJson: {corev1.DockerConfigJsonKey},
	corev1.SecretTypeSSHAuth:          {corev1.SSHAuthPrivateKey},
}

func checkSecret(f *faults, secret *corev1.Secret) {
	checkData(f, secret.Data)
	for _, key := range requiredKeys[secret.Type] {
		_, has := secret.Data[key]
		f.require(has, field.NewPath("data").Key(key))
	}
}

// checkClaimUpdate lets any claim grow. A real one must be bound for that, but here only a StatefulSet's are.
func checkClaimUpdate(f *faults, claim, old *corev1.PersistentVolumeClaim) {
	f.immutable(specPath.Child("accessModes"), claim.Spec.AccessModes, old.Spec.AccessModes)
	f.immutable(specPath.Child("volumeMode"), claim.Spec.VolumeMode, old.Spec.VolumeMode)
	f.immutable(specPath.Child("selector"), claim.Spec.Selector, old.Spec.Selector)
	if old.Spec.VolumeName != "" {
		f.immutable(specPath.Child("volumeName"), claim.Spec.VolumeName, old.Spec.VolumeName)
	}
	if old.Spec.StorageClassName != nil {
		f.immutable(specPath.Child("storageClassName"), claim.Spec.StorageClassName, old.Spec.StorageClassName)
	}
	// A request that has not been met can be taken back, down to just above what the volume has.
	size, capacity := claim.Spec.Resources.Requests.Storage(), old.Status.Capacity.Storage()
	shrinks := size.Cmp(*old.Spec.Resources.Requests.Storage()) < 0
	if shrinks && (capacity.IsZero() || size.Cmp(*capacity) <= 0) {
		f.add(field.Forbidden(specPath.Child("resources", "requests", "storage"), "field can not be less than before"))
	}
}

func checkIngress(f *faults, spec *networkingv1.IngressSpec) {
	for i, rule := range spec.Rules {
		at := specPath.Child("rules").Index(i)
		if rule.Host != "" && len(validation.IsWildcardDNS1123Subdomain(rule.Host)) > 0 {
			f.name(at.Child("host"), rule.Host, validation.IsDNS1123Subdomain)
		}
		for j, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			f.require(path.PathType != nil, at.Child("http", "paths").Index(j).Child("pathType"))
		}
	}
}

func checkRules(f *faults, rules []rbacv1.PolicyRule) {
	for i, rule := range rules {
		at := field.NewPath("rules").Index(i)
		f.require(len(rule.Verbs) > 0, at.Child("verbs"))
		if len(rule.NonResourceURLs) == 0 {
			f.require(len(rule.APIGroups) > 0, at.Child("apiGroups"))
			f.require(len(rule.Resources) > 0, at.Child("resources"))
		}
	}
}

func checkBinding(f *faults, role rbacv1.RoleRef, subjects []rbacv1.Subject, namespace string, roleKinds ...string) {
	oneOf(f, field.NewPath("roleRef", "apiGroup"), role.APIGroup, rbacv1.GroupName)
	oneOf(f, field.NewPath("roleRef", "kind"), role.Kind, roleKinds...)
	f.require(role.Name != "", field.NewPath("roleRef", "name"))
	for i, subject := range subjects {
		at := field.NewPath("subjects").Index(i)
		f.require(subject.Name != "", at.Child("name"))
		oneOf(f, at.Child("kind"), subject.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
		if subject.Kind == rbacv1.ServiceAccountKind {
			f.require(cmp.Or(subject.Namespace, namespace) != "", at.Child("namespace"))
		}
	}
}
