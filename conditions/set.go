package conditions

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/valid"
)

// Set puts c in list and reports whether the list changed. It is a safe
// meta.SetStatusCondition, for operators that need no merge.Policy yet:
//
//   - The reason and message are repaired as the builders do it.
//   - A message that differs only in a request id, source port, time or age is no change.
//   - The transition time moves only with the status: to c's own time if that is
//     later than the stored one, and else to now.
//   - When the list changes, other entries that would get the write rejected are repaired.
//
// Setting a type's Absent removes the condition. A condition with an illegal
// type or status is not stored, and Set returns false. A change gives list
// a new array, so a pointer into the old one does not see it.
func Set(list *[]metav1.Condition, c metav1.Condition) (changed bool) {
	if list == nil {
		return false
	}
	var stored metav1.Condition
	i := index(*list, c.Type)
	if i >= 0 {
		stored = (*list)[i]
	}
	change := access.Change{Now: time.Now(), Repair: true}
	switch {
	case c.Status == valid.Absent && i >= 0:
		change.Drop = []string{c.Type}
	case !valid.Status(c.Status):
		return false
	default:
		c = valid.Over(stored, valid.Text(c, messages.Patterns{}), change.Now, messages.Patterns{})
		if c == stored || !valid.Type(c.Type) {
			return false
		}
		change.Set = []metav1.Condition{c}
	}
	*list = change.Applied(*list)
	return true
}
