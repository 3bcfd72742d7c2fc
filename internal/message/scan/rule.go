// Package scan finds values in text by a table of rules. Packages redact and volatile each have one table.
//
// A rule names the literals at which it is worth a try, its cues. One pass
// through a trie finds all cues of a table, and only there is a rule's pattern
// matched, so ordinary text meets no regular expression and time stays linear.
// In "login with password=abc", the cue "=" after the label "password" leads to
// the pattern `=(\S+)`, whose group "abc" is the value.
//
// To teach a table another kind, add a rule, and its examples in examples_test.go.
// The tests run the examples, and the fuzz tests start from them.
package scan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Rule is one row of a table. It needs a name, cues and a pattern; the other fields refine it.
type Rule struct {
	Name string
	// Kind is the sort of volatile text that the rule finds. Secrets have none.
	Kind string

	// Cues are the literals at which the pattern is tried. Case is ignored, and a digit stands for any digit.
	Cues []string
	// Labels, if any, are the literals of which one must come right before the cue.
	Labels []string
	// Back moves the start from the cue to the start of the run of such bytes that holds it.
	Back func(byte) bool
	// Where is a cheap test of the text on both sides of the start. It spares ordinary text the pattern.
	Where func(before, rest string) bool

	// Pattern is matched at the start. The value is its first group that matched.
	Pattern string
	// Length corrects the value's length, where a pattern cannot tell its end.
	Length func(Match) int
	// Accept judges the value.
	Accept func(Match) bool
	// Each, if set, is searched for in the value, and its values stand in the place of the whole.
	Each string
}

// A Match is a value in its surroundings. The lead is what the pattern matched before the value.
type Match struct{ Before, Lead, Value, After string }

// Quoted reports whether a quote opens the value.
func (m Match) Quoted() bool { return IsQuote(Last(m.Lead)) }

// A Span is where a rule found a value.
type Span struct {
	From, To int
	Kind     string
}

// Reach is how much text a pattern is shown at first. It bounds the cost of a
// try that fails, which keeps a search linear in the text.
const Reach = 512

// A Table is a list of rules, ready for use.
type Table struct {
	Rules          []Rule
	patterns, each []func() *regexp.Regexp
	cues           trie
}

// NewTable makes a table of rules.
func NewTable(rules []Rule) *Table {
	t := &Table{Rules: rules}
	for i, r := range rules {
		t.patterns = append(t.patterns, Lazy(`^(?:`+r.Pattern+`)`))
		t.each = append(t.each, Lazy(r.Each))
		labels := r.Labels
		if labels == nil {
			labels = []string{""}
		}
		for _, label := range labels {
			for _, c := range r.Cues {
				t.cues.add(label+c, cue{i, len(c)})
			}
		}
	}
	return t
}

// Lazy compiles a pattern on first use, since most programs never need most of them.
func Lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Find returns the values in s. They are in no order, and those of different rules may overlap.
func (t *Table) Find(s string) []Span {
	search := search{Table: t, text: s}
	t.cues.each(s, search.try)
	return search.found
}

type search struct {
	*Table
	text  string
	found []Span
	done  []int // for each rule, the index up to which it has dealt with the text
}

// try applies rule i at a cue.
func (s *search) try(i, start int) {
	r := &s.Rules[i]
	if s.done != nil && start < s.done[i] {
		return
	}
	if r.Back != nil {
		run := SkipBack(s.text, start, r.Back)
		if start-run == MaxWord { // No value starts this far from its cue, or from the later ones in the run.
			s.skip(i, Skip(s.text, start, r.Back))
			return
		}
		start = run
	}
	if r.Where != nil && !r.Where(s.text[:start], s.text[start:]) {
		return
	}
	if r.Back != nil {
		// The other cues in this run would lead to the same start.
		s.skip(i, Skip(s.text[:min(len(s.text), start+MaxWord)], start, r.Back))
	}
	m := s.matchAt(i, start)
	if m.Value == "" {
		return
	}
	to := len(s.text) - len(m.After)
	accepted := r.Accept == nil || r.Accept(m)
	if accepted || len(m.Value) > Reach {
		s.skip(i, to)
	}
	if accepted {
		s.add(i, to-len(m.Value), to)
	}
}

// skip passes over the cues of rule i up to an index.
func (s *search) skip(i, to int) {
	if s.done == nil { // Most texts never get here.
		s.done = make([]int, len(s.Rules))
	}
	s.done[i] = max(s.done[i], to)
}

// matchAt matches rule i at start. A value that may go on past the text shown is matched again with twice as much.
func (s *search) matchAt(i, start int) (m Match) {
	for shown := Reach; ; shown *= 2 {
		end := min(len(s.text), start+shown)
		from, to := firstGroup(s.patterns[i]().FindStringSubmatchIndex(s.text[start:end]))
		if from == to {
			return m
		}
		from, to = start+from, start+to
		m = Match{s.text[:start], s.text[start:from], s.text[from:to], s.text[to:]}
		if length := s.Rules[i].Length; length != nil {
			to = from + length(m)
			m.Value, m.After = s.text[from:to], s.text[to:]
		}
		if end == len(s.text) || to-start < shown/2 {
			return m
		}
	}
}

// add records a value of rule i, or the values inside it.
func (s *search) add(i, from, to int) {
	r := &s.Rules[i]
	if r.Each == "" {
		s.found = append(s.found, Span{from, to, r.Kind})
		return
	}
	for from < to {
		indexes := s.each[i]().FindStringSubmatchIndex(s.text[from:to])
		if indexes == nil {
			return
		}
		start, end := firstGroup(indexes)
		if start < end {
			s.found = append(s.found, Span{from + start, from + end, r.Kind})
		}
		from += cmp.Or(end, indexes[1], 1)
	}
}

func firstGroup(indexes []int) (from, to int) {
	for i := 2; i < len(indexes); i += 2 {
		if indexes[i] >= 0 {
			return indexes[i], indexes[i+1]
		}
	}
	return 0, 0
}

// SortSpans orders spans by their start, and the longer of two first.
func SortSpans(spans []Span) {
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Or(a.From-b.From, b.To-a.To) })
}

// Occurrences appends to spans each place where s holds literal.
func Occurrences(spans []Span, s, literal string) []Span {
	for from := 0; ; {
		i := strings.Index(s[from:], literal)
		if i < 0 {
			return spans
		}
		from += i + len(literal)
		spans = append(spans, Span{From: from - len(literal), To: from})
	}
}

// Replace puts with in the place of each span. Spans that touch or overlap count as one.
func Replace(s string, spans []Span, with string) string {
	SortSpans(spans)
	var b strings.Builder
	b.Grow(len(s))
	copied := 0
	for i, sp := range spans {
		if i == 0 || sp.From > copied {
			b.WriteString(s[copied:sp.From])
			b.WriteString(with)
		}
		copied = max(copied, sp.To)
	}
	b.WriteString(s[copied:])
	return b.String()
}

// Own finds what a user's patterns match: the groups named "value" if a pattern has any, and else the whole match.
func Own(s string, patterns []*regexp.Regexp) (spans []Span) {
	for _, pattern := range patterns {
		if pattern == nil {
			continue
		}
		names, wanted := pattern.SubexpNames(), "value"
		if !slices.Contains(names, wanted) {
			names, wanted = names[:1], ""
		}
		for _, m := range pattern.FindAllStringSubmatchIndex(s, -1) {
			for group, name := range names {
				if from, to := m[2*group], m[2*group+1]; name == wanted && from < to {
					spans = append(spans, Span{From: from, To: to})
				}
			}
		}
	}
	return spans
}
