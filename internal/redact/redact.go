// Package redact masks secrets.
package redact

import "github.com/condkit/condkit/internal/text"

// Message returns s cleaned, redacted and cut to the API's limit.
func Message(s string) string { return text.Message(s) }

// Reason returns r if it is legal, and else its words in CamelCase.
func Reason(r string) string { return text.Reason(r) }
