package text

import (
	"regexp"
	"strings"
)

// Patterns are a user's own additions to the standard tables. The zero value adds nothing.
// A pattern stands for its whole match, or for its group named "value" if it has one.
type Patterns struct {
	Secrets     []*regexp.Regexp
	Identifiers []*regexp.Regexp
}

// Message is the package's Message, and also masks what p.Secrets match. A second call changes nothing.
func (p Patterns) Message(s string) string {
	return Message(replaceOwn(p.Secrets, s, Mask))
}

// Same is the package's Same, and also ignores what p.Identifiers match.
func (p Patterns) Same(a, b string) bool {
	return a == b || Same(replaceOwn(p.Identifiers, a, "<id>"), replaceOwn(p.Identifiers, b, "<id>"))
}

func replaceOwn(patterns []*regexp.Regexp, s, with string) string {
	for _, pattern := range patterns {
		if pattern == nil {
			continue
		}
		var b strings.Builder
		copied, group := 0, max(pattern.SubexpIndex("value"), 0)
		for _, m := range pattern.FindAllStringSubmatchIndex(s, -1) {
			if from, to := m[2*group], m[2*group+1]; from < to && !strings.Contains(with, s[from:to]) {
				b.WriteString(s[copied:from] + with)
				copied = to
			}
		}
		s = b.String() + s[copied:]
	}
	return s
}
