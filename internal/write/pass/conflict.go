package pass

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/reasons"
)

func isConflict(c metav1.Condition) bool { return c.Reason == string(reasons.Conflict) }

func (l *Log) hasConflict() bool {
	return slices.ContainsFunc(l.steps, step.lostRace) || slices.ContainsFunc(l.Observed, isConflict)
}

// lastingConflicts returns the pass's conflicts as failures, once they have lasted.
func (l *Log) lastingConflicts(e *Ending, m Memory) (lasting []metav1.Condition) {
	const reason = string(reasons.LastingConflict)
	lasted := !m.conflictSince.IsZero() && e.Now.Sub(m.conflictSince) >= Patience
	add := func(c metav1.Condition) {
		// What is stored outlives a restart. A leaf's UnhealthyReason moves the reason into the message.
		was, _ := last(conditions.Positive(c.Type), e.Stored)
		if lasted || was.Reason == reason || strings.HasPrefix(was.Message, reason+": ") {
			lasting = append(lasting, asLasting(c))
		}
	}
	for _, c := range l.Observed {
		if !isConflict(c) {
			continue
		}
		if latest, _ := last(conditions.Positive(c.Type), l.Observed); latest == c {
			add(c)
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

// endOutOfDate ends a pass whose changes were not stored.
// Once that has gone on for a minute, it stores the error alone.
func endOutOfDate(e Ending, m Memory, write Writer) (after time.Duration, _ Memory, err error) {
	after = pauseBefore(m.outOfDate)
	m.outOfDate++
	m.outOfDateSince = startedBy(m.outOfDateSince, e.Now)
	if left := m.outOfDateSince.Add(Patience).Sub(e.Now); left > 0 {
		return min(after, left), m, nil
	}
	m.failingSince = m.outOfDateSince
	e.Current, e.ByHelper = e.Stored, nil
	c := (&Log{Vocabulary: e.Policy.Vocabulary}).conclude(&e, m)
	w := amend(e, c, Written{}, write)
	return when.Sooner(after, w.RequeueAfter), c.memory, w.Err
}
