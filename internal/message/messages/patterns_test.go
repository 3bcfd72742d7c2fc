package messages

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOwnSecrets(t *testing.T) {
	p := Patterns{Secrets: []*regexp.Regexp{regexp.MustCompile(`acme_\w+`), nil}}
	assert.Equal(t, "sent [redacted]\n", p.Message("sent acme_abc\r\n"))
	assert.Equal(t, "sent [redacted]\r\n", p.Redact("sent acme_abc\r\n"))
}

func TestOwnIdentifiers(t *testing.T) {
	p := Patterns{Identifiers: []*regexp.Regexp{regexp.MustCompile(`ticket (?P<value>\w+)`), nil}}
	assert.True(t, p.Same("ticket A, waited 5s", "ticket BC, waited 9s"))
	assert.False(t, p.Same("ticket A: busy", "ticket B: gone"))
	assert.False(t, Patterns{}.Same("ticket A", "ticket B"))
}
