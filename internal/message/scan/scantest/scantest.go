// Package scantest checks a table of package scan against examples.
package scantest

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/message/scan"
)

// Examples holds texts by the name of their rule. Matches have each value between « and ».
// In Ignores, the whole table must find nothing.
type Examples map[string]struct{ Matches, Ignores []string }

// Unmark returns an example without the marks around its values.
func Unmark(example string) string { return strings.NewReplacer("«", "", "»", "").Replace(example) }

// Texts returns all examples, unmarked.
func (e Examples) Texts() (texts []string) {
	for _, name := range slices.Sorted(maps.Keys(e)) {
		for _, example := range slices.Concat(e[name].Matches, e[name].Ignores) {
			texts = append(texts, Unmark(example))
		}
	}
	return texts
}

// CheckRules checks that each rule has examples, and finds a value in them without the other rules.
func (e Examples) CheckRules(t *testing.T, table *scan.Table) {
	var names []string
	for _, r := range table.Rules {
		names = append(names, r.Name)
		assert.NotEmpty(t, e[r.Name].Matches, r.Name)
		assert.NotEmpty(t, e[r.Name].Ignores, r.Name)
		alone := scan.NewTable([]scan.Rule{r})
		for _, example := range e[r.Name].Matches {
			assert.NotEmpty(t, alone.Find(Unmark(example)), "%s: %s", r.Name, example)
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(e)), names, "each rule needs a name of its own")
}
