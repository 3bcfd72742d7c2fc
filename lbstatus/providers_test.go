package lbstatus

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/diagnose/refusal"
)

// A reason that is missing from the order of the rules would silently drop its patterns.
func TestEveryPatternIsARule(t *testing.T) {
	holds := func(rules []rule, table patterns) {
		for reason, list := range table {
			for _, pattern := range list {
				assert.Contains(t, rules, rule{reason, refusal.Fold(pattern)})
			}
		}
	}
	for _, p := range providers {
		holds(errorRules, p.errors)
		holds(wordingRules, p.wording)
	}
	holds(errorRules, cloudErrors())
}

func TestNoTwoProvidersClaimOneEvent(t *testing.T) {
	total := 0
	for _, p := range providers {
		total += len(p.events)
	}
	assert.Len(t, roles, total)
}
