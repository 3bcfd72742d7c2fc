package text

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClean(t *testing.T) {
	assert.Equal(t, "a\uFFFDb red\nc\nd\uFFFD\uFFFD\uFFFD\ne", Clean("\ufeffa\x00b \x1b[1;31mred\x1b[0m\r\nc\rd\xff\x7f\ufffe\u0085e"))
}

func TestReason(t *testing.T) {
	for given, want := range map[string]string{
		"no_pool": "no_pool", "A_X::B_Y": "A_X::B_Y", "Log shipping works": "LogShippingWorks", "poststarthook/rbac-roles": "PoststarthookRbacRoles",
		"404": "Reason404", "Trailing,": "Trailing", "Ready\n": "Ready", "ü": "", strings.Repeat("a", 2000): "A" + strings.Repeat("a", 1023),
	} {
		assert.Equal(t, want, Reason(given))
	}
}
