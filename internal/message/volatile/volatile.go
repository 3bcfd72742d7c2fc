// Package volatile decides whether two messages say the same.
//
// A table of rules for package scan finds the parts that differ on every try,
// each of a kind. Two texts are the same if all else is equal, and their times
// are near. So "failed for 5m3s, request id: 1a" says the same as "failed for
// 5m8s, request id: 2b", but not as "failed for 2h, request id: 2b".
package volatile

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/condkit/condkit/internal/message/scan"
	"github.com/condkit/condkit/internal/message/text"
)

// Kinds of volatile text.
const (
	RequestID  = "request id"
	SourcePort = "source port"
	TempPath   = "temporary path"
	Pointer    = "pointer"
	ClockTime  = "clock time"
	Age        = "age"

	// These are new on every try in some messages, and hold still in most.
	generatedName = "generated name"
	expiry        = "expiry"
	longNumber    = "number"
)

// table knows the text that differs on every try. To teach it another kind, add a row to the part that fits.
var table = sync.OnceValue(func() *scan.Table { return scan.NewTable(slices.Concat(identifierRules, timeRules)) })

// partsOf returns the volatile parts of s in order. Of two that overlap, the first counts.
func partsOf(s string) []scan.Span {
	found := table().Find(s)
	// A rule that knows what a number is goes before the one that knows only its length.
	slices.SortStableFunc(found, func(a, b scan.Span) int { return cmp.Compare(vagueness(a), vagueness(b)) })
	scan.SortSpans(found)
	parts, end := found[:0], 0
	for _, part := range found {
		if part.From < end {
			continue
		}
		if part.Kind == ClockTime && endsValidity(s[:part.From]) {
			part.Kind = expiry
		}
		parts, end = append(parts, part), part.To
	}
	return parts
}

func vagueness(part scan.Span) int {
	if part.Kind == longNumber {
		return 1
	}
	return 0
}

// mayName reports whether parts of this kind can also tell two things apart.
func mayName(kind string) bool { return kind == generatedName || kind == longNumber }

// Each calls visit with the kind and span of each part of s that is likely to differ on the next try.
func Each(s string, visit func(kind string, from, to int)) {
	for _, part := range partsOf(s) {
		if !mayName(part.Kind) && part.Kind != expiry {
			visit(part.Kind, part.From, part.To)
		}
	}
}

// Stable returns s with each volatile part replaced by its kind, as a key to
// group by. Unlike Same, it does not ask how far apart two times or durations are, nor whether a name lasts.
func Stable(s string) string {
	return outline(s, slices.DeleteFunc(partsOf(s), func(part scan.Span) bool { return part.Kind == expiry }))
}

func outline(s string, parts []scan.Span) string {
	var b strings.Builder
	copied := 0
	for _, part := range parts {
		b.WriteString(s[copied:part.From])
		b.WriteString("<" + part.Kind + ">")
		copied = part.To
	}
	b.WriteString(s[copied:])
	return b.String()
}

// Distinct returns lines without those that say the same as another, in an
// order that volatile text does not decide. Lines about different generated names or long numbers are all kept.
func Distinct(lines []string) []string {
	type line struct {
		text, outline, names string
		times                []float64
	}
	sorted := make([]line, len(lines))
	for i, s := range lines {
		parts := partsOf(s)
		sorted[i] = line{text: s, outline: outline(s, parts)}
		for _, part := range parts {
			if value := s[part.From:part.To]; mayName(part.Kind) {
				sorted[i].names += value
			} else if reading, ok := read(part.Kind, value); ok {
				sorted[i].times = append(sorted[i].times, reading.seconds)
			}
		}
	}
	slices.SortFunc(sorted, func(a, b line) int {
		return cmp.Or(strings.Compare(a.outline, b.outline), slices.Compare(a.times, b.times),
			strings.Compare(a.names, b.names), strings.Compare(a.text, b.text))
	})
	var distinct []string
	var kept line
	for i, l := range sorted {
		if i == 0 || l.outline != kept.outline || l.names != kept.names || !Same(kept.text, l.text) {
			distinct, kept = append(distinct, l.text), l
		}
	}
	return distinct
}

