package engine

import (
	"strings"
	"time"

	"github.com/condkit/condkit/internal/grade"
	"github.com/condkit/condkit/internal/text"
)

// A roll-up's message has a line for each cause. After a restart it is also the
// record of which inputs were failing, so this file both writes and reads it.
const (
	maxCauses    = 10
	maxCauseText = 1024

	inGrace         = "Pending, within the grace period: "
	recovering      = "Recovering from: "
	lastSeenFailing = " (last seen failing)"
	pastDeadline    = " (past its deadline; waiting since "
)

func recoveringFrom(message string) string {
	return recovering + strings.TrimPrefix(message, recovering)
}

func (x *merging) describe(n *Node, causes []int) string {
	lines := make([]string, min(len(causes), maxCauses))
	for k := range lines {
		lines[k] = x.describeCause(causes[k])
		if n.Polarity == grade.Negative && x.entries[causes[k]].state.LastFailure != "" {
			lines[k] += lastSeenFailing
		}
	}
	return strings.Join(text.AndMore(lines, len(causes), ""), "\n")
}

func (x *merging) describeCause(i int) string {
	n, e := &x.Nodes[i], &x.entries[i]
	c := n.Reasons.encode(e.value, n.Polarity)
	said := c.Message
	switch {
	case isAbsent(&c):
		said = "not reported yet"
	case said == "":
		said = reasonOf(&c)
	case n.Role == Foreign && len(said) > maxCauseText: // It is not redacted yet, and a cut could hide a secret's shape.
		said = x.Patterns.Message(said)
	}
	line := n.Name + ": " + text.Cut(said, maxCauseText)
	if !e.state.Overdue || n.Role != Leaf || e.state.LastFailure != "" || x.gradeOf(n, &e.value).IsFailing() {
		return line
	}
	since := x.transitionOf(&c)
	if since.IsZero() {
		since = x.timers.UnhealthySince(n.Name)
	}
	return line + pastDeadline + since.UTC().Format(time.RFC3339) + ")"
}

// namesCause reports whether a roll-up's message gives the named input as a cause, now or before a recovery.
func namesCause(message, name string) bool {
	message = strings.TrimPrefix(strings.TrimPrefix(message, inGrace), recovering)
	return strings.HasPrefix(message, name+": ") || strings.Contains(message, "\n"+name+": ")
}
