package engine

import (
	"cmp"
	"slices"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/grade"
)

const maxCauseText = 1024

// describe returns the lines for a roll-up's causes. One that reaches it in two ways is named once, by the shorter.
func describe(p *Policy, r *Request, entries []entry, e *entry, causes []int) string {
	message, _ := describeOnce(p, r, entries, e, causes, map[int]bool{})
	return message
}

// describeOnce leaves out what has been named already, and reports whether that was anything.
func describeOnce(p *Policy, r *Request, entries []entry, e *entry, causes []int, named map[int]bool) (message string, shortened bool) {
	fresh := slices.DeleteFunc(slices.Clone(causes), func(i int) bool { return named[i] })
	for _, i := range fresh {
		named[i] = true
	}
	var lines []grammar.Cause
	total := 0
	for _, i := range fresh {
		source, rest := &entries[i], ""
		if len(source.causes) > 0 {
			if said, differs := describeOnce(p, r, entries, source, source.causes, named); differs {
				rest, shortened = said, true
				if rest == "" {
					continue
				}
			}
		}
		total++
		if total <= grammar.MaxCauses {
			line := causeLine(p, r, source, rest)
			line.LastSeenFailing = e.Polarity == grade.Negative && source.lastFailure() != ""
			lines = append(lines, line)
		}
	}
	return grammar.Causes(lines, total, e.isInput), shortened || len(fresh) < len(causes)
}

// causeLine returns an input as a cause. instead replaces its message, if it is not empty.
func causeLine(p *Policy, r *Request, e *entry, instead string) grammar.Cause {
	c := e.shown
	c.Message = cmp.Or(instead, c.Message)
	c = e.Reasons.encode(c, e.Polarity)
	said := c.Message
	switch {
	case isAbsent(&c):
		said = "not reported yet"
	case said == "":
		said = reasonOf(&c)
	case e.Role == Foreign && len(said) > maxCauseText: // It is not redacted yet, and a cut could hide a secret's shape.
		said = p.Patterns.Message(said)
	}
	line := grammar.Cause{Name: e.Name, Text: text.Cut(said, maxCauseText), Nested: e.Role == Rollup}
	if e.counts.Overdue && !line.Nested && e.lastFailure() == "" && !gradeOf(p, e.Node, &e.shown).IsFailing() {
		line.WaitingSince = cmp.Or(e.transition(r.Now), e.counts.Since)
	}
	return line
}
