package expiring_test

import (
	"runtime"
	"sync"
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

func TestLockedEntriesDoNotWaitForEachOther(t *testing.T) {
	m, now := expiring.NewLocked[string, int](time.Hour), time.Now()
	m.Update("a", now, func(*int) bool {
		m.Update("b", now, func(*int) bool { return true }) // With one lock for all, this would never return.
		return false
	})
	assert.Equal(t, []bool{false, true}, []bool{m.Has("a", now), m.Has("b", now)})
}

func TestLockedEntryLosesNoUpdateWhileItComesAndGoes(t *testing.T) {
	m, now, total := expiring.NewLocked[string, int](time.Hour), time.Now(), 0
	var workers sync.WaitGroup
	for range 8 {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for range 3000 {
				m.Update("a", now, func(n *int) bool {
					runtime.Gosched()
					if *n++; *n == 3 {
						total += *n
					}
					return *n < 3
				})
			}
		}()
	}
	workers.Wait()
	assert.Equal(t, 8*3000, total)
}
