package access

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Draft stands in for an object in a merge whose caller writes the result
// itself. The Merger reads Conditions, and hands over the entries that it
// changed in Change.
type Draft struct {
	metav1.Object
	// List tells a nested list from the object's other lists.
	List       string
	Conditions []metav1.Condition
	Limits     Limits
	// EndsPass means that a helper may have set any leaf that is not observed to its stored value.
	EndsPass bool
	// ByHelper holds the observed types that a helper has set on the object.
	ByHelper map[string]bool
	// Repeated holds the observed types that an earlier merge of the same pass has seen.
	Repeated map[string]bool

	Change Change
	// NeedsRetry means that a leaf fails, or could not be observed, and that trying again may help.
	NeedsRetry bool
}
