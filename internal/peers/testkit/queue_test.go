package testkit_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
)

// Each story gives the RequeueAfter of the first passes. An event comes ten seconds after the start.
func TestTimersFireAsInThePriorityQueue(t *testing.T) {
	const event, end = 10 * time.Second, time.Hour
	for _, waits := range [][]time.Duration{{time.Minute}, {time.Minute, 5 * time.Minute}, {time.Minute, time.Second}, {time.Second, time.Minute, time.Minute}} {
		next := func(passes *[]time.Duration, at time.Duration) time.Duration {
			if *passes = append(*passes, at); len(*passes) > len(waits) {
				return 0
			}
			return waits[len(*passes)-1]
		}
		var want, got []time.Duration
		synctest.Test(t, func(*testing.T) { // its sleeps are on a fake clock
			queue, start, done := priorityqueue.New[int](""), time.Now(), make(chan struct{})
			go func() {
				defer close(done)
				for item, stopped := queue.Get(); !stopped; item, stopped = queue.Get() {
					if wait := next(&want, time.Since(start)); wait > 0 {
						queue.AddAfter(item, wait)
					}
					queue.Done(item)
				}
			}()
			queue.Add(1)
			time.Sleep(event)
			queue.Add(1)
			time.Sleep(end)
			queue.ShutDown()
			<-done
		})

		tl := reconciletest.NewTimeline(t, reconciletest.Setup{
			Scheme: scheme.Scheme, Object: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "demo"}},
			New: func(_ client.Client, c clock.PassiveClock) reconcile.Reconciler {
				start := c.Now()
				return reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
					return reconcile.Result{RequeueAfter: next(&got, c.Since(start))}, nil
				})
			},
		})
		tl.Advance(event)
		tl.Reconcile()
		tl.Advance(end)
		require.NotEmpty(t, want)
		assert.Equal(t, want, got, "%v", waits)
	}
}
