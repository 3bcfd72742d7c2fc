package merge

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
)

// Keep stores observed unless it is empty: not knowing a value now does not
// erase the last known one. It reports whether stored changed.
func Keep[T ~string](stored *T, observed T) (changed bool) {
	if stored == nil || observed == "" || *stored == observed {
		return false
	}
	*stored = observed
	return true
}

// KeepSlice is [Keep] for a slice. It stores a shallow copy.
func KeepSlice[S ~[]E, E any](stored *S, observed S) (changed bool) {
	if stored == nil || len(observed) == 0 || equal(*stored, observed) {
		return false
	}
	*stored = slices.Clone(observed)
	return true
}

// KeepMap is [Keep] for a map, which is replaced as a whole. It stores a shallow copy.
func KeepMap[M ~map[K]V, K comparable, V any](stored *M, observed M) (changed bool) {
	if stored == nil || len(observed) == 0 || equal(*stored, observed) {
		return false
	}
	*stored = maps.Clone(observed)
	return true
}

// KeepPointer is [Keep] for a pointer. Only nil is empty; a pointer to zero is a known value. It stores a shallow copy.
func KeepPointer[T any](stored **T, observed *T) (changed bool) {
	if stored == nil || observed == nil || equal(*stored, observed) {
		return false
	}
	*stored = ptr.To(*observed)
	return true
}

// equal compares as the API does, so that a time or quantity in another form is no change.
func equal(a, b any) (same bool) {
	defer func() {
		if recover() != nil { // apimachinery panics on unexported fields
			same = reflect.DeepEqual(a, b)
		}
	}()
	return equality.Semantic.DeepEqual(a, b)
}
