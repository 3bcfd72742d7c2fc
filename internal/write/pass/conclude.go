package pass

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/diagnose/errtree"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/reasons"
)

// conclusion is what the end of a pass adds to its Log.
type conclusion struct {
	observed   []metav1.Condition
	signatures map[string]grammar.Signature
	// retry means that a step failed or could not observe, and that trying again may help, though not within pause.
	retry bool
	pause time.Duration
	// lostRace means that a step met a 409 which does not show yet.
	lostRace bool
	// isPending means that the pass has an error which does not show yet.
	isPending bool
	// wait is when the same ending would next conclude otherwise, or zero.
	wait          time.Duration
	reportRemoved bool
	memory        Memory
}

// conclude returns what the end of the pass shows. It leaves the Log as it is.
func (l *Log) conclude(e *Ending, m Memory) conclusion {
	if errtree.IsNil(e.Err) {
		e.Err = nil
	}
	if m.generation != e.Generation {
		m.generation, m.retries, m.reported = e.Generation, 0, false
	}
	c := conclusion{memory: m}
	// A pass that a conflict or a pause has cut short does not show that all is well.
	complete := !slices.ContainsFunc(l.steps, step.lostRace) && !l.isPaused(e)

	ended := Log{Vocabulary: l.Vocabulary, Observed: slices.Clip(l.Observed), steps: l.steps, setEarlier: l.setEarlier}
	if e.ErrorsTo != nil {
		ended.steps = slices.Clone(l.steps)
		ended.observeError(e, complete, &c)
	}
	if e.Unmanaged && e.Err == nil {
		ended.observeUnmanaged(e)
	} else if !e.Unmanaged {
		ended.observeManagedAgain(e)
	}
	c.observed = slices.Clip(ended.Observed[len(l.Observed):])
	if e.Report != nil {
		l.reportError(e, complete, &c)
	}

	if ended.hasConflict() {
		c.memory.conflictSince = startedBy(m.conflictSince, e.Now)
		lasting := ended.lastingConflicts(e, c.memory)
		c.observed, c.retry = append(c.observed, lasting...), true
		c.lostRace = len(lasting) == 0 && slices.ContainsFunc(ended.steps, step.lostRace)
	} else {
		c.memory.conflictSince = time.Time{}
	}
	for _, s := range ended.steps {
		c.retry = c.retry || s.needsRetry()
		if s.class != reasons.Terminal {
			c.pause = max(c.pause, pauseIn(s.err, 0))
		}
	}
	return c
}

func (c *conclusion) sign(t conditions.Type, s grammar.Signature) {
	if c.signatures == nil {
		c.signatures = map[string]grammar.Signature{}
	}
	c.signatures[t.String()] = s
}

func (l *Log) isPaused(e *Ending) bool {
	if e.Policy.PausedBy == engine.None {
		return false
	}
	c, _ := last(e.Policy.Nodes[e.Policy.PausedBy].Type, e.Current, l.Observed)
	return c.Status == metav1.ConditionTrue
}

const notManaged = "not checked, because the operator is not managed"

// observeUnmanaged ends the trouble of the leaves that the pass has skipped, since no later pass will look at them.
func (l *Log) observeUnmanaged(e *Ending) {
	isUnhealthy := func(node int) bool { return !conditions.IsHealthy(e.Stored, e.Policy.Nodes[node].Type) }
	for _, leaf := range e.Policy.Nodes[:e.Policy.Leaves] {
		_, isObserved := last(leaf.Type, l.Observed)
		isObserved = isObserved || slices.Contains(e.CheckedElsewhere, leaf.Name)
		stored, isStored := last(leaf.Type, e.Stored)
		isNeedless := !isStored && (leaf.Optional || !slices.ContainsFunc(leaf.Readers, isUnhealthy))
		if isObserved || stored.Status == leaf.Type.HealthyStatus() || isNeedless {
			continue
		}
		l.Step(leaf.Type, reasons.AsExpected.Errorf(notManaged))
	}
}

// observeManagedAgain takes that back for the leaves that a managed pass has not reached. They were never seen healthy.
func (l *Log) observeManagedAgain(e *Ending) {
	for _, stored := range e.Stored {
		if stored.Message != notManaged || e.Policy.Declared(stored.Type) == nil {
			continue
		}
		t := conditions.Positive(stored.Type)
		if _, isObserved := last(t, l.Observed); !isObserved {
			l.Observed = append(l.Observed, t.Unknown(reasons.NotYetObserved, "not observed yet"))
		}
	}
}
