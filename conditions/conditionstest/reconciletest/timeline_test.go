package reconciletest_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
)

func TestTimelineRecordsWritesEditsAndRestarts(t *testing.T) {
	t.Parallel()
	s := handWritten(nil)
	s.OtherControllers = markAvailable
	tl := reconciletest.NewTimeline(t, s)
	tl.Advance(time.Minute)
	tl.Note("A user scales up.")
	tl.Edit(func(ctx context.Context, c client.Client) error {
		shop := tl.Object().(*Shop)
		shop.Spec.Replicas = 2
		return c.Update(ctx, shop)
	})
	tl.Restart(time.Minute)
	tl.Reconcile()

	want := `# condkit timeline v1
0s        start
    metadata.generation: 1
0s        observe: write
    Ready: absent -> False (NotReady) gen 1
      | no pod is available
    status.observedGeneration: 1
0s        edit
0s        observe: write
    Ready: False -> True (Deployed) gen 1

# A user scales up.
1m        edit
    metadata.generation: 2
1m        observe: write
    Ready: True (Deployed) gen 2
    status.observedGeneration: 2
2m        restart: no write
2m        observe: no write
`
	assert.Equal(t, want, tl.String())
	path := filepath.Join(t.TempDir(), "shop.timeline")
	require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
	assert.True(t, tl.Golden(path, conditionstest.GoldenOptions{}))
}

// scripted notes when it is run, and answers as it is told.
type scripted struct {
	clock  clock.PassiveClock
	start  time.Time
	passes *[]time.Duration
	queue  workqueue.TypedRateLimitingInterface[reconcile.Request]
	answer func(*scripted, reconcile.Request) (reconcile.Result, error)
}

func (s *scripted) Reconcile(_ context.Context, req reconcile.Request) (reconcile.Result, error) {
	*s.passes = append(*s.passes, s.clock.Since(s.start))
	return s.answer(s, req)
}

func (s *scripted) Source() source.Source {
	return source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		s.queue = q
		return nil
	})
}

func script(
	t *testing.T,
	answer func(*scripted, reconcile.Request) (reconcile.Result, error),
) (*reconciletest.Timeline, *[]time.Duration) {
	passes := new([]time.Duration)
	return reconciletest.NewTimeline(t, setupOf(func(_ client.Client, c clock.PassiveClock) reconcile.Reconciler {
		return &scripted{clock: c, start: time0.Time, passes: passes, answer: answer}
	})), passes
}

func TestErrorsBackOffAndARestartForgets(t *testing.T) {
	t.Parallel()
	const ms = time.Millisecond
	broken := errors.New("broken")
	tl, passes := script(t, func(*scripted, reconcile.Request) (reconcile.Result, error) {
		return reconcile.Result{RequeueAfter: ms}, broken
	})
	tl.Advance(50 * ms)
	tl.Restart(50 * ms)
	tl.Advance(10 * ms)
	assert.Equal(t, []time.Duration{0, 5 * ms, 15 * ms, 35 * ms, 100 * ms, 105 * ms}, *passes)
	assert.Equal(t, broken, tl.Err())

	tl.Advance(2 * time.Hour)
	last := (*passes)[len(*passes)-2:]
	assert.Equal(t, 1000*time.Second, last[1]-last[0])
}

func TestSourceTimersFireAndTheEarliestWins(t *testing.T) {
	t.Parallel()
	tl, passes := script(t, func(s *scripted, req reconcile.Request) (reconcile.Result, error) {
		s.queue.AddAfter(req, time.Minute)
		s.queue.AddAfter(req, time.Hour)
		s.queue.AddAfter(reconcile.Request{}, time.Second)
		return reconcile.Result{}, reconcile.TerminalError(errors.New("no retry"))
	})
	tl.Advance(2 * time.Minute)
	assert.Equal(t, []time.Duration{0, time.Minute, 2 * time.Minute}, *passes)
	assert.Contains(t, tl.String(), "2m        requeue x2: no write, requeue in 1m\n")
}

func TestAnEarlyPassUsesTheTimerUp(t *testing.T) {
	t.Parallel()
	tl := reconciletest.NewTimeline(t, stepped(func(s *step) error {
		if s.shop.Status.Phase == "" {
			s.shop.Status.Phase, s.result.RequeueAfter = "Creating", 30*time.Second
		}
		return s.save()
	}))
	tl.Advance(time.Hour)
	assert.Regexp(t, `(?s)observe: write, requeue in 30s\n.*\n0s +observe: no write\n$`, tl.String())
}

func TestAnEarlyPassThatFailsDoesNotPutOffTheRetry(t *testing.T) {
	t.Parallel()
	const ms = time.Millisecond
	tl, passes := script(t, func(*scripted, reconcile.Request) (reconcile.Result, error) {
		return reconcile.Result{}, errors.New("broken")
	})
	tl.Advance(ms)
	tl.Reconcile()
	tl.Advance(30 * ms)
	assert.Equal(t, []time.Duration{0, ms, 5 * ms, 25 * ms}, *passes)
}

func TestFaultFromTheStart(t *testing.T) {
	t.Parallel()
	tl := reconciletest.NewTimeline(t, handWritten(nil))
	refused := errors.New("connection refused")
	tl.Fail(func(r reconciletest.Request) error {
		if r.Verb == "create" {
			return refused
		}
		return nil
	})
	tl.Reconcile()
	assert.ErrorIs(t, tl.Err(), refused)
	conditionstest.HasCondition(t, tl.Object(), conditions.Ready, isFalse, "DeployError")

	tl.Fail(nil)
	tl.Advance(time.Second)
	assert.NoError(t, tl.Err())
	conditionstest.HasCondition(t, tl.Object(), conditions.Ready, isFalse, "NotReady")
}

func TestTimelineFailsOnceAndStops(t *testing.T) {
	t.Parallel()
	for want, tc := range map[string]struct {
		bug  plant
		step func(*reconciletest.Timeline)
	}{
		"+  passes: 100":         {func(o *outcome) { o.shop.Status.Passes++ }, (*reconciletest.Timeline).Reconcile},
		"panic: no Secret":       {func(*outcome) { panic("no Secret") }, (*reconciletest.Timeline).Reconcile},
		"time only goes forward": {nil, func(tl *reconciletest.Timeline) { tl.Advance(-time.Second) }},
		"Edit needs a function":  {nil, func(tl *reconciletest.Timeline) { tl.Edit(nil) }},
		`the edit at 0s: secrets "web" already exists`: {nil, func(tl *reconciletest.Timeline) {
			tl.Edit(func(ctx context.Context, c client.Client) error {
				return c.Create(ctx, &corev1.Secret{ObjectMeta: web})
			})
		}},
	} {
		spied := &spy{}
		tl := reconciletest.NewTimeline(spied, handWritten(tc.bug))
		tc.step(tl)
		tl.Advance(time.Hour)
		assert.Equal(t, time0.Time, tl.Now())
		assert.False(t, tl.Golden(filepath.Join(t.TempDir(), "never"), conditionstest.GoldenOptions{}))
		if assert.Len(t, spied.failures, 1, want) {
			assert.Contains(t, spied.failures[0], want)
		}
	}
}
