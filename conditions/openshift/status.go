package openshift

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/condkit/condkit/reasons"
)

// SetVersion reports the version of an operand, or under the name "operator"
// of the operator itself, once it is rolled out. rollout is the evidence, such
// as what conditions.CheckRollout returns; for "operator", join that of every
// operand. While it is not nil, or the version is empty, the last one stays.
func SetVersion(co *configv1.ClusterOperator, name, version string, rollout error) (changed bool) {
	if co == nil || name == "" || version == "" || rollout != nil {
		return false
	}
	stored := co.Status.Versions
	entry := configv1.OperandVersion{Name: name, Version: version}
	i := slices.IndexFunc(stored, func(v configv1.OperandVersion) bool { return v.Name == name })
	if i >= 0 && stored[i] == entry {
		return false
	}
	// The stored array may belong to an informer's cache.
	versions := slices.Clone(stored)
	if i >= 0 {
		versions[i] = entry
	} else {
		versions = append(versions, entry)
	}
	co.Status.Versions = versions
	return true
}

// SetRelatedObjects replaces co's related objects, each once and sorted. With
// none, as before the first reconcile after a restart, the last known ones
// stay. The same objects in another order are no change.
func SetRelatedObjects(co *configv1.ClusterOperator, objects ...configv1.ObjectReference) (changed bool) {
	if co == nil || len(objects) == 0 {
		return false
	}
	objects = sortedSet(objects)
	if slices.Equal(objects, sortedSet(co.Status.RelatedObjects)) {
		return false
	}
	co.Status.RelatedObjects = objects
	return true
}

func sortedSet(objects []configv1.ObjectReference) []configv1.ObjectReference {
	return slices.Compact(slices.SortedFunc(slices.Values(objects), func(a, b configv1.ObjectReference) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}))
}

// CheckVersion returns nil if co reports this version under the name, and else an error with the reason RollingOut.
// As a Progressing leaf it keeps Progressing True from the start of a change of version until [SetVersion] ends it.
func CheckVersion(co *configv1.ClusterOperator, name, version string) error {
	if version == "" || versionOf(co, name) == version {
		return nil
	}
	return reasons.RollingOut.Errorf("%s is moving to version %s", name, version)
}

func versionOf(co *configv1.ClusterOperator, name string) string {
	if co != nil {
		for _, v := range co.Status.Versions {
			if v.Name == name {
				return v.Version
			}
		}
	}
	return ""
}
