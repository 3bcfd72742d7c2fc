// Package expiring has a map that forgets what is no longer used, with no goroutine.
package expiring

import (
	"maps"
	"sync"
	"time"
)

// Map is a map that forgets an entry between one and two lifetimes after its
// last use, and then gives the space back. It is safe for concurrent use.
//
// It has no goroutine. Entries live in two maps, and after each lifetime the
// older map is dropped whole. apimachinery's expiring caches would keep the
// buckets of every object that they ever held.
type Map[K comparable, V any] struct {
	// Lifetime must be positive, and is not changed after the first use.
	Lifetime time.Duration

	mu            sync.Mutex
	recent, older map[K]V
	rotatedAt     time.Time
}

// Update calls update with the entry for key, or a zero one, and keeps the
// entry if update says so. No other call runs meanwhile.
func (m *Map[K, V]) Update(key K, now time.Time, update func(*V) (keep bool)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Looking comes first, so that an object's own late pass still finds its entry.
	value, _ := m.find(key)
	m.rotate(now)
	delete(m.older, key)
	if !update(&value) {
		delete(m.recent, key)
		return
	}
	if m.recent == nil {
		m.recent = map[K]V{}
	}
	m.recent[key] = value
}

// Get returns the entry for key. It does not count as a use.
func (m *Map[K, V]) Get(key K, now time.Time) (value V, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rotate(now)
	return m.find(key)
}

// Peek is Get for a caller that does not know the time. It may find an entry that is due to be forgotten.
func (m *Map[K, V]) Peek(key K) (value V, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.find(key)
}

func (m *Map[K, V]) find(key K) (V, bool) {
	value, found := m.recent[key]
	if !found {
		value, found = m.older[key]
	}
	return value, found
}

// Set stores the entry for key.
func (m *Map[K, V]) Set(key K, now time.Time, value V) {
	m.Update(key, now, func(entry *V) bool {
		*entry = value
		return true
	})
}

// Delete forgets the entry for key.
func (m *Map[K, V]) Delete(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.recent, key)
	delete(m.older, key)
}

// Len returns the number of entries.
func (m *Map[K, V]) Len(now time.Time) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rotate(now)
	return len(m.recent) + len(m.older)
}

// Snapshot returns a copy of all entries. It does not count as a use.
func (m *Map[K, V]) Snapshot(now time.Time) map[K]V {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rotate(now)
	all := make(map[K]V, len(m.recent)+len(m.older))
	maps.Copy(all, m.older)
	maps.Copy(all, m.recent)
	return all
}

func (m *Map[K, V]) rotate(now time.Time) {
	switch age := now.Sub(m.rotatedAt); {
	case age >= 2*m.Lifetime:
		m.recent, m.older, m.rotatedAt = nil, nil, now
	case age >= m.Lifetime:
		m.recent, m.older, m.rotatedAt = nil, m.recent, m.rotatedAt.Add(m.Lifetime)
	case age < 0: // The clock has stepped back.
		m.rotatedAt = now
	}
}
