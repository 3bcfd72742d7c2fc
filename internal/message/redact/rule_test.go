package redact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/message/scan/scantest"
)

// masked returns an example with Mask in the place of each marked value.
func masked(example string) string {
	for {
		before, rest, found := strings.Cut(example, "«")
		if !found {
			return example
		}
		_, after, _ := strings.Cut(rest, "»")
		example = before + Mask + after
	}
}

func TestEachRuleFindsItsOwnExamples(t *testing.T) { examples.CheckRules(t, secrets()) }

func TestAnAnswerAboutASecretStaysReadable(t *testing.T) {
	for _, example := range []string{
		`cannot read secret db: response {"data":{"errors":["permission denied"]}}`,
		`cannot read Secret db: 403 Forbidden: {"data":{"errors":[{"message":"denied"}]}}`,
		`read secret: response {"data":{"error":"access denied","message":"«S3cr3tPw99»"}}`,
		`sync secret: {"data":{"code":403,"retry":false},"message":"denied"}`,
		`create secret: {"code":"rest_forbidden","data":{"status":401}}`,
		`create secret: "{\"success\": false, \"data\": {\"status\": 401}}"`,
		// An answer can hold the secret, or quote the request.
		`read secret db: response {"data":{"ttl":60,"dsn":"«abc»"}}`,
		`read secret db: response {"data":{"data":{"pin":«4081»}}}`,
		`secret db: response {"stringData":{"pin":«4081»}}`,
		`secret db: response {"message":"bad patch {\"data\":{\"code\":«4081»}}"}`,
		`patch secret db: {"data":{"code":«4081»}}: 400 Bad Request`,
	} {
		assert.Equal(t, masked(example), Message(scantest.Unmark(example)))
	}
}

func TestSecretExamples(t *testing.T) {
	for _, r := range secrets().Rules {
		for _, example := range examples[r.Name].Matches {
			assert.Equal(t, masked(example), Message(scantest.Unmark(example)), r.Name)
		}
		for _, example := range examples[r.Name].Ignores {
			assert.Equal(t, example, Message(example), r.Name)
		}
	}
}
