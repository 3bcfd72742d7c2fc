package redact

import (
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

// sentenceRules find a secret that a complaint quotes before its name, or some words away from it.
// The looser the tie to the name, the more the value must look like a secret.
var sentenceRules = []scan.Rule{
	{
		Name:   "value right after its name",
		Labels: secretLabels,
		Cues:   []string{" ", "\t"},
		Where: func(before, rest string) bool {
			rest = strings.TrimLeft(scan.Head(rest, scan.MaxWord), " \t:=->")
			if scan.StartsWithProse(rest) {
				return false
			}
			// An object's name has no capitals.
			return certainty(before) == certain ||
				afterSecretName(before, rest) && scan.Has(rest[:scan.Skip(rest, 0, scan.IsVisible)], scan.IsUpper)
		},
		Pattern: `[ \t]+(?:(?:[:=]|->)[ \t]*)?` + anyValue,
		Length:  valueLength,
		Accept:  isRandom,
	},
	{
		Name: "value that a clause gives for its name",
		Cues: []string{" is ", " was ", " set to ", " provided: ", " given: ", " supplied: ", " received: ", " used: "},
		Where: func(before, _ string) bool {
			return !scan.EndsInKey(before, "id", "name") && namesSecret(clause(before, ",;:\n"))
		},
		Pattern: ` (?:set to|\w+:?) ` + anyValue,
		Length:  valueLength,
		Accept:  isRandom,
	},
	{
		Name:    "value after its name and its owner",
		Labels:  secretLabels,
		Cues:    []string{" for ", " of "},
		Where:   afterCertainName,
		Pattern: ` \w+ (?:\w+ )?\S+: ` + anyValue,
		Length:  valueLength,
		Accept:  isRandom,
	},
	{
		Name: "value that a parser quotes",
		Cues: []string{"value ", "value: ", `value":`, `value\":`, "argument ", "parsing ", "converting "},
		Where: func(before, rest string) bool {
			return namesSecret(clause(before, ";{}\n")) || namesSecret(scan.Head(rest, scan.MaxWord))
		},
		Pattern: `\w+(?:\\*":|:)? ?` + anyValue,
		Length:  valueLength,
		Accept: func(m scan.Match) bool {
			if secretNameFollows(m.After) {
				return m.Quoted() && filled(m) || scan.Generated(m.Value)
			}
			return looksSecret(m) && namesSecret(clause(m.Before, ";{}\n"))
		},
	},
	{
		Name: "value before its name",
		Cues: []string{" for ", " as ", " of ", " in ", " at ", " is not a", " is an invalid ", " ("},
		Back: scan.IsVisible,
		Where: func(_, rest string) bool {
			word := rest[:scan.Skip(scan.Head(rest, scan.MaxWord), 0, scan.IsVisible)]
			return !scan.StartsWithProse(rest) && (scan.Has(word, scan.IsDigit) || scan.Has(word, scan.IsUpper))
		},
		Pattern: `[\\"'(]*(\S+?)[\\"']* `,
		Accept:  func(m scan.Match) bool { return secretNameFollows(m.After) && looksSecret(m) },
	},
	{
		Name:    "header that Go's HTTP client refuses",
		Labels:  []string{"header field ", "http header "},
		Cues:    []string{"value ", "name "},
		Pattern: `\w+ (?:` + quotedValue + `)`,
		// The line end that made it invalid is the cause.
		Length: func(m scan.Match) int { return len(lineEnds().ReplaceAllString(m.Value, "")) },
		Accept: func(m scan.Match) bool {
			header := strings.ToLower(headerName().FindString(scan.Head(m.After, scan.MaxWord)))
			isSecret := scan.ContainsOneOf(strings.Replace(header, " for key", "", 1), "auth", "key", "token", "secret",
				"pass", "cookie", "session", "signature")
			return isSecret || slices.ContainsFunc(strings.Fields(m.Value), scan.Random)
		},
	},
	{
		Name:    "value that validation refused",
		Cues:    []string{": Invalid value: ", ": Unsupported value: ", ": Duplicate value: "},
		Pattern: `: \w+ value: ` + anyValue,
		Length:  valueLength,
		Accept:  isRefusedSecret,
	},
}

var (
	lineEnds   = scan.Lazy(`(?:\\+[nrt]|\s)+$`)
	headerName = scan.Lazy(`^(?:\\+[nrt]|[\\" ])* for \w+ \S+`)
	nameAhead  = scan.Lazy(`^[\\"']* (?:\(|(?:for|as|of|in|at|is not|is) ` +
		`(?:(?:an?|the|valid|invalid|key|field|flag|header|variable|parameter|option|property) )*)` +
		`[\\"']*(?:-\w, )?([\w.-]+)((?: \w+)?)`)
)

// looksSecret asks less of a value in quotes, since it is no word of the sentence.
func looksSecret(m scan.Match) bool {
	return scan.Random(m.Value) || m.Quoted() && scan.Generated(m.Value) && !isObjectName(m.Value)
}

// secretNameFollows reports whether the words after a value say that it was meant as a secret: `" for flag -password`.
func secretNameFollows(after string) bool {
	name := nameAhead().FindStringSubmatch(scan.Head(after, scan.MaxWord))
	return name != nil && (certainty(strings.TrimRight(name[1], ".")) == certain || certainty(name[1]+name[2]) == certain)
}

// clause returns the end of s after the last of the separators, as far back as a name still bears on a value.
func clause(s, separators string) string {
	const reach = 80
	s = scan.Tail(s, reach)
	return s[strings.LastIndexAny(s, separators)+1:]
}

// namesSecret reports whether any name in s is certainly that of a secret.
func namesSecret(s string) bool {
	for end := 1; end <= len(s); end++ {
		if scan.IsLetter(s[end-1]) && !scan.IsWord(scan.At(s, end)) && certainty(s[:end]) == certain {
			return true
		}
	}
	return false
}

// isRefusedSecret judges a value by the path of its field, such as spec.tokens[1] or data[url].
func isRefusedSecret(m scan.Match) bool {
	path := m.Before[scan.SkipBack(m.Before, len(m.Before), scan.IsVisible):]
	// A schema's error quotes the type in place of the value, and a bad key is quoted as the value.
	if !filled(m) || scan.OneOf(m.Value, "string", "object", "integer", "array") ||
		strings.HasSuffix(m.Before, "["+m.Value+"]") {
		return false
	}
	fields := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(`".[]0123456789`, r) })
	if len(fields) > 1 && scan.OneOf(fields[0], "data", "stringData") {
		return fields[0] == "stringData" || nearSecret(m) || scan.Random(m.Value)
	}
	if len(fields) > 1 && fields[len(fields)-1] == "value" {
		fields = fields[:len(fields)-1]
	}
	name := strings.TrimSuffix(strings.Join(fields, "."), "s")
	if certainty(name) == certain || scan.EndsInKey(name, "authorization") {
		return true
	}
	mayHoldOne := certainty(name) == possible || certainty(name+"s") == possible ||
		scan.OneOf(scan.LastWord(name), "env", "key", "dsn", "header")
	return mayHoldOne && scan.Random(m.Value)
}
