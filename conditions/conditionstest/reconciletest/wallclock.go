package reconciletest

import (
	"reflect"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/merge"
)

const (
	mergerOnWallClock = "the reconciler's Merger is not on the simulated clock, " +
		"so its grace periods and deadlines never end"
	timerOnWallClock = "the reconciler's RequeueAfter counts down by the wall clock, so what it waits for never comes"
	useTheClock      = "Give the clock that Setup.New receives to merge.Policy.Clock, " +
		"and to anything else that measures a wait."
)

// wallClockDetector finds timers that the simulated clock does not move.
// Stamping a wall-clock time is harmless, and is not found.
type wallClockDetector struct {
	problem atomic.Value // a string

	last       requeue
	countdowns int
}

// found returns the problem, or "".
func (d *wallClockDetector) found() string {
	problem, _ := d.problem.Load().(string)
	return problem
}

// listener hears from each Publisher which clock its Merger reads.
func (d *wallClockDetector) listener(simulated clock.PassiveClock) func(clock.PassiveClock) {
	return func(c clock.PassiveClock) {
		if !c.Now().Equal(simulated.Now()) {
			d.problem.Store(mergerOnWallClock)
		}
	}
}

// inspect looks among the reconciler's exported fields for a Merger, since Merger.Apply takes no context
// to report through. Any other Merger shows by its timers, in noteRequeue.
func (d *wallClockDetector) inspect(r reconcile.Reconciler, simulated clock.PassiveClock) {
	eachPart(r, func(v reflect.Value) {
		if v.Type() == reflect.TypeFor[merge.Merger]() && v.CanAddr() && v.CanInterface() && !v.IsZero() {
			d.listener(simulated)(v.Addr().Interface().(*merge.Merger).Policy().Clock)
		}
	})
}

// requeue is the wait that a pass asked for, with its simulated time and the real times at which it began and ended.
type requeue struct {
	wait             time.Duration
	at, began, ended time.Time
}

// noteRequeue finds a wait that has been served in full and is asked for again, shorter by just the real time
// that has passed. It takes three in a row, because a random jitter can look like one.
func (d *wallClockDetector) noteRequeue(next requeue) {
	last := d.last
	d.last = next
	if next.at.Equal(last.at) {
		return
	}
	shrunk := last.wait - next.wait
	served := next.wait > 0 && next.at.Sub(last.at) >= last.wait
	if !served || shrunk <= 0 || shrunk < next.began.Sub(last.ended) || shrunk > next.ended.Sub(last.began) {
		d.countdowns = 0
		return
	}
	d.countdowns++
	if d.countdowns == 3 {
		d.problem.CompareAndSwap(nil, timerOnWallClock)
	}
}
