package text

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Patterns are a user's own additions to the standard tables. The zero value adds nothing.
// A pattern stands for its whole match, or for its groups named "value" if it has any.
type Patterns struct {
	Secrets     []*regexp.Regexp
	Identifiers []*regexp.Regexp
}

// Message is the package's Message, and also masks what p.Secrets match. A second call changes nothing.
func (p Patterns) Message(s string) string { return bounded(s, MaxMessage, p.Secrets) }

// Redact is the package's Redact, and also masks what p.Secrets match.
func (p Patterns) Redact(s string) string { return redact(s, p.Secrets) }

// Same is the package's Same, and also ignores what p.Identifiers match.
func (p Patterns) Same(a, b string) bool {
	if Same(a, b) {
		return true
	}
	const stand = "\uFFFC" // the object replacement character
	inA, inB := ownValues(a, p.Identifiers), ownValues(b, p.Identifiers)
	return inA != nil && inB != nil && Same(replace(a, inA, stand), replace(b, inB, stand))
}

// ownValues finds what a user's patterns match.
func ownValues(s string, patterns []*regexp.Regexp) (spans []span) {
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
					spans = append(spans, span{from: from, to: to})
				}
			}
		}
	}
	return spans
}

// ownSecrets finds what a user's patterns match. Text can be cut before it
// meets them, and the start of a secret no longer matches, so the last word before a cut goes too.
func ownSecrets(s string, patterns []*regexp.Regexp, cut bool) []span {
	spans := ownValues(s, patterns)
	inUse := slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p != nil })
	if !cut || !inUse || strings.HasSuffix(s, Mask) {
		return spans
	}
	from := skipBack(s, len(s), isVisible)
	for from < len(s) && !utf8.RuneStart(s[from]) {
		from++
	}
	if from < len(s) {
		spans = append(spans, span{from: from, to: len(s)})
	}
	return spans
}
