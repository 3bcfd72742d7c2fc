package pass

import (
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/condkit/condkit/internal/expiring"
	"github.com/condkit/condkit/internal/merge/engine"
)

const (
	firstRetry = time.Second
	lastRetry  = 5 * time.Minute
	// briefMemory outlasts controller-runtime's longest back-off, of 17 minutes.
	briefMemory = time.Hour
	// longMemory keeps who set a stored condition. After a terminal error no pass may come for weeks.
	longMemory = 30 * 24 * time.Hour
)

// Memory is what one pass over an object leaves to the next.
type Memory struct {
	// conflictSince and failingSince are when passes began to meet conflicts, and to return errors.
	conflictSince, failingSince time.Time
	// backoff paces the retries at backoffGeneration.
	backoff           wait.Backoff
	backoffGeneration int64
	// WriteError is why the last pass's changes were not stored. It counts as an error of the next, until that has tried.
	WriteError error
	Authors
}

// Authors says who set the stored conditions that report errors. It holds only once the write has been stored.
type Authors struct {
	// wroteFailing means that ReconcileFailing is this controller's.
	wroteFailing bool
	// helperStatus and helperGeneration are what a helper last set on ErrorsTo's condition, if that was unhealthy.
	helperStatus     metav1.ConditionStatus
	helperGeneration int64
}

// nextRetry returns the pause before the next try, or zero if none is needed. A new generation starts again from the shortest.
func (m *Memory) nextRetry(needed bool, generation int64) time.Duration {
	if !needed {
		m.backoff, m.backoffGeneration = wait.Backoff{}, 0
		return 0
	}
	if m.backoff.Duration == 0 || m.backoffGeneration != generation {
		m.backoff, m.backoffGeneration = wait.Backoff{Duration: firstRetry, Factor: 2, Cap: lastRetry, Steps: math.MaxInt32}, generation
	}
	return m.backoff.Step()
}

// Store keeps the Memory of a controller's objects. It holds nothing for one whose passes go well.
type Store struct {
	passes  expiring.Map[engine.Key, Memory]
	authors expiring.Map[engine.Key, Authors]
}

// NewStore returns an empty Store.
func NewStore() *Store {
	s := &Store{}
	s.passes.Lifetime, s.authors.Lifetime = briefMemory, longMemory
	return s
}

// Get returns what is remembered about an object.
func (s *Store) Get(key engine.Key, now time.Time) Memory {
	m, _ := s.passes.Get(key, now)
	m.Authors, _ = s.authors.Get(key, now)
	return m
}

// Set remembers m.
func (s *Store) Set(key engine.Key, now time.Time, m Memory) {
	if m.Authors == (Authors{}) {
		s.authors.Delete(key)
	} else {
		s.authors.Set(key, now, m.Authors)
	}
	if m.conflictSince.IsZero() && m.failingSince.IsZero() && m.backoff.Duration == 0 && m.WriteError == nil {
		s.passes.Delete(key)
	} else {
		s.passes.Set(key, now, m)
	}
}
