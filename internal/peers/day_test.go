package peers

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/workqueue"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/sim/simulation"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

// BenchmarkDay counts the writes and reconciles in a day of one fault, whose
// message holds a token that is new on every try. Run it with -benchtime 1x.
func BenchmarkDay(b *testing.B) {
	for _, token := range []struct {
		name    string
		message func(*rand.Rand) string
	}{{"known", withRequestID}, {"unknown", withRandomWord}} {
		run := func(name string, eachTry time.Duration, start func(testing.TB, *queue, []fact) reconciler) {
			b.Run("token="+token.name+"/lib="+name, func(b *testing.B) {
				for b.Loop() {
					writes, reconciles := failForADay(b, eachTry, token.message, start)
					b.ReportMetric(float64(writes), "writes")
					b.ReportMetric(float64(reconciles), "reconciles")
				}
			})
		}
		run("condkit", 10*time.Second, steppingReconciler)
		// A peer would write ten times as often at this pace, which takes too long to simulate.
		run("condkit-1s", time.Second, steppingReconciler)
		run("condkit-no-policy", 10*time.Second, simulatedNoPolicyReconciler)
		for _, lib := range libraries[2:] {
			run(lib.name, 10*time.Second, func(tb testing.TB, _ *queue, facts []fact) reconciler {
				return lib.start(tb, newWidget("w"), facts)
			})
		}
	}
}

func withRequestID(r *rand.Rand) string {
	return fmt.Sprintf("creating the load balancer: status code: 503, request id: %08x-7a3e-4c1b-9d2f-%012x", r.Uint32(), r.Uint64()>>16)
}

// withRandomWord gives a token that no rule can tell from a word that matters.
func withRandomWord(r *rand.Rand) string {
	var word string
	for range 4 {
		word += pick(r, "b", "d", "k", "l", "m", "n", "r", "s", "t", "v") + pick(r, "a", "e", "i", "o", "u")
	}
	return "creating the load balancer: shard " + word + " is overloaded"
}

// failForADay runs a reconciler that always returns an error, as controller-runtime would:
// again at once if it wrote, since the watch sees that, and otherwise after the queue's backoff.
func failForADay(b *testing.B, eachTry time.Duration, message func(*rand.Rand) string, start func(testing.TB, *queue, []fact) reconciler) (writes, reconciles int) {
	q := &queue{clock: clocktesting.NewFakePassiveClock(longAgo.Time), due: longAgo.Time}
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](5*time.Millisecond, 1000*time.Second)
	facts, random := []fact{healthyFacts(1)[0].failing()}, rand.New(rand.NewPCG(1, 0))
	r := start(b, q, facts)
	var request reconcile.Request
	for end := longAgo.Add(24 * time.Hour); q.due.Before(end); reconciles++ {
		q.clock.SetTime(q.due.Add(eachTry))
		q.due, facts[0].message = time.Time{}, message(random)
		n, err := r.pass()
		require.NoError(b, err)
		require.False(b, r.ready())
		q.AddAfter(request, backoff.When(request))
		if writes += n; n > 0 {
			q.AddAfter(request, 0)
		}
	}
	require.Positive(b, writes, "the fault must show")
	return writes, reconciles
}

// queue is a work queue of one object on a fake clock. Of several requests it keeps the earliest.
type queue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]

	clock *clocktesting.FakePassiveClock
	due   time.Time
}

func (q *queue) AddAfter(_ reconcile.Request, after time.Duration) {
	if at := q.clock.Now().Add(after); q.due.IsZero() || at.Before(q.due) {
		q.due = at
	}
}

// steppingReconciler hands its error to a step and returns it. Its timers reach the queue through the Source.
func steppingReconciler(tb testing.TB, q *queue, facts []fact) reconciler {
	ctx, w, policy := tb.Context(), newWidget("w"), readyPolicy(facts)
	policy.Clock = q.clock
	c := newInMemory(w)
	status := publish.New[*Widget](c, newMerger(tb, policy), publish.Options{})
	require.NoError(tb, status.Source().Start(ctx, q))
	run := func(fault error) (result reconcile.Result, err error) {
		pass := status.Begin(w)
		defer pass.End(ctx, &result, &err)
		pass.Step(conditions.Positive(facts[0].name), fault)
		return result, fault
	}
	pass := func() (int, error) {
		fault := reasons.Reason(facts[0].reason).Errorf("%s", facts[0].message)
		if _, err := run(fault); err != fault { //nolint:errorlint // a failed write would be joined to the fault
			return 0, fmt.Errorf("the pass did not return just its fault: %w", err)
		}
		return c.takeWrites(), nil
	}
	return reconciler{pass: pass, ready: func() bool { return c.stored.ready() }}
}

// simulatedNoPolicyReconciler has only the two lines. Its Publisher has no Merger, and so takes the clock from the context.
func simulatedNoPolicyReconciler(tb testing.TB, q *queue, facts []fact) reconciler {
	ctx, w := simulation.With(tb.Context(), q.clock, nil), newWidget("w")
	c := newInMemory(w)
	status := publish.New[*Widget](c, nil, publish.Options{})
	require.NoError(tb, status.Source().Start(ctx, q))
	run := func() (result reconcile.Result, err error) {
		pass := status.Begin(w)
		defer pass.End(ctx, &result, &err)
		setByHand(w, facts)
		return result, nil
	}
	return reconciler{pass: func() (int, error) { _, err := run(); return c.takeWrites(), err }, ready: w.ready}
}
