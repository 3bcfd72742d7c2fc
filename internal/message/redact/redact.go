// Package redact masks secrets in foreign text, and keeps the cause readable.
//
// A table of rules for package scan knows secrets by their place, such as a URL,
// a named field, a command line or a dump, or by their own shape. Where a place
// may hold a cause instead, the value must look generated: "get token: permission
// denied" stays, and "get token: Zq8vLm2xT" becomes "get token: [redacted]".
//
// Text is cleaned first, so that a control character hides no secret, and cut
// last, so that the cut splits none.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/condkit/condkit/internal/message/scan"
	"github.com/condkit/condkit/internal/message/text"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// secrets is the table of secrets. To teach it another kind, add a row to the part that fits.
var secrets = sync.OnceValue(func() *scan.Table {
	return scan.NewTable(slices.Concat(urlRules, fieldRules, sentenceRules, commandRules, dumpRules, tokenRules))
})

// Secrets masks what looks like a credential, and what a user's own patterns
// match. It is best effort. A second call changes nothing.
func Secrets(s string, own ...*regexp.Regexp) string {
	// A mask changes the text around the next secret, so the result is checked.
	const rounds = 8
	for range rounds {
		masked := maskPieces(s, own)
		if masked == s {
			return s
		}
		s = masked
	}
	// Something keeps matching next to its own mask, and would in the end take all of the text.
	return Mask
}

// maskPieces masks the text between cuts piece by piece, so that no value runs on into a CutMark.
func maskPieces(s string, own []*regexp.Regexp) string {
	var spans []scan.Span
	for offset, rest, cut := 0, s, true; cut; {
		var piece string
		piece, rest, cut = strings.Cut(rest, text.CutMark)
		found := secrets().Find(piece)
		found = append(found, repeats(piece, found)...)
		found = append(found, ownSecrets(piece, own, cut)...)
		for i := range found {
			found[i].From, found[i].To = offset+found[i].From, offset+found[i].To
		}
		spans = append(spans, found...)
		offset += len(piece) + len(text.CutMark)
	}
	return mask(s, spans)
}

// mask puts Mask in the place of each span. A mask that is there already is never taken apart.
func mask(s string, spans []scan.Span) string {
	if len(spans) == 0 {
		return s
	}
	return scan.Replace(s, scan.Occurrences(spans, s, Mask), Mask)
}

// repeats finds the first few secrets wherever else s holds them. A weak
// password such as "postgres" is left out, since it may be part of the cause too.
func repeats(s string, found []scan.Span) (spans []scan.Span) {
	const most = 8
	for _, sp := range found[:min(len(found), most)] {
		if secret := s[sp.From:sp.To]; secret != Mask && scan.Random(secret) {
			spans = scan.Occurrences(spans, s, secret)
		}
	}
	return spans
}