// Same reports whether a and b differ at most in identifiers, in clock times
// up to an hour apart, and in durations up to ten minutes apart. It is not
// transitive: compare with the stored text, so that small steps add up to a change.
//
// What a user's own patterns match counts as an identifier too.
func Same(a, b string, own ...*regexp.Regexp) bool {
	if same(a, b) {
		return true
	}
	const stand = "\uFFFC" // the object replacement character
	inA, inB := scan.Own(a, own), scan.Own(b, own)
	return inA != nil && inB != nil && same(scan.Replace(a, inA, stand), scan.Replace(b, inB, stand))
}

func same(a, b string) bool {
	for a != b {
		pieceA, restA, cutA := strings.Cut(a, text.CutMark)
		pieceB, restB, cutB := strings.Cut(b, text.CutMark)
		if cutA != cutB || !samePiece(pieceA, pieceB, cutA) {
			return false
		}
		a, b = restA, restB
	}
	return true
}

// A cursor walks a text and its volatile parts.
type cursor struct {
	text  string
	cut   bool
	at    int
	parts []scan.Span
}

// part returns the volatile part that starts at the cursor. Its kind is empty if none does.
func (c *cursor) part() (kind, value string) {
	for len(c.parts) > 0 && c.parts[0].From < c.at {
		c.parts = c.parts[1:]
	}
	if len(c.parts) == 0 || c.parts[0].From > c.at {
		return "", ""
	}
	return c.parts[0].Kind, c.text[c.at:c.parts[0].To]
}

// samePiece compares two texts without a CutMark. A volatile part of another
// length moves a cut, so texts that were cut need agree only as far as both go.
func samePiece(textA, textB string, cut bool) bool {
	a := cursor{text: textA, cut: cut, parts: changingParts(textA)}
	if len(a.parts) == 0 && !cut {
		return textA == textB
	}
	b := cursor{text: textB, cut: cut, parts: changingParts(textB)}
	for a.at < len(textA) && b.at < len(textB) {
		kindA, valueA := a.part()
		kindB, valueB := b.part()
		switch {
		case kindA != "" && kindA == kindB && near(kindA, valueA, valueB):
			a.at, b.at = a.at+len(valueA), b.at+len(valueB)
		case b.brokenBy(kindA), a.brokenBy(kindB):
			return true
		case textA[a.at] == textB[b.at]:
			a.at, b.at = a.at+1, b.at+1
		default:
			return a.brokenBy(ClockTime) || b.brokenBy(ClockTime)
		}
	}
	bothEnded := a.at == len(textA) && b.at == len(textB)
	return cut || bothEnded
}

// brokenBy reports whether the rest of a text that was cut could be the start of a volatile part of this kind.
func (c *cursor) brokenBy(kind string) bool {
	const longestPart, shortestText = 64, 256
	rest := c.text[c.at:]
	if !c.cut || kind == "" || len(rest) > longestPart || c.at < shortestText {
		return false
	}
	startsIdentifier := kind != ClockTime && scan.All(rest, scan.IsName)
	return startsIdentifier || strings.Trim(rest, "0123456789:.-+/TZ hms") == ""
}

// near reports whether two volatile parts of one kind are no change.
func near(kind, a, b string) bool {
	tolerance, isTime := tolerances[kind]
	if !isTime || a == b {
		return true
	}
	x, okX := read(kind, a)
	y, okY := read(kind, b)
	if !okX || !okY || x.period != y.period {
		return false
	}
	apart := math.Abs(x.seconds - y.seconds)
	if x.period > 0 {
		apart = min(apart, math.Abs(x.period-apart))
	}
	return apart <= tolerance.Seconds()
}
