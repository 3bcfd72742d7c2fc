package merge_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/merge"
)

var fullPolicy = policyOf([]merge.Leaf{{Type: A, Deadline: time.Hour, KeepLastKnown: time.Minute}, {Type: B}},
	merge.Rollup{Type: available, Grace: time.Minute}, merge.Rollup{Type: progressing},
	merge.Rollup{Type: degraded, Grace: 2 * time.Minute, Recovery: time.Minute})

func heap() int {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryEmptiesItself(t *testing.T) {
	testenv.Slow(t)
	const objects = 2000
	r := newRig(t, fullPolicy)
	lists := make([][]metav1.Condition, objects)
	round := func(c metav1.Condition) {
		r.step(10 * time.Second)
		for i := range lists {
			_, err := merge.ApplyList(r.merger, &lists[i], merge.Subject{Key: fmt.Sprint(i)}, c, B.FromError(nil))
			require.NoError(t, err)
		}
	}
	base := heap()
	perObject := func() int { clear(lists); return (heap() - base) / objects }

	round(up)
	assert.Less(t, perObject(), 16)
	for range 20 {
		round(up)
		round(down)
	}
	assert.InDelta(t, 3000, perObject(), 2000)
	// The objects were deleted while failing: only passes for others follow.
	r.step(24*time.Hour).apply(up, B.FromError(nil))
	assert.Less(t, perObject(), 16)
	runtime.KeepAlive(r)
}

func TestRecreatedObjectInheritsNoMemory(t *testing.T) {
	r := newRig(t, fullPolicy)
	r.apply(up)
	r.apply(A.Unknown("R", ""))
	r.UID = "uid-2"
	r.step(time.Minute).apply(A.Unknown("R", ""))
	r.is(A, "True/AsExpected")
}

func TestConcurrentPasses(t *testing.T) {
	r := newRig(t, fullPolicy)
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			w := &Widget{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i / 2)}}
			for round := range 500 {
				_, err := r.merger.Apply(w, []metav1.Condition{up, down}[round%2])
				assert.NoError(t, err)
			}
			assert.Equal(t, metav1.ConditionFalse, w.Status.Conditions[0].Status)
		}()
	}
	wg.Wait()
}
