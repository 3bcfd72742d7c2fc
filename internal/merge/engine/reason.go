package engine

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// OwnReasons are the reasons that an operator has fixed for a condition. A merge works with
// the cause's own reason throughout, so it decodes what it reads and encodes what it stores.
type OwnReasons struct{ Healthy, Unhealthy reasons.Reason }

// encode returns c as it is stored.
func (o OwnReasons) encode(c metav1.Condition, p grade.Polarity) metav1.Condition {
	switch healthy := c.Status == p.Status(true); {
	case healthy && o.Healthy != "" && c.Reason == string(reasons.AsExpected):
		c.Reason = string(o.Healthy)
	case healthy, o.Unhealthy == "":
	case c.Reason == string(o.Unhealthy) && o.decode(c, p) == c:
		// The reason is the cause's already, and the message cannot be mistaken for naming another.
	case c.Message == "":
		c.Reason, c.Message = string(o.Unhealthy), c.Reason
	default:
		c.Reason, c.Message = string(o.Unhealthy), text.Cut(valid.Reason(c.Reason)+": "+c.Message, text.MaxMessage)
	}
	return c
}

// decode returns a stored condition with the reason that leads its message, if it has one.
func (o OwnReasons) decode(c metav1.Condition, p grade.Polarity) metav1.Condition {
	if o.Unhealthy == "" || c.Reason != string(o.Unhealthy) || c.Status == p.Status(true) {
		return c
	}
	if cause, message, _ := strings.Cut(c.Message, ": "); text.ValidReason(cause) {
		c.Reason, c.Message = cause, message
	}
	return c
}

// reasonOf returns the reason that an unhealthy c, which may be absent, gives a roll-up.
func reasonOf(c *metav1.Condition) string {
	switch {
	case isAbsent(c):
		return string(reasons.NotYetObserved)
	case c.Reason == string(reasons.AsExpected):
		return string(reasons.Unspecified)
	default:
		return valid.Reason(c.Reason)
	}
}

// reasonFrom returns the reason that roll-up n takes from an input, whose cause has the given reason.
func (n *Node) reasonFrom(source *Node, cause string) string {
	if source.Reasons.Unhealthy != "" && n.Reasons.Unhealthy == "" {
		return string(source.Reasons.Unhealthy)
	}
	return cause
}

// causeOf returns the reason that decides c's class. A roll-up may have taken
// an input's UnhealthyReason, and then has the cause's own in its first line.
func causeOf(p *Policy, n *Node, c metav1.Condition) string {
	if n.Role != Rollup {
		return c.Reason
	}
	causes := grammar.Parse(c.Message, n.isInput).Causes
	if len(causes) == 0 {
		return c.Reason
	}
	source := &p.Nodes[p.Index[causes[0].Name]]
	return causeOf(p, source, source.Reasons.decode(unknown(reasons.Reason(c.Reason), causes[0].Text), source.Polarity))
}

// IsFailure reports whether a stored condition of type t shows a failure, and not health, activity or a wait.
func (p *Policy) IsFailure(t conditions.Type, c metav1.Condition) bool {
	n := cmp.Or(p.Declared(c.Type), &Node{Polarity: PolarityOf(t)})
	c = n.Reasons.decode(c, n.Polarity)
	switch g := gradeOf(p, n, &c); {
	case g == grade.Healthy, n.Polarity == grade.Neutral:
		return false
	case g == grade.Unknown: // Many reconcilers start with Unknown and a reason of their own.
		meaning, isKnown := p.Vocabulary.Lookup(reasons.Reason(causeOf(p, n, c)))
		return isKnown && meaning.Class != reasons.Waiting && !isUnchecked(&c)
	default: // A negative roll-up has the reason of a wait once that is past its deadline.
		return g.IsFailing() || n.Role == Rollup && n.Polarity == grade.Negative
	}
}
