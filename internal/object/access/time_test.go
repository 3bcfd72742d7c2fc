package access

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestParseTime(t *testing.T) {
	want := time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)
	for _, s := range []string{
		"2025-03-01T10:00:00Z", "2025-03-01t10:00:00z", "2025-03-01T11:00:00+0100", "2025-03-01T10:00:00",
		"2025-03-01 11:00:00+01:00", "2025-03-01 11:00:00+0100", "2025-03-01 10:00:00 +0000 UTC", " 2025-03-01 10:00:00 ",
	} {
		got, ok := ParseTime(s)
		assert.True(t, ok && got.Equal(want), "%q gives %v", s, got)
	}
	for _, s := range []string{"", "yesterday", "01/03/2025"} {
		_, ok := ParseTime(s)
		assert.False(t, ok, s)
	}
}
