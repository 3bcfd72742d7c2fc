package lbstatus

import (
	"strings"

	"github.com/condkit/condkit/internal/diagnose/refusal"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/message/volatile"
)

const (
	maxRead   = 16 << 10 // how much of a provider's text is classified
	maxQuoted = 1 << 10  // and how much is shown
	maxLabel  = 128
)

// tidy makes one redacted line of a provider's text, without what differs from one retry to the next.
func tidy(message string) string {
	message = strings.TrimPrefix(message, "(combined from similar events): ")
	message = text.OneLine(withoutHTML(redact.Bounded(message, maxRead)))

	var b strings.Builder
	copied := 0
	volatile.Each(message, func(kind string, from, to int) {
		if kind == volatile.RequestID {
			b.WriteString(message[copied:from])
			b.WriteString("[id]")
			copied = to
		}
	})
	if copied == 0 {
		return message
	}
	b.WriteString(message[copied:])
	return b.String()
}

// withoutHTML drops the error page that a cloud's front end sends in place of an answer.
func withoutHTML(s string) string {
	if !strings.Contains(s, "<") {
		return s
	}
	const closing = "</html>"
	folded := refusal.Fold(s)
	from := strings.Index(folded, "<!doctype html")
	if from < 0 {
		from = strings.Index(folded, "<html")
	}
	if from < 0 {
		return s
	}
	rest := ""
	if to := strings.LastIndex(folded, closing); to > from {
		rest = s[to+len(closing):]
	}
	return s[:from] + "[HTML page]" + rest
}

// quote shows a tidy message under its label. The code that decided the reason survives a cut.
func quote(label, message, code string) string {
	label = redact.Line(label, maxLabel)
	shown := redact.Bounded(message, maxQuoted)
	if !strings.Contains(shown, code) {
		shown += " (" + redact.Bounded(code, maxLabel) + ")"
	}
	if label == "" || shown == "" {
		return label + shown
	}
	return label + ": " + shown
}
