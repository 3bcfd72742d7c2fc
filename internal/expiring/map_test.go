package expiring_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/expiring"
)

func TestMapKeepsAnEntryForOneToTwoLifetimes(t *testing.T) {
	start := time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)
	for setAt := time.Duration(0); setAt < 2*time.Hour; setAt += 7 * time.Minute {
		m := &expiring.Map[string, int]{Lifetime: time.Hour}
		m.Set("busy", start, 0)
		m.Set("idle", start.Add(setAt), 1)
		for age := time.Duration(0); age <= 2*time.Hour; age += time.Minute {
			now := start.Add(setAt + age)
			m.Update("busy", now, func(n *int) bool { *n++; return true })
			if _, found := m.Get("idle", now); age <= time.Hour || age == 2*time.Hour {
				assert.Equal(t, age <= time.Hour, found, "set at %v, %v old", setAt, age)
			}
		}
		assert.Equal(t, map[string]int{"busy": 121}, m.Snapshot(start), "a clock that steps back loses nothing")
	}
}
