package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

// Values masks each of values, also where it is escaped, encoded, or cut short by a URL parser.
func Values(s string, values []string) string {
	var spans []scan.Span
	for _, value := range values {
		trimmed := strings.TrimSpace(value)
		if trimmed == "" {
			continue
		}
		forms := slices.Concat(escaped(trimmed), encoded(trimmed), encoded(value))
		slices.Sort(forms)
		for _, form := range slices.Compact(forms) {
			spans = scan.Occurrences(spans, s, form)
		}
		spans = append(spans, truncatedPasswords(s, trimmed)...)
	}
	return mask(s, spans)
}

// escaped returns value as URLs, XML, SQL, Go and JSON write it, and each of those inside up to two strings.
func escaped(value string) []string {
	query := url.QueryEscape(value)
	forms := []string{
		value, query, strings.ReplaceAll(query, "+", "%20"), url.QueryEscape(query), url.PathEscape(value),
		url.User(value).String(),
		(&url.URL{Path: value}).EscapedPath(), html.EscapeString(value), strings.ReplaceAll(value, "'", "''"),
		strings.ReplaceAll(value, "/", `\/`),
	}
	for range 2 {
		for _, form := range forms {
			inJSON, _ := json.Marshal(form) // a string always marshals
			for _, quoted := range []string{string(inJSON), strconv.Quote(form), strconv.QuoteToASCII(form)} {
				if inner := quoted[1 : len(quoted)-1]; !slices.Contains(forms, inner) {
					forms = append(forms, inner)
				}
			}
		}
	}
	return forms
}

// encoded returns value in base64, in hexadecimal and as a list of bytes.
// Forms so short that they could occur by chance are left out.
func encoded(value string) []string {
	const shortest = 6
	raw := []byte(value)
	forms := []string{hex.EncodeToString(raw), strings.Trim(fmt.Sprintf("%d", raw), "[]")}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString(raw)
		forms = append(forms, whole, strings.TrimRight(whole, "="), url.QueryEscape(whole))
		// Inside longer text, such as "user:password", the value can start at any of three offsets.
		// These are the characters that depend on the value alone.
		for offset := range 3 {
			shifted := encoding.EncodeToString(append(make([]byte, offset), raw...))
			forms = append(forms, shifted[(8*offset+5)/6:8*(offset+len(raw))/6])
		}
	}
	return slices.DeleteFunc(forms, func(form string) bool { return len(form) < shortest })
}

// truncatedPasswords finds the start of a password that a URL parser took for a port, and quotes as `:start"`.
func truncatedPasswords(s, password string) (spans []scan.Span) {
	for _, ends := range []string{"/?#", "#"} {
		if i := strings.IndexAny(password, ends); i > 0 {
			for _, sp := range scan.Occurrences(nil, s, ":"+strconv.Quote(password[:i])[1:]) {
				spans = append(spans, scan.Span{From: sp.From + 1, To: sp.To - 1})
			}
		}
	}
	return spans
}
