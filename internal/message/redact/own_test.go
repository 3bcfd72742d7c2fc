package redact

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/message/scan/scantest"
	"github.com/condkit/condkit/internal/message/text"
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
		own := compile(c.pattern)
		got := Message(scantest.Unmark(c.example), own...)
		assert.Equal(t, masked(c.example), got)
		assert.Equal(t, got, Message(got, own...))
	}
}

func TestOwnSecretThatACutSplit(t *testing.T) {
	own := compile(`acme_[A-Z]{16}`)
	for pad := text.MaxMessage - 45; pad < text.MaxMessage; pad += 3 {
		long := strings.Repeat("x", pad) + " acme_SECRETSECRETSECR " + strings.Repeat("y", 100)
		for _, got := range []string{Message(long, own...), Message(Message(long), own...)} {
			assert.NotContains(t, got, "SE")
			assert.LessOrEqual(t, len(got), text.MaxMessage)
			assert.Equal(t, got, Message(got, own...))
		}
	}
}
