package text

import (
	"fmt"
	"strings"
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

// anyValue is a list of bytes, a quoted string, which may be the first of a list, or a bare word. Its length is valueLength.
var anyValue = `(?:\[(\d+(?: \d+)+|\[redacted\])\]|\[\](?:byte|uint8)\{([^}]*)|(?:\[\]string\{|\[ ?|b)?(?:` + quotedValue + `)|(\S+))`

// valueLength ends a bare value before the next field, and before the punctuation of the text around it.
func valueLength(m match) int {
	unclosed := m.after == "" || m.after[0] == '\n'
	if m.quoted() && unclosed {
		value, _, _ := strings.Cut(m.value, ": ") // the cause follows
		return len(value)
	}
	if m.quoted() || among(last(m.lead), "[{") {
		return len(m.value)
	}
	rest, _ := cutName(m.before)
	value, ahead := m.value, m.value+head(m.after, longestField)
	if inJSON := isQuote(m.lead[0]) && last(m.lead) == ':'; inJSON {
		value, _, _ = strings.Cut(value, ",")
	}
	for i := range len(value) {
		if startsField(ahead[i:], last(rest)) || closesString(ahead[i:]) {
			value = value[:i]
			break
		}
	}
	return len(trimPunctuation(value))
}

// longestField bounds the look at what follows a value.
const longestField = 64

var (
	nextField     = lazy(`^(?:[&;,][A-Za-z][a-z]{2,}(?:[A-Z_.-][A-Za-z][a-z]*)*=|;[A-Z][a-z]{2,} [A-Z]\w+=|[\]}]*,(?:[A-Z][a-z]{2,})+:|\\+u0026\w+=|\\+n\s*[A-Za-z][a-z_-]{2,}: )`)
	nextParameter = lazy(`^.[\w.-]+=`)
)

// startsField reports whether s starts the next field of a list. The separator is what came before this field's name.
func startsField(s string, separator byte) bool {
	if separator == '?' {
		separator = '&'
	}
	switch {
	case !among(s[0], `&;,\]}`):
		return false
	case s[0] == separator && nextParameter().MatchString(head(s, longestField)):
		return true
	}
	return nextField().MatchString(head(s, longestField))
}

// closesString reports whether s starts with the quote that ends the string around a value, in a list of strings.
func closesString(s string) bool {
	s = strings.TrimLeft(head(s, longestField), `\`)
	if !strings.HasPrefix(s, `"`) {
		return false
	}
	next := strings.TrimLeft(s[1:], "]}")
	return strings.HasPrefix(next, ",") && isQuote(at(strings.TrimLeft(next[1:], "{["), 0))
}

// trimPunctuation drops from the end of a word what belongs to the sentence or the brackets around it.
func trimPunctuation(word string) string {
	trimmed := strings.TrimRight(word, ",:;.)]}\"'`\\")
	// A bracket that the word itself opened stays with it.
	for _, pair := range []string{"()", "{}", "[]"} {
		if at(word, len(trimmed)) == pair[1] && strings.Count(trimmed, pair[:1]) > strings.Count(trimmed, pair[1:]) {
			return word[:len(trimmed)+1]
		}
	}
	return trimmed
}

// wordLength ends a value before the punctuation of the text around it.
func wordLength(m match) int { return len(trimPunctuation(m.value)) }

// argumentLength is valueLength for a value that may be the rest of an argument in quotes.
func argumentLength(m match) int {
	if strings.Contains(m.lead, `"`) && strings.HasPrefix(m.after, `"`) {
		return len(m.value)
	}
	return valueLength(m)
}

// filled accepts any value that could be a secret, however weak.
func filled(m match) bool {
	return strings.Trim(m.value, "*") != "" && !placeholder(m.value) && !location(m.value)
}

func isGenerated(m match) bool { return generated(m.value) }
func isRandom(m match) bool    { return random(m.value) }
