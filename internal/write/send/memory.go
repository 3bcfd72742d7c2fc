package send

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/condkit/condkit/internal/object/jsontree"
)

const (
	// retryIgnoredAfter is when one write finds out whether the schema has been mended.
	retryIgnoredAfter = 55 * time.Minute
	// A field makes a hot loop if it changes in hotLoopWrites passes in a row, each within hotLoopGap of the last.
	hotLoopWrites = 10
	hotLoopGap    = 29 * time.Second
)

// kindMemory is what a Publisher has learned about one kind's schema.
type kindMemory struct {
	// limits holds the limit on messages by the path of their list. The map is replaced, never changed.
	limits    atomic.Pointer[map[string]int]
	isMapList atomic.Bool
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

// logOnce logs a warning about the fields that have not had it yet.
func (k *kindMemory) logOnce(ctx context.Context, warning, kind string, fields []string) {
	slices.Sort(fields)
	fields = slices.DeleteFunc(fields, func(field string) bool {
		_, logged := k.logged.LoadOrStore(warning+field, nil)
		return logged
	})
	if len(fields) > 0 {
		log.FromContext(ctx).Info(warning, "kind", kind, "fields", fields)
	}
}

// objectMemory is what a Publisher remembers about one object. Its maps are replaced, never changed.
type objectMemory struct {
	// version is the resourceVersion after the last write.
	version   string
	writtenAt time.Time
	// ignored holds the fingerprints of operations that the server has taken and not stored.
	ignored      map[uint64]bool
	ignoredUntil time.Time
	// changing counts, for each field, the passes in a row that have changed it.
	changing map[string]int
}

func (m *objectMemory) wrote(answer client.Object, now time.Time) {
	m.version, m.writtenAt = answer.GetResourceVersion(), now
}

// outdates reports whether obj, from a cache, is older than the last write. A
// merge against it could find no change where there is one.
func (m *objectMemory) outdates(obj client.Object) bool {
	if m.version == "" || m.version == obj.GetResourceVersion() {
		return false
	}
	have, errHave := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	written, errWritten := strconv.ParseUint(m.version, 10, 64)
	return errHave == nil && errWritten == nil && have < written
}

// isIgnored reports whether there is no operation that the server would store.
func (m *objectMemory) isIgnored(operations []operation, now time.Time) bool {
	return !slices.ContainsFunc(operations, func(o operation) bool { return !now.Before(m.ignoredUntil) || !m.ignored[o.fingerprint()] })
}

var seed = maphash.MakeSeed()

// isPruned reports whether o, if the server did not store it, shows that the schema lacks the field.
func (o operation) isPruned() bool {
	return jsontree.IsEmpty(o.old) && !jsontree.IsEmpty(o.Value) && !strings.HasSuffix(o.field, "[]")
}

// fingerprint stands for all operations that the server treats alike. A pruned field drops any value.
func (o operation) fingerprint() uint64 {
	if o.isPruned() {
		return maphash.String(seed, o.field)
	}
	return maphash.String(seed, fmt.Sprintf("%s %#v %#v", o.field, o.old, o.Value))
}

// noteWrite remembers a stored write, and logs the fields that make a hot loop.
func (w *Write) noteWrite(ctx context.Context, p *attempt) {
	w.unanswered, w.Changed = nil, true
	m := &w.memory
	followsLastWrite := w.now.Sub(m.writtenAt) <= hotLoopGap
	changing, hot := map[string]int{}, []string{}
	for _, o := range p.operations {
		count := 1
		if followsLastWrite {
			count += m.changing[o.field]
		}
		if changing[o.field] = count; count == hotLoopWrites {
			hot = append(hot, o.field)
		}
	}
	w.facts.logOnce(ctx, "A status field changes on every pass, and each write wakes the reconciler again", w.Kind.Kind, hot)
	m.changing = changing
	m.wrote(w.Object, w.now)
	if w.sender.Apply {
		w.facts.noteListType(w.Object)
	}
}

// noteIgnored remembers what was sent and is not in the server's answer. That was
// pruned, defaulted or changed by a webhook, and sending it again would not help.
func (w *Write) noteIgnored(ctx context.Context, p *attempt, answer object) {
	m, sent := &w.memory, map[string]bool{}
	for _, o := range p.operations {
		sent[o.Path] = true
	}
	left := diffOf(answer, p.After)
	left.operations = slices.DeleteFunc(left.operations, func(o operation) bool { return !isUnder(o.Path, sent) })
	if len(left.operations) == 0 || left.reordered {
		return
	}
	ignored, pruned := map[uint64]bool{}, []string{}
	if w.now.Before(m.ignoredUntil) {
		maps.Copy(ignored, m.ignored)
	} else {
		m.ignoredUntil = w.now.Add(retryIgnoredAfter)
	}
	for _, o := range left.operations {
		if ignored[o.fingerprint()] = true; o.isPruned() {
			pruned = append(pruned, o.field)
		}
	}
	m.ignored = ignored
	w.facts.logOnce(ctx, "The server dropped status fields; add them to the CRD's schema", w.Kind.Kind, pruned)
}

// isUnder reports whether path, or a path above it, is in the set.
func isUnder(path string, set map[string]bool) bool {
	for ; path != ""; path = path[:strings.LastIndexByte(path, '/')] {
		if set[path] {
			return true
		}
	}
	return false
}
