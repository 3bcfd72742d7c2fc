package grammar

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/message/text"
)

// Timer is what a message has to say about the timers of one condition.
type Timer struct {
	Name string
	timers.Past
}

// A clause is one thing that a line about timers can say. Its words are followed by the value of its field.
type clause struct {
	words string
	// field is a *time.Time, *time.Duration, *string, *bool or *[4]timers.Stretch.
	field any
}

func clausesOf(p *timers.Past) []clause {
	return []clause{
		{"unhealthy since ", &p.Unhealthy},
		{"failing since ", &p.Failing},
		{"last seen failing with ", &p.Reason},
		{"waiting counted from ", &p.Waiting},
		{"has waited ", &p.Waited},
		{"past its deadline", &p.Overdue},
		{"changes too often to time", &p.Changing},
		{"", &p.Earlier},
		{"last known value kept since ", &p.Kept},
		{"grace counted from ", &p.Outage},
		{"recovery counted from ", &p.Recovering},
		{"recovery first began at ", &p.FirstRecovering},
	}
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// format returns the clause, or "" if its field is not set.
func (c clause) format() string {
	switch v := c.field.(type) {
	case *time.Time:
		if !v.IsZero() {
			return c.words + formatTime(*v)
		}
	case *time.Duration:
		if *v > 0 {
			return c.words + v.Round(time.Second).String()
		}
	case *string:
		if *v != "" {
			return c.words + *v
		}
	case *bool:
		if *v {
			return c.words
		}
	case *[4]timers.Stretch:
		var said []string
		for _, s := range v {
			if s.Bad > 0 {
				said = append(said, fmt.Sprintf("%s for %v between %s and %s", verbs[s.Failing], s.Bad.Round(time.Second), formatTime(s.From), formatTime(s.To)))
			}
		}
		return strings.Join(said, "; ")
	}
	return ""
}

// parse sets the clause's field, and reports whether said is such a clause.
func (c clause) parse(said string) bool {
	value, ok := strings.CutPrefix(said, c.words)
	if !ok {
		return false
	}
	var err error
	switch v := c.field.(type) {
	case *time.Time:
		*v, err = time.Parse(time.RFC3339, value)
	case *time.Duration:
		*v, err = time.ParseDuration(value)
	case *string:
		*v, ok = value, text.ValidReason(value)
	case *bool:
		*v, ok = true, value == ""
	case *[4]timers.Stretch:
		i := slices.Index(v[:], timers.Stretch{})
		if i < 0 {
			return false
		}
		v[i], ok = parseStretch(value)
	}
	return ok && err == nil
}

var verbs = map[bool]string{false: "waited", true: "failed"}

func parseStretch(said string) (timers.Stretch, bool) {
	var verb, length, start, end string
	if _, err := fmt.Sscanf(said, "%s for %s between %s and %s", &verb, &length, &start, &end); err != nil {
		return timers.Stretch{}, false
	}
	bad, errBad := time.ParseDuration(length)
	from, errFrom := time.Parse(time.RFC3339, start)
	to, errTo := time.Parse(time.RFC3339, end)
	s := timers.Stretch{From: from, To: to, Bad: bad, Failing: verb == verbs[true]}
	return s, verb == verbs[s.Failing] && errors.Join(errBad, errFrom, errTo) == nil
}

// TimerLines returns the lines for those timers that have something to say. Conditions that say the same share a line.
func TimerLines(all []Timer) string {
	var order []string
	names := map[string][]string{}
	for _, timer := range all {
		var clauses []string
		for _, c := range clausesOf(&timer.Past) {
			if said := c.format(); said != "" {
				clauses = append(clauses, said)
			}
		}
		if said := strings.Join(clauses, "; "); said != "" {
			if names[said] == nil {
				order = append(order, said)
			}
			names[said] = append(names[said], timer.Name)
		}
	}
	lines := make([]string, len(order))
	for i, said := range order {
		lines[i] = timersOf + strings.Join(names[said], ", ") + ": " + said
	}
	return strings.Join(lines, "\n")
}

func parseTimers(line string) (names []string, p timers.Past, ok bool) {
	line, ok = strings.CutPrefix(line, timersOf)
	if !ok {
		return nil, p, false
	}
	named, clauses, _ := strings.Cut(line, ": ")
	known := clausesOf(&p)
	for said := range strings.SplitSeq(clauses, "; ") {
		if !slices.ContainsFunc(known, func(c clause) bool { return c.parse(said) }) {
			return nil, timers.Past{}, false
		}
	}
	return strings.Split(named, ", "), p, true
}

// WithLines returns a message that ends with the lines, and is no longer than limit. The lines get up to half of that.
func WithLines(message, lines string, limit int) string {
	for len(lines) > limit/2 {
		lines = lines[:max(strings.LastIndexByte(lines, '\n'), 0)]
	}
	if message == "" || lines == "" {
		return message + lines
	}
	return text.Cut(message, limit-len(lines)-1) + "\n" + lines
}
