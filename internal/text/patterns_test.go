package text

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func compile(patterns ...string) (compiled []*regexp.Regexp) {
	for _, p := range patterns {
		compiled = append(compiled, regexp.MustCompile(p))
	}
	return append(compiled, nil)
}

func TestOwnSecrets(t *testing.T) {
	for _, c := range []struct{ pattern, example string }{
		{`(acme|corp)_\w+`, "sent «acme_abc» with password=«x»"},
		{`pin (?P<value>\d+)|code (?P<value>\d+)`, "pin «12» and code «34»"},
		{`[a-z]{8}`, "1 «password» 2"}, // it matches the mask's own letters too
		{`x*`, "a«xx»b"},
		{`(?s).+`, "«all\nof it»"},
		{`.\[|z`, "«abcdefghijklmnopz»"}, // each mask would take one more character
	} {
		p := Patterns{Secrets: compile(c.pattern)}
		got := p.Message(unmark(c.example))
		assert.Equal(t, masked(c.example), got)
		assert.Equal(t, got, p.Message(got))
	}
}

func TestOwnSecretThatACutSplit(t *testing.T) {
	p := Patterns{Secrets: compile(`acme_[A-Z]{16}`)}
	for pad := MaxMessage - 45; pad < MaxMessage; pad += 3 {
		long := strings.Repeat("x", pad) + " acme_SECRETSECRETSECR " + strings.Repeat("y", 100)
		for _, got := range []string{p.Message(long), p.Message(Message(long))} {
			assert.NotContains(t, got, "SE")
			assert.LessOrEqual(t, len(got), MaxMessage)
			assert.Equal(t, got, p.Message(got))
		}
	}
}

func TestOwnIdentifiers(t *testing.T) {
	p := Patterns{Identifiers: compile(`ticket (?P<value>\w+)`)}
	assert.True(t, p.Same("ticket A, waited 5s", "ticket BC, waited 9s"))
	assert.False(t, p.Same("ticket A: busy", "ticket B: gone"))
	assert.False(t, Patterns{}.Same("ticket A", "ticket B"))
}
