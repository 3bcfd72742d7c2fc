package valid

import (
	"slices"
	"strings"
)

// builtInGroups are Kubernetes' own groups under k8s.io. Others there, such as Gateway API's, are CRDs.
var builtInGroups = []string{
	"admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization", "certificates",
	"coordination", "discovery", "events", "flowcontrol.apiserver", "internal.apiserver", "lifecycle", "networking",
	"node", "rbac.authorization", "resource", "scheduling", "storage", "storagemigration",
}

// IsBuiltIn reports whether the API server itself defines the kinds of a group. A CRD's group must have a dot.
func IsBuiltIn(group string) bool {
	name, isUnder := strings.CutSuffix(group, ".k8s.io")
	return !strings.Contains(group, ".") || isUnder && slices.Contains(builtInGroups, name)
}
