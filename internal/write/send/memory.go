package send

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/condkit/condkit/internal/object/jsontree"
)

const (
	// lifetime is how long the last write to an object is remembered. No cache lags so long.
	lifetime = time.Hour
	// A field makes a hot loop if it changes in hotLoopWrites passes in a row, each within hotLoopGap of the last.
	hotLoopWrites = 10
	hotLoopGap    = 29 * time.Second
)

// kindMemory is what a Publisher has learned about one kind's schema.
type kindMemory struct {
	// limits holds the limit on messages by the path of their list. The map is replaced, never changed.
	limits atomic.Pointer[map[string]int]
	// logged holds the warnings that have been given.
	logged sync.Map
}

func (k *kindMemory) maxMessages() map[string]int { return ptr.Deref(k.limits.Load(), nil) }

func (k *kindMemory) lowerMaxMessage(field string, limit int) (lowered bool) {
	limits := map[string]int{}
	maps.Copy(limits, k.maxMessages())
	if known, has := limits[field]; limit <= 0 || has && limit >= known {
		return false
	}
	limits[field] = limit
	k.limits.Store(&limits)
	return true
}

// LogOnce logs a warning about the fields that have not had it yet.
func (w *Write) LogOnce(ctx context.Context, warning string, fields ...string) {
	slices.Sort(fields)
	fields = slices.DeleteFunc(fields, func(field string) bool {
		_, logged := w.facts.logged.LoadOrStore(warning+field, nil)
		return logged
	})
	if len(fields) > 0 {
		log.FromContext(ctx).Info(warning, "kind", w.Kind.Kind, "fields", fields)
	}
}

// objectMemory is what a Publisher remembers about one object. Its maps and slices are replaced, never changed.
type objectMemory struct {
	// version is the resourceVersion after the last write, or at which none was needed.
	version   string
	writtenAt time.Time
	// changing counts, for each field, the passes in a row that have changed it.
	changing map[string]int
	// dropped are the fields of the last write that the server has not stored.
	dropped []string
}

// IsOlder reports whether one resourceVersion is known to be older than another.
func IsOlder(a, b string) bool {
	first, errFirst := strconv.ParseUint(a, 10, 64)
	second, errSecond := strconv.ParseUint(b, 10, 64)
	return errFirst == nil && errSecond == nil && first < second
}

// isNeedless reports whether the operations only repeat generations that the schema has no place for.
// A merge stamps those whether or not the caller wants them. The caller's own values are always sent.
func (m *objectMemory) isNeedless(operations []operation, version string) bool {
	return !slices.ContainsFunc(operations, func(o operation) bool {
		return version != m.version || !strings.HasSuffix(o.field, ".observedGeneration") ||
			!slices.Contains(m.dropped, o.field)
	})
}

// noteWrite remembers a stored write, and logs the fields that make a hot loop.
func (w *Write) noteWrite(ctx context.Context, p *attempt) {
	w.unanswered, w.Changed = nil, true
	followsLastWrite := w.now.Sub(w.memory.writtenAt) <= hotLoopGap
	changing, hot := map[string]int{}, []string{}
	for _, o := range p.operations {
		changing[o.field] = 1
		if followsLastWrite {
			changing[o.field] += w.memory.changing[o.field]
		}
		if changing[o.field] == hotLoopWrites {
			hot = append(hot, o.field)
		}
	}
	w.LogOnce(ctx, "A status field changes on every pass, and each write wakes the reconciler again", hot...)
	w.memory.changing, w.memory.writtenAt, w.memory.version = changing, w.now, w.Object.GetResourceVersion()
}

// noteAnswer remembers the version that the server holds after a request, and logs the fields that it has dropped.
func (w *Write) noteAnswer(ctx context.Context, p *attempt, answer object) {
	var dropped []string
	for _, o := range diffOf(answer, p.After).operations {
		isPartOf := func(sent operation) bool { return strings.HasPrefix(o.Path+"/", sent.Path+"/") }
		if o.old == nil && !jsontree.IsEmpty(o.Value) && !strings.HasSuffix(o.field, "[]") &&
			slices.ContainsFunc(p.operations, isPartOf) {
			dropped = append(dropped, o.field)
		}
	}
	w.memory.version, w.memory.dropped = w.Object.GetResourceVersion(), slices.Clone(dropped)
	w.LogOnce(ctx, "The server dropped status fields; add them to the CRD's schema", dropped...)
}
