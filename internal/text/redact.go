package text

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// secrets is the table of secrets. To teach it another kind, add a row to the part that fits.
var secrets = sync.OnceValue(func() *table {
	return newTable(slices.Concat(urlRules, fieldRules, commandRules, dumpRules, tokenRules))
})

// Redact masks what looks like a credential. It is best effort. A second call changes nothing.
func Redact(s string) string { return redact(s, nil) }

// redact masks what the table and a user's own patterns find. Text without a secret is searched once.
func redact(s string, own []*regexp.Regexp) string {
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
	if own == nil && !strings.Contains(s, "[") && secrets().find(s) == nil {
		return s // most messages end here: without a bracket there is no cut
	}
	var spans []span
	for offset, rest, cut := 0, s, true; cut; {
		var piece string
		piece, rest, cut = strings.Cut(rest, CutMark)
		found := secrets().find(piece)
		if found != nil {
			found = append(found, repeats(piece, found)...)
		}
		if own != nil {
			found = append(found, ownSecrets(piece, own, cut)...)
		}
		for i := range found {
			found[i].from, found[i].to = offset+found[i].from, offset+found[i].to
		}
		spans = append(spans, found...)
		offset += len(piece) + len(CutMark)
	}
	return mask(s, spans)
}

// mask puts Mask in the place of each span. A mask that is there already is never taken apart.
func mask(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	return replace(s, occurrences(spans, s, Mask), Mask)
}

// repeats finds the first few secrets wherever else s holds them. A weak
// password such as "postgres" is left out, since it may be part of the cause too.
func repeats(s string, found []span) (spans []span) {
	const most = 8
	for _, sp := range found[:min(len(found), most)] {
		if secret := s[sp.from:sp.to]; secret != Mask && random(secret) {
			spans = occurrences(spans, s, secret)
		}
	}
	return spans
}
