package conditions

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
