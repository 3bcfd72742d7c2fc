package redact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/message/scan/scantest"
)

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

func TestEachRuleFindsItsOwnExamples(t *testing.T) { examples.CheckRules(t, secrets()) }

func TestSecretExamples(t *testing.T) {
	for _, r := range secrets().Rules {
		for _, example := range examples[r.Name].Matches {
			assert.Equal(t, masked(example), Message(scantest.Unmark(example)), r.Name)
		}
		for _, example := range examples[r.Name].Ignores {
			assert.Equal(t, example, Message(example), r.Name)
		}
	}
}
