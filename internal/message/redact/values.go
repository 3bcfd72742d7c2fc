package redact

import (
	"fmt"
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

// This file holds the parts of patterns that say where a value ends.

// quote is a quote at any depth of escaping.
const quote = `\\*["']`

// quotedValue is a string in quotes, with its content as the value. One that is never closed ends with its line.
var quotedValue = `"((?:[^"\\\n]|\\.|"\w)*)"?|` + escapedString(1) + `|` + escapedString(3) + `|` + escapedString(7) +
	`|'((?:[^'\\\n]|\\.|''|'[^\s,;:.>)}\]"'\\&]|'[:.>)}\]]\w)*)'?`

// escapedString is a string inside other strings, whose quotes come after so many backslashes.
func escapedString(backslashes int) string {
	own := backslashes + 1 // how many stand for one backslash of the string itself
	return fmt.Sprintf(`\\{%[1]d}"((?:[^"\\\n]|\\{%[2]d}(?:\\{%[2]d}|\\{%[1]d}"|[^"\\])|\\{1,%[1]d}[^"\\])*)(?:\\{%[1]d}")?`, backslashes, own)
}

// anyValue is a list of bytes, a quoted string, which may be the first of a list, or a bare word.
// Its length is valueLength.
var anyValue = `(?:\[(\d+(?: \d+)+|\[redacted\])\]|\[\](?:byte|uint8)\{([^}]*)|(?:\[\]string\{|\[ ?|b)?(?:` +
	quotedValue + `)|(\S+))`

// valueLength ends a bare value before the next field, and before the punctuation of the text around it.
func valueLength(m scan.Match) int {
	unclosed := m.After == "" || m.After[0] == '\n'
	if m.Quoted() && unclosed {
		value, _, _ := strings.Cut(m.Value, ": ") // the cause follows
		return len(value)
	}
	if m.Quoted() || scan.Among(scan.Last(m.Lead), "[{") {
		return len(m.Value)
	}
	rest := trimName(m.Before)
	value, ahead := m.Value, m.Value+scan.Head(m.After, longestField)
	if inJSON := scan.IsQuote(m.Lead[0]) && scan.Last(m.Lead) == ':'; inJSON {
		value, _, _ = strings.Cut(value, ",")
	}
	for i := range len(value) {
		if startsField(ahead[i:], scan.Last(rest)) || closesString(ahead[i:]) {
			value = value[:i]
			break
		}
	}
	return len(trimPunctuation(value))
}

// longestField bounds the look at what follows a value.
const longestField = 64

var (
	nextField = scan.Lazy(`^(?:[&;,][A-Za-z][a-z]{2,}(?:[A-Z_.-][A-Za-z][a-z]*)*=|;[A-Z][a-z]{2,} [A-Z]\w+=` +
		`|[\]}]*,(?:[A-Z][a-z]{2,})+:|\\+u0026\w+=|\\+n\s*[A-Za-z][a-z_-]{2,}: )`)
	nextParameter = scan.Lazy(`^.[\w.-]+=`)
)

// startsField reports whether s starts the next field of a list. The separator is what came before this field's name.
func startsField(s string, separator byte) bool {
	if separator == '?' {
		separator = '&'
	}
	switch {
	case !scan.Among(s[0], `&;,\]}`):
		return false
	case s[0] == separator && nextParameter().MatchString(scan.Head(s, longestField)):
		return true
	}
	return nextField().MatchString(scan.Head(s, longestField))
}

// closesString reports whether s starts with the quote that ends the string around a value, in a list of strings.
func closesString(s string) bool {
	s = strings.TrimLeft(scan.Head(s, longestField), `\`)
	if !strings.HasPrefix(s, `"`) {
		return false
	}
	next := strings.TrimLeft(s[1:], "]}")
	return strings.HasPrefix(next, ",") && scan.IsQuote(scan.At(strings.TrimLeft(next[1:], "{["), 0))
}

// trimPunctuation drops from the end of a word what belongs to the sentence or the brackets around it.
func trimPunctuation(word string) string {
	trimmed := strings.TrimRight(word, ",:;.)]}\"'`\\")
	// A bracket that the word itself opened stays with it.
	for _, pair := range []string{"()", "{}", "[]"} {
		if scan.At(word, len(trimmed)) == pair[1] && strings.Count(trimmed, pair[:1]) > strings.Count(trimmed, pair[1:]) {
			return word[:len(trimmed)+1]
		}
	}
	return trimmed
}

// wordLength ends a value before the punctuation of the text around it.
func wordLength(m scan.Match) int { return len(trimPunctuation(m.Value)) }

// argumentLength is valueLength for a value that may be the rest of an argument in quotes.
func argumentLength(m scan.Match) int {
	if strings.Contains(m.Lead, `"`) && strings.HasPrefix(m.After, `"`) {
		return len(m.Value)
	}
	return valueLength(m)
}

// filled accepts any value that could be a secret, however weak.
func filled(m scan.Match) bool {
	return strings.Trim(m.Value, "*") != "" && !scan.Placeholder(m.Value) && !scan.Location(m.Value)
}

func isGenerated(m scan.Match) bool { return scan.Generated(m.Value) }
func isRandom(m scan.Match) bool    { return scan.Random(m.Value) }
