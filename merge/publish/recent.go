package publish

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
)

// How long a write is remembered. After the second, one write finds out whether the schema has been mended.
const (
	rememberVersion = 10 * time.Minute
	rememberPruned  = 24 * time.Hour
)

// recent remembers what the server said about each object's last write.
type recent struct {
	clock     clock.PassiveClock
	mu        sync.Mutex
	writes    map[objectID]lastWrite
	nextSweep time.Time
}

type objectID struct {
	namespace, name string
	uid             types.UID
}

type lastWrite struct {
	version string
	pruned  map[string]bool // shapes that were sent and not stored
	expires time.Time
}

func idOf(obj metav1.Object) objectID {
	return objectID{obj.GetNamespace(), obj.GetName(), obj.GetUID()}
}

func (r *recent) last(obj metav1.Object) lastWrite {
	now := r.clock.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.After(r.nextSweep) {
		r.nextSweep = now.Add(rememberVersion)
		live := map[objectID]lastWrite{} // a new map, since one never shrinks
		for id, w := range r.writes {
			if now.Before(w.expires) {
				live[id] = w
			}
		}
		r.writes = live
	}
	return r.writes[idOf(obj)]
}

// outdates reports whether obj, from a cache, is older than the last write. A
// merge against it could find no change where there is one.
func (r *recent) outdates(obj metav1.Object) bool {
	version := r.last(obj).version
	if version == "" {
		return false
	}
	have, err1 := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	written, err2 := strconv.ParseUint(version, 10, 64)
	return err1 == nil && err2 == nil && have < written
}

// prunes reports whether the server is known to drop every one of the changes.
func (r *recent) prunes(obj metav1.Object, changes []operation) bool {
	pruned := r.last(obj).pruned
	if len(pruned) == 0 {
		return false
	}
	for _, o := range changes {
		if o.incidental {
			continue
		}
		shapes := slices.Collect(maps.Keys(shapesOf(o.shape, o.Value, map[string]bool{})))
		if o.overwrites || len(shapes) == 0 || slices.ContainsFunc(shapes, func(s string) bool { return !pruned[s] }) {
			return false
		}
	}
	return true
}

// wrote notes a write and the status that came back, and returns the fields newly seen to be dropped.
func (r *recent) wrote(answer metav1.Object, changes []operation, status any) (newlyPruned []string) {
	known := r.last(answer).pruned
	pruned := map[string]bool{}
	maps.Copy(pruned, known)
	for _, o := range changes {
		if !o.incidental {
			shapesOf(o.shape, o.Value, pruned)
		}
	}
	for shape := range shapesOf(statusPlace.shape, status, map[string]bool{}) {
		delete(pruned, shape)
	}
	w := lastWrite{version: answer.GetResourceVersion(), expires: r.clock.Now().Add(rememberVersion)}
	if len(pruned) > 0 {
		w.pruned, w.expires = pruned, r.clock.Now().Add(rememberPruned)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writes == nil {
		r.writes = map[objectID]lastWrite{}
	}
	r.writes[idOf(answer)] = w
	return slices.DeleteFunc(slices.Sorted(maps.Keys(pruned)), func(shape string) bool { return known[shape] || strings.HasSuffix(shape, zeroSuffix) })
}

// zeroSuffix keeps zero values apart: a Go struct shows one for a field that was dropped.
const zeroSuffix = "=0"

// shapesOf adds to shapes the shape of each value in v.
func shapesOf(shape string, v any, shapes map[string]bool) map[string]bool {
	switch v := v.(type) {
	case object:
		for key, field := range v {
			shapesOf(place{shape: shape}.field(key).shape, field, shapes)
		}
	case []any:
		for _, entry := range v {
			shapesOf(shape+"/*", entry, shapes)
		}
	case nil:
	default:
		if isEmpty(v) {
			shape += zeroSuffix
		}
		shapes[shape] = true
	}
	return shapes
}
