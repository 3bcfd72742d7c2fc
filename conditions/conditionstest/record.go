package conditionstest

import (
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode"
)

const (
	timelineHeader = "# condkit timeline v1\n"
	messagePrefix  = "      |"
)

// event is a pass, a change made outside one, or a note.
type event struct {
	at            time.Duration
	cause         string // empty for a note
	note          string
	passes        int
	wrote         bool
	requeueAfter  time.Duration
	before, after snapshot
}

// record renders events in the timeline format, which golden files depend on and so never changes.
func record(events []event, o GoldenOptions) string {
	var b strings.Builder
	b.WriteString(timelineHeader)
	for _, e := range events {
		if e.cause == "" {
			b.WriteString("\n")
			writeText(&b, "#", e.note)
			continue
		}
		b.WriteString(e.headline() + "\n")
		if e.after.generation != e.before.generation {
			fmt.Fprintf(&b, "    metadata.generation: %d\n", e.after.generation)
		}
		o.writeChanges(&b, e.before.facts, e.after.facts)
	}
	return b.String()
}

func (e event) headline() string {
	line := fmt.Sprintf("%-9s %s", duration(e.at), e.cause)
	switch {
	case e.passes == 0:
		return line
	case e.wrote:
		line += ": write"
	case e.passes == 1:
		line += ": no write"
	default:
		line += fmt.Sprintf(" x%d: no write", e.passes)
	}
	if e.requeueAfter > 0 {
		line += ", requeue in " + duration(e.requeueAfter)
	}
	return line
}

func (o GoldenOptions) writeChanges(b *strings.Builder, before, after []fact) {
	old := make(map[string]fact, len(before))
	for _, f := range before {
		old[f.name] = f
	}
	for _, f := range after {
		was := old[f.name]
		delete(old, f.name)
		switch {
		case reflect.DeepEqual(was, f):
		case f.condition == nil:
			fmt.Fprintf(b, "    %s: %s\n", f.name, toJSON(o.normalize(f.value)))
		default:
			o.writeCondition(b, was, f)
		}
	}
	for _, f := range before {
		switch _, gone := old[f.name]; {
		case !gone:
		case f.condition == nil:
			fmt.Fprintf(b, "    %s: absent\n", f.name)
		default:
			fmt.Fprintf(b, "    %s: %s -> absent\n", f.name, word(f.condition["status"]))
		}
	}
}

func (o GoldenOptions) writeCondition(b *strings.Builder, was, f fact) {
	c := f.condition
	from, status := "absent", word(c["status"])
	if was.condition != nil {
		from = word(was.condition["status"])
	}
	if from != status {
		status = from + " -> " + status
	}
	fmt.Fprintf(b, "    %s: %s", f.name, withReason(status, o.normalize(c["reason"])))
	if generation := c["observedGeneration"]; generation != nil {
		fmt.Fprintf(b, " gen %s", toJSON(generation))
	}
	// Times are not shown, so one that moves without a transition has to be pointed out.
	if from == status && !reflect.DeepEqual(was.condition["lastTransitionTime"], c["lastTransitionTime"]) {
		b.WriteString(" time moved")
	}
	b.WriteString("\n")
	if message, _ := c["message"].(string); message != "" && !o.IgnoreMessages {
		writeText(b, messagePrefix, o.normalizeText(message))
	}
}

// writeText writes each line of text behind prefix, with control characters escaped.
func writeText(b *strings.Builder, prefix, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		b.WriteString(prefix)
		if line = strings.TrimRight(line, " \t\r"); line != "" {
			b.WriteString(" ")
		}
		for _, r := range line {
			if unicode.IsControl(r) && r != '\t' {
				fmt.Fprintf(b, `\u%04x`, r)
			} else {
				b.WriteRune(r)
			}
		}
		b.WriteString("\n")
	}
}

// canonicalRecord undoes what an editor may do to a file, and drops what o leaves out.
func (o GoldenOptions) canonicalRecord(file string) (string, error) {
	var b strings.Builder
	for line := range strings.Lines(strings.TrimRight(file, " \t\n")) {
		if !o.IgnoreMessages || !strings.HasPrefix(line, messagePrefix) {
			b.WriteString(strings.TrimRight(line, " \t\n") + "\n")
		}
	}
	return b.String(), nil
}

// duration is d.String() without its trailing zero units: 10m, not 10m0s.
func duration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}
