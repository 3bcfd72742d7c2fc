package merge

import (
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	shardCount    = 256
	sweepInterval = time.Minute
	// idleMargin is how late a requeue may come and still find its timers.
	idleMargin = 10 * time.Minute
	// maxStepBack is how far the clock may go back before remembered times would stretch timers.
	maxStepBack = 5 * time.Second
)

var seed = maphash.MakeSeed()

// track is what is remembered about one condition of one object.
type track struct {
	node      int
	keepUntil instant // the end of KeepLastKnown, while observations are Unknown
	history   history
	damper
}

// record is what is remembered about one object. A healthy one has none.
type record struct {
	tracks        []*track
	seen, expires instant
}

type identity struct{ kind, namespace, name, uid string }

// memory holds records by a hash of their identity. It has no goroutine: passes sweep it.
type memory struct {
	shards    [shardCount]shard
	size      atomic.Int64 // of all shards together
	nextSweep atomic.Int64
}

type shard struct {
	sync.Mutex
	records map[uint64]record
	peak    int
	_       [40]byte // keeps the locks on cache lines of their own
}

// run runs p with the object's record, and keeps what is still needed of it.
func (m *memory) run(id *identity, p *pass, observed []metav1.Condition) {
	// While every object is healthy there is nothing to look up.
	empty := m.size.Load() == 0
	if empty {
		if p.run(observed); len(p.tracks) == 0 {
			return
		}
	}
	key := maphash.Comparable(seed, *id)
	s := &m.shards[key%shardCount]
	s.Lock()
	defer s.Unlock()
	old, had := s.records[key]
	if !empty {
		if had && p.now >= old.seen.add(-maxStepBack) {
			p.recall(old)
		}
		p.run(observed)
	}
	switch r := p.record(); {
	case len(r.tracks) > 0:
		if s.records == nil {
			s.records = map[uint64]record{}
		}
		s.records[key] = r
		s.peak = max(s.peak, len(s.records))
		if !had {
			m.size.Add(1)
		}
	case had:
		delete(s.records, key)
		m.size.Add(-1)
	}
}

func (m *memory) sweep(now instant) {
	due := m.nextSweep.Load()
	if wait := time.Duration(due - int64(now)); wait > 0 && wait <= 2*sweepInterval ||
		!m.nextSweep.CompareAndSwap(due, int64(now.add(sweepInterval))) {
		return
	}
	for i := range m.shards {
		m.size.Add(-m.shards[i].sweep(now))
	}
}

func (s *shard) sweep(now instant) (dropped int64) {
	s.Lock()
	defer s.Unlock()
	for key, r := range s.records {
		if now >= r.expires {
			delete(s.records, key)
			dropped++
		}
	}
	if 2*len(s.records) >= s.peak {
		return dropped
	}
	// A map never gives its buckets back.
	old := s.records
	if s.records, s.peak = nil, len(old); s.peak > 0 {
		s.records = make(map[uint64]record, s.peak)
		maps.Copy(s.records, old)
	}
	return dropped
}

func (p *pass) recall(r record) {
	p.tracks = r.tracks
	for _, t := range p.tracks {
		p.slots[t.node].track = t
	}
}

// track returns the track of node i, starting one if need be.
func (p *pass) track(i int) *track {
	s := &p.slots[i]
	if s.track == nil {
		s.track = &track{node: i}
		p.tracks = append(p.tracks, s.track)
	}
	return s.track
}

func (p *pass) record() record {
	r := record{seen: p.now}
	r.tracks = slices.DeleteFunc(p.tracks, func(t *track) bool {
		until := t.neededUntil()
		if t.keepUntil != 0 || t.history.open() != nil {
			until = p.now.add(p.idle + idleMargin)
		}
		for _, s := range t.history.spells {
			if s.end != never {
				until = max(until, s.end.add(p.nodes[t.node].retention))
			}
		}
		r.expires = max(r.expires, until)
		return p.now >= until
	})
	return r
}
