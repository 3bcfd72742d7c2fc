// Package simulation lets a test harness learn, through the context that it passes to Reconcile,
// which clock the code under test reads.
package simulation

import (
	"context"

	"k8s.io/utils/clock"
)

type listenerKey struct{}

// WithListener returns a context that passes each clock given to NoteClock on to listen.
func WithListener(ctx context.Context, listen func(clock.PassiveClock)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listen)
}

// NoteClock tells the harness behind ctx that timers run on c. A nil c stands for the wall clock.
// Outside a simulation it does nothing.
func NoteClock(ctx context.Context, c clock.PassiveClock) {
	if listen, ok := ctx.Value(listenerKey{}).(func(clock.PassiveClock)); ok {
		listen(c)
	}
}
