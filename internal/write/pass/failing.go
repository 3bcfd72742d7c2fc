package pass

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// takeOverAfter is how long a controller leaves a report alone that was written while it waited to lead.
// It is the last leader's, which nobody else will remove, or that of another controller, which will write it again.
const takeOverAfter = 5 * time.Minute

// Failing says how a controller keeps the condition that shows a lasting error.
type Failing struct {
	// Type is that condition. Nil means that it is neither written nor removed.
	Type conditions.Type
	// Write says whether the object has room for it.
	Write bool
	// Shared means that other controllers use the same type. Created is when the controller was made, and FirstPass when it began to work.
	Shared             bool
	Created, FirstPass time.Time
}

// reportFailing returns the observation that shows a lasting error, or that takes the report away.
func (l *Log) reportFailing(e Ending, complete bool, c *Conclusion) []metav1.Condition {
	m, t := &c.Memory, e.Failing.Type
	if t == nil {
		return nil
	}
	if e.Err == nil {
		m.failingSince = time.Time{}
	} else {
		m.failingSince = startedBy(m.failingSince, e.Now)
	}
	stored, isStored := last(t, e.Stored)
	m.wroteFailing = m.wroteFailing && isStored
	if !isStored && e.Err == nil {
		return nil
	}
	if _, setByPass := last(t, e.ByHelper, l.Observed); setByPass {
		return nil
	}
	if isStored && !m.wroteFailing && e.Failing.Shared {
		var isOurs bool
		if isOurs, c.Wait = e.Failing.inherits(stored, e.Now); !isOurs {
			return nil
		}
	}

	s := stepOf(t, untold(e.Err, 0, func(err error) bool { return l.tells(err, e) }), l.Vocabulary)
	due := m.failingSince.Add(patience)
	switch {
	case s.class == reasons.Healthy || !e.Failing.Write:
		if !isStored || !complete && e.Err == nil {
			return nil
		}
		return []metav1.Condition{{Type: t.String(), Status: valid.Absent}}
	case e.Now.Before(due) && !e.Terminal && !e.Panicked && !isStored:
		c.Wait = due.Sub(e.Now)
		return nil
	}
	m.wroteFailing, s.condition.Status = true, metav1.ConditionTrue
	return []metav1.Condition{asLasting(s.condition)}
}

// inherits reports whether a stored report is left from an earlier run of this controller, or else how long until it may count so.
// Any other is that of a second controller of the same object, and changing it would start a fight.
func (f Failing) inherits(stored metav1.Condition, now time.Time) (bool, time.Duration) {
	since := stored.LastTransitionTime.Time
	switch {
	case stored.Status != metav1.ConditionTrue:
		return false, 0
	case since.Before(f.Created.Truncate(time.Second)), now.Sub(since) > longMemory:
		return true, 0
	case since.Before(f.FirstPass):
		wait := max(f.FirstPass.Add(takeOverAfter).Sub(now), 0)
		return wait == 0, wait
	default:
		return false, 0
	}
}

// tells reports whether a step has met err, or a condition of the pass has its text.
func (l *Log) tells(err error, e Ending) bool {
	if l.hasStep(err, func(string) bool { return true }) {
		return true
	}
	said := messages.OfError(err)
	masked := e.Policy.Patterns.Message(said)
	return masked != "" && slices.ContainsFunc(slices.Concat(e.Current, l.Observed), func(c metav1.Condition) bool {
		own := e.Policy.Declared(c.Type)
		repeatsReport := c.Type == e.Failing.Type.String() || own != nil && own.Role == engine.Rollup
		return !repeatsReport && (strings.Contains(c.Message, said) || strings.Contains(c.Message, masked))
	})
}

func (f Failing) isIn(list []metav1.Condition) bool {
	return f.Type != nil && slices.ContainsFunc(list, func(c metav1.Condition) bool { return c.Type == f.Type.String() })
}
