package publish

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// refreshMetrics is how long an object may be idle before the Source asks for a pass.
// Its series would otherwise expire.
const refreshMetrics = 10 * time.Hour

// queues are the work queues of the controllers that watch a Publisher's Source.
type queues struct {
	mu        sync.Mutex
	all       []workqueue.TypedRateLimitingInterface[reconcile.Request]
	refreshes map[types.NamespacedName]clock.Timer
}

func (q *queues) add(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.all = append(q.all, queue)
	context.AfterFunc(ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		for _, timer := range q.refreshes {
			timer.Stop()
		}
		q.refreshes = nil
	})
}

// enqueue asks each controller for a pass.
func (q *queues) enqueue(key types.NamespacedName, after time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, queue := range q.all {
		queue.AddAfter(reconcile.Request{NamespacedName: key}, after)
	}
}

// refreshLater asks for a pass once the object has been idle for long. The wait is kept out of the queues:
// a priority queue holds one item for each object, so a resync would take on the priority of the waiting one.
func (q *queues) refreshLater(key types.NamespacedName, c clock.PassiveClock) {
	delayed, canDelay := c.(clock.WithDelayedExecution)
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.all) == 0 || !canDelay {
		return
	}
	if timer := q.refreshes[key]; timer != nil {
		timer.Stop()
	} else if q.refreshes == nil {
		q.refreshes = map[types.NamespacedName]clock.Timer{}
	}
	q.refreshes[key] = delayed.AfterFunc(refreshMetrics, func() {
		go func() { // A fake clock calls this under its lock.
			q.stopRefresh(key)
			q.enqueue(key, 0)
		}()
	})
}

func (q *queues) stopRefresh(key types.NamespacedName) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if timer := q.refreshes[key]; timer != nil {
		timer.Stop()
		delete(q.refreshes, key)
	}
}
