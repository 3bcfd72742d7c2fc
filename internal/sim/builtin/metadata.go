package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// CheckMetadata returns the faults in the metadata of an object of any kind.
func CheckMetadata(obj *unstructured.Unstructured) field.ErrorList {
	path, kind := field.NewPath("metadata"), obj.GroupVersionKind()
	found := validation.ValidateObjectMetaAccessor(obj, obj.GetNamespace() != "", nameRule(kind), path)
	if !Has(kind) || !slices.Contains(groupsWithStrictFinalizers, kind.Group) {
		return found
	}
	for i, name := range obj.GetFinalizers() {
		if !strings.Contains(name, "/") && !slices.Contains(standardFinalizers, name) {
			const detail = "name is neither a standard finalizer name nor is it fully qualified"
			found = append(found, field.Invalid(path.Child("finalizers").Index(i), name, detail))
		}
	}
	return found
}

var (
	groupsWithStrictFinalizers = []string{
		"", "apps", "autoscaling", "batch", "discovery.k8s.io", "networking.k8s.io", "rbac.authorization.k8s.io",
		"scheduling.k8s.io", "storage.k8s.io",
	}
	standardFinalizers = []string{
		string(corev1.FinalizerKubernetes), metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents,
	}
	// Nearly any name will do in these groups. OpenShift serves its own from a server with rules like those of RBAC.
	groupsWithLooseNames = []string{
		"apiregistration.k8s.io", "certificates.k8s.io", "policy", "rbac.authorization.k8s.io",
		"authorization.openshift.io", "image.openshift.io", "oauth.openshift.io", "user.openshift.io",
	}
)

func nameRule(kind schema.GroupVersionKind) validation.ValidateNameFunc {
	name := kind.GroupKind().String()
	switch {
	case name == "Service":
		return validation.NameIsDNS1035Label
	case name == "Namespace", name == "StatefulSet.apps":
		return validation.NameIsDNSLabel
	case slices.Contains([]string{"Event", "CSIDriver.storage.k8s.io", "IPAddress.networking.k8s.io"}, name),
		slices.Contains(groupsWithLooseNames, kind.Group):
		return func(string, bool) []string { return nil }
	}
	return validation.NameIsDNSSubdomain
}
