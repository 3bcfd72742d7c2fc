package fakeapi

import (
	"math/rand/v2"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cache is what a manager's cache adds to reads: indexes, lag, lists in no order, and objects that are already decoded.
type cache struct {
	store    *store
	indexes  map[index]client.IndexerFunc
	stale    *unstructured.Unstructured // what the next read of that object returns
	decoded  map[key]decoded
	shuffler *rand.Rand // nil while lists keep the order of the API server
}

// index names a field index.
type index struct {
	kind  schema.GroupKind
	field string
}

// decoded is a stored object in its Go type.
type decoded struct {
	stored *unstructured.Unstructured
	typed  client.Object
}

func newCache(objects *store) *cache {
	return &cache{store: objects, indexes: map[index]client.IndexerFunc{}, decoded: map[key]decoded{}}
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

// copyInto serves a get without encoding the object, and reports whether it could.
func (c *cache) copyInto(obj client.Object, kind schema.GroupVersionKind, k key) bool {
	stored := c.store.objects[k]
	if stored == nil || c.stale != nil || stored.GroupVersionKind() != kind {
		return false
	}
	if c.decoded[k].stored != stored {
		typed := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, typed); err != nil {
			return false
		}
		c.decoded[k] = decoded{stored, typed}
	}
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(c.decoded[k].typed.DeepCopyObject()).Elem())
	return true
}
