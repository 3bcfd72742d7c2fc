package conditions

import "regexp"

// Patterns describe the secrets and identifiers of your own systems, in
// addition to those that condkit knows. The zero value adds none, and nil
// entries are ignored.
//
// A pattern stands for all that it matches. To keep the text around a value,
// put the value in a group named "value": `pin (?P<value>\d+)`.
type Patterns struct {
	// Secrets are replaced by "[redacted]".
	Secrets []*regexp.Regexp
	// Identifiers differ on every try. A message that differs from the stored one only in these is no change.
	Identifiers []*regexp.Regexp
}
