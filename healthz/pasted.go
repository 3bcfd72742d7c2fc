package healthz

import (
	"strconv"
	"strings"
)

// maxQuoting bounds the layers of quoting that are undone, which keeps the work linear.
const maxQuoting = 4

// clientWrapper is how client-go, and so kubectl, introduces the body of a failed request.
const clientWrapper = "an error on the server ("

// unfold restores the line breaks of a report that was folded onto one line.
var unfold = strings.NewReplacer(
	"#012", "\n", // syslog
	" ok [+]", " ok\n[+]",
	" ok [-]", " ok\n[-]",
	" ok warn: ", " ok\nwarn: ",
	" ok healthz check ", " ok\nhealthz check ",
	" ok livez check ", " ok\nlivez check ",
	" ok readyz check ", " ok\nreadyz check ",
	withheld+" ", withheld+"\n",
)

// unquote undoes one layer of quoting, if line holds a quoted report.
// Refused means that the quoting itself says that the request failed.
func unquote(line string) (inner string, refused, ok bool) {
	at := markAt(line)
	head := line
	if at >= 0 {
		head = line[:at]
	}
	if i := strings.Index(head, clientWrapper); i >= 0 {
		rest := line[i+len(clientWrapper):]
		if quoted, ok := strings.CutPrefix(rest, `"`); ok {
			return unescape(quoted), true, true
		}
		if strings.HasPrefix(rest, `\`) {
			return clientWrapper + unescape(rest), true, true
		}
	}
	if at < 0 {
		return "", false, false
	}
	inString := strings.HasSuffix(head, `"`) || (strings.Count(head, `"`)-strings.Count(head, `\"`))%2 == 1
	if !inString && !strings.HasSuffix(head, `\n`) && !escapedList(line[at:]) {
		return "", false, false
	}
	return unescape(line[at:]), false, true
}

// escapedList distinguishes lines joined by a written-out \n from one line whose detail
// holds a Windows path or quotes another server's report.
func escapedList(s string) bool {
	s, _, _ = strings.Cut(s, `"`)
	first, rest, ok := strings.Cut(s, `\n`)
	first = strings.TrimSuffix(strings.TrimRight(first, `\`), `\r`)
	return ok && (strings.HasSuffix(first, " ok") || strings.HasSuffix(first, withheld) ||
		markAt(rest) >= 0 || strings.Contains(rest, "z check failed"))
}

// unescape reads a Go or JSON string up to its closing quote. Unlike
// strconv.Unquote it accepts one that was cut short.
func unescape(s string) string {
	var b strings.Builder
	for s != "" && s[0] != '"' {
		r, _, rest, err := strconv.UnquoteChar(s, '"')
		if err != nil {
			s = s[1:] // JSON's \/, or half an escape
			continue
		}
		b.WriteRune(r)
		s = rest
	}
	return b.String()
}
