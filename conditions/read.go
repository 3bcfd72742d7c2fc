package conditions

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/access"
)

// List returns a copy of a subject's conditions, for [Find], [IsHealthy] and
// [IsStale]. The subject is a typed or unstructured object with a
// status.conditions, or a slice of any condition struct.
func List(subject any) ([]metav1.Condition, error) {
	list, err := access.Of(subject)
	if err != nil {
		return nil, fmt.Errorf("conditions: %w", err)
	}
	stored, err := list.Read()
	if err != nil {
		return nil, fmt.Errorf("conditions: %w", err)
	}
	return slices.Clone(stored), nil
}

// Get returns the condition of type t in a subject, which is as for [List].
// A subject whose conditions cannot be read has none; List says why.
func Get(subject any, t Type) (metav1.Condition, bool) {
	list, err := access.Of(subject)
	if err != nil || t == nil {
		return metav1.Condition{}, false
	}
	c, found, err := list.Get(t.String())
	if err != nil {
		return metav1.Condition{}, false
	}
	return c, found
}

// Find returns a copy of the condition of type t in list.
func Find(list []metav1.Condition, t Type) (metav1.Condition, bool) {
	if t == nil {
		return metav1.Condition{}, false
	}
	i := index(list, t.String())
	if i < 0 {
		return metav1.Condition{}, false
	}
	return list[i], true
}

// IsHealthy reports whether list holds t with its healthy status. Unknown and missing are not healthy.
func IsHealthy(list []metav1.Condition, t Type) bool {
	c, found := Find(list, t)
	return found && c.Status == t.HealthyStatus()
}

// IsStale reports whether t was last observed at a generation before the given
// one. A condition that is missing, or that states no generation, is not stale.
func IsStale(list []metav1.Condition, t Type, generation int64) bool {
	c, _ := Find(list, t)
	return stale(c.ObservedGeneration, generation)
}

func stale(observed, current int64) bool { return observed > 0 && observed < current }

func index(list []metav1.Condition, t string) int {
	for i := range list {
		if list[i].Type == t {
			return i
		}
	}
	return -1
}
