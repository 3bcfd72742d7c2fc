package expiring

import (
	"sync"
	"time"
)

// Locked is a [Map] whose entries each have a lock, so that a slow update of one holds up no other.
type Locked[K comparable, V any] struct {
	entries Map[K, *lockedEntry[V]]
}

type lockedEntry[V any] struct {
	mu    sync.Mutex
	value V
	// removed tells a caller that has waited for the lock to look again.
	removed bool
}

// NewLocked returns an empty Locked. The lifetime is as for a Map.
func NewLocked[K comparable, V any](lifetime time.Duration) *Locked[K, V] {
	m := &Locked[K, V]{}
	m.entries.Lifetime = lifetime
	return m
}

// Has reports whether there is an entry for key. It does not count as a use.
func (m *Locked[K, V]) Has(key K, now time.Time) bool {
	_, found := m.entries.Get(key, now)
	return found
}

// Delete forgets the entry for key.
func (m *Locked[K, V]) Delete(key K) { m.entries.Delete(key) }

// Update calls update with the entry for key, or a zero one, and keeps the entry if update says so.
func (m *Locked[K, V]) Update(key K, now time.Time, update func(*V) (keep bool)) {
	e := m.lock(key, now)
	defer e.mu.Unlock()
	if e.removed = !update(&e.value); e.removed {
		m.entries.Delete(key)
	}
}

func (m *Locked[K, V]) lock(key K, now time.Time) (e *lockedEntry[V]) {
	for {
		m.entries.Update(key, now, func(stored **lockedEntry[V]) bool {
			if *stored == nil {
				*stored = &lockedEntry[V]{}
			}
			e = *stored
			return true
		})
		if e.mu.Lock(); !e.removed {
			return e
		}
		e.mu.Unlock()
	}
}
