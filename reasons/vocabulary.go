package reasons

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/message/text"
)

// Entry describes one reason.
type Entry struct {
	Reason Reason
	// Class grades the reason. Empty means Failing.
	Class Class
	// Inconclusive marks a reason that means "no evidence left", such as a
	// pending load balancer whose events expired. It does not erase a stored cause.
	Inconclusive bool
	// Meaning says what happened, and Action what the reader should do.
	Meaning, Action string
}

// Vocabulary is an immutable set of entries. The zero value is the standard vocabulary.
type Vocabulary struct {
	entries map[Reason]Entry
}

// With returns v plus entries. An entry replaces an earlier one for its reason.
// An illegal reason is filed under the repaired form that conditions store.
func (v Vocabulary) With(entries ...Entry) Vocabulary {
	extended := maps.Clone(v.table())
	for _, e := range entries {
		e.Class = cmp.Or(e.Class, Failing)
		e.Reason = Reason(cmp.Or(text.Reason(string(e.Reason)), string(Unspecified)))
		extended[e.Reason] = e
	}
	return Vocabulary{entries: extended}
}

// Lookup returns the entry for r. Without one it returns false and an entry of class Failing.
func (v Vocabulary) Lookup(r Reason) (Entry, bool) {
	e, ok := v.table()[r]
	if !ok {
		e, ok = v.table()[Reason(text.Reason(string(r)))]
	}
	if !ok {
		return Entry{Reason: r, Class: Failing}, false
	}
	return e, true
}

// Entries returns every entry, from the best class to the worst and then by name.
func (v Vocabulary) Entries() []Entry {
	return slices.SortedFunc(maps.Values(v.table()), func(a, b Entry) int {
		return cmp.Or(a.Class.Severity()-b.Class.Severity(), cmp.Compare(a.Reason, b.Reason))
	})
}

// Markdown renders the entries as a table.
func (v Vocabulary) Markdown() string {
	escape := strings.NewReplacer("|", `\|`, "<", "&lt;")
	var b strings.Builder
	b.WriteString("| Reason | Class | Meaning | What to do |\n|---|---|---|---|\n")
	for _, e := range v.Entries() {
		class := string(e.Class)
		if e.Inconclusive {
			class += ", inconclusive"
		}
		for _, cell := range []string{"`" + string(e.Reason) + "`", class, e.Meaning, e.Action} {
			b.WriteString("| " + escape.Replace(text.OneLine(cell)) + " ")
		}
		b.WriteString("|\n")
	}
	return b.String()
}

func (v Vocabulary) table() map[Reason]Entry {
	if v.entries == nil {
		return standard
	}
	return v.entries
}
