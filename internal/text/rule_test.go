package text

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var unmark = strings.NewReplacer("«", "", "»", "").Replace

// masked returns an example with Mask in the place of each marked value.
func masked(example string) string {
	for {
		before, rest, found := strings.Cut(example, "«")
		if !found {
			return example
		}
		_, after, _ := strings.Cut(rest, "»")
		example = before + Mask + after
	}
}

// examples returns the texts of all of a table's examples.
func examples(t *table) (texts []string) {
	for _, r := range t.rules {
		for _, example := range slices.Concat(r.matches, r.ignores) {
			texts = append(texts, unmark(example))
		}
	}
	return texts
}

func TestEachRowFindsItsOwnExamples(t *testing.T) {
	names := map[string]bool{}
	for _, r := range slices.Concat(secrets().rules, volatile().rules) {
		assert.False(t, names[r.name], "two rows are named %q", r.name)
		names[r.name] = true
		assert.NotEmpty(t, r.matches, r.name)
		assert.NotEmpty(t, r.ignores, r.name)
		alone := newTable([]rule{r})
		for _, example := range r.matches {
			assert.NotEmpty(t, alone.find(unmark(example)), "%s: %s", r.name, example)
		}
	}
}

func TestSecretExamples(t *testing.T) {
	for _, r := range secrets().rules {
		for _, example := range r.matches {
			assert.Equal(t, masked(example), Message(unmark(example)), r.name)
		}
		for _, example := range r.ignores {
			assert.Equal(t, example, Message(example), r.name)
		}
	}
}

func TestVolatileExamples(t *testing.T) {
	for _, r := range volatile().rules {
		for _, example := range slices.Concat(r.matches, r.ignores) {
			got := unmark(example)
			for _, part := range slices.Backward(volatileParts(got)) {
				got = got[:part.from] + "«" + got[part.from:part.to] + "»" + got[part.to:]
				assert.Equal(t, r.kind, part.kind, example)
			}
			assert.Equal(t, example, got, r.name)
		}
	}
}
