package engine

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/access"
)

// A merge works on messages without their signatures, so that these are not masked, compared, cut off or quoted.

// unsigned returns the list without signatures. It copies the list only if there is one.
func unsigned(list []metav1.Condition) []metav1.Condition {
	for i := range list {
		message := grammar.Unsigned(list[i].Message)
		if len(message) < len(list[i].Message) {
			list = slices.Clone(list)
			list[i].Message = message
		}
	}
	return list
}

// signed returns the change that also leaves the request's signatures in the list.
func signed(change access.Change, r *Request) access.Change {
	change.Now = r.Now
	for name, signature := range r.Signatures {
		c, found := conditions.Find(change.Applied(r.Stored), conditions.Positive(name))
		if !found || r.Limits.NoMessage {
			continue
		}
		limit := cmp.Or(r.Limits.MaxMessage, text.MaxMessage)
		c.Message = grammar.WithLines(grammar.Unsigned(c.Message), signature.String(), limit)
		if slices.Contains(r.Stored, c) {
			change.Set = slices.DeleteFunc(change.Set, func(c metav1.Condition) bool { return c.Type == name })
		} else {
			change.Set = replaceOrAppend(change.Set, c)
		}
	}
	return change
}
