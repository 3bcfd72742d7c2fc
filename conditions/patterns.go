package conditions

import (
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/messages"
)

// Patterns describe the secrets and identifiers of your own systems, in
// addition to those that condkit knows. The zero value adds none, and nil
// entries are ignored.
//
// A pattern stands for all that it matches. To keep the text around a value,
// put the value in a group named "value": `pin (?P<value>\d+)`.
type Patterns struct {
	// Secrets are replaced by "[redacted]". A builder may cut a long text before they
	// see it, and half a secret no longer matches, so the last word before a cut is masked too.
	Secrets []*regexp.Regexp
	// Identifiers differ on every try. A message that differs from the stored one only in these is no change.
	Identifiers []*regexp.Regexp
}

// Set is [Set] with these patterns. An operator with a merge policy gives them to the policy instead.
func (p Patterns) Set(list *[]metav1.Condition, c metav1.Condition) (changed bool) {
	if list == nil {
		return false
	}
	own := messages.Patterns(p)
	c.Message = own.Message(c.Message)
	if stored, ok := Find(*list, Positive(c.Type)); ok && own.Same(stored.Message, c.Message) {
		unchanged := c
		unchanged.Message = stored.Message
		// Set never writes to the list's array, so a trial on a copy shows whether anything else changes.
		if trial := *list; own.Message(stored.Message) == stored.Message && !Set(&trial, unchanged) {
			return false
		}
	}
	return Set(list, c)
}

// Redact returns err with all known secrets and these patterns' masked in its
// text, for logs and events. The error keeps its reason and still unwraps to err; nil stays nil.
func (p Patterns) Redact(err error) error {
	return masked(err, messages.Patterns(p).Redact)
}
