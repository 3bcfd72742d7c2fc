package publish

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/condkit/condkit/internal/timers"
)

const (
	// maxCacheLag is how long after a write a cache may still show the object without it.
	maxCacheLag = 10 * time.Minute
	// retryIgnoredAfter is when one write finds out whether the schema has been mended.
	retryIgnoredAfter = 55 * time.Minute
	// A field makes a hot loop if it changes in hotLoopWrites passes in a row, each within hotLoopGap of the last.
	hotLoopWrites = 10
	hotLoopGap    = 29 * time.Second
)

// kindMemory is what a Publisher has learned about one kind's schema.
type kindMemory struct {
	// maxMessages holds the limit on messages for each nested field, and for topLevel.
	maxMessages sync.Map
	isMapList   atomic.Bool
	// logged holds the warnings that have been given.
	logged sync.Map
}

// maxMessage returns the schema's limit on a list's messages, or 0 if none is known.
func (k *kindMemory) maxMessage(field string) int {
	limit, _ := k.maxMessages.Load(field)
	n, _ := limit.(int)
	return n
}

func (k *kindMemory) lowerMaxMessage(field string, limit int) (lowered bool) {
	known := k.maxMessage(field)
	if known == 0 {
		known = math.MaxInt
	}
	if limit <= 0 || limit >= known {
		return false
	}
	k.maxMessages.Store(field, limit)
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
	// version is the resourceVersion after the last write. wroteChanges says that
	// this write sent changes made to the object, and not only observations.
	version      string
	writtenAt    time.Time
	wroteChanges bool
	// ignored holds the fingerprints of operations that the server has taken and not stored.
	ignored      map[uint64]bool
	ignoredUntil time.Time
	// changing counts, for each field, the passes in a row that have changed it.
	changing map[string]int

	// conflictSince is when steps began to meet conflicts, and backoff paces the retries at backoffGeneration.
	conflictSince     time.Time
	backoff           wait.Backoff
	backoffGeneration int64
}

func (w *write) memoryKey() timers.Key {
	return timers.Key{Kind: w.kind.Kind, Namespace: w.key.Namespace, Name: w.key.Name, UID: string(w.given.GetUID())}
}

func (w *write) recall() {
	facts, known := w.kinds.Load(w.kind.GroupKind())
	if !known {
		facts, _ = w.kinds.LoadOrStore(w.kind.GroupKind(), &kindMemory{})
	}
	w.facts = facts.(*kindMemory)
	w.memory, _ = w.objects.Get(w.memoryKey(), w.now)
	w.wasSettled = w.memory.isSettled()
}

// remember stores w.memory, which then expires by itself.
func (w *write) remember() {
	if w.result.Changed || !w.wasSettled || !w.memory.isSettled() {
		w.objects.Set(w.memoryKey(), w.now, w.memory)
	}
}

// isSettled reports whether nothing is remembered that a pass without a write would change.
func (m *objectMemory) isSettled() bool {
	return m.changing == nil && m.conflictSince.IsZero() && m.backoff.Duration == 0
}

func (m *objectMemory) wrote(answer client.Object, now time.Time) {
	m.version, m.writtenAt = answer.GetResourceVersion(), now
}

// outdates reports whether obj, from a cache, is older than the last write. A
// merge against it could find no change where there is one.
func (m *objectMemory) outdates(obj client.Object, now time.Time) bool {
	if m.version == "" || m.version == obj.GetResourceVersion() || now.Sub(m.writtenAt) >= maxCacheLag {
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
	return isEmpty(o.old) && !isEmpty(o.Value) && !strings.HasSuffix(o.field, "[]")
}

// fingerprint stands for all operations that the server treats alike. A pruned field drops any value.
func (o operation) fingerprint() uint64 {
	if o.isPruned() {
		return maphash.String(seed, o.field)
	}
	return maphash.String(seed, fmt.Sprintf("%s %#v %#v", o.field, o.old, o.Value))
}

// noteWrite remembers a stored write, and logs the fields that make a hot loop.
func (w *write) noteWrite(ctx context.Context, p *plan) {
	m := &w.memory
	changing, hot := map[string]int{}, []string{}
	for _, o := range p.operations {
		if changing[o.field] = 1; w.now.Sub(m.writtenAt) <= hotLoopGap {
			changing[o.field] += m.changing[o.field]
		}
		if changing[o.field] == hotLoopWrites {
			hot = append(hot, o.field)
		}
	}
	w.facts.logOnce(ctx, "A status field changes on every pass, and each write wakes the reconciler again", w.kind.Kind, hot)
	m.changing, m.wroteChanges = changing, !p.onlyOwnConditions || len(w.others)+len(w.byHelper) > 0
	m.wrote(w.base, w.now)
	if w.options.ServerSideApply {
		w.noteListType(w.base)
	}
}

// noteIgnored remembers what was sent and is not in the server's answer. That was
// pruned, defaulted or changed by a webhook, and sending it again would not help.
func (w *write) noteIgnored(ctx context.Context, p *plan, answer object) {
	m, sent := &w.memory, map[string]bool{}
	for _, o := range p.operations {
		sent[o.Path] = true
	}
	left, _ := diffOf(answer, p.after) // Both were decoded from JSON.
	left.operations = slices.DeleteFunc(left.operations, func(o operation) bool { return !isUnder(o.Path, sent) })
	if len(left.operations) == 0 || left.moved {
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
	w.facts.logOnce(ctx, "The server dropped status fields; add them to the CRD's schema", w.kind.Kind, pruned)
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
