package pass

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/object/access"
)

const (
	// ComeBack is how soon a pass that met stale facts is repeated. A cache has caught up by then.
	ComeBack = time.Second
	// Lifetime is how long to keep a Memory. It outlasts controller-runtime's longest back-off, of 17 minutes.
	Lifetime = time.Hour
	// Patience is how long conflicts, or errors that no condition takes, must last before they count.
	Patience  = time.Minute
	lastRetry = 5 * time.Minute
)

// Memory is what one pass over an object leaves to the next.
type Memory struct {
	// These are when steps began to meet conflicts, passes to be out of date, and passes to return errors.
	conflictSince, outOfDateSince, failingSince time.Time
	// retries and outOfDate count the passes in a row that needed a retry at this generation, and
	// that were out of date.
	retries, outOfDate int
	generation         int64
	// writeError is why the last pass's changes were not stored.
	// It counts as an error of the next, until that has tried.
	writeError error
	// reported means that the last pass has left this controller's report in the status, at this generation.
	reported bool
	// No report is written before silentUntil, since one was removed, nor before noRoomUntil, since one was refused.
	silentUntil, noRoomUntil time.Time
	// helperHasFailed stands in for the signature on ErrorsTo's condition, where that has no message.
	helperHasFailed bool
	// Delayed are the messages that the rate limit has held back.
	Delayed []engine.Delayed
}

// IsEmpty reports whether there is nothing to remember, as after a pass that went well.
func (m *Memory) IsEmpty() bool {
	return m.conflictSince.IsZero() && m.failingSince.IsZero() && m.retries+m.outOfDate+len(m.Delayed) == 0 &&
		m.writeError == nil && !m.helperHasFailed
}

func (m *Memory) noteStored(e *Ending, w Written) {
	m.Delayed = w.Delayed
	m.reported = false
	if e.Report != nil && e.Err != nil {
		stored := e.reportIn(w.Conditions)
		m.reported = stored.isRaised && stored.isOwn
	}
}

// AsLeft returns the change that makes stored conditions as the reconciler has left them, for the next pass to begin
// with. So a delayed message is sent again unless the pass sets another, and a summary of all
// conditions reads no pending error.
func (c *Controller) AsLeft(stored []metav1.Condition, delayed []engine.Delayed) (change access.Change) {
	for i := range stored {
		s := &stored[i]
		message := s.Message
		k := slices.IndexFunc(delayed, func(d engine.Delayed) bool { return d.Type == s.Type && d.Stored == s.Message })
		switch {
		case c.ErrorsTo != nil && s.Type == c.ErrorsTo.String():
			message = grammar.Unsigned(s.Message)
		case s.Type == string(conditions.ReconcileFailing) && !c.LeaveErrors && isPending(s):
			change.Drop = append(change.Drop, s.Type)
		case k >= 0:
			message = delayed[k].Wanted
		}
		if message != s.Message {
			asLeft := *s
			asLeft.Message = message
			change.Set = append(change.Set, asLeft)
		}
	}
	return change
}

func isPending(report *metav1.Condition) bool {
	return report.Status == metav1.ConditionFalse && grammar.Unsigned(report.Message) != report.Message
}

// nextRetry returns the pause before the next try, or zero if none is needed.
func (m *Memory) nextRetry(needed bool) time.Duration {
	if !needed {
		m.retries = 0
		return 0
	}
	m.retries++
	return pauseBefore(m.retries - 1)
}

// pauseBefore returns a pause that doubles with each earlier try.
func pauseBefore(tries int) time.Duration { return min(ComeBack<<min(tries, 10), lastRetry) }

// startedBy returns since, or now if nothing has started or the clock has stepped back.
func startedBy(since, now time.Time) time.Time {
	if since.IsZero() || since.After(now) {
		return now
	}
	return since
}
