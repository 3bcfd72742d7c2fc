package conditions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/message/volatile"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// Bounds on an aggregate's message. Together they keep it under the API's limit, so no count is cut off.
const (
	maxCauses     = 5
	maxMembers    = 5
	maxCauseText  = 2000
	maxMemberText = 320
)

// state is the heading under which a cause is counted, from worst to best.
type state int

const (
	failing state = iota
	waiting
	unobserved
)

var stateNames = [...]string{failing: "failing", waiting: "waiting", unobserved: "unknown"}

// member names an item. The generations are set for a stale one.
type member struct {
	namespace, name   string
	observed, current int64
}

// group is the items that share a cause, volatile parts aside.
type group struct {
	cause
	stable   string
	state    state
	severity int
	size     int
	first    []member
}

// tally counts items, keeping only the names that the message will show.
type tally struct {
	options AggregateOptions

	healthy int
	states  [len(stateNames)]int
	byCause map[cause]*group
	groups  []*group

	lastCause cause
	last      *group
}

func (t *tally) add(c cause, m member) {
	if c.grade == grade.Healthy {
		t.healthy++
		return
	}
	// Items mostly fail alike, and comparing is cheaper than hashing.
	if t.last == nil || c != t.lastCause {
		t.last, t.lastCause = t.byCause[c], c
		if t.last == nil {
			t.last = t.groupFor(c)
		}
	}
	g := t.last
	g.size++
	t.states[g.state]++
	g.first = keepFirst(g.first, m, maxMembers, compareMembers)
}

// groupFor finds or starts the group for a cause whose exact text has not been seen yet.
func (t *tally) groupFor(c cause) *group {
	if t.byCause == nil {
		t.byCause = map[cause]*group{}
	}
	key := cause{c.grade, reasons.Reason(valid.Reason(string(c.reason))), volatile.Stable(c.message)}
	g := t.byCause[key]
	if g == nil {
		g = &group{cause: cause{c.grade, key.reason, c.message}, stable: key.message}
		g.state, g.severity = t.rank(key)
		t.groups = append(t.groups, g)
		t.byCause[key] = g
	}
	g.message = min(g.message, c.message) // any would do, but it must not depend on the order
	if c != key {
		t.byCause[c] = g
	}
	return g
}

// rank returns the heading for a cause, and its severity among the causes under that heading.
func (t *tally) rank(c cause) (state, int) {
	entry, _ := t.options.Vocabulary.Lookup(c.reason)
	switch c.grade {
	case grade.Unknown:
		return unobserved, entry.Class.Severity()
	case grade.Waiting:
		return waiting, min(entry.Class.Severity(), reasons.Waiting.Severity())
	default:
		return failing, entry.Class.Severity()
	}
}

func (t *tally) worst() []*group {
	var worst []*group
	for _, g := range t.groups {
		worst = keepFirst(worst, g, maxCauses, compareGroups)
	}
	return worst
}

// compareGroups puts the reason before the size, so that the aggregate's reason holds steady as counts move.
func compareGroups(a, b *group) int {
	return cmp.Or(int(a.state-b.state), b.severity-a.severity, cmp.Compare(a.reason, b.reason),
		b.size-a.size, strings.Compare(a.stable, b.stable))
}

func compareMembers(a, b member) int {
	if a.namespace != b.namespace {
		return strings.Compare(a.namespace, b.namespace)
	}
	if a.name != b.name {
		return strings.Compare(a.name, b.name)
	}
	return cmp.Or(cmp.Compare(a.current, b.current), cmp.Compare(a.observed, b.observed))
}

// keepFirst adds v to a sorted list that holds at most limit values.
func keepFirst[T any](sorted []T, v T, limit int, compare func(a, b T) int) []T {
	i := len(sorted)
	for i > 0 && compare(v, sorted[i-1]) < 0 {
		i--
	}
	if i == limit {
		return sorted
	}
	return slices.Insert(sorted[:min(len(sorted), limit-1)], i, v)
}

func (t *tally) message(total int, worst []*group) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d of %d %s", t.healthy, total, redact.Bounded(t.options.Label, maxMemberText))
	if t.options.AtLeast > 0 {
		fmt.Fprintf(&b, ", %d needed", t.options.AtLeast)
	}
	for s, count := range t.states {
		if count == 0 {
			continue
		}
		fmt.Fprintf(&b, "; %d %s", count, stateNames[s])
		separator, left := ": ", count
		for _, g := range worst {
			if g.state == state(s) {
				b.WriteString(separator)
				g.writeTo(&b)
				separator, left = "; ", left-g.size
			}
		}
		if left > 0 && left < count {
			fmt.Fprintf(&b, "; and %d more for other causes", left)
		}
	}
	return b.String()
}

func (g *group) writeTo(b *strings.Builder) {
	names := make([]string, len(g.first))
	for i, m := range g.first {
		names[i] = redact.Bounded(cmp.Or(text.Qualified(m.namespace, m.name), "<unnamed>"), maxMemberText)
		if m.current != 0 {
			names[i] += " [" + generations(m.observed, m.current) + "]"
		}
	}
	b.WriteString(text.Some(names, g.size))
	b.WriteString(" (" + string(g.reason))
	if message := text.OneLine(redact.Bounded(g.message, maxCauseText)); message != "" {
		b.WriteString(": " + message)
	}
	b.WriteByte(')')
}
