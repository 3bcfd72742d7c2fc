package ratelimit_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/internal/merge/ratelimit"
	"github.com/condkit/condkit/internal/object/grade"
)

// writer stores what the limits let through of one condition.
type writer struct {
	ratelimit.Limits
	now    time.Time
	stored state
	writes int
}

type state struct {
	metav1.Condition
	grade grade.Grade
}

var states = []state{
	{metav1.Condition{Status: "True", Reason: "Fine"}, grade.Healthy},
	{metav1.Condition{Status: "Unknown", Reason: "Blind"}, grade.Unknown},
	{metav1.Condition{Status: "False", Reason: "Starting"}, grade.Waiting},
	{metav1.Condition{Status: "False", Reason: "Scaling"}, grade.Waiting},
	{metav1.Condition{Status: "False", Reason: "Down"}, grade.Failing},
	{metav1.Condition{Status: "False", Reason: "Denied"}, grade.Failing},
	{metav1.Condition{Status: "False", Reason: "Invalid"}, grade.Terminal},
}

func drawState(t *rapid.T) state {
	s := rapid.SampledFrom(states).Draw(t, "state")
	s.Message = rapid.SampledFrom([]string{"one", "two", "three"}).Draw(t, "message")
	return s
}

func newWriter() *writer {
	return &writer{now: time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC), stored: states[0]}
}

// want runs a pass after a pause, and returns how long a change that was held has to wait.
func (w *writer) want(after time.Duration, s state) time.Duration {
	w.now = w.now.Add(after)
	w.Start(w.now)
	chosen := w.Choose("A", ratelimit.Update{Stored: w.stored.Condition, StoredGrade: w.stored.grade, Wanted: s.Condition, WantedGrade: s.grade})
	if chosen != w.stored.Condition {
		w.stored, w.writes = state{chosen, s.grade}, w.writes+1
	}
	wait, _ := w.Finish()
	return wait
}

func play(t *rapid.T, each func(w *writer, s state, wait time.Duration)) {
	w := newWriter()
	for range rapid.IntRange(1, 100).Draw(t, "passes") {
		s := drawState(t)
		each(w, s, w.want(rapid.SampledFrom([]time.Duration{time.Millisecond, time.Second, time.Minute}).Draw(t, "pause"), s))
	}
}

func TestNothingWorseIsHeldBackAndNothingIsMadeUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		last := states[0]
		play(t, func(w *writer, s state, _ time.Duration) {
			require.GreaterOrEqual(t, w.stored.grade, s.grade)
			require.Contains(t, []state{last, s}, w.stored)
			last = w.stored
		})
	})
}

func TestWhatIsHeldBackIsWrittenWhenItsWaitEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		play(t, func(w *writer, s state, wait time.Duration) {
			require.Equal(t, w.stored != s, wait > 0)
			require.LessOrEqual(t, wait, 10*time.Minute)
			if wait > 0 && rapid.IntRange(0, 9).Draw(t, "holds still") == 0 {
				w.want(wait, s)
				require.Equal(t, s, w.stored)
			}
		})
	})
}

func TestRareChangesAreNeverHeldBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWriter()
		for range 30 {
			require.Zero(t, w.want(10*time.Minute, drawState(t)))
		}
	})
}

func TestNoCycleMakesAHotLoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, cycle := newWriter(), rapid.SliceOfN(rapid.Custom(drawState), 2, 8).Draw(t, "cycle")
		for i := range 2000 {
			w.want(time.Millisecond, cycle[i%len(cycle)])
		}
		require.LessOrEqual(t, w.writes, 100)
	})
}
