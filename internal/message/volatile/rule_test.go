package volatile

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/message/scan/scantest"
)

func TestEachRuleFindsItsOwnExamples(t *testing.T) { examples.CheckRules(t, table()) }

func TestVolatileExamples(t *testing.T) {
	for _, r := range table().Rules {
		for _, example := range slices.Concat(examples[r.Name].Matches, examples[r.Name].Ignores) {
			got := scantest.Unmark(example)
			for _, part := range slices.Backward(partsOf(got)) {
				got = got[:part.From] + "«" + got[part.From:part.To] + "»" + got[part.To:]
				assert.Equal(t, r.Kind, part.Kind, example)
			}
			assert.Equal(t, example, got, r.Name)
		}
	}
}
