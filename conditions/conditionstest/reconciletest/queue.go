package reconciletest

import (
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// queue is a controller's work queue on the simulated clock. It serves one object, and drops requests for others.
//
// Like controller-runtime's priority queue, it holds one item for the object.
// So a pass that comes early uses the timer up.
type queue struct {
	workqueue.TypedInterface[reconcile.Request]
	workqueue.TypedRateLimiter[reconcile.Request]

	request reconcile.Request
	clock   clock.PassiveClock

	mu   sync.Mutex
	due  time.Time // zero when no timer runs
	used time.Time // the timer that the current pass has used up
}

func newQueue(request reconcile.Request, c clock.PassiveClock) *queue {
	const firstDelay, longestDelay = 5 * time.Millisecond, 1000 * time.Second // controller-runtime's defaults
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstDelay, longestDelay)
	return &queue{
		TypedInterface:   workqueue.NewTyped[reconcile.Request](),
		TypedRateLimiter: backoff,
		request:          request,
		clock:            c,
	}
}

func (q *queue) Add(request reconcile.Request) {
	if request == q.request {
		q.TypedInterface.Add(request)
	}
}

// AddRateLimited also gives the timer back, as the queue of older controller-runtime versions
// would have kept it. A retry comes in either queue, so the difference hides no fault.
func (q *queue) AddRateLimited(request reconcile.Request) {
	q.AddAfter(request, q.When(request))
	q.mu.Lock()
	left := q.used.Sub(q.clock.Now())
	q.mu.Unlock()
	if left > 0 {
		q.AddAfter(request, left)
	}
}

// AddAfter keeps the earlier of two timers.
func (q *queue) AddAfter(request reconcile.Request, wait time.Duration) {
	if request != q.request || wait <= 0 {
		q.Add(request)
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if due := q.clock.Now().Add(wait); q.due.IsZero() || due.Before(q.due) {
		q.due = due
	}
}

// schedule does with a pass's outcome what controller-runtime does. A RequeueAfter is stretched to shortest.
func (q *queue) schedule(result reconcile.Result, err error, shortest time.Duration) {
	switch {
	case isTerminal(err):
	case err != nil:
		q.AddRateLimited(q.request)
	case result.RequeueAfter > 0:
		q.Forget(q.request)
		q.AddAfter(q.request, max(result.RequeueAfter, shortest))
	case result.Requeue:
		q.AddRateLimited(q.request)
	default:
		q.Forget(q.request)
	}
}

// take removes the request, which must be waiting, and its timer.
func (q *queue) take() {
	request, _ := q.Get()
	q.Done(request)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.due, q.used = time.Time{}, q.due
}

// dueBy returns the time of the timer, if that is not after end.
func (q *queue) dueBy(end time.Time) (time.Time, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.due, !q.due.IsZero() && !q.due.After(end)
}

// wait returns how long the timer has to run, or zero if there is none.
func (q *queue) wait() time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	return max(q.due.Sub(q.clock.Now()), 0)
}
