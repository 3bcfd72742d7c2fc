package redact_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/message/redact"
)

func TestRepeatedMessageIsMaskedEachTime(t *testing.T) {
	for range 2 {
		assert.Equal(t, "password=[redacted]", redact.Message("password=hunter2"))
		assert.Equal(t, "the key is sesame", redact.Message("the key is sesame"))
		assert.Equal(t, "the key is [redacted]", redact.Message("the key is sesame", regexp.MustCompile("sesame")))
	}
}
