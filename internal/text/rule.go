package text

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A rule is one row of a table. It needs a name, cues, a pattern and examples; the other fields refine it.
type rule struct {
	name string
	// kind is the sort of volatile text that the rule finds. Secrets have none.
	kind string

	// cues are the literals at which the pattern is tried. Case is ignored, and a digit stands for any digit.
	cues []string
	// labels, if any, are the literals of which one must come right before the cue.
	labels []string
	// back moves the start from the cue to the start of the run of such bytes that holds it.
	back func(byte) bool
	// where is a cheap test of the text on both sides of the start. It spares ordinary text the pattern.
	where func(before, rest string) bool

	// pattern is matched at the start. The value is its first group that matched.
	pattern string
	// length corrects the value's length, where a pattern cannot tell its end.
	length func(match) int
	// accept judges the value.
	accept func(match) bool
	// each, if set, is searched for in the value, and its values stand in the place of the whole.
	each string

	// matches are examples, with each value between « and ». In ignores, the whole table must find nothing.
	matches, ignores []string
}

// A match is a value in its surroundings. The lead is what the pattern matched before the value.
type match struct{ before, lead, value, after string }

// quoted reports whether a quote opens the value.
func (m match) quoted() bool { return isQuote(at(m.lead, len(m.lead)-1)) }

// A span is where a rule found a value.
type span struct {
	from, to int
	kind     string
}

// reach is how much text a pattern is shown at first. It bounds the cost of a
// try that fails, which keeps a search linear in the text.
const reach = 512

// A table is a list of rules, ready for use.
type table struct {
	rules          []rule
	patterns, each []func() *regexp.Regexp
	cues           trie
}

func newTable(rules []rule) *table {
	t := &table{rules: rules}
	for i, r := range rules {
		t.patterns = append(t.patterns, lazy(`^(?:`+r.pattern+`)`))
		t.each = append(t.each, lazy(r.each))
		labels := r.labels
		if labels == nil {
			labels = []string{""}
		}
		for _, label := range labels {
			for _, c := range r.cues {
				t.cues.add(label+c, cue{i, len(c)})
			}
		}
	}
	return t
}

// lazy compiles a pattern on first use, since most programs never need most of them.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// find returns the values in s. They are in no order, and those of different rules may overlap.
func (t *table) find(s string) []span {
	search := search{table: t, text: s}
	t.cues.each(s, search.try)
	return search.found
}

type search struct {
	*table
	text  string
	found []span
	done  []int // for each rule, the index up to which it has dealt with the text
}

// try applies rule i at a cue.
func (s *search) try(i, start int) {
	r := &s.rules[i]
	if s.done != nil && start < s.done[i] {
		return
	}
	if r.back != nil {
		run := skipBack(s.text, start, r.back)
		if start-run == maxWord {
			return // no value starts this far from its cue
		}
		start = run
	}
	if r.where != nil && !r.where(s.text[:start], s.text[start:]) {
		return
	}
	if s.done == nil {
		s.done = make([]int, len(s.rules))
	}
	if r.back != nil {
		// The other cues in this run would lead to the same start.
		s.done[i] = skip(s.text[:min(len(s.text), start+maxWord)], start, r.back)
	}
	m := s.matchAt(i, start)
	if m.value == "" {
		return
	}
	to := len(s.text) - len(m.after)
	accepted := r.accept == nil || r.accept(m)
	if accepted || len(m.value) > reach {
		s.done[i] = max(s.done[i], to)
	}
	if accepted {
		s.add(i, to-len(m.value), to)
	}
}

// matchAt matches rule i at start. A value that may go on past the text shown is matched again with twice as much.
func (s *search) matchAt(i, start int) (m match) {
	for shown := reach; ; shown *= 2 {
		end := min(len(s.text), start+shown)
		from, to := firstGroup(s.patterns[i]().FindStringSubmatchIndex(s.text[start:end]))
		if from == to {
			return m
		}
		from, to = start+from, start+to
		m = match{s.text[:start], s.text[start:from], s.text[from:to], s.text[to:]}
		if length := s.rules[i].length; length != nil {
			to = from + length(m)
			m.value, m.after = s.text[from:to], s.text[to:]
		}
		if end == len(s.text) || to-start < shown/2 {
			return m
		}
	}
}

// add records a value of rule i, or the values inside it.
func (s *search) add(i, from, to int) {
	r := &s.rules[i]
	if r.each == "" {
		s.found = append(s.found, span{from, to, r.kind})
		return
	}
	for from < to {
		indexes := s.each[i]().FindStringSubmatchIndex(s.text[from:to])
		if indexes == nil {
			return
		}
		start, end := firstGroup(indexes)
		if start < end {
			s.found = append(s.found, span{from + start, from + end, r.kind})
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

// sortSpans orders spans by their start, and the longer of two first.
func sortSpans(spans []span) {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.from-b.from, b.to-a.to) })
}

// occurrences appends to spans each place where s holds literal.
func occurrences(spans []span, s, literal string) []span {
	for from := 0; ; {
		i := strings.Index(s[from:], literal)
		if i < 0 {
			return spans
		}
		from += i + len(literal)
		spans = append(spans, span{from: from - len(literal), to: from})
	}
}

// replace puts with in the place of each span. Spans that touch or overlap count as one.
func replace(s string, spans []span, with string) string {
	if len(spans) == 0 {
		return s
	}
	sortSpans(spans)
	var b strings.Builder
	b.Grow(len(s))
	copied := 0
	for i, sp := range spans {
		if i == 0 || sp.from > copied {
			b.WriteString(s[copied:sp.from])
			b.WriteString(with)
		}
		copied = max(copied, sp.to)
	}
	b.WriteString(s[copied:])
	return b.String()
}
