package scan

import "strings"

// This file distinguishes what a person wrote, such as a word, a code, a name or a path, from what a program generated.

// Generated reports whether a value looks like a password or a token rather than the cause of an error.
func Generated(value string) bool {
	const shortest = 6
	if len(value) < shortest || !Has(value, IsAlnum) {
		return false
	}
	return !Placeholder(value) && !Location(value) && !Written(value)
}

// Random is a stricter Generated, for places in which a secret is the exception.
func Random(value string) bool {
	const shortest, shortestInOneCase = 8, 20
	if Has(value, IsUpper) && Has(value, IsLower) {
		return len(value) >= shortest && Generated(value)
	}
	return len(value) >= shortestInOneCase && Generated(value) && strings.Count(value, "-") < 2
}

var placeholderShape = Lazy(`^(?:<[a-z -]+>?|\$\{\w+\}?|\$\([A-Z_]+\)?|\$[A-Z]+_[A-Z_]+|%![a-z]\(.*|0x[0-9a-f]{9,12}|\(\*[\w.]+\)\(.*` +
	`|\{\{.*|&?[\w.]*\{(?:\\*"\w+\\*":|[A-Z][a-z]+:|\}|$).*|\[\{\\*".*|map\[.*|\[\])$`)

// Placeholder reports whether a value stands for a missing one, or opens a structure.
func Placeholder(value string) bool {
	if OneOf(value, "true", "false", "null", "nil", "none") {
		return true
	}
	return !All(value, IsName) && placeholderShape().MatchString(value)
}

var locationShape = Lazy(`^(?:(?:\.{0,2}|~)/(?:\.?[a-z][a-z_-]{2,}|Users)/[\w.~@:/-]*|[A-Z]:\\+[A-Za-z]{3,}[\w.\\-]*` +
	`|[a-z][a-z0-9+]+://.*|arn:aws.*|[a-z0-9.-]+\.[a-z]{2,}(?::\d+)?/[a-z0-9][\w.:@/-]*|[a-z0-9./:-]+@sha256:[0-9a-f]+)$`)

// Location reports whether a value is a file path, a URL or an image reference.
func Location(value string) bool {
	if !strings.ContainsAny(value, `/\:`) {
		return false
	}
	return StartsWith(value, "/", "./") && Written(value) || locationShape().MatchString(value)
}

var (
	codeShape = Lazy(`^(?:[A-Z]{1,6}-?\d{3,}|\d{1,5}|[45]\d\d(?:[A-Z][a-z]{2,})+|[A-Z][A-Za-z0-9]{0,15}Error\d{0,5}` +
		`|/[a-z]{3,}\d?|0x[0-9A-Fa-f]{1,8}|[a-z0-9.-]+/[a-z0-9./-]+|sha256:[0-9a-f]+` +
		`|(?:[a-z]+-)+[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT[\d:.+Z-]+|(?:[\d.]+(?:ms|[hms]))+)$`)
	// Such as Admin@123 and my_pass1, which are made of words but are neither names nor codes.
	passwordShape = Lazy(`^(?:[A-Za-z]+[@#*]\d+|[a-z_]+_[a-z]*\d+|[A-Za-z]+=+)$`)
)

// Written reports whether a value is a word, an error code, or a name made of words.
func Written(value string) bool {
	if codeShape().MatchString(value) {
		return true
	}
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("-_./:,='@#*()[]", r) })
	if len(parts) == 1 {
		return isWordLike(parts[0]) && !passwordShape().MatchString(value)
	}
	words, others := 0, 0
	for _, part := range parts {
		switch {
		case All(part, IsDigit):
		case isWordLike(part), IsLower(part[0]) && isWordLike(strings.TrimRight(part, "0123456789")):
			words++
		case isShortTag(part):
			others++
		default:
			return false
		}
	}
	return others <= 2*words && !passwordShape().MatchString(value)
}

// isShortTag accepts the parts of a name that are no words: v2, K8S, x7k2p, or a ReplicaSet's hash.
func isShortTag(part string) bool {
	const longestTag, longestHash = 5, 10
	if len(part) <= longestTag && All(part, IsAlnum) {
		return !Has(part, IsUpper) || !Has(part, IsLower)
	}
	return len(part) <= longestHash && strings.Trim(part, SuffixAlphabet) == ""
}

var (
	camelWord = `(?:[A-Z][a-z]{2,}|Id|Is|In|To|Of|No|On|Or|By|At|Up)`
	camelCase = Lazy(`^(?:[a-z]{2,}|` + camelWord + `)?` + camelWord + `*(?:(?:[A-Z]{2,5}\d?|S3|K8s|X509|OAuth2?)` +
		camelWord + `*)?$`)
)

// isWordLike accepts a word in lower case, upper case or camel case, or in another script.
func isWordLike(part string) bool {
	switch {
	case isTechnicalTerm(part):
		return true
	case Has(part, func(c byte) bool { return c >= 0x80 }):
		return !Has(part, IsDigit)
	case All(part, IsLower), All(part, IsUpper):
		return pronounceable(part)
	case !camelCase().MatchString(part):
		return false
	}
	for i := range len(part) {
		if word := part[i:Skip(part, i+1, IsLower)]; IsUpper(part[i]) && len(word) > 2 && !Has(word, isVowel) {
			return OneOf(word, "http", "https", "tls", "dns", "jwt", "sql", "rpc", "grpc", "ssl", "sts", "kms")
		}
	}
	return true
}

// isTechnicalTerm knows the words with digits that often start the cause of an error.
func isTechnicalTerm(word string) bool {
	return OneOf(word, "oauth2", "base64", "sha256", "sha512", "pkcs11", "pkcs12", "route53", "ed25519", "x509",
		"http2", "imdsv2", "auth0", "argon2")
}

func isVowel(c byte) bool { return IsLetter(c) && Among(c|0x20, "aeiouy") }

// pronounceable reports whether letters are short enough for a word, and without a long run of consonants.
func pronounceable(letters string) bool {
	const longestWord, longestRun = 31, 5
	run := 0
	for _, c := range []byte(letters) {
		run++
		if isVowel(c) {
			run = 0
		}
		if run > longestRun {
			return false
		}
	}
	return len(letters) <= longestWord
}

// StartsWithProse reports whether s starts with a short word, code or number and a break.
// It is a cheap way to rule out a secret.
func StartsWithProse(s string) bool {
	const longestWord, longestCode, longestNumber = 15, 40, 5
	word := s[:Skip(Head(s, longestWord), 0, IsAlnum)]
	code := s[:Skip(Head(s, longestCode), 0, func(c byte) bool { return IsUpper(c) || c == '_' })]
	var end int
	switch {
	case len(code) > len(word):
		end = len(code)
	case IsLetter(At(word, 0)) && All(word[1:], IsLower), len(word) <= longestNumber, isTechnicalTerm(word):
		end = len(word)
	}
	if Among(At(s, end), ":,.;") {
		end++
	}
	return end > 0 && !IsVisible(At(s, end))
}

// SuffixAlphabet is what the API server draws from for generateName.
const SuffixAlphabet = "bcdfghjklmnpqrstvwxz2456789"

// IsUUID reports whether s has the length and the dashes of a UUID.
func IsUUID(s string) bool {
	return len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-'
}
