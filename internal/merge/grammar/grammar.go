// Package grammar writes and reads the messages of roll-ups. It is the one place that knows their form.
//
// A message has a line for each cause, and ends with what a restart could not tell from the stored times:
//
//	Recovering from: DatabaseReady: no answer (last seen failing)
//	SchemaCurrent: migrating (past its deadline; waiting since 2026-01-01T10:00:00Z)
//	and 3 more
//	Timers of CacheReady, QueueReady: failing since 2026-01-01T10:09:00Z; has waited 4m30s
//
// A cause's own text may look like any of this.
// Such a line is indented, or gets a full stop, so that it no longer does.
package grammar

import (
	"strings"
	"time"

	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/message/text"
)

const (
	// MaxCauses is how many causes a message names.
	MaxCauses = 10

	inGrace         = "Pending, within the grace period: "
	recovering      = "Recovering from: "
	lastSeenFailing = " (last seen failing)"
	pastDeadline    = " (past its deadline; waiting since "
	timersOf        = "Timers of "
)

// Cause is one input that a message names.
type Cause struct {
	Name, Text      string
	LastSeenFailing bool
	// WaitingSince is set if the input is past its deadline.
	WaitingSince time.Time
	// Nested means that the input is a roll-up, whose text has the marks of its own causes.
	Nested bool
}

// Causes returns the lines for the first causes of a total. isInput says which names could be taken for a cause's.
func Causes(causes []Cause, total int, isInput func(name string) bool) string {
	lines := make([]string, len(causes))
	for k, c := range causes {
		lines[k] = c.Name + ": " + quote(c, isInput)
		switch {
		case c.LastSeenFailing:
			lines[k] += lastSeenFailing
		case !c.WaitingSince.IsZero():
			lines[k] += pastDeadline + formatTime(c.WaitingSince) + ")"
		}
	}
	return strings.Join(text.AndMore(lines, total, ""), "\n")
}

func quote(c Cause, isInput func(string) bool) string {
	lines := strings.Split(c.Text, "\n")
	for i, line := range lines {
		if failing, since := marksOf(line); failing || !since.IsZero() && !c.Nested {
			lines[i] += "."
		}
		if name, _, named := strings.Cut(line, ": "); i > 0 && (named && isInput(name) || strings.HasPrefix(line, timersOf)) {
			lines[i] = "  " + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}

func marksOf(line string) (failing bool, waitingSince time.Time) {
	if at := strings.LastIndex(line, pastDeadline); at >= 0 && strings.HasSuffix(line, ")") {
		waitingSince, _ = time.Parse(time.RFC3339, line[at+len(pastDeadline):len(line)-1])
	}
	return strings.HasSuffix(line, lastSeenFailing), waitingSince
}

// Plain returns text that names no causes in a form that cannot be taken for timers.
func Plain(s string) string {
	if strings.HasPrefix(s, timersOf) {
		s = `"` + strings.Replace(s, "of", `of"`, 1)
	}
	if !strings.Contains(s, "\n") {
		return s
	}
	return strings.ReplaceAll(s, "\n"+timersOf, "\n  "+timersOf)
}

// InGrace returns the message of a healthy roll-up whose causes do not count yet.
func InGrace(causes string) string { return inGrace + causes }

// RecoveringFrom returns the message of an unhealthy roll-up whose causes have gone.
func RecoveringFrom(causes string) string { return recovering + strings.TrimPrefix(causes, recovering) }

// Message is what a stored message says.
type Message struct {
	// Text is all but the signature and the lines about timers, and TimerLines are those.
	Text, TimerLines string
	Timers           map[string]timers.Past
	Recovering       bool
	// Causes have the first line of their text.
	Causes []Cause
}

// Parse reads a message. isInput says which names can be a cause's; nil means none.
func Parse(message string, isInput func(name string) bool) (m Message) {
	message = Unsigned(message)
	m.Text = message
	for {
		before := max(strings.LastIndexByte(m.Text, '\n'), 0)
		names, past, isTimers := parseTimers(strings.TrimPrefix(m.Text[before:], "\n"))
		if !isTimers {
			break
		}
		if m.Timers == nil {
			m.Timers = map[string]timers.Past{}
		}
		for _, name := range names {
			m.Timers[name] = past
		}
		m.Text, m.TimerLines = message[:before], strings.TrimPrefix(message[before:], "\n")
	}
	if isInput == nil {
		return m
	}
	var causes string
	causes, m.Recovering = strings.CutPrefix(strings.TrimPrefix(m.Text, inGrace), recovering)
	for line := range strings.SplitSeq(causes, "\n") {
		if name, said, named := strings.Cut(line, ": "); named && isInput(name) {
			m.Causes = append(m.Causes, Cause{Name: name, Text: said})
		}
		if failing, since := marksOf(line); len(m.Causes) > 0 && (failing || !since.IsZero()) {
			last := &m.Causes[len(m.Causes)-1]
			last.LastSeenFailing, last.WaitingSince = failing, since
		}
	}
	return m
}
