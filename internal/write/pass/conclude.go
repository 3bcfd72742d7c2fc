package pass

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/diagnose/errtree"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/reasons"
)

const (
	// ComeBack is how soon a pass that met stale facts is repeated. A cache has caught up by then.
	ComeBack = time.Second
	// patience is how long conflicts, or errors that no condition takes, must last before they count.
	patience = time.Minute
)

// Ending is how a pass has ended.
type Ending struct {
	Now        time.Time
	Generation int64
	// Err is the pass's error. If it is terminal or a panic, waiting would show nothing more.
	Err                error
	Terminal, Panicked bool
	// Seen and Rest are as in a plan.Intent.
	Seen plan.Object
	Rest plan.Rest
	// Stored are the conditions that the pass began with, Current those that it has left in the object,
	// and ByHelper those that helpers have changed.
	Stored, Current, ByHelper []metav1.Condition

	Policy plan.Policy
	// ErrorsTo takes Err, if it is not nil.
	ErrorsTo conditions.Type
	// Failing says how ReconcileFailing is kept.
	Failing Failing
}

// Conclusion is what the end of a pass adds to its Log.
type Conclusion struct {
	Observed []metav1.Condition
	// Retry means that a step failed or could not observe, and that trying again may help.
	Retry bool
	// LostRace means that a step met a 409 which does not show yet.
	LostRace bool
	// Wait is when the same ending would next conclude otherwise, or zero.
	Wait   time.Duration
	Memory Memory
}

// conclude returns what the end of the pass shows. It leaves the Log as it is.
func (l *Log) conclude(e Ending, m Memory) Conclusion {
	e.ByHelper = slices.Concat(l.byHelper, e.ByHelper)
	ended := Log{Vocabulary: l.Vocabulary, Observed: slices.Clip(l.Observed), steps: l.steps}
	if errtree.IsNil(e.Err) {
		e.Err = nil
	}
	// A pass that a conflict or a pause has cut short does not show that all is well.
	complete := !slices.ContainsFunc(l.steps, step.lostRace) && !l.isPaused(e)
	if e.ErrorsTo != nil {
		ended.steps = slices.Clone(l.steps)
		m.Authors = ended.observeError(e, complete, m.Authors)
	}
	c := Conclusion{Memory: m}
	report := l.reportFailing(e, complete, &c)
	c.Observed = slices.Concat(ended.Observed[len(l.Observed):], report)

	if !ended.hasConflict() {
		c.Memory.conflictSince = time.Time{}
	} else {
		c.Memory.conflictSince = startedBy(m.conflictSince, e.Now)
		lasting := ended.lastingConflicts(e.Stored, e.Now, c.Memory)
		c.Observed, c.Retry = append(c.Observed, lasting...), true
		c.LostRace = len(lasting) == 0 && slices.ContainsFunc(ended.steps, step.lostRace)
	}
	c.Retry = c.Retry || slices.ContainsFunc(ended.steps, func(s step) bool {
		return s.class == reasons.Unobserved || s.class.Severity() == reasons.Failing.Severity()
	})
	return c
}

// startedBy returns since, or now if nothing has started or the clock has stepped back.
func startedBy(since, now time.Time) time.Time {
	if since.IsZero() || since.After(now) {
		return now
	}
	return since
}

func (l *Log) isPaused(e Ending) bool {
	if e.Policy.PausedBy == engine.None {
		return false
	}
	c, _ := last(e.Policy.Nodes[e.Policy.PausedBy].Type, e.Current, l.Observed)
	return c.Status == metav1.ConditionTrue
}

func isConflict(c metav1.Condition) bool { return c.Reason == string(reasons.Conflict) }

func (l *Log) hasConflict() bool {
	return slices.ContainsFunc(l.steps, step.lostRace) || slices.ContainsFunc(l.Observed, isConflict)
}

// lastingConflicts returns the pass's conflicts as failures, once they have lasted.
func (l *Log) lastingConflicts(stored []metav1.Condition, now time.Time, m Memory) (lasting []metav1.Condition) {
	lasted := !m.conflictSince.IsZero() && now.Sub(m.conflictSince) >= patience
	add := func(c metav1.Condition) {
		// What is stored outlives a restart. A leaf's UnhealthyReason moves the reason into the message.
		was, _ := conditions.Find(stored, conditions.Positive(c.Type))
		if lasted || was.Reason == string(reasons.LastingConflict) || strings.HasPrefix(was.Message, string(reasons.LastingConflict)+": ") {
			lasting = append(lasting, asLasting(c))
		}
	}
	for _, c := range l.Observed {
		if isConflict(c) {
			if latest, _ := last(conditions.Positive(c.Type), l.Observed); latest == c {
				add(c)
			}
		}
	}
	for _, s := range l.steps {
		if s.lostRace() {
			add(s.condition)
		}
	}
	return lasting
}

func asLasting(c metav1.Condition) metav1.Condition {
	if isConflict(c) {
		c.Reason = string(reasons.LastingConflict)
	}
	return c
}
