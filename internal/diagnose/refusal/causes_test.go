package refusal_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/diagnose/refusal"
	"github.com/condkit/condkit/reasons"
)

func TestCausesAreStandardReasons(t *testing.T) {
	others := []refusal.Cause{refusal.NotFound, refusal.AlreadyExists, refusal.Conflict, refusal.Invalid, refusal.ServerError, refusal.Deleting, refusal.NamespaceTerminating}
	for _, cause := range slices.Concat(refusal.Refusals, refusal.Transport, others) {
		_, known := reasons.Vocabulary{}.Lookup(reasons.Reason(cause))
		assert.True(t, known, cause)
	}
}
