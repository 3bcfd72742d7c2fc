package reasons_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

// Stored conditions and alerts depend on these. Add lines to the file; never change or remove one.
func TestStandardReasonsKeepTheirClasses(t *testing.T) {
	pinned, err := os.ReadFile("testdata/released.txt")
	require.NoError(t, err)
	var current []string
	for _, e := range (reasons.Vocabulary{}).Entries() {
		current = append(current, fmt.Sprint(e.Reason, " ", e.Class, " ", e.Inconclusive))
		assert.True(t, text.ValidReason(string(e.Reason)) && e.Meaning != "" && e.Action != "", e)
	}
	assert.ElementsMatch(t, strings.FieldsFunc(string(pinned), func(r rune) bool { return r == '\n' || r == '\r' }), current)
}

func TestDocsListTheStandardReasons(t *testing.T) {
	const page, heading = "../docs/reasons.md", "## The standard reasons\n\n"
	content, err := os.ReadFile(page)
	require.NoError(t, err)
	prose, _, _ := strings.Cut(string(content), heading)
	want := prose + heading + reasons.Vocabulary{}.Markdown()
	if os.Getenv("CONDKIT_UPDATE") == "1" {
		require.NoError(t, os.WriteFile(page, []byte(want), 0o644))
		return
	}
	assert.Equal(t, want, string(content), "run CONDKIT_UPDATE=1 go test ./reasons")
}

func TestWithLeavesItsReceiverAlone(t *testing.T) {
	var standard reasons.Vocabulary
	ours := standard.With(
		reasons.Entry{Reason: reasons.NotFound, Class: reasons.Waiting},
		reasons.Entry{Reason: "disk full", Meaning: "a|b\n<c>"})
	classOf := func(v reasons.Vocabulary, r reasons.Reason) string {
		e, known := v.Lookup(r)
		return fmt.Sprint(e.Class, " ", known)
	}
	assert.Equal(t, "Waiting true", classOf(ours, reasons.NotFound))
	assert.Equal(t, "Failing true", classOf(standard, reasons.NotFound))
	assert.Equal(t, "Failing true", classOf(ours, "disk full"))
	assert.Equal(t, "Failing false", classOf(standard, "DiskFull"))
	assert.Contains(t, ours.Markdown(), "| `DiskFull` | Failing | a\\|b &lt;c> |  |\n")
}
