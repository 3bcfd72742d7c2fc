package pass

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/reasons"
)

const (
	// A report that its controller has not signed for expireAfter is left over. One that still fails renews it in time.
	expireAfter = 24 * time.Hour
	renewAfter  = 23 * time.Hour
	// retryRefusedAfter is when a schema that had no room for the report is tried again.
	retryRefusedAfter = time.Hour
)

// storedReport is the stored condition that shows a lasting error. It is False while the error is only pending.
type storedReport struct {
	grammar.Signature
	exists, isRaised, isOwn bool
	// expiresIn is how long another controller's report still stands.
	expiresIn time.Duration
}

func (e *Ending) reportIn(list []metav1.Condition) (r storedReport) {
	c, found := last(e.Report, list)
	if !found {
		return storedReport{isOwn: true}
	}
	_, r.Signature = grammar.CutSignature(c.Message)
	r.isRaised = c.Status == metav1.ConditionTrue
	r.exists = r.isRaised || r.Controller != ""
	r.isOwn = r.Controller == "" || e.HasName(r.Controller)
	isForOlderSpec := c.ObservedGeneration != 0 && c.ObservedGeneration < e.Generation
	if !r.isOwn && !isForOlderSpec {
		r.expiresIn = max(r.At.Add(expireAfter).Sub(e.Now), 0)
	}
	return r
}

func (e *Ending) hasReport(list []metav1.Condition) bool {
	return e.Report != nil && slices.ContainsFunc(list, func(c metav1.Condition) bool {
		return c.Type == e.Report.String()
	})
}

// reportError adds the observation that shows a lasting error, or that takes the report away.
func (l *Log) reportError(e *Ending, complete bool, c *conclusion) {
	m, stored := &c.memory, e.reportIn(e.Stored)
	switch {
	case e.Err == nil:
		m.failingSince, m.silentUntil = time.Time{}, time.Time{}
	case stored.exists && stored.isOwn && !stored.isRaised:
		m.failingSince = startedBy(stored.At, e.Now)
	case m.reported && !stored.isRaised && !e.Stale:
		// Another controller has the same name. Writing the report again at once would start a fight.
		m.silentUntil, c.reportRemoved = e.Now.Add(Patience), true
		fallthrough
	default:
		m.failingSince = startedBy(m.failingSince, e.Now)
	}
	if e.Err == nil && !stored.exists && !e.KeepReport || e.LeaveErrors && stored.Controller == "" {
		return
	}
	if _, isSet := last(e.Report, l.setEarlier, e.ByHelper, l.Observed); isSet {
		return
	}
	c.wait = stored.expiresIn

	err := unreportedErrors(e.Err, 0, func(err error) bool { return l.isReported(err, e) })
	report, class := grade.FromError(grade.Negative, err, l.Vocabulary)
	report.Type = e.Report.String()
	if class == reasons.Healthy || e.ErrorsTo != nil || e.LeaveErrors || e.Now.Before(m.noRoomUntil) {
		if !e.KeepReport {
			report.Status = valid.Absent
		}
		if stored.expiresIn == 0 && (complete || e.Err != nil) && (stored.exists || e.KeepReport) {
			c.observed = append(c.observed, report)
			c.sign(e.Report, grammar.Signature{})
		}
		return
	}

	due := m.failingSince.Add(Patience)
	if e.Terminal || e.Urgent || stored.isRaised && stored.isOwn {
		due = e.Now
	}
	left := when.Later(due, m.silentUntil).Sub(e.Now)
	c.isPending = left > 0
	signature := grammar.Signature{Controller: e.Name, At: e.Now}
	switch {
	case stored.isRaised && stored.expiresIn > 0: // There is room for one report.
		return
	case left <= 0:
		report = asLasting(report)
		report.Status = metav1.ConditionTrue
		if stored.isRaised && stored.isOwn && e.Now.Sub(stored.At) < renewAfter {
			signature = stored.Signature
		}
	case !stored.exists && m.silentUntil.IsZero() && (e.mayHaveRestarted() || e.KeepReport):
		// Otherwise a process that never lives for a minute would never show its error.
		report = metav1.Condition{
			Type: report.Type, Status: metav1.ConditionFalse,
			Reason: string(reasons.AsExpected), Message: grammar.InGrace(report.Message),
		}
		c.wait = left
	default:
		c.wait = left
		return
	}
	c.observed = append(c.observed, report)
	c.sign(e.Report, signature)
}

// mayHaveRestarted reports whether the process has only just started, and an earlier one may have
// failed on this object.
func (e *Ending) mayHaveRestarted() bool {
	isOlder := func(c metav1.Condition) bool { return c.LastTransitionTime.Unix() < e.Started.Unix() }
	wasThere := !e.Created.IsZero() && e.Started.Sub(e.Created) >= Patience || slices.ContainsFunc(e.Stored, isOlder)
	return wasThere && e.Now.Sub(e.Started) < Patience
}

// isReported reports whether a step has met err, or an unhealthy condition has its text.
// Where conditions speak for the whole object, that condition must show in them.
func (l *Log) isReported(err error, e *Ending) bool {
	if l.hasStep(err, func(string) bool { return true }) {
		return true
	}
	said := messages.OfError(err)
	masked := e.Policy.Patterns.Message(said)
	all, types := slices.Concat(e.Current, l.Observed), l.types(e.Policy.Policy)
	return masked != "" && slices.ContainsFunc(all, func(c metav1.Condition) bool {
		c, _ = last(conditions.Positive(c.Type), all)
		own := e.Policy.Declared(c.Type)
		repeatsReport := c.Type == e.Report.String() || own != nil && own.Role == engine.Rollup
		shows := plan.IsUnhealthy(e.Policy.TypeNamed(c.Type, types), c.Status) && e.Policy.Shows(c.Type)
		return shows && !repeatsReport && (strings.Contains(c.Message, said) || strings.Contains(c.Message, masked))
	})
}
