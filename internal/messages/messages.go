// Package messages joins redaction and comparison.
package messages

import (
	"github.com/condkit/condkit/internal/errtree"
	"github.com/condkit/condkit/internal/text"
)

// Patterns are a user's own additions to the standard tables.
type Patterns = text.Patterns

// OfError returns err's text.
func OfError(err error) string { return errtree.Text(err) }
