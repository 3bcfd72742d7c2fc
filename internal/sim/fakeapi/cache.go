package fakeapi

import (
	"math/rand/v2"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/sim/builtin"
)

// cache is what a manager's cache adds to reads: indexes, lag, lists in no order, and objects that are already decoded.
type cache struct {
	store    *store
	indexes  map[index]client.IndexerFunc
	stale    *unstructured.Unstructured // what the next read of that object returns
	copies   map[key]*copies
	shuffler *rand.Rand // nil while lists keep the order of the API server
}

// index names a field index.
type index struct {
	kind  schema.GroupKind
	field string
}

// copies holds a stored object as JSON, and perhaps in its Go type.
type copies struct {
	stored *unstructured.Unstructured
	data   []byte
	typed  runtime.Object
}

func newCache(objects *store) *cache {
	return &cache{store: objects, indexes: map[index]client.IndexerFunc{}, copies: map[key]*copies{}}
}

// read returns what a get finds, or nil.
func (c *cache) read(k key) *unstructured.Unstructured {
	if stale := c.stale; stale != nil && keyOf(stale) == k {
		c.stale = nil
		return stale
	}
	return c.store.objects[k]
}

// shuffle reorders a list that a manager would have served from its cache. By default it holds no Unstructured objects.
func (c *cache) shuffle(list client.ObjectList) error {
	_, isUnstructured := list.(runtime.Unstructured)
	if c.shuffler == nil || isUnstructured || meta.LenList(list) < 2 {
		return nil
	}
	items, err := meta.ExtractListWithAlloc(list)
	if err != nil {
		return err
	}
	c.shuffler.Shuffle(len(items), reflect.Swapper(items))
	return meta.SetList(list, items)
}

// copyInto serves a get of a Go type without a request, and reports whether it could.
func (c *cache) copyInto(obj client.Object, kind schema.GroupVersionKind, k key) bool {
	stored := c.store.objects[k]
	if stored == nil || c.stale != nil || stored.GroupVersionKind() != kind {
		return false
	}
	if c.copies[k] == nil || c.copies[k].stored != stored {
		data, err := json.Marshal(stored.Object)
		if err != nil {
			return false
		}
		c.copies[k] = &copies{stored: stored, data: data}
	}
	known, target := c.copies[k], reflect.ValueOf(obj).Elem()
	if known.typed != nil && reflect.TypeOf(known.typed) == reflect.TypeOf(obj) {
		target.Set(reflect.ValueOf(known.typed.DeepCopyObject()).Elem())
		return true
	}
	target.SetZero()
	if err := json.Unmarshal(known.data, obj); err != nil {
		return false
	}
	// Only built-in types are copied, because a DeepCopyObject that a test writes by hand may share memory.
	if target.Type() == builtin.Scheme().AllKnownTypes()[kind] {
		known.typed = obj.DeepCopyObject()
	}
	return true
}
