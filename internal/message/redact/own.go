package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/condkit/condkit/internal/message/scan"
)

// ownSecrets finds what a user's patterns match. Text can be cut before it
// meets them, and the start of a secret no longer matches, so the last word before a cut goes too.
func ownSecrets(s string, patterns []*regexp.Regexp, cut bool) []scan.Span {
	spans := scan.Own(s, patterns)
	inUse := slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p != nil })
	if !cut || !inUse || strings.HasSuffix(s, Mask) {
		return spans
	}
	from := scan.SkipBack(s, len(s), scan.IsVisible)
	for from < len(s) && !utf8.RuneStart(s[from]) {
		from++
	}
	if from < len(s) {
		spans = append(spans, scan.Span{From: from, To: len(s)})
	}
	return spans
}
