package golden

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

// Event is a pass, a change made outside one, or a note.
type Event struct {
	At           time.Duration
	Cause        string // empty for a note
	Passes       int
	Wrote        bool
	RequeueAfter time.Duration

	note          string
	before, after snapshot
}

// Record is the history of one object. The zero value is an empty one.
type Record struct {
	events []Event
	last   snapshot
}

// Empty reports whether nothing has been recorded.
func (r *Record) Empty() bool { return len(r.events) == 0 }

// Note adds a comment.
func (r *Record) Note(text string) { r.events = append(r.events, Event{note: text}) }

// Compare reports whether the object has changed since the last call, and if so notes how in e.
func (r *Record) Compare(e *Event, generation int64, status map[string]any) bool {
	now := snapshot{generation, flatten(status)}
	if reflect.DeepEqual(now, r.last) {
		return false
	}
	e.before, e.after, r.last = r.last, now, now
	return true
}

// Append adds e. A run of requeues that wrote nothing and asked for the same delay becomes one event.
func (r *Record) Append(e Event) {
	idle := func(e Event) bool { return e.Cause == "requeue" && !e.Wrote }
	if n := len(r.events); n > 0 && idle(e) && idle(r.events[n-1]) && r.events[n-1].RequeueAfter == e.RequeueAfter {
		e.Passes += r.events[n-1].Passes
		r.events = r.events[:n-1]
	}
	r.events = append(r.events, e)
}

// CompareFile asserts that the record is the one in the file at path.
func (r *Record) CompareFile(t T, path string, o Options) bool {
	t.Helper()
	return compareFile(t, path, r.Text(o), o.canonicalRecord)
}

// Text renders the record in the timeline format. Golden files depend on that format, so it never changes.
func (r *Record) Text(o Options) string {
	var b strings.Builder
	b.WriteString(timelineHeader)
	for _, e := range r.events {
		if e.Cause == "" {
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

func (e Event) headline() string {
	line := fmt.Sprintf("%-9s %s", Duration(e.At), e.Cause)
	switch {
	case e.Passes == 0:
		return line
	case e.Wrote:
		line += ": write"
	case e.Passes == 1:
		line += ": no write"
	default:
		line += fmt.Sprintf(" x%d: no write", e.Passes)
	}
	if e.RequeueAfter > 0 {
		line += ", requeue in " + Duration(e.RequeueAfter)
	}
	return line
}

func (o Options) writeChanges(b *strings.Builder, before, after []fact) {
	old := make(map[string]fact, len(before))
	for _, f := range before {
		old[f.name] = f.shown()
	}
	for _, f := range after {
		was, f := old[f.name], f.shown()
		delete(old, f.name)
		switch {
		case reflect.DeepEqual(was, f):
		case f.condition == nil:
			fmt.Fprintf(b, "    %s: %s\n", f.name, JSON(o.normalize(f.value)))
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
			fmt.Fprintf(b, "    %s: %s -> absent\n", f.name, Word(f.condition["status"]))
		}
	}
}

func (o Options) writeCondition(b *strings.Builder, was, f fact) {
	c := f.condition
	from, status := "absent", Word(c["status"])
	if was.condition != nil {
		from = Word(was.condition["status"])
	}
	if from != status {
		status = from + " -> " + status
	}
	fmt.Fprintf(b, "    %s: %s", f.name, WithReason(status, o.normalize(c["reason"])))
	if generation := c["observedGeneration"]; generation != nil {
		fmt.Fprintf(b, " gen %s", JSON(generation))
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
		line = strings.TrimRight(line, " \t\r")
		if line != "" {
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
func (o Options) canonicalRecord(file string) (string, error) {
	var b strings.Builder
	for line := range strings.Lines(strings.TrimRight(file, " \t\n")) {
		if !o.IgnoreMessages || !strings.HasPrefix(line, messagePrefix) {
			b.WriteString(strings.TrimRight(line, " \t\n") + "\n")
		}
	}
	return b.String(), nil
}

// Duration is d.String() without its trailing zero units: 10m, not 10m0s.
func Duration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}
