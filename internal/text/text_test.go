package text

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestRedactComesBeforeTheCut(t *testing.T) {
	for _, limit := range []int{MaxMessage, 8 * MaxMessage} {
		for pad := limit - 45; pad < limit; pad++ {
			assert.NotContains(t, Message(strings.Repeat("x", pad)+" https://u:SECRETSECRET@host/"+strings.Repeat("y", 100)), "SE")
		}
	}
}

func TestClean(t *testing.T) {
	assert.Equal(t, "a\uFFFDb red\nc\nd\uFFFD\uFFFD\uFFFD\ne", Clean("\ufeffa\x00b \x1b[1;31mred\x1b[0m\r\nc\rd\xff\x7f\ufffe\u0085e"))
}

func TestCut(t *testing.T) {
	full := strings.Repeat("x", MaxMessage)
	assert.Equal(t, full, Message(full))
	for _, long := range []string{full[1:] + "é tail", strings.Repeat("😀", MaxMessage), strings.Repeat("\xff", MaxMessage), strings.Repeat("a ", 50<<20)} {
		cut := Message(long)
		assert.InDelta(t, MaxMessage-2, len(cut), 2)
		assert.True(t, utf8.ValidString(cut) && strings.HasSuffix(cut, CutMark))
	}
}

func TestReason(t *testing.T) {
	for given, want := range map[string]string{
		"no_pool": "no_pool", "A_X::B_Y": "A_X::B_Y", "Log shipping works": "LogShippingWorks", "poststarthook/rbac-roles": "PoststarthookRbacRoles",
		"404": "Reason404", "Trailing,": "Trailing", "Ready\n": "Ready", "ü": "", strings.Repeat("a", 2000): "A" + strings.Repeat("a", 1023),
	} {
		assert.Equal(t, want, Reason(given))
	}
}
