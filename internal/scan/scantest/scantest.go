// Package scantest reads the examples of a table's rules, for its tests.
package scantest

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/scan"
)

// Unmark returns an example without the marks around its values.
func Unmark(example string) string { return strings.NewReplacer("«", "", "»", "").Replace(example) }

// Examples returns the texts of all of a table's examples.
func Examples(table *scan.Table) (texts []string) {
	for _, r := range table.Rules {
		for _, example := range slices.Concat(r.Matches, r.Ignores) {
			texts = append(texts, Unmark(example))
		}
	}
	return texts
}

// CheckRules checks that each rule has examples, and finds a value in them without the other rules.
func CheckRules(t *testing.T, table *scan.Table) {
	names := map[string]bool{}
	for _, r := range table.Rules {
		assert.False(t, names[r.Name], "two rules are named %q", r.Name)
		names[r.Name] = true
		assert.NotEmpty(t, r.Matches, r.Name)
		assert.NotEmpty(t, r.Ignores, r.Name)
		alone := scan.NewTable([]scan.Rule{r})
		for _, example := range r.Matches {
			assert.NotEmpty(t, alone.Find(Unmark(example)), "%s: %s", r.Name, example)
		}
	}
}
