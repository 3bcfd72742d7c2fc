package redact

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/message/text"
)

func TestRedactComesBeforeTheCut(t *testing.T) {
	for _, limit := range []int{text.MaxMessage, 8 * text.MaxMessage} {
		for pad := limit - 45; pad < limit; pad++ {
			assert.NotContains(t, Message(strings.Repeat("x", pad)+" https://u:SECRETSECRET@host/"+strings.Repeat("y", 100)), "SE")
		}
	}
}

func TestCut(t *testing.T) {
	full := strings.Repeat("x", text.MaxMessage)
	assert.Equal(t, full, Message(full))
	for _, long := range []string{full[1:] + "é tail", strings.Repeat("😀", text.MaxMessage), strings.Repeat("\xff", text.MaxMessage), strings.Repeat("a ", 50<<20)} {
		cut := Message(long)
		assert.InDelta(t, text.MaxMessage-2, len(cut), 2)
		assert.True(t, utf8.ValidString(cut) && strings.HasSuffix(cut, text.CutMark))
	}
}

func TestLine(t *testing.T) {
	assert.Equal(t, "a password=[redacted] next line", Line(" a\tpassword=hunter2\r\nnext line\n", 100))
	assert.Equal(t, "a a a"+text.CutMark, Line(strings.Repeat("a\n", 100), 20))
}

func TestList(t *testing.T) {
	assert.Equal(t, "a, b and 2 more", List([]string{"d", "b", "a", "c", "a"}, 2))
}

func TestReasonHoldsNoSecret(t *testing.T) {
	assert.Equal(t, "BadPasswordRedacted", Reason("bad password=hunter2"))
	assert.Equal(t, "no_pool", Reason("no_pool"))
}
