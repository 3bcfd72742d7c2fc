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
// one it is the newest field manager of status.ingress. Candidates that cannot
// be told apart are joined by " or ".
func LastWriter(route *routev1.Route, annotation string) string {
	if route == nil {
		return ""
	}
	var writers []string
	for key, writer := range route.Annotations {
		if writer != "" && (key == annotation || annotation == "" && strings.HasSuffix(key, writerSuffix)) {
			writers = append(writers, writer)
		}
	}
	if len(writers) == 0 {
		writers = newestManagers(route.ManagedFields)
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

func newestManagers(entries []metav1.ManagedFieldsEntry) (managers []string) {
	var newest time.Time
	for _, e := range entries {
		if e.Manager == "" || !ownsIngress(e.FieldsV1) {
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
	return managers
}

// ownsIngress looks at the fields, since a manager of the status subresource may own none of them any more.
func ownsIngress(fields *metav1.FieldsV1) bool {
	var owned struct {
		Status struct {
			Ingress json.RawMessage `json:"f:ingress"`
		} `json:"f:status"`
	}
	if fields == nil {
		return false
	}
	raw, err := fields.MarshalJSON()
	return err == nil && json.Unmarshal(raw, &owned) == nil && owned.Status.Ingress != nil
}
