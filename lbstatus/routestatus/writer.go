package routestatus

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DefaultWriterAnnotation is the key under which [Admit] records its caller unless given another.
const DefaultWriterAnnotation = "condkit.condkit.github.io" + writerSuffix

// writerSuffix also ends HyperShift's key.
const writerSuffix = "/route-status-writer"

// LastWriter returns who last wrote route's status.ingress, or "" if nothing records that.
//
// That is the value of the given annotation; an empty key stands for any that
// ends in "/route-status-writer", as the default and HyperShift's do. Without
// one, or if another field manager has written since, it is the newest manager of
// status.ingress. Candidates that cannot be distinguished are joined by " or ".
func LastWriter(route *routev1.Route, annotation string) string {
	if route == nil {
		return ""
	}
	managers, written := newestManagers(route.ManagedFields, "f:status", "f:ingress")
	var writers []string
	for key, writer := range route.Annotations {
		wanted := key == annotation || annotation == "" && strings.HasSuffix(key, writerSuffix)
		if !wanted || writer == "" {
			continue
		}
		// A controller that does not set the annotation leaves that of an earlier writer in place.
		owners, annotated := newestManagers(route.ManagedFields, "f:metadata", "f:annotations", "f:"+key)
		wroteStatus := slices.ContainsFunc(owners, func(owner string) bool { return slices.Contains(managers, owner) })
		if len(owners) == 0 || wroteStatus || !written.After(annotated) {
			writers = append(writers, writer)
		}
	}
	if len(writers) == 0 {
		writers = managers
	}
	slices.Sort(writers)
	return strings.Join(slices.Compact(writers), " or ")
}

func recordWriter(route *routev1.Route, annotation, writer string) {
	if writer == "" {
		delete(route.Annotations, annotation)
		return
	}
	metav1.SetMetaDataAnnotation(&route.ObjectMeta, annotation, writer)
}

// newestManagers returns who last wrote among the owners of a field, and when.
func newestManagers(entries []metav1.ManagedFieldsEntry, path ...string) (managers []string, newest time.Time) {
	for _, e := range entries {
		if e.Manager == "" || !owns(e.FieldsV1, path) {
			continue
		}
		var at time.Time // an apply that changed no value has no time
		if e.Time != nil {
			at = e.Time.Time
		}
		if at.After(newest) {
			newest, managers = at, nil
		}
		if at.Equal(newest) {
			managers = append(managers, e.Manager)
		}
	}
	return managers, newest
}

// owns looks at the fields, since a manager of the status subresource may own none of them any more.
func owns(fields *metav1.FieldsV1, path []string) bool {
	if fields == nil {
		return false
	}
	raw, err := fields.MarshalJSON()
	if err != nil {
		return false
	}
	for _, name := range path {
		var children map[string]json.RawMessage
		if err := json.Unmarshal(raw, &children); err != nil {
			return false
		}
		raw = children[name]
	}
	return raw != nil
}
