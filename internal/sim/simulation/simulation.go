// Package simulation lets a test harness, through the context that it passes to Reconcile,
// lend its clock to the code under test, and learn which clock that reads.
package simulation

import (
	"context"

	"k8s.io/utils/clock"
)

type key struct{}

type harness struct {
	clock  clock.PassiveClock
	listen func(clock.PassiveClock)
}

// With returns a context for a simulation on c. listen hears of each clock that the code under test has of its own.
func With(ctx context.Context, c clock.PassiveClock, listen func(clock.PassiveClock)) context.Context {
	return context.WithValue(ctx, key{}, harness{c, listen})
}

// Clock returns the clock to read: own if that is not nil, else the simulation's, and outside a
// simulation the real one.
func Clock(ctx context.Context, own clock.PassiveClock) clock.PassiveClock {
	h, simulated := ctx.Value(key{}).(harness)
	switch {
	case own == nil && simulated:
		return h.clock
	case own == nil:
		return clock.RealClock{}
	case simulated:
		h.listen(own)
	}
	return own
}
