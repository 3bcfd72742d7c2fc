package text

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// triggers are the bytes at which secretAt can find something.
const triggers = ":=>-_9AJBb"

// Redact masks what looks like a credential. It is best effort.
func Redact(s string) string {
	// Masking one secret can lay bare the syntax of another.
	for range 4 {
		masked := redactOnce(s)
		if masked == s {
			break
		}
		s = masked
	}
	return s
}

func redactOnce(s string) string {
	var b strings.Builder
	copied := 0
	for i := 0; i < len(s); i++ {
		if byteKinds[s[i]] != trigger {
			continue
		}
		if from, to := secretAt(s, i); from < to && from >= copied {
			b.WriteString(s[copied:from])
			b.WriteString(Mask)
			copied, i = to, to-1
		}
	}
	if copied == 0 {
		return s
	}
	b.WriteString(s[copied:])
	return b.String()
}

// RedactValues masks each of values, also where it is URL-encoded or quoted.
func RedactValues(s string, values []string) string {
	var forms []string
	for _, v := range values {
		if v = strings.TrimSpace(v); v != "" {
			quoted := strconv.Quote(v)
			forms = append(forms, v, url.QueryEscape(v), url.PathEscape(v), quoted[1:len(quoted)-1])
		}
	}
	if len(forms) == 0 {
		return s
	}
	// Longest first, so that a value inside another leaves none of it behind.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, Mask)
	}
	return strings.NewReplacer(pairs...).Replace(s)
}

// secretAt returns the span of the secret that the trigger s[i] belongs to, or an empty span.
func secretAt(s string, i int) (from, to int) {
	switch s[i] {
	case ':':
		if strings.HasPrefix(s[i:], "://") {
			from, to = urlSecret(s, i+len("://"))
		} else if from, to = keyedValue(s, i); from >= to {
			from, to = dsnPassword(s, i)
		}
	case '=':
		from, to = keyedValue(s, i)
	case '>':
		from, to = elementValue(s, i)
	case '-', '_', '9':
		if at(s, i+1) != '-' {
			from, to = prefixedToken(s, i)
		} else if from, to = pemBlock(s, i); from >= to {
			from, to = flagValue(s, i)
		}
	case 'A':
		from, to = cloudKey(s, i)
	case 'J':
		from, to = jwt(s, i-len("ey"))
	default:
		from, to = authScheme(s, i)
	}
	if from < to && (strings.HasPrefix(s[from:], Mask) && to <= from+len(Mask) || strings.HasPrefix(s[from:], CutMark)) {
		return 0, 0
	}
	return from, to
}
